"""A run's medians, and each of Cairn's times beside its limit and its peers'."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from jobs import Job, Result
from systems import COMPRESSED, SYSTEMS

NAMES = {
    "stall": "stall",
    "durable": "durable",
    "cold": "cold restore",
    "warm": "warm restore",
    "added": "time added",
    "time": "run time",
    "ends": "start-up and finalize",
}
# The limit of a command is the first of its two that was sampled.
LIMITS = {
    "stall": ["memcpy"],
    "durable": ["disk_write"],
    "cold": ["disk_read"],
    "warm": ["memcpy"],
    "time": ["disk_write", "cache_read"],
}


@dataclass(frozen=True)
class Comparison:
    job: Job
    figure: str
    seconds: float
    limit: float | None
    peers: dict[str, float]  # each family's best

    @property
    def name(self) -> str:
        way = "" if self.job.system == "cairn" else f" ({self.job.system})"
        return f"{self.job.case}{way}: {NAMES[self.figure]}"

    @property
    def best_peer(self) -> str:
        return min(self.peers, key=self.peers.__getitem__, default="")

    @property
    def lead(self) -> float | None:
        """How many times faster than the best peer."""
        return self.peers[self.best_peer] / self.seconds if self.peers else None

    @property
    def distance(self) -> float | None:
        return self.seconds / self.limit if self.limit else None

    @property
    def disk_share(self) -> float:
        """Of the disk's rate, for a figure that the disk limits."""
        on_disk = self.figure in ("durable", "cold") or "OUT" in self.job.command
        return self.limit / self.seconds if self.limit and on_disk and not self.job.tmpfs else 0


def stands_alone(job: Job, figure: str) -> bool:
    """Inline, the stall is the durable time; and start-up is set beside the peers' once a size."""
    if figure == "ends":
        return job.system == "cairn" and job.group in ("headline", "small")
    return (figure, job.system) != ("stall", "inline")


class Figures:
    def __init__(self, results: list[Result]) -> None:
        self.results = {(r.job.case, r.job.system): r for r in results if r.samples}
        self.comparisons = list(self.compare())

    def of(self, case: str, system: str, figure: str) -> float | None:
        if figure == "added":
            wall, alone = (self.of(case, name, "wall") for name in (system, "none"))
            # The clock's noise could make it negative.
            return max(wall - alone, alone / 1000) if wall and alone and system != "none" else None
        if figure == "ends":
            start, end = (self.of(case, system, name) for name in ("startup", "finalize"))
            return start + end if start and end else None
        result = self.results.get((case, system))
        return median(result.samples[figure]) if result and result.samples.get(figure) else None

    def limit(self, job: Job, figure: str) -> float | None:
        """A compressed file has fewer bytes to move."""
        for name in LIMITS.get(figure, []):
            if seconds := self.of(job.case, "cairn", name):
                size = self.of(job.case, job.system, "file_mb") if "disk" in name else None
                return seconds * min(1, size * 1e6 / job.bytes if size else 1)
        return None

    def peers(self, case: str, figure: str) -> dict[str, float]:
        best: dict[str, float] = {}
        for name, system in SYSTEMS.items():
            if system.family != "Cairn" and (seconds := self.of(case, name, figure)):
                best[system.family] = min(seconds, best.get(system.family, seconds))
        return best

    def compare(self) -> Iterator[Comparison]:
        for (case, system), result in self.results.items():
            if SYSTEMS[system].family != "Cairn" or result.job.program:
                continue
            for figure in NAMES:
                if not stands_alone(result.job, figure):
                    continue
                if seconds := self.of(case, system, figure):
                    limit, peers = self.limit(result.job, figure), self.peers(case, figure)
                    yield Comparison(result.job, figure, seconds, limit, peers)

    def find(self, case: str, figure: str, system: str = "cairn") -> Iterator[Comparison]:
        """The one comparison, if it was measured."""
        for row in self.comparisons:
            if (row.job.case, row.figure, row.job.system) == (case, figure, system):
                yield row

    def alike(self) -> Iterator[Comparison]:
        """Those in which Cairn and its peers do the same work: no peer compresses."""
        return (row for row in self.comparisons if row.job.system not in COMPRESSED)

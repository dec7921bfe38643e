"""Cairn's targets, and whether a run met them. One whose figures were not measured is left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from cases import UNCOMPRESSED, VARIANTS
from launch import Result

PEERS = {"ParallelIO": ("pio-dedicated", "pio-inline"), "ADIOS2": ("adios2",)}

# The case, workload and figure, and how many times faster Cairn is to be than each peer.
SPEEDUPS: list[tuple[str, str, str, dict[str, float]]] = [
    ("disk", "A", "stall", {"ParallelIO": 4, "ADIOS2": 4}),
    ("disk", "B", "stall", {"ParallelIO": 10, "ADIOS2": 10}),
    ("disk", "A", "durable", {"ParallelIO": 4, "ADIOS2": 2}),
    ("disk", "B", "durable", {"ParallelIO": 5, "ADIOS2": 5}),
    ("tmpfs", "A", "durable", {"ParallelIO": 2, "ADIOS2": 1}),
    ("disk", "A", "cold", {"ParallelIO": 2}),
    ("disk", "A", "warm", {"ParallelIO": 2}),
    ("disk", "B", "cold", {"ParallelIO": 3, "ADIOS2": 1}),
    ("disk", "B", "warm", {"ParallelIO": 3, "ADIOS2": 1}),
]
# No system can beat the disk, so this share of its rate meets a target for a figure that it limits.
DISK_SHARE = 0.9
DISK_LIMITS = {"durable": "disk_write", "cold": "disk_read"}
WRITER_MIB = 256
FLAT_MEMORY = 1.25
SAME_STALL = 1.1


@dataclass(frozen=True)
class Verdict:
    what: str
    value: float
    target: str
    met: bool
    note: str = ""


def at_most(what: str, value: float, limit: float) -> Verdict:
    return Verdict(what, value, f"<= {limit:g}", value <= limit)


def at_least(what: str, value: float, limit: float) -> Verdict:
    return Verdict(what, value, f">= {limit:g}", value >= limit)


class Figures:
    def __init__(self, results: list[Result]) -> None:
        self.samples = {(r.job.case, r.job.workload, r.job.system): r.samples for r in results}

    def of(self, case: str, workload: str, figure: str, system: str = "cairn") -> list[float]:
        return self.samples.get((case, workload, system), {}).get(figure, [])

    def disk_share(self, case: str, workload: str, figure: str) -> float:
        """Each sample is set against the limit that was measured next to it."""
        limits = self.of(case, workload, DISK_LIMITS.get(figure, ""))
        shares = [limit / time for limit, time in zip(limits, self.of(case, workload, figure))]
        return median(shares) if shares else 0


def speedups(figures: Figures) -> Iterator[Verdict]:
    for case, workload, figure, wanted in SPEEDUPS:
        if not (ours := figures.of(case, workload, figure)):
            continue
        name = f"{figure}, {workload}" + (", tmpfs" if case == "tmpfs" else "")
        share = figures.disk_share(case, workload, figure)
        compared = False
        for peer, times in wanted.items():
            ways = [figures.of(case, workload, figure, system) for system in PEERS[peer]]
            if any(ways):
                compared = True
                ratio = min(median(way) for way in ways if way) / median(ours)
                met = ratio >= times or share >= DISK_SHARE
                note = f"at {share:.0%} of the disk's rate" if share else ""
                yield Verdict(f"{name}: {peer} / Cairn", ratio, f">= {times:g}", met, note)
        if share and not compared:
            met = share >= DISK_SHARE
            yield Verdict(f"{name}: share of the disk's rate", share, f">= {DISK_SHARE}", met)


def ratios(figures: Figures) -> Iterator[Verdict]:
    stall, copy = figures.of("disk", "A", "stall"), figures.of("disk", "A", "memcpy")
    if stall and copy:
        yield at_most("stall, A: Cairn / memcpy", median(stall) / median(copy), 1.5)
    for workload in "AB":
        for figure in ("stall", "durable"):
            c, fortran = (figures.of("disk", workload, figure, s) for s in ("cairn", "fortran"))
            if c and fortran:
                yield at_most(
                    f"{figure}, {workload}: Fortran / C", median(fortran) / median(c), 1.05
                )
        small, large = (figures.of(f"memory: {n}x", workload, "writer_mib") for n in (1, 10))
        if small and large:
            yield at_most(f"writer memory, {workload}: 10x / 1x", large[0] / small[0], FLAT_MEMORY)


def absolutes(figures: Figures) -> Iterator[Verdict]:
    for (case, workload, system), samples in figures.samples.items():
        if system != "cairn" or not samples:
            continue
        if case in ("disk", "memory: 10x", "background: TCP, poll"):
            yield at_most(f"writer MiB, {workload}, {case}", samples["writer_mib"][0], WRITER_MIB)
        if "appeared" in samples:
            appeared = samples["appeared"][0]
            yield Verdict(f"file appears, {workload}, {case}", appeared, "1", appeared == 1)
        if case == "idle":
            yield at_most("idle writer: % of a core", median(samples["percent"]), 2)
        if case == "step":
            yield at_most("cairn_step: % of a 1 ms step", median(samples["percent"]), 1)


# The workloads and the figure; the ratio of the best of some systems to another; and its bound.
FORMAT_RATIOS = [
    *(("A", "durable", peer, ways, "fast", at_least, 1) for peer, ways in PEERS.items()),
    ("A", "durable", "nccopy", ("nccopy",), "fast", at_least, 25),
    ("A", "file_mb", "fast", ("fast",), "nccopy", at_most, 1.02),
    ("A", "stall", "fast", ("fast",), "cairn", at_most, SAME_STALL),
    ("AB", "durable", "ParallelIO", PEERS["ParallelIO"], "pnetcdf", at_least, 1),
    *(
        ("AB", "durable", name, (name,), "cairn", at_most, 1.5)
        for name in UNCOMPRESSED
        if name != "pnetcdf"
    ),
]


def formats(figures: Figures) -> Iterator[Verdict]:
    for workloads, figure, name, systems, other, bound, limit in FORMAT_RATIOS:
        for workload in workloads:
            ways = [figures.of("formats", workload, figure, system) for system in systems]
            if any(ways) and (below := figures.of("formats", workload, figure, other)):
                ratio = min(median(way) for way in ways if way) / median(below)
                what = f"{figure}, {workload}: {name} / {'netcdf4' if other == 'cairn' else other}"
                yield bound(what, ratio, limit)
    for (case, workload, system), samples in figures.samples.items():
        if system in VARIANTS and samples:
            what = f"writer MiB, {workload}, {case}, {system}"
            yield at_most(what, samples["writer_mib"][0], WRITER_MIB)


def judge(results: list[Result]) -> list[Verdict]:
    figures = Figures(results)
    return [*speedups(figures), *ratios(figures), *absolutes(figures), *formats(figures)]

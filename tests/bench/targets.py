"""Cairn's targets, and whether a run met them. A check whose figures are missing is left out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from statistics import median

from cases import WORKLOADS
from figures import Comparison, Figures
from systems import SYSTEMS, UNCOMPRESSED

# The case and figure, and how many times faster Cairn is to be than each peer.
SPEEDUPS: list[tuple[str, str, dict[str, float]]] = [
    ("A", "stall", {"ParallelIO": 4, "ADIOS2": 4}),
    ("B", "stall", {"ParallelIO": 10, "ADIOS2": 10}),
    ("A", "durable", {"ParallelIO": 4, "ADIOS2": 2}),
    ("B", "durable", {"ParallelIO": 5, "ADIOS2": 5}),
    ("A, tmpfs", "durable", {"ParallelIO": 2, "ADIOS2": 1}),
    ("A", "cold", {"ParallelIO": 2}),
    ("A", "warm", {"ParallelIO": 2}),
    ("B", "cold", {"ParallelIO": 3, "ADIOS2": 1}),
    ("B", "warm", {"ParallelIO": 3, "ADIOS2": 1}),
]
# The same for the command's tasks, on each workload.
COMMAND_SPEEDUPS: dict[str, dict[str, float]] = {
    "compress": {"nccopy": 25},
    "convert": {"nccopy": 2},
    "diff": {"h5diff": 10},
    "diff CDF-5": {"ncmpidiff": 10, "cdfdiff": 1},
}
# No system can beat the disk, so this share of its rate meets a target for a figure that it limits.
DISK_SHARE = 0.9
PEAK_MIB = 256
FLAT_MEMORY = 1.25
SAME_STALL = 1.1


@dataclass(frozen=True)
class Check:
    what: str
    value: float
    wanted: str
    met: bool
    note: str = ""


Checks = Iterator[Check]


def at_most(what: str, value: float | None, bound: float) -> Checks:
    if value is not None:
        yield Check(what, value, f"<= {bound:g}", value <= bound)


def at_least(what: str, value: float | None, bound: float) -> Checks:
    if value is not None:
        yield Check(what, value, f">= {bound:g}", value >= bound)


def ratio(above: float | None, below: float | None) -> float | None:
    return above / below if above and below else None


def faster(row: Comparison, wanted: dict[str, float], disk_excuses: bool = False) -> Checks:
    for peer, times in wanted.items():
        lead = ratio(row.peers.get(peer), row.seconds)
        for check in at_least(f"{row.name}, {peer} / Cairn", lead, times):
            if disk_excuses and row.disk_share:
                note = f"at {row.disk_share:.0%} of the disk's rate"
                yield replace(check, met=check.met or row.disk_share >= DISK_SHARE, note=note)
            else:
                yield check


def against_plain(figures: Figures, case: str, system: str, figure: str, bound: float) -> Checks:
    times = ratio(figures.of(case, system, figure), figures.of(case, "cairn", figure))
    return at_most(f"{case}: {figure}, {system} / cairn", times, bound)


def with_writers(figures: Figures) -> Iterator[Comparison]:
    return (row for row in figures.comparisons if row.figure == "stall")


def headline(figures: Figures) -> Checks:
    """On A and B, writes and restores lead the peers by their margins, on disk and tmpfs"""
    for row in figures.find("A", "stall"):
        yield from at_most("A: stall, Cairn / memcpy", row.distance, 1.5)
    for case, figure, wanted in SPEEDUPS:
        for row in figures.find(case, figure):
            yield from faster(row, wanted, disk_excuses=True)


def compression(figures: Figures) -> Checks:
    """Compressed, A is durable before either peer's plain file and 25x sooner than by `nccopy`"""
    for row in figures.find("A", "durable", "fast"):
        if nccopy := figures.of("compress A", "nccopy", "time"):
            row = replace(row, peers=row.peers | {"nccopy": nccopy})
        yield from faster(row, {"ParallelIO": 1, "ADIOS2": 1, "nccopy": 25}, disk_excuses=True)
    sizes = figures.of("A", "fast", "file_mb"), figures.of("compress A", "nccopy", "file_mb")
    yield from at_most("A: size, fast / nccopy", ratio(*sizes), 1.02)
    yield from against_plain(figures, "A", "fast", "stall", SAME_STALL)


def memory(figures: Figures) -> Checks:
    """A writer stays under 256 MiB, and flat at ten times the size"""
    for (case, system), result in figures.results.items():
        if SYSTEMS[system].family == "Cairn" and not result.job.command:
            peak = max(result.samples.get("peak_mib", []), default=None)
            yield from at_most(f"{case} ({system}): a writer's MiB", peak, PEAK_MIB)
    for name in WORKLOADS:
        peaks = (figures.of(case, "cairn", "peak_mib") for case in (f"10 x {name}", name))
        yield from at_most(f"a writer's memory, 10 x {name} / {name}", ratio(*peaks), FLAT_MEMORY)


def parallelio(figures: Figures) -> Checks:
    """ParallelIO wins no case"""
    for row in figures.alike():
        yield from faster(row, {"ParallelIO": 1})


def stall(figures: Figures) -> Checks:
    """With writers, the stall is at most half of both peers' in every case"""
    for row in with_writers(figures):
        yield from faster(row, {"ParallelIO": 2, "ADIOS2": 2})


def inline(figures: Figures) -> Checks:
    """Inline, a file is durable 2x sooner than by Gatherv, or at 90% of the disk's rate"""
    for row in figures.comparisons:
        if (row.job.system, row.figure) == ("inline", "durable"):
            yield from faster(row, {"Gatherv": 2}, disk_excuses=True)


def first(figures: Figures) -> Checks:
    """After `cairn_prepare`, the first checkpoint stalls at most 2x as long as later ones"""
    ratios: dict[str, list[float]] = {}  # a launch has only one first, so a case's are pooled
    for row in with_writers(figures):
        if seconds := figures.of(row.job.case, row.job.system, "first_stall"):
            ratios.setdefault(row.job.case, []).append(seconds / row.seconds)
    for case, values in ratios.items():
        yield from at_most(f"{case}: stall, first / later", median(values), 2)


def megabyte(figures: Figures) -> Checks:
    """A 1 MB checkpoint stalls two ranks for under 1 ms"""
    for row in figures.find("1 MB", "stall"):
        yield from at_most("1 MB: stall, ms", 1000 * row.seconds, 1)


def end_to_end(figures: Figures) -> Checks:
    """Ten checkpoints add at most half the wall time that the best peer adds"""
    for row in figures.find("ten checkpoints", "added"):
        yield from faster(row, {row.best_peer: 2})


def linear(figures: Figures) -> Checks:
    """Ten times A takes at most 11 times as long as A"""
    times = (figures.of(case, "cairn", "durable") for case in ("10 x A", "A"))
    yield from at_most("durable, 10 x A / A", ratio(*times), 11)


def command(figures: Figures) -> Checks:
    """`convert`, `diff` and `verify` lead the usual tools; 10 GB converts in under 256 MiB"""
    for name in WORKLOADS:
        for task, wanted in COMMAND_SPEEDUPS.items():
            for row in figures.find(f"{task} {name}", "time"):
                yield from faster(row, wanted, disk_excuses=task == "convert")
        for row in figures.find(f"verify {name}", "time"):
            yield from at_least(f"verify {name}: GB/s", row.job.bytes / 1e9 / row.seconds, 4)
    peak = figures.of("convert 10 x A", "cairn", "peak_mib")
    yield from at_most("convert 10 x A: MiB", peak, PEAK_MIB)


def variants(figures: Figures) -> Checks:
    """On A and B, Fortran is within 5% of C, and other formats within 1.5x of netCDF-4"""
    for case in WORKLOADS:
        for figure in ("stall", "durable"):
            yield from against_plain(figures, case, "fortran", figure, 1.05)
        for system in UNCOMPRESSED:
            if system != "pnetcdf":
                yield from against_plain(figures, case, system, "durable", 1.5)


def unobtrusive(figures: Figures) -> Checks:
    """Between checkpoints Cairn costs next to nothing, and files appear while the model computes"""
    yield from at_most("an idle writer: % of a core", figures.of("idle", "cairn", "percent"), 2)
    yield from at_most("cairn_step: % of a 1 ms step", figures.of("step", "cairn", "percent"), 1)
    for case, system in figures.results:
        yield from at_least(f"{case}: files that appear", figures.of(case, system, "appeared"), 1)


TARGETS: list[Callable[[Figures], Checks]] = [
    *(headline, compression, memory, parallelio, stall, inline, first, megabyte, end_to_end),
    *(linear, command, variants, unobtrusive),
]


def judge(figures: Figures) -> dict[str, list[Check]]:
    """Each target, in words, with its checks."""
    return {str(target.__doc__): list(target(figures)) for target in TARGETS}

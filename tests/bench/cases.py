"""What the benchmark runs: workloads, systems, and the cases that combine them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from launch import Job

WORKLOADS = {
    "A": {"n": 90, "levels": 72, "fields": 40, "nx": 2, "ny": 6},
    "B": {"n": 24, "levels": 72, "fields": 385, "nx": 4, "ny": 24},
}
TINY = {"n": 4, "levels": 2, "fields": 4, "nx": 1, "ny": 2}

# The program and the number of dedicated writers of each.
LIBRARIES = {
    "cairn": ("cairn", 2),
    "fortran": ("fortran", 2),
    "inline": ("cairn", 0),
    "pio-dedicated": ("pio", 2),
    "pio-inline": ("pio", 0),
    "adios2": ("adios2", 0),
    "gatherv": ("gatherv", 0),
}
UNCOMPRESSED = ("hdf5", "cdf5", "cdf2", "cdf1", "pnetcdf", "binary")
# Cairn with other settings.
VARIANTS = {
    **{name: {"format": name} for name in UNCOMPRESSED},
    "split": {"split": "true"},
    "fast": {"compression": "fast"},
    "level-1": {"compression": "1"},
}
# nccopy starts from a file of Cairn's.
SYSTEMS = LIBRARIES | dict.fromkeys([*VARIANTS, "nccopy"], LIBRARIES["cairn"])
ONCE = {"warm-ups": 0, "repeats": 1}


def job(case: str, workload: str, system: str, options: dict[str, int]) -> Job:
    program, writers = SYSTEMS[system]
    options = WORKLOADS.get(workload, TINY) | options
    if system in ("binary", "split"):
        options["not-netcdf"] = 1
    if system == "nccopy":
        options |= ONCE | {"restore": 0}
    return Job(case, workload, system, program, writers, options, settings=VARIANTS.get(system, {}))


def disk() -> Iterator[Job]:
    """stall, durable time, restores and writer memory of every system, beside the limits"""
    for workload in WORKLOADS:
        for system in LIBRARIES:
            yield job("disk", workload, system, {"restore": 1, "limits": int(system == "cairn")})


def tmpfs() -> Iterator[Job]:
    """writing A where the disk is no limit"""
    for system in ("cairn", "pio-dedicated", "pio-inline", "adios2"):
        yield replace(job("tmpfs", "A", system, {}), tmpfs=True)


def memory() -> Iterator[Job]:
    """a writer's peak memory at one and ten times the size"""
    for workload, shape in WORKLOADS.items():
        for times in (1, 10):
            options = {"fields": times * shape["fields"], "arrays": shape["fields"]} | ONCE
            yield job(f"memory: {times}x", workload, "cairn", options)


def background() -> Iterator[Job]:
    """whether the file appears while the model computes"""
    for workload in WORKLOADS:
        for transport, help_given in (
            ("shared memory", "no help"),
            ("TCP", "threads"),
            ("no single copy", "threads"),
            ("TCP", "poll"),
            ("no single copy", "poll"),
        ):
            options = {name: int(name == help_given) for name in ("threads", "poll")}
            plain = job(f"background: {transport}, {help_given}", workload, "cairn", options)
            yield replace(plain, program="cairn_background", transport=transport)


def idle() -> Iterator[Job]:
    """the share of a core that an idle writer takes"""
    yield replace(job("idle", "tiny", "cairn", {}), program="cairn_idle", writers=1)


def step() -> Iterator[Job]:
    """the cost of cairn_step when nothing is due"""
    yield replace(job("step", "tiny", "cairn", {}), program="cairn_step", writers=0)


def shapes() -> Iterator[Job]:
    """Cairn alone, on other kinds of state and over TCP; only on request"""
    yield job("shapes: tiny state", "tiny", "cairn", {"restore": 1})
    for name, options in {
        "40 states": {"states": 40},
        "4000 small fields": {"fields": 4000, "n": 12, "levels": 4},
        "float32": {"float32": 1},
        "halos": {"halo": 3},
        "shuffled": {"shuffled": 1},
    }.items():
        yield job(f"shapes: {name}", "A", "cairn", {"restore": 1} | options)
    yield replace(job("shapes: TCP", "A", "cairn", {"restore": 1}), transport="TCP")


def formats() -> Iterator[Job]:
    """every format, and compression, beside the peers and nccopy; only on request"""
    for workload in WORKLOADS:
        for system in ("cairn", *VARIANTS, "pio-dedicated", "pio-inline", "adios2", "nccopy"):
            yield job("formats", workload, system, {"restore": int(system in ("cairn", *VARIANTS))})
    for kind in ("float32", "smooth"):
        for system in ("cairn", "fast", "level-1", "nccopy"):
            yield job(f"formats: {kind}", "A", system, {"restore": 1, kind: 1})


CASES: dict[str, Callable[[], Iterator[Job]]] = {
    case.__name__: case for case in (disk, tmpfs, memory, background, idle, step, shapes, formats)
}
DEFAULT_CASES = [name for name in CASES if name not in ("shapes", "formats")]

"""What the benchmark runs: groups of cases, the most important first."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from random import Random
from typing import Any

from jobs import Job, Options, Source
from systems import COMPRESSED, UNCOMPRESSED

A = {"n": 90, "levels": 72, "fields": 40, "nx": 2, "ny": 6}
B = {"n": 24, "levels": 72, "fields": 385, "nx": 4, "ny": 24}
WORKLOADS = {"A": A, "B": B}
MEGABYTE = {"n": 12, "levels": 19, "fields": 8, "nx": 1, "ny": 2}

PEERS = ("pio-dedicated", "pio-inline", "adios2")
EVERY = ("cairn", "inline", *PEERS, "gatherv")
ONCE = {"warm-ups": 0, "repeats": 1}
THRICE = {"repeats": 3}
WRITES = {"restore": 0}


def case(name: str, systems: Iterable[str], options: Options, **details: Any) -> Iterator[Job]:
    """The limits are sampled beside plain Cairn. The baseline restores only where that is all."""
    for system in systems:
        restore = system != "gatherv" or "existing" in options
        usual = {"restore": int(restore), "limits": int(system == "cairn")}
        job = Job("", name, system, usual | options, **details)
        if system.startswith("adios2") and options.get("shuffled"):
            job = replace(job, impossible="ADIOS2 has no index maps")
        yield job


def draw(seed: int, name: str, **fixed: int) -> Options:
    """A state of 100 to 160 MB. Its ranks need not divide its grid."""
    random = Random(f"{seed} {name}")
    shape = {
        "n": random.randint(30, 96),
        "levels": random.randint(20, 72),
        "nx": random.randint(2, 4),
        "ny": random.randint(3, 6),
    } | fixed
    field = Job("", name, "", shape | {"fields": 1}).bytes
    return {"fields": max(2, round(random.uniform(100e6, 160e6) / field))} | shape


def headline(seed: int) -> Iterator[Job]:
    """A and B: every system's writes and restores, beside the limits"""
    yield from case("A", (*EVERY, "fast"), A)
    yield from case("B", ("cairn", "inline", *PEERS), B)
    yield from case("B", ["gatherv"], B | ONCE)


def tmpfs(seed: int) -> Iterator[Job]:
    """writing A where the disk is no limit"""
    yield from case("A, tmpfs", ("cairn", *PEERS), A | WRITES, tmpfs=True)


def small(seed: int) -> Iterator[Job]:
    """1 MB on two ranks, with one writer"""
    options = MEGABYTE | {"repeats": 9}
    yield from case("1 MB", ["cairn"], options, writers=1, launches=5)
    yield from case("1 MB", (*EVERY[1:], "pio-subset"), options, writers=1)


def model(seed: int) -> Iterator[Job]:
    """the wall time that ten checkpoints add to a computing model"""
    options = A | ONCE | {"fields": 8, "interval-ms": 700, "checkpoints": 1}
    yield from case("ten checkpoints", ("none", "cairn", *PEERS, "gatherv"), options)


def shapes(seed: int) -> Iterator[Job]:
    """other kinds of state, and TCP, in sizes drawn from the seed"""
    pick = Random(seed).randint
    width, blocks = pick(16, 28), pick(8, 24)
    kinds: dict[str, Options] = {
        "plain": {},
        "4,000 fields": {"fields": 4000, "n": pick(10, 13), "levels": pick(5, 6)},
        "40 states": {"states": 40, "n": pick(20, 32), "levels": pick(20, 40)},
        "float32": {"float32": 1},
        "halos": {"halo": pick(1, 3)},
        "one cell wide": {"n": width, "nx": width, "ny": 1},
        "shuffled": {"shuffled": 1},
        "many blocks": {"blocks": blocks, "nx": pick(5, 11), "ny": 2 * blocks},
        "TCP": {},
    }
    for name, fixed in kinds.items():
        options = draw(seed, name, **fixed)
        transport = "TCP" if name == "TCP" else "shared memory"
        systems = (*EVERY, "pio-subset") if "states" in fixed else EVERY
        for job in case(name, systems, options, transport=transport):
            yield replace(job, options=job.options | THRICE) if job.system == "gatherv" else job


def formats(seed: int) -> Iterator[Job]:
    """Fortran, and each format, compressed and not, on the plain state of the shapes"""
    yield from case("plain", ("fortran", *UNCOMPRESSED, *COMPRESSED), draw(seed, "plain"))


def restores(seed: int) -> Iterator[Job]:
    """restoring on another layout, and from other tools' files"""
    options = draw(seed, "restores") | {"existing": 1}
    same, other = (options["nx"], options["ny"]), (options["nx"] + 1, options["ny"] - 1)
    for system in ("cairn", *PEERS):
        yield from case("another layout", [system], options, source=Source(system, other))
    # With I/O ranks, ParallelIO aborts where it would otherwise turn from PnetCDF to netCDF-C.
    readers = ("cairn", "pio-inline", "adios2", "gatherv")
    for name, source, systems in (
        ("ParallelIO's CDF-5", Source("pio-inline", same), (*readers, "pio-dedicated")),
        ("netCDF-C's netCDF-4", Source("gatherv", same), readers),
        ("nccopy's deflated", Source("gatherv", same, deflated=True), readers),
    ):
        for job in case(f"from {name}", systems, options, source=source):
            unable = job.system == "adios2"
            yield replace(job, impossible="ADIOS2 does not read netCDF") if unable else job


def commands(name: str, options: Options, tasks: Iterable[str]) -> Iterator[Job]:
    """Each task has the system that makes its input, and each tool's command."""
    table = {
        "convert": ("cairn", ["cairn convert IN OUT", "nccopy IN OUT"]),
        "compress": ("cairn", ["cairn convert IN OUT --compression fast", "nccopy -d1 -s IN OUT"]),
        "verify": ("cairn", ["cairn verify IN"]),
        "diff": ("cairn", ["cairn diff IN COPY", "h5diff IN COPY"]),
        "diff CDF-5": ("cdf5", ["cairn diff IN COPY", "ncmpidiff IN COPY", "cdfdiff IN COPY"]),
    }
    for task in tasks or table:
        maker, lines = table[task]
        source = Source(maker, (options["nx"], options["ny"]))
        for line in lines:
            yield from case(
                f"{task} {name}", line.split()[:1], options, source=source, command=line
            )


def command(seed: int) -> Iterator[Job]:
    """the cairn command beside nccopy, h5diff, ncmpidiff and cdfdiff"""
    for name, options in WORKLOADS.items():
        for job in commands(name, options | THRICE, ()):
            yield job if job.system == "cairn" else replace(job, options=job.options | ONCE)
    yield from commands("1 MB", MEGABYTE | THRICE, ())


def tenfold(options: Options) -> Options:
    return options | ONCE | WRITES | {"fields": 10 * options["fields"], "arrays": options["fields"]}


def large(seed: int) -> Iterator[Job]:
    """ten times the fields, once: time and memory, of the library and of convert"""
    yield from case("10 x A", ["cairn"], tenfold(A), keeps=True)
    yield next(commands("10 x A", tenfold(A) | {"limits": 0}, ["convert"]))
    yield from case("10 x B", ["cairn"], tenfold(B) | {"limits": 0})


def giants(seed: int) -> Iterator[Job]:
    """the peers at ten times A, once"""
    yield from case("10 x A", ("adios2", "pio-inline"), tenfold(A))


def fortran(seed: int) -> Iterator[Job]:
    """A and B from Fortran"""
    for name, options in WORKLOADS.items():
        yield from case(name, ["fortran"], options)


def costs(seed: int) -> Iterator[Job]:
    """an idle writer's share of a core, and cairn_step's of a step when nothing is due"""
    yield from case("idle", ["cairn"], MEGABYTE, program="cairn_idle", writers=1)
    yield from case("step", ["cairn"], MEGABYTE, program="cairn_step", writers=0)


def background(seed: int) -> Iterator[Job]:
    """whether the file appears while the model computes; only on request"""
    for name, shape in WORKLOADS.items():
        for transport, aid in (
            ("shared memory", "no help"),
            ("TCP", "threads"),
            ("no single copy", "threads"),
            ("TCP", "poll"),
            ("no single copy", "poll"),
        ):
            options = shape | {option: int(option == aid) for option in ("threads", "poll")}
            details = {"program": "cairn_background", "transport": transport}
            yield from case(f"{name}, {transport}, {aid}", ["cairn"], options, **details)


def variants(seed: int) -> Iterator[Job]:
    """each format on A and B, and compression of float32 and smooth fields; only on request"""
    yield from case("A", (*UNCOMPRESSED, "level-1"), A)
    yield from case("B", (*UNCOMPRESSED, "fast", "level-1"), B)
    for kind in ("float32", "smooth"):
        yield from case(f"A, {kind}", ("cairn", "fast", "level-1"), A | {kind: 1})
        yield from commands(f"A, {kind}", A | ONCE | {kind: 1}, ["compress"])


USUAL = [headline, tmpfs, small, model, shapes, command, large]
USUAL += [restores, formats, costs, fortran, giants]
GROUPS: dict[str, Callable[[int], Iterator[Job]]] = {
    group.__name__: group for group in (*USUAL, background, variants)
}


def jobs_of(groups: Iterable[str] | None, seed: int) -> Iterator[Job]:
    for name in groups or (group.__name__ for group in USUAL):
        yield from (replace(job, group=name) for job in GROUPS[name](seed))

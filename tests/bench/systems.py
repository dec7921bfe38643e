"""The systems that the benchmark compares."""

from dataclasses import dataclass, field

from jobs import Options


@dataclass(frozen=True)
class System:
    family: str  # a family is shown by the best of its ways
    program: str = ""
    has_writers: bool = False
    settings: dict[str, str] = field(default_factory=dict)
    options: Options = field(default_factory=dict)


def cairn(netcdf: bool = True, **settings: str) -> System:
    return System("Cairn", "cairn", True, settings, {} if netcdf else {"not-netcdf": 1})


UNCOMPRESSED = {
    **{name: cairn(format=name) for name in ("hdf5", "cdf5", "cdf2", "cdf1", "pnetcdf")},
    "binary": cairn(netcdf=False, format="binary"),
    "split": cairn(netcdf=False, split="true"),
}
COMPRESSED = {
    "fast": cairn(compression="fast"),
    "level-1": cairn(compression="1"),
    "hdf5-fast": cairn(format="hdf5", compression="fast"),
    "split-fast": cairn(netcdf=False, split="true", compression="fast"),
}
SYSTEMS = {
    "cairn": cairn(),
    "fortran": System("Cairn", "fortran", True),
    "inline": System("Cairn", "cairn"),
    **UNCOMPRESSED,
    **COMPRESSED,
    "pio-dedicated": System("ParallelIO", "pio", True),
    "pio-inline": System("ParallelIO", "pio"),
    "pio-subset": System("ParallelIO", "pio", options={"subset": 1}),
    "adios2": System("ADIOS2", "adios2"),
    "gatherv": System("Gatherv", "gatherv"),
    "none": System("No checkpoints", "gatherv", options={"checkpoints": 0}),
    **{tool: System(tool) for tool in ("nccopy", "h5diff", "ncmpidiff", "cdfdiff")},
}

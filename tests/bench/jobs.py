"""What is measured and what came of it, and both as JSON."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

Options = dict[str, int]
Samples = dict[str, list[float]]


@dataclass(frozen=True)
class Source:
    """An input, made outside the timing: a system's file, on a layout, which nccopy may deflate."""

    system: str
    layout: tuple[int, int]
    deflated: bool = False


@dataclass(frozen=True)
class Job:
    """One system on one case. The options are those of harness/harness.h."""

    group: str
    case: str
    system: str
    options: Options
    program: str = ""  # if not the system's usual one
    writers: int = 2  # if the system has any
    transport: str = "shared memory"
    tmpfs: bool = False
    launches: int = 1
    source: Source | None = None
    keeps: bool = False  # its output, as the next job's source
    command: str = ""  # run in place of a program, on the source: IN, its COPY, and OUT
    impossible: str = ""  # why the system cannot express the case

    @property
    def bytes(self) -> int:
        values = self.options["fields"] * self.options["levels"] * 6 * self.options["n"] ** 2
        return values * (4 if self.options.get("float32") else 8)

    @property
    def ranks(self) -> int:
        return self.options["nx"] * self.options["ny"] // self.options.get("blocks", 1)


@dataclass
class Result:
    job: Job
    samples: Samples = field(default_factory=dict)
    skipped: str = ""
    failure: str = ""
    seconds: float = 0  # that the job took, with all its overhead

    def add(self, samples: Samples) -> None:
        for figure, values in samples.items():
            self.samples.setdefault(figure, []).extend(values)


@dataclass
class Run:
    cores: int
    mpi: str
    seed: int
    shrink: int
    results: list[Result] = field(default_factory=list)

    def save(self, path: Path) -> None:
        """An interrupt leaves the last version whole."""
        temporary = path.with_name(f".{path.name}")
        temporary.write_text(json.dumps(asdict(self), indent=1) + "\n")
        temporary.replace(path)


def load_result(saved: dict[str, Any]) -> Result:
    source = saved["job"]["source"]
    job = Job(**saved["job"] | {"source": source and Source(**source)})
    return Result(**saved | {"job": job})


def load(path: Path) -> Run:
    saved = json.loads(path.read_text())
    return Run(**saved | {"results": [load_result(result) for result in saved["results"]]})

"""Starts one of the benchmark's programs under MPI and collects its samples."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

Samples = dict[str, list[float]]

PATIENCE_SECONDS = 400


@dataclass(frozen=True)
class Job:
    """One launch. The options are those of harness/harness.h, and the settings Cairn's."""

    case: str
    workload: str
    system: str
    program: str
    writers: int
    options: dict[str, int]
    transport: str = "shared memory"
    tmpfs: bool = False
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def bytes(self) -> int:
        values = self.options["fields"] * self.options["levels"] * 6 * self.options["n"] ** 2
        return values * (4 if self.options.get("float32") else 8)


@dataclass
class Result:
    job: Job
    samples: Samples = field(default_factory=dict)
    skipped: str = ""
    failure: str = ""


def available_bytes() -> int:
    return int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]) * 1024


class Launcher:
    def __init__(self, build: Path, disk: Path, tmpfs: Path) -> None:
        self.programs = build.resolve() / "tests" / "bench"
        self.disk, self.tmpfs = disk, tmpfs
        cache = (build / "CMakeCache.txt").read_text()
        self.mpiexec = re.findall(r"^MPIEXEC_EXECUTABLE:\w+=(.*)$", cache, re.MULTILINE)[0]
        library = re.findall(r"^NETCDF_LIBRARY:\w+=(.*)$", cache, re.MULTILINE)[0]
        tools = f"{Path(library).parents[1] / 'bin'}:{os.environ['PATH']}"
        self.nccopy = shutil.which("nccopy", path=tools) or ""
        version = subprocess.check_output([self.mpiexec, "--version"], text=True)
        self.version = version.splitlines()[0]

    def mpi_options(self, transport: str) -> list[str]:
        """Open MPI's options for more ranks than cores, on one machine, over one transport."""
        if not re.search(r"Open ?(MPI|RTE)", self.version):
            return []
        shared = "vader" if re.search(r" [34]\.\d+\.\d+", self.version) else "sm"
        settings = {"pml": "ob1", "mpi_yield_when_idle": "1", "osc": "sm", "btl": f"self,{shared}"}
        if transport == "TCP":
            settings |= {"btl": "self,tcp", "btl_tcp_if_include": "lo"}
        elif transport == "no single copy" and shared == "vader":
            settings["btl_vader_single_copy_mechanism"] = "none"
        elif transport == "no single copy":
            settings["smsc"] = "^cma,knem,xpmem"
        options = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
        return options + [word for pair in settings.items() for word in ("--mca", *pair)]

    def obstacle(self, job: Job) -> str:
        if not (self.programs / job.program).exists():
            return "not built on this stack"
        if job.system == "nccopy" and not self.nccopy:
            return "nccopy is not installed"
        if job.transport != "shared memory" and not self.mpi_options(job.transport):
            return "choosing a transport needs Open MPI"
        # A snapshot of everything, and the arrays themselves, of which there may be fewer.
        needed = job.bytes * (1.1 + job.options.get("arrays", 0) / job.options["fields"])
        if needed > available_bytes():
            return f"needs {needed / 1e9:.0f} GB of memory"
        if job.bytes > shutil.disk_usage(self.place(job)).free:
            return f"needs {job.bytes / 1e9:.1f} GB in {self.place(job)}"
        return ""

    def place(self, job: Job) -> Path:
        return self.tmpfs if job.tmpfs else self.disk

    def run(self, job: Job) -> Result:
        if obstacle := self.obstacle(job):
            return Result(job, skipped=obstacle)
        ranks = job.options["nx"] * job.options["ny"] + job.writers
        command = ["timeout", "-k", "10", str(PATIENCE_SECONDS), self.mpiexec, "-n", str(ranks)]
        command += [*self.mpi_options(job.transport), "env"]
        command += [f"CAIRN_{key.upper()}={value}" for key, value in job.settings.items()]
        command += [str(self.programs / job.program)]
        command += [f"--{name}={value}" for name, value in job.options.items()]
        with tempfile.TemporaryDirectory(prefix="cairn-bench-", dir=self.place(job)) as directory:
            status, output = finish(command + [os.path.abspath(directory)])
            if status == 0 and job.system == "nccopy":
                return self.deflate(job, Path(directory, "output", "state0.nc"))
            size = sum(path.stat().st_size for path in Path(directory).glob("output/**/*"))
        result = Result(job)
        for figure, value in re.findall(r"^sample +(\w+) +(\S+) *$", output, re.MULTILINE):
            result.samples.setdefault(figure, []).append(float(value))
        if status != 0 or not result.samples:
            return Result(job, failure=f"{' '.join(command)} exited with {status}:\n{output}")
        result.samples["file_mb"] = [size / 1e6]
        return result

    def deflate(self, job: Job, original: Path) -> Result:
        """Times nccopy from a cached file to a durable one."""
        copy = original.with_name("deflated.nc")
        with original.open("rb") as file:
            while file.read(2**20):
                continue
        command = [self.nccopy, "-d1", "-s", str(original), str(copy)]
        begin = time.monotonic()
        status, output = finish(["timeout", str(PATIENCE_SECONDS), *command])
        if status != 0:
            return Result(job, failure=f"{' '.join(command)} exited with {status}:\n{output}")
        with copy.open("rb") as file:
            os.fsync(file.fileno())
        seconds = time.monotonic() - begin
        return Result(job, {"durable": [seconds], "file_mb": [copy.stat().st_size / 1e6]})


def finish(command: list[str]) -> tuple[int, str]:
    """Runs a command to its end. An interrupt is passed on, so that no rank outlives the run."""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        try:
            output = process.communicate()[0]
        except KeyboardInterrupt:
            process.terminate()
            process.wait()
            raise
    return process.returncode, output.decode(errors="replace")

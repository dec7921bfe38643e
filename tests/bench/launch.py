"""Starts one of the benchmark's programs under MPI and collects its samples."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from jobs import Job, Samples
from systems import SYSTEMS

PATIENCE_SECONDS = 200
SHOWN = 2000  # characters of a failed program's output, which every rank may repeat


class Failure(Exception):
    """A program failed, or a value was wrong."""


class Launcher:
    def __init__(self, build: Path, command: Path | None, wrapper: list[str]) -> None:
        self.programs = build.resolve() / "tests" / "bench"
        self.command = (command or build / "bin" / "cairn").resolve()
        self.wrapper = wrapper
        cache = (build / "CMakeCache.txt").read_text()
        self.mpiexec = re.findall(r"^MPIEXEC_EXECUTABLE:\w+=(.*)$", cache, re.MULTILINE)[0]
        library = re.findall(r"^NETCDF_LIBRARY:\w+=(.*)$", cache, re.MULTILINE)[0]
        self.tools = f"{Path(library).parents[1] / 'bin'}:{os.environ['PATH']}"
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

    def tool(self, name: str) -> str:
        """The stack's own if it has one; "" if there is none."""
        return shutil.which(str(self.command) if name == "cairn" else name, path=self.tools) or ""

    def program(self, job: Job) -> Path:
        return self.programs / (job.program or SYSTEMS[job.system].program)

    def mpi(self, ranks: int, transport: str) -> list[str]:
        return [self.mpiexec, "-n", str(ranks), *self.mpi_options(transport)]

    def launch(self, job: Job, directory: Path, wrapped: bool = False) -> Samples:
        system = SYSTEMS[job.system]
        command = self.mpi(job.ranks + job.writers * system.has_writers, job.transport)
        command += ["env", *(f"CAIRN_{key.upper()}={to}" for key, to in system.settings.items())]
        command += [str(self.program(job))]
        command += [f"--{name}={value}" for name, value in (job.options | system.options).items()]
        output, _ = finish(self.wrapper * wrapped + command + [str(directory)])
        samples: Samples = {}
        for figure, value in re.findall(r"^sample +(\w+) +(\S+) *$", output, re.MULTILINE):
            samples.setdefault(figure, []).append(float(value))
        return samples


def finish(command: list[str]) -> tuple[str, float]:
    """Runs a command to its end, and gives its output and peak memory in MiB. An interrupt is
    passed on, so that no rank outlives the run."""
    patient = ["timeout", "-k", "10", str(PATIENCE_SECONDS), *command]
    with subprocess.Popen(
        patient, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdout
        try:
            output = process.stdout.read().decode(errors="replace")
            _, status, usage = os.wait4(process.pid, 0)
        except KeyboardInterrupt:
            process.terminate()
            process.wait()
            raise
    if code := os.waitstatus_to_exitcode(status):
        raise Failure(f"{' '.join(command)} exited with {code}:\n{output[:SHOWN]}")
    return output, usage.ru_maxrss / 1024

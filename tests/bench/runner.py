"""Runs a job: makes its input, times its program or its command, and cleans up after it."""

import os
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from jobs import Job, Result, Samples, Source
from launch import Failure, Launcher, finish

FILE = Path("output", "state0.0.nc")  # where the harness keeps a lone state
SHAPE = ("n", "levels", "fields", "arrays", "float32", "smooth")
PIECE = 2**18  # of a file in the cache; a read of this much stays in the processor's


def available_bytes() -> int:
    return int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]) * 1024


def sync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def read_through(paths: list[Path]) -> float:
    """Reads files on every core, which also brings them into the cache, and gives the time."""
    cores = len(os.sched_getaffinity(0))

    def read_share(share: int) -> None:
        buffer = bytearray(PIECE)
        for path in paths:
            size = path.stat().st_size
            with path.open("rb") as file:
                for at in range(size * share // cores, size * (share + 1) // cores, PIECE):
                    os.preadv(file.fileno(), [buffer], at)

    with ThreadPoolExecutor(cores) as pool:
        begin = time.monotonic()
        list(pool.map(read_share, range(cores)))
        return time.monotonic() - begin


def plain_job(like: Job, system: str, layout: tuple[int, int], **options: int) -> Job:
    shape = {name: like.options[name] for name in SHAPE if name in like.options}
    return Job("", "", system, shape | {"nx": layout[0], "ny": layout[1]} | options)


def maker(job: Job, source: Source) -> Job:
    """One write, unchecked, since whatever reads it checks it."""
    return plain_job(job, source.system, source.layout, repeats=0)


class Runner:
    def __init__(self, launcher: Launcher, disk: Path, tmpfs: Path) -> None:
        self.launcher, self.disk, self.tmpfs = launcher, disk.resolve(), tmpfs.resolve()
        self.inputs = Path(tempfile.mkdtemp(prefix="cairn-bench-", dir=self.disk))
        self.held: tuple[Job, Source] | None = None  # what the inputs are, for the next job

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.inputs)

    def obstacle(self, job: Job, place: Path) -> str:
        if job.impossible:
            return job.impossible
        tools = job.command.split()[:1] + ["nccopy"] * bool(job.source and job.source.deflated)
        if missing := [tool for tool in tools if not self.launcher.tool(tool)]:
            return f"{missing[0]} is not installed"
        launches = [] if job.command else [job]
        launches += [maker(job, job.source)] if job.source else []
        if not all(self.launcher.program(launch).exists() for launch in launches):
            return "not built on this stack"
        if job.transport != "shared memory" and not self.launcher.mpi_options(job.transport):
            return "choosing a transport needs Open MPI"
        # A snapshot of everything, and the arrays themselves, of which there may be fewer.
        needed = job.bytes * (1.1 + 2 * job.options.get("arrays", 0) / job.options["fields"])
        if needed > available_bytes():
            return f"needs {needed / 1e9:.0f} GB of memory"
        needed = job.bytes * (2 if job.command else 1)
        if needed > shutil.disk_usage(place).free:
            return f"needs {needed / 1e9:.1f} GB in {place}"
        return ""

    def run(self, job: Job) -> Result:
        place = self.tmpfs if job.tmpfs else self.disk
        result, begin = Result(job, skipped=self.obstacle(job, place)), time.monotonic()
        if result.skipped:
            return result
        try:
            self.provide_input(job)
            with tempfile.TemporaryDirectory(prefix="cairn-bench-", dir=place) as directory:
                measure = self.time_command if job.command else self.time_program
                measure(result, Path(directory))
        except Failure as failure:
            result = Result(job, failure=str(failure))
        result.seconds = time.monotonic() - begin
        return result

    def provide_input(self, job: Job) -> None:
        """Consecutive jobs share one."""
        source = job.source
        if source and self.held == (maker(job, source), source):
            return
        self.held = None
        shutil.rmtree(self.inputs)
        self.inputs.mkdir()
        if not source:
            return
        self.launcher.launch(maker(job, source), self.inputs)
        if source.deflated:
            plain = (self.inputs / FILE).rename(self.inputs / "plain.nc")
            finish([self.launcher.tool("nccopy"), "-d1", "-s", str(plain), str(self.inputs / FILE)])
            sync(self.inputs / FILE)
        self.held = maker(job, source), source

    def time_program(self, result: Result, empty: Path) -> None:
        job = result.job
        directory = self.inputs if job.source or job.keeps else empty
        for _ in range(job.launches):
            result.add(self.launcher.launch(job, directory, wrapped=True))
        if job.keeps:
            source = Source(job.system, (job.options["nx"], job.options["ny"]))
            self.held = maker(job, source), source
        files = [path for path in directory.glob("output/**/*") if path.is_file()]
        result.add({"file_mb": [sum(path.stat().st_size for path in files) / 1e6]})

    def time_command(self, result: Result, directory: Path) -> None:
        """From inputs in the cache until any output is durable."""
        job = result.job
        tool, *words = job.command.split()
        files = {"IN": self.inputs / FILE, "COPY": self.inputs / "copy.nc", "OUT": directory / FILE}
        inputs = [files[word] for word in ("IN", "COPY") if word in words]
        if "COPY" in words and not files["COPY"].exists():
            sync(shutil.copyfile(files["IN"], files["COPY"]))
        files["OUT"].parent.mkdir()
        command = [self.launcher.tool(tool), *(str(files.get(word, word)) for word in words)]
        if tool == "ncmpidiff":
            command = self.launcher.mpi(len(os.sched_getaffinity(0)), job.transport) + command
        for _ in range(job.options["repeats"]):
            read_through(inputs)
            begin = time.monotonic()
            _, peak = finish(self.launcher.wrapper + command)
            if "OUT" in words:
                sync(files["OUT"])
            result.add({"time": [time.monotonic() - begin], "peak_mib": [peak]})
            if "OUT" in words:
                result.add(self.check_and_remove(job, directory))
            elif job.options["limits"]:
                result.add({"cache_read": [read_through(inputs)]})

    def check_and_remove(self, job: Job, directory: Path) -> Samples:
        checker = plain_job(job, "inline", (1, 3), limits=job.options["limits"])
        samples = self.launcher.launch(replace(checker, program="check"), directory)
        size = (directory / FILE).stat().st_size
        (directory / FILE).unlink()
        os.sync()
        return {"file_mb": [size / 1e6], "disk_write": samples.get("disk_write", [])}

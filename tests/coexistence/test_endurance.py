"""A long run leaves memory, descriptors, threads and MPI objects flat on every rank."""

import errno
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

from faults import Fault, await_true, inline_if_slow
from files import tool
from harness import ANY_CODE, Code, clock, start
from launcher import BUILD, program, sanitized
from runs import Model, steps_in

MAKERS = re.compile(
    r"MPI_(I(?!nit|nfo|mprobe|probe)\w+|\w+_init|Comm_(dup|split|create|group)\w*|Type_(?!size)\w+"
    r"|(Group|Op|Win|File|Info)_(?!set|shared_query)\w+)"
)
COUNTED = ("descriptors", "threads", "objects")


def mpi_calls(library, which):
    return set(re.findall(r"\bMPI_\w+", tool("nm", "-D", which, library)))


def test_the_census_sees_every_call_by_which_cairn_makes_an_mpi_object():
    used = mpi_calls(next(BUILD.rglob("libcairn.so")), "--undefined-only")
    makers = {name for name in used if MAKERS.fullmatch(name)}
    assert makers and makers <= mpi_calls(program("libcensus.so"), "--defined-only")


def pause_for_census(job, number):
    job.call("wait")
    job.call("barrier")
    job.call("create_file", on=[0], path=f"paused.{number}", text="")
    job.call("await_file", path=f"counted.{number}", seconds=100, poll=False)


def count_rank(path):
    await_true(lambda: path.exists() and path.read_text().endswith("\n"))
    counts = json.loads(path.read_text())
    process = Path("/proc", str(counts["pid"]))
    counts["threads"] = len(os.listdir(process / "task"))
    counts["resident"] = int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    opened = [os.path.realpath(link) for link in (process / "fd").iterdir()]
    counts["descriptors"] = sum("census." not in name and "/fd/" not in name for name in opened)
    return counts


def take_census(launch, size, number):
    await_true(lambda: Path(f"paused.{number}").exists() or launch.process.poll(), seconds=900)
    assert launch.process.poll() is None, launch.wait()
    Path(f"census.{number}").touch()
    counts = [count_rank(Path(f"census.{number}.{rank}")) for rank in range(size)]
    Path(f"counted.{number}").touch()
    return counts


def add_rounds(job, rounds):
    """Each has a set, a restore, a changed header, a named file, a read and two failures."""
    state = job.states["atmos"]
    for n in rounds:
        for step in range(10 * n + 1, 10 * n + 11):
            job.call("step", clock=clock(step))
        job.call("restore", clock=clock(0))
        state.set_attribute(None, "round", np.int32(n))
        state.write("named.nc")
        state.read("named.nc")
        state.read("missing.nc", expect=Code.IO)
        state.write("full/named.nc", expect=ANY_CODE)
        job.call("wait", expect=ANY_CODE)


def check_flat(counts):
    """One rank's counts over time."""
    print(*counts, sep="\n")
    growth = {key: np.diff([count[key] for count in counts]) for key in counts[0]}
    assert not any(growth[key].any() for key in COUNTED)
    assert growth["requests_ended"].all()
    # A rank may not yet have noticed that its last few messages have left.
    assert counts[-1]["requests"] <= 8
    # A leak shows in every stretch; MPI's own pools grow now and then.
    assert growth["heap"].min() < 1024 and growth["heap"].sum() < 2**20
    assert growth["resident"].min() < 2**20


@pytest.mark.skipif(sanitized(), reason="a sanitizer holds on to memory itself")
@pytest.mark.parametrize("rounds", [20, pytest.param(250, marks=pytest.mark.slow)])
@inline_if_slow
def test_a_long_run_of_checkpoints_holds_no_more_at_its_end_than_early_on(rounds, writers):
    os.mkdir("full")
    outputs = dict(stats_file="stats", trace_file="trace")
    job = Model(2, writers, inline_writers=2, every="10 steps", keep=2, **outputs)
    fault = Fault(job, f"fail {errno.ENOSPC}", "write", "*/full/*")
    for number in range(4):
        add_rounds(job, range(number * rounds, (number + 1) * rounds))
        pause_for_census(job, number)
    exact = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}  # or freed blocks count as held
    launch = start(job, thread="multiple", preload=["faults", "census"], env=exact, timeout=900)
    censuses = [take_census(launch, job.size, number) for number in range(4)]
    assert launch.wait().status == 0
    job.collect()
    job.check()
    assert steps_in()[-1] == 40 * rounds and len(fault.hits) >= 4 * rounds
    for counts in zip(*censuses):
        check_flat(counts)

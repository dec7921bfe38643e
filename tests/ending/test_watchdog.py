"""A hang becomes an error that names who is awaited; slowness does not."""


import os
import re
import signal
from pathlib import Path

import pytest

from arrays import make_fields
from faults import ABRUPT, SHIM, Fault, assert_aborted, await_true, inline_if_slow
from harness import Job, assert_mentions, clock, run, start
from launcher import TCP
from runs import Model, check_sets
from small_model import atmos
from timeouts import SHORT, assert_timed_out


def silent(role, rank):
    return re.compile(rf"{role} rank {rank} has not responded")


@pytest.mark.parametrize(
    "writers, rank, op", [(0, 2, "checkpoint"), (1, 0, "checkpoint"), (1, 1, "step")]
)
def test_a_compute_rank_that_stops_is_named(writers, rank, op):
    job = Model(3, writers, timeout=SHORT)
    job.call("prepare")
    job.call("raise", on=[rank], signal=signal.SIGSTOP)
    for step in range(1, 5):
        job.call(op, clock=clock(step))
    assert_timed_out(run(job, check=False, mca=ABRUPT), silent("compute", rank))


@pytest.mark.parametrize("rank", [2, 3], ids=["leader", "other"])
def test_a_writer_that_stops_is_named(rank):
    job = Model(2, 2, timeout=SHORT).checkpoints(1)
    job.call("wait")
    job.call("create_file", on=[0], path="ready", text="")
    job.call("await_file", path="stopped", seconds=100, poll=False)
    job.try_checkpoint(2)
    launch = start(job, mca=ABRUPT)
    await_true(Path("ready").exists)
    job.collect()
    os.kill(job.start.results[rank]["usage"]["pid"], signal.SIGSTOP)
    Path("stopped").touch()
    assert_timed_out(launch.wait(), silent("writer", rank))
    assert check_sets()[0] == 1


@pytest.mark.parametrize(
    "writers, kind, place",
    [(0, "write", "atmos.nc"), (2, "sync", "atmos.nc"), (2, "rename", ""), (1, "read", "")],
)
def test_a_disk_that_hangs_is_named(writers, kind, place):
    job = Model(2, writers, timeout=SHORT).checkpoints(1)
    job.call("wait")
    Fault(job, "delay 1000", kind, f"*{place}", last=1)
    job.resumed(1).try_checkpoint(2)
    assert_timed_out(run(job, check=False, **SHIM), "disk", "checkpoints", *place.split())
    assert check_sets()[0] == 1


@inline_if_slow
def test_a_slow_disk_that_moves_never_trips_it(writers):
    job = Model(2, writers, timeout=SHORT)
    fault = Fault(job, f"delay {SHORT / 5}", "write sync")
    run(job.checkpoints(1), **SHIM)
    assert len(fault.hits) >= 10 and check_sets() == [1]


def test_a_long_model_step_never_trips_it_even_with_data_that_cannot_move():
    lengths = {"lev": 40, "lat": 180, "lon": 360}
    job = Job(2, 2, timeout=SHORT)
    state = atmos(job, lengths=lengths).add(make_fields(lengths, temp="lev lat lon"))
    job.call("step", clock=clock(1))
    state.write("big.nc")
    moved = job.call("await_file", path="big.nc", seconds=2 * SHORT, poll=False)
    job.call("step", clock=clock(2))
    run(job, mca=TCP)
    assert not moved.answer and Path("big.nc").exists()


# ---- With no timeout set. The shim skips hours of rank 0's waiting ----

HOUR = 3600


def hurried(hours):
    env = {"HURRY_SECONDS": hours * HOUR, "NODE_OF_RANK": "012"}
    return dict(env=env, preload=["hurry", "nodes"], mca=ABRUPT)


def with_rank_1_computing(writers):
    job = Model(2, writers, timeout=None)
    job.call("prepare")
    job.call("raise", on=[0], signal=signal.SIGUSR2)
    job.call("await_file", on=[1], path="computed", seconds=100, poll=False)
    return job


def test_a_rank_that_may_be_computing_is_named_after_30_minutes_and_the_job_goes_on():
    job = with_rank_1_computing(writers=1).checkpoints(1)
    launch = start(job, **hurried(3.9))
    await_true(lambda: Path("hurried").exists() or launch.process.poll() is not None)
    Path("computed").touch()
    ended = launch.wait()
    (line,) = ended.said
    assert_mentions(line, "warning", silent("compute", 1), "1800 s", "cairn_checkpoint")
    assert ended.status == 0 and check_sets() == [1]


def test_it_ends_the_job_after_4_hours():
    ended = run(with_rank_1_computing(writers=1).checkpoints(1), check=False, **hurried(4.2))
    assert_aborted(ended)
    assert len(ended.said) == 2
    assert_mentions(ended.said[1], "timeout:", silent("compute", 1), "14400 s")


def test_a_writer_still_has_only_30_minutes():
    job = Model(1, 1, timeout=None)
    job.call("prepare")
    job.call("create_file", path="ready", text="")
    job.call("await_file", path="stopped", seconds=100, poll=False)
    job.call("raise", signal=signal.SIGUSR2)
    launch = start(job.checkpoints(1), **hurried(0.7))
    await_true(Path("ready").exists)
    job.collect()
    os.kill(job.start.results[1]["usage"]["pid"], signal.SIGSTOP)
    Path("stopped").touch()
    assert_timed_out(launch.wait(), silent("writer", 1), "1800 s")

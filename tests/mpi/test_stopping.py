"""A signal, a stop file or the end of the job's time: one checkpoint, and every rank stops."""

import os
import signal
import time
from pathlib import Path

import pytest

from harness import assert_mentions
from runs import steps_in
from walks import Walk, check_walked


def running(*arguments, **options):
    """A walk that has begun to step, and its ranks."""
    walk = Walk(*arguments, **options)
    walk.await_events("resumed", walk.ranks)
    return walk, walk.events("started")


def check_stopped(walk, cause):
    """Gives the step, which is the only one that was saved."""
    said = walk.finish().said
    step = walk.step_of("stopped")
    assert steps_in() == [step]
    check_walked("checkpoints/latest/{}.nc", step)
    (line,) = (line for line in said if "stopping" in line)
    assert_mentions(line, step, cause)
    return step


def test_sigusr1_to_mpiexec_stops_the_job_and_the_next_one_carries_on(writers):
    walk, ranks = running(3, writers)
    os.kill(walk.launch.mpiexec_above(ranks[0]["pid"]), signal.SIGUSR1)
    step = check_stopped(walk, "signal")
    Walk(2, 0, steps=step + 70, pause=0).finish()
    check_walked("final_{}.nc", step + 70)


@pytest.mark.parametrize("rank", [0, 2, 4], ids=["first", "last", "writer"])
def test_sigusr1_to_one_rank_stops_them_all(rank):
    walk, ranks = running(3, 2, steps=2000)
    os.kill(ranks[rank]["pid"], signal.SIGUSR1)
    check_stopped(walk, "signal")


def test_other_signals_can_be_chosen():
    walk, ranks = running(2, 1, signals="USR2, SIGTERM")
    for rank in ranks:
        os.kill(rank["pid"], signal.SIGTERM)
    check_stopped(walk, "signal")


def test_the_models_own_handler_is_kept_and_cairn_says_so():
    walk, ranks = running(2, 1, mode="single handler", stop_file="STOP")
    for rank in ranks:
        os.kill(rank["pid"], signal.SIGUSR1)
    time.sleep(0.7)
    assert not walk.events("stopped")
    Path("STOP").touch()
    said = walk.finish().said
    assert [event["handled"] for event in walk.events("finalized")] == [signal.SIGUSR1] * 3
    assert len([line for line in said if "the model handles" in line]) == 1


def test_a_stop_file_is_consumed_so_that_the_next_job_carries_on(writers):
    walk, _ = running(3, writers, stop_file="please stop")
    Path("please stop").touch()
    step = check_stopped(walk, "stop file")
    assert not Path("please stop").exists()
    Walk(2, 0, steps=step + 70, pause=0, stop_file="please stop").finish()
    check_walked("final_{}.nc", step + 70)


def stopped_at(walk):
    """When the last set was published, by the clock of time.time()."""
    check_stopped(walk, "wall-time")
    return os.lstat("checkpoints/latest").st_mtime


def test_walltime_stops_the_job_but_not_in_its_first_quarter():
    began = time.time()
    assert stopped_at(Walk(2, 1, walltime="5s")) > began + 5 / 4


def test_slurms_end_time_stops_the_job_if_it_comes_before_walltime():
    began = int(time.time())
    walk = Walk(2, 0, walltime="1 day", env={"SLURM_JOB_END_TIME": began + 5})
    assert stopped_at(walk) > began + 5 / 4


def test_a_limit_that_is_far_off_stops_nothing():
    slurm = {"SLURM_JOB_END_TIME": int(time.time()) + 3600}
    walk = Walk(2, 1, steps=200, pause=0, walltime="01:00:00", env=slurm)
    walk.finish()
    assert walk.step_of("finished") == 200 and not Path("checkpoints").exists()


@pytest.mark.slow
def test_long_steps_are_allowed_for_so_that_the_checkpoint_is_durable_before_the_limit():
    limit = int(time.time()) + 20
    walk = Walk(2, 1, pause=3, env={"SLURM_JOB_END_TIME": limit})
    assert stopped_at(walk) < limit and walk.step_of("stopped") >= 3


def test_an_end_time_that_is_already_past_is_ignored_and_walltime_still_counts():
    stale = {"SLURM_JOB_END_TIME": int(time.time()) - 3600}
    walk = Walk(2, 1, steps=200, pause=0, env=stale)
    (line,) = (line for line in walk.finish().said if "SLURM_JOB_END_TIME" in line)
    assert "ignored" in line and walk.step_of("finished") == 200
    check_stopped(Walk(2, 1, walltime="2s", env=stale), "wall-time")

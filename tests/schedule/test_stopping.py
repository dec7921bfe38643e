"""A signal, a stop file or the end of the job's time: one checkpoint, and every rank stops."""

import os
import signal
import time
from pathlib import Path

import pytest

from harness import assert_mentions
from runs import steps_in
from stepping_model import SteppingModel, check_stepped


def running(*arguments, **options):
    """A model that has begun to step, and its ranks."""
    model = SteppingModel(*arguments, **options)
    model.await_events("resumed", model.ranks)
    return model, model.events("started")


def check_stopped(model, cause):
    """Gives the step, which is the only one that was saved."""
    said = model.finish().said
    step = model.step_of("stopped")
    assert steps_in() == [step]
    check_stepped("checkpoints/latest/{}.nc", step)
    (line,) = (line for line in said if "stopping" in line)
    assert_mentions(line, step, cause)
    return step


def test_sigusr1_to_mpiexec_stops_the_job_and_the_next_one_carries_on(writers):
    model, ranks = running(3, writers)
    os.kill(model.launch.mpiexec_above(ranks[0]["pid"]), signal.SIGUSR1)
    step = check_stopped(model, "signal")
    SteppingModel(2, 0, steps=step + 70, pause=0).finish()
    check_stepped("final_{}.nc", step + 70)


@pytest.mark.parametrize("rank", [0, 2, 4], ids=["first", "last", "writer"])
def test_sigusr1_to_one_rank_stops_them_all(rank):
    model, ranks = running(3, 2, steps=2000)
    os.kill(ranks[rank]["pid"], signal.SIGUSR1)
    check_stopped(model, "signal")


def test_other_signals_can_be_chosen():
    model, ranks = running(2, 1, signals="USR2, SIGTERM")
    for rank in ranks:
        os.kill(rank["pid"], signal.SIGTERM)
    check_stopped(model, "signal")


def test_the_models_own_handler_is_kept_and_cairn_says_so():
    model, ranks = running(2, 1, mode="single handler", stop_file="STOP")
    for rank in ranks:
        os.kill(rank["pid"], signal.SIGUSR1)
    time.sleep(0.7)
    assert not model.events("stopped")
    Path("STOP").touch()
    said = model.finish().said
    assert [event["handled"] for event in model.events("finalized")] == [signal.SIGUSR1] * 3
    assert len([line for line in said if "the model handles" in line]) == 1


def test_a_stop_file_is_consumed_so_that_the_next_job_carries_on(writers):
    model, _ = running(3, writers, stop_file="please stop")
    Path("please stop").touch()
    step = check_stopped(model, "stop file")
    assert not Path("please stop").exists()
    SteppingModel(2, 0, steps=step + 70, pause=0, stop_file="please stop").finish()
    check_stepped("final_{}.nc", step + 70)


def stopped_at(model):
    """When the last set was published, by the clock of time.time()."""
    check_stopped(model, "wall-time")
    return os.lstat("checkpoints/latest").st_mtime


def test_walltime_stops_the_job_but_not_in_its_first_quarter():
    began = time.time()
    assert stopped_at(SteppingModel(2, 1, walltime="5s")) > began + 5 / 4


def test_slurms_end_time_stops_the_job_if_it_comes_before_walltime():
    began = int(time.time())
    model = SteppingModel(2, 0, walltime="1 day", env={"SLURM_JOB_END_TIME": began + 5})
    assert stopped_at(model) > began + 5 / 4


def test_a_limit_that_is_far_off_stops_nothing():
    slurm = {"SLURM_JOB_END_TIME": int(time.time()) + 3600}
    model = SteppingModel(2, 1, steps=200, pause=0, walltime="01:00:00", env=slurm)
    model.finish()
    assert model.step_of("finished") == 200 and not Path("checkpoints").exists()


@pytest.mark.slow
def test_long_steps_are_allowed_for_so_that_the_checkpoint_is_durable_before_the_limit():
    limit = int(time.time()) + 20
    model = SteppingModel(2, 1, pause=3, env={"SLURM_JOB_END_TIME": limit})
    assert stopped_at(model) < limit and model.step_of("stopped") >= 3


def test_an_end_time_that_is_already_past_is_ignored_and_walltime_still_counts():
    stale = {"SLURM_JOB_END_TIME": int(time.time()) - 3600}
    model = SteppingModel(2, 1, steps=200, pause=0, env=stale)
    (line,) = (line for line in model.finish().said if "SLURM_JOB_END_TIME" in line)
    assert "ignored" in line and model.step_of("finished") == 200
    check_stopped(SteppingModel(2, 1, walltime="2s", env=stale), "wall-time")

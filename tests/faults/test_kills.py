"""A job that is killed at any instant is resubmitted unchanged, and carries on."""

import collections
import contextlib
import os
import random
import signal
import time

import pytest

from faults import assert_aborted, await_true
from files import check_file, load
from harness import assert_mentions
from runs import NAMES, leftovers, sets, step_of, steps_in
from stepping_model import SteppingModel, check_stepped

SETTINGS = dict(every="3 steps", keep=2, log="false")


def random_model(chance, **options):
    ranks = chance.randint(1, 5)
    writers = chance.randint(0, min(ranks, 2))
    mode = chance.choice(["single", "multiple"])
    return SteppingModel(
        ranks, writers, mode=mode, inline_writers=min(ranks, 2), **SETTINGS, **options
    )


def kill_at_random(model, chance):
    """One rank or all of them; a quarter of the time while they start or restore."""
    pids = [event["pid"] for event in model.await_events("started", model.size)]
    if chance.random() < 0.75:
        model.await_events("resumed", model.ranks)
    time.sleep(0.3 * chance.random() ** 2)
    assert model.launch.process.poll() is None, model.launch.wait()
    for pid in chance.sample(pids, chance.choice([1, len(pids)])):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    ended = model.launch.wait()
    assert_aborted(ended)
    assert not ended.said


@pytest.mark.parametrize("kills", [8, pytest.param(200, marks=pytest.mark.slow)])
def test_a_run_killed_at_random_and_resumed_on_random_ranks_ends_as_an_unbroken_one(kills):
    chance, seen = random.Random(kills), collections.Counter()
    random_model(chance, steps=4).finish()
    newest = 3
    for _ in range(kills):
        model = random_model(chance)
        kill_at_random(model, chance)
        assert {event["step"] for event in model.events("resumed")} <= {newest}
        assert steps_in()[-1] >= newest
        seen.update(advanced=steps_in()[-1] > newest, unfinished_work=bool(leftovers()))
        newest = steps_in()[-1]
    print(f"{kills} kills over {newest} steps: {dict(seen)}")

    last = newest + 7
    model = random_model(chance, steps=last)
    model.finish()
    assert model.step_of("resumed") == newest
    assert steps_in() == [newest + 3, newest + 6] and not leftovers()
    check_stepped("final_{}.nc", last)

    resumed = {name: load(f"final_{name}.nc")[1] for name in NAMES}
    os.mkdir("unbroken")
    os.chdir("unbroken")
    SteppingModel(2, 0, steps=last, pause=0).finish()
    for name in NAMES:
        check_file(f"final_{name}.nc", resumed[name])


def test_a_job_submitted_twice_stops_once_and_every_set_is_still_right(scratch):
    models = []
    for name in ("first", "second"):
        (scratch / name).mkdir()
        os.chdir(scratch / name)
        models.append(
            SteppingModel(2, 1, pause=0.02, directory="../checkpoints", every="3 steps", log="no")
        )
    os.chdir(scratch)
    loser = await_true(lambda: next((m for m in models if m.launch.process.poll()), None))
    ended = loser.launch.wait()
    (other,) = set(models) - {loser}
    with contextlib.suppress(ProcessLookupError):  # in a dead heat, both stop
        os.kill(other.await_events("resumed", 2)[0]["pid"], signal.SIGUSR1)
    other.launch.wait()
    assert_aborted(ended)
    assert_mentions(ended.said[0], "another job")
    assert sets()
    for path in sets():
        check_stepped(f"{path}/{{}}.nc", step_of(path))

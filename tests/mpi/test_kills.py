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
from walks import Walk, check_walked

SETTINGS = dict(every="3 steps", keep=2, log="false")


def random_walk(chance, **options):
    ranks = chance.randint(1, 5)
    writers = chance.randint(0, min(ranks, 2))
    mode = chance.choice(["single", "multiple"])
    return Walk(ranks, writers, mode=mode, inline_writers=min(ranks, 2), **SETTINGS, **options)


def kill_at_random(walk, chance):
    """One rank or all of them; a quarter of the time while they start or restore."""
    pids = [event["pid"] for event in walk.await_events("started", walk.size)]
    if chance.random() < 0.75:
        walk.await_events("resumed", walk.ranks)
    time.sleep(0.3 * chance.random() ** 2)
    assert walk.launch.process.poll() is None, walk.launch.wait()
    for pid in chance.sample(pids, chance.choice([1, len(pids)])):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    ended = walk.launch.wait()
    assert_aborted(ended)
    assert not ended.said


@pytest.mark.parametrize("kills", [8, pytest.param(200, marks=pytest.mark.slow)])
def test_a_run_killed_at_random_and_resumed_on_random_ranks_ends_as_an_unbroken_one(kills):
    chance, seen = random.Random(kills), collections.Counter()
    random_walk(chance, steps=4).finish()
    newest = 3
    for _ in range(kills):
        walk = random_walk(chance)
        kill_at_random(walk, chance)
        assert {event["step"] for event in walk.events("resumed")} <= {newest}
        assert steps_in()[-1] >= newest
        seen.update(advanced=steps_in()[-1] > newest, unfinished_work=bool(leftovers()))
        newest = steps_in()[-1]
    print(f"{kills} kills over {newest} steps: {dict(seen)}")

    last = newest + 7
    walk = random_walk(chance, steps=last)
    walk.finish()
    assert walk.step_of("resumed") == newest
    assert steps_in() == [newest + 3, newest + 6] and not leftovers()
    check_walked("final_{}.nc", last)

    resumed = {name: load(f"final_{name}.nc")[1] for name in NAMES}
    os.mkdir("unbroken")
    os.chdir("unbroken")
    Walk(2, 0, steps=last, pause=0).finish()
    for name in NAMES:
        check_file(f"final_{name}.nc", resumed[name])


def test_a_job_submitted_twice_stops_once_and_every_set_is_still_right(scratch):
    walks = []
    for name in ("first", "second"):
        (scratch / name).mkdir()
        os.chdir(scratch / name)
        walks.append(Walk(2, 1, pause=0.02, directory="../checkpoints", every="3 steps", log="no"))
    os.chdir(scratch)
    loser = await_true(lambda: next((w for w in walks if w.launch.process.poll()), None))
    ended = loser.launch.wait()
    (other,) = set(walks) - {loser}
    with contextlib.suppress(ProcessLookupError):  # in a dead heat, both stop
        os.kill(other.await_events("resumed", 2)[0]["pid"], signal.SIGUSR1)
    other.launch.wait()
    assert_aborted(ended)
    assert_mentions(ended.said[0], "another job")
    assert sets()
    for path in sets():
        check_walked(f"{path}/{{}}.nc", step_of(path))

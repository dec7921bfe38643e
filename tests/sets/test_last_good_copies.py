"""`keep` never removes the last good copy of a state or a field, and says why it holds a set."""

import shutil

import numpy as np
import pytest

from arrays import Field, grid
from command import cairn, report
from files import open_raw
from harness import OPTIONAL, WRITE_ONLY, Job, assert_mentions, clock, run
from runs import sets, steps_in
from states import State

LENGTHS = {"y": 5, "x": 6}
EVERYTHING = {"air": "t q", "sea": "s"}


def field(bad=None, value=np.nan, dtype="f8"):
    values = np.arange(30, dtype=dtype)
    if bad is not None:
        values[bad] = value
    return Field("y x", values.reshape(5, 6))


class Model(Job):
    def __init__(self, states=EVERYTHING, writers=0, dtype="f8", **settings):
        super().__init__(2, writers, keep=1, **settings)
        self.states, self.dtype = {}, dtype
        self.add(states)

    def add(self, states, **options):
        for name, fields in states.items():
            if name not in self.states:
                self.states[name] = State(self, name, LENGTHS, grid(LENGTHS, y=2))
            self.states[name].add({f: field(dtype=self.dtype) for f in fields.split()}, **options)
        return self

    def resumed(self):
        self.call("restore", clock=clock(0))
        return self

    def saves(self, *steps, **air):
        self.states["air"].change(air)
        for step in steps:
            self.call("checkpoint", clock=clock(step))
        return self


def reason():
    """Why `cairn ls` says that the oldest set is kept."""
    return report("ls", "checkpoints")["sets"][0]["kept"]


@pytest.mark.parametrize("later, lost", [({"air": "t q"}, "sea"), ({"air": "t", "sea": "s"}, "q")])
def test_the_last_set_with_a_state_or_field_stays_through_later_jobs_until_it_is_removed(
    later, lost
):
    first, second = Model(later).resumed().saves(3, 4), Model(later).resumed().saves(5)
    (said,) = run(Model().saves(1, 2), first, second).said
    assert_mentions(said, lost, "000002_step2", "lacks")
    assert steps_in() == [2, 5]
    assert_mentions(reason(), lost, "lack")
    shutil.rmtree(sets()[0])
    run(Model(later).resumed().saves(6))
    assert steps_in() == [6]


def test_a_field_that_the_set_held_back_never_had_holds_back_another():
    second = Model({"air": "t"}).resumed().add({"air": "v"}).saves(2, 3)
    run(Model({"air": "t u"}).saves(1), second, Model({"air": "t"}).resumed().saves(4, 5))
    assert steps_in() == [1, 3, 5]


def test_a_state_that_comes_back_as_optional_has_still_lost_its_past():
    back = Model()
    back.states["sea"].call("mark_field", field=None, marks=OPTIONAL)
    run(Model().saves(1), Model({"air": "t q"}).resumed().saves(2), back.resumed().saves(3, 4))
    assert steps_in() == [1, 4]


@pytest.mark.parametrize("early, late", [("t q", {"sea": "s"}), ("t", {"air": "q", "sea": "s"})])
def test_what_is_added_after_the_restore_is_left_alone_logged_once_and_its_set_kept(early, late):
    job = Model({"air": early}).resumed().add(late)
    job.states["sea"].change({"s": field(3, 77)})
    job.saves(2, 3).states["sea"].expect({"s": field(3, 77)})
    said = run(Model().saves(1), job, Model().resumed().saves(4)).said
    assert len(said) == len(late)
    for line, (state, name) in zip(said, late.items()):
        assert_mentions(line, "not read", state, name, "000001_step1")
    assert steps_in() == [1, 4]
    assert_mentions(reason(), "without reading", "s")


def test_a_job_that_writes_no_set_still_hears_of_it():
    (said,) = run(Model().saves(1), Model({"air": "t q"}).resumed().add({"sea": "s"})).said
    assert_mentions(said, "not read", "sea")


@pytest.mark.parametrize("way", ["restore", "read", "write_only"])
def test_a_late_state_that_is_read_in_time_or_needs_no_reading_holds_nothing_back(way):
    job = Model({"air": "t q"}).resumed()
    job.add({"sea": "s"}, marks=WRITE_ONLY if way == "write_only" else 0)
    if way == "restore":
        job.resumed()
    elif way == "read":
        job.states["sea"].read("checkpoints/latest/sea.nc")
    assert not run(Model().saves(1), job.saves(2)).said
    assert steps_in() == [2]


@pytest.mark.parametrize("value, dtype", [(np.nan, "f8"), (-np.inf, "f4")])
def test_a_field_that_goes_bad_is_named_and_the_set_before_is_kept_until_it_recovers(
    writers, value, dtype
):
    first = Model(writers=writers, dtype=dtype).saves(1, 2).saves(3, 4, q=field(29, value, dtype))
    second = Model(dtype=dtype).resumed().saves(5, t=field(0, value, dtype))
    said = run(first, second).said
    assert len(said) == 3 and steps_in() == [2, 5]
    assert_mentions(said[0], "000003_step3", "q", "air", "NaNs")
    assert_mentions(said[1], "000004_step4", "q", "cairn ls")
    assert_mentions(said[2], "000005_step5", "t")
    assert report("ls", "checkpoints")["sets"][1]["nonfinite_fields"] == ["air/t", "air/q"]
    assert_mentions(reason(), "NaNs", "q")
    assert_mentions(cairn("verify", sets()[-1]), "q", "NaN")
    run(Model(dtype=dtype).resumed().saves(6, t=field(dtype=dtype), q=field(dtype=dtype)))
    assert steps_in() == [6]


@pytest.mark.parametrize("mended, left", [(slice(1), [1, 2, 3]), (slice(2), [2, 3])])
def test_sealing_an_edit_lets_the_set_before_go_only_if_no_nan_is_left(mended, left):
    run(Model().saves(1).saves(2, t=field(slice(2))))
    with open_raw(sets()[-1] / "air.nc", "r+") as file:
        file["t"][0, mended] = 0
    cairn("seal", sets()[-1])
    run(Model().resumed().saves(3))
    assert steps_in() == left


def test_a_mask_may_move_and_grow_but_not_cover_everything():
    job = Model()
    for step, mask in enumerate([slice(2), slice(5, 7), slice(1, 30)], 1):
        job.saves(step, t=field(mask))
    assert not run(job).said and steps_in() == [3]
    (said,) = run(Model().resumed().saves(4, 5, t=field(slice(30)))).said
    assert_mentions(said, "only NaNs", "t")
    assert steps_in() == [3, 5]


def test_whole_numbers_with_the_bits_of_a_nan_are_left_in_peace():
    job = Model(dtype="i8").saves(1).saves(2, t=field(slice(30), -1, "i8"))
    assert not run(job).said and steps_in() == [2]


def test_a_named_file_that_goes_bad_after_a_read_is_named_too():
    first, second = Model(), Model()
    first.states["air"].write("restart.nc")
    second.states["air"].read("restart.nc")
    second.states["air"].change({"t": field(4)})
    second.states["air"].write("next.nc")
    (said,) = run(first, second).said
    assert_mentions(said, "next.nc", "t", "NaNs")

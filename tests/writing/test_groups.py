"""The files of a group are never read half old and half new, after a kill or a failed call."""


import os
import re
import shutil
from pathlib import Path

import pytest

from command import cairn
from faults import SHIM, Fault, assert_aborted
from files import check_file, listing
from harness import Code, Job, assert_mentions, clock, run
from runs import Model, values
from small_model import atmos, weather

PATHS = {"atmos": "run/air/atmos.nc", "ocean": "run/sea/ocean.nc"}


def write_group(job, step):
    job.advance(step)
    job.call("begin_group")
    for name, path in PATHS.items():
        job.states[name].write(path)
    job.end = job.call("end_group")
    return job


@pytest.fixture
def first_group(scratch):
    for path in PATHS.values():
        os.makedirs(os.path.dirname(path))
    run(write_group(Model(), 1))


@pytest.fixture
def interrupted(first_group):
    """Of the group of step 2, atmos.nc has its name and ocean.nc has not."""
    job = Model(1)
    Fault(job, "kill", "rename", "*/sea/*")
    assert_aborted(run(write_group(job, 2), check=False, **SHIM))
    check_file(PATHS["atmos"], values("atmos", 2))
    check_file(PATHS["ocean"], values("ocean", 1))


def read_ocean(path, step):
    job = Model(2, 1)
    job.states["ocean"].read(path)
    job.states["ocean"].expect(values("ocean", step))
    return run(job).said


def test_a_read_finishes_it_although_the_run_has_moved_and_the_path_is_a_link(interrupted):
    os.rename("run", "moved")
    os.symlink("moved/sea/ocean.nc", "restart.nc")
    (said,) = read_ocean("restart.nc", 2)
    assert_mentions(said, "finished publishing")
    assert listing("moved/air") == ["atmos.nc"] and listing("moved/sea") == ["ocean.nc"]


def test_the_command_finishes_it_before_it_converts_a_file(interrupted):
    cairn("convert", PATHS["ocean"], "copy.nc")
    check_file("copy.nc", values("ocean", 2))


def test_if_the_waiting_file_is_gone_every_read_is_refused_until_the_journal_is_removed(
    interrupted,
):
    for temporary in Path("run/sea").glob(".cairn-file-*"):
        temporary.unlink()
    job = Model()
    reads = [job.states[name].read(path, Code.CONFLICT) for name, path in PATHS.items()]
    run(job)
    for read, path in zip(reads, PATHS.values()):
        read.mentions(path, ".cairn-groups")
    shutil.rmtree("run/sea/.cairn-groups")
    assert not read_ocean(PATHS["ocean"], 1)


def test_a_file_that_the_user_has_put_in_place_since_is_never_replaced(interrupted):
    Path(PATHS["ocean"]).write_text("mine")
    job = Model()
    job.states["atmos"].read(PATHS["atmos"], Code.CONFLICT)
    run(job)
    assert Path(PATHS["ocean"]).read_text() == "mine"


def test_writing_the_group_again_leaves_nothing_of_it(interrupted):
    run(write_group(Model(), 3))
    assert listing("run/air") == ["atmos.nc"] and listing("run/sea") == ["ocean.nc"]
    assert not read_ocean(PATHS["ocean"], 3)


def test_every_file_that_is_kept_is_named_and_putting_only_one_in_place_is_refused(first_group):
    job = write_group(Model(overwrite=False), 2)
    job.end.expect = Code.CONFLICT
    (said,) = run(job).said
    kept = [re.search(r"kept as (\S+_[0-9a-f]+)", text)[1] for text in (job.end["message"], said)]
    assert not read_ocean(PATHS["ocean"], 1)
    os.rename(kept[0], PATHS["atmos"])
    job = Model()
    job.states["ocean"].read(PATHS["ocean"], Code.CONFLICT)
    run(job)
    os.rename(kept[1], PATHS["ocean"])
    assert not read_ocean(PATHS["ocean"], 2)


def test_two_states_with_one_path_are_an_error_and_neither_is_lost():
    job = Model()
    job.call("begin_group")
    job.states["atmos"].write("both.nc")
    job.states["ocean"].write("./both.nc")
    end = job.call("end_group", expect=Code.CONFLICT)
    run(job)
    (kept,) = Path().glob("kept_*")
    end.mentions("both.nc", "two states", kept)
    check_file("both.nc", values("atmos", 0))
    check_file(kept, values("ocean", 0))


def test_a_group_that_is_misused_or_left_open_publishes_nothing(writers):
    job = Job(2, writers)
    stateless = job.call("checkpoint", clock=clock(1), expect=Code.USAGE)
    state = atmos(job).add(weather())
    unopened = job.call("end_group", expect=Code.USAGE)
    job.call("begin_group")
    state.write("open.nc")
    read = state.read("open.nc", Code.USAGE)
    job.finalize.expect = Code.USAGE
    said = run(job).said
    stateless.mentions("add a state")
    unopened.mentions("cairn_begin_group")
    read.mentions("cairn_end_group")
    assert any("call cairn_end_group before cairn_finalize" in line for line in said)
    assert listing() == []


def test_one_refused_write_keeps_the_rest_of_its_group_from_appearing():
    job = Job(2)
    state = atmos(job).add(weather())
    job.call("begin_group")
    state.write("first.nc")
    state.write("", Code.USAGE)
    ended = job.call("end_group", expect=Code.USAGE)
    state.write("later.nc")
    run(job)
    ended.mentions("no file of the group", "give a path")
    assert listing() == ["later.nc"]

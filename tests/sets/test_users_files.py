"""Cairn deletes and replaces only what it can show that it wrote."""

import os
import shutil
import stat
from pathlib import Path

import pytest

from command import cairn, flip_in_chunk, report
from files import check_file, listing
from harness import Code, run
from runs import Model, contents, sets, steps_in, values
from states import the_failure


def edit_and_seal(path):
    flip_in_chunk(path / "ocean.nc", "pres")
    cairn("seal", path)


def link_file(path):
    (path / "ocean.nc").rename(path.parent / "ocean.nc")
    (path / "ocean.nc").symlink_to("../ocean.nc")


def convert_in_place(path):
    path.rename(path.with_name("plain"))
    cairn("convert", path.with_name("plain"), path, "--compression", "fast")
    shutil.rmtree(path.with_name("plain"))


CHANGES = {
    "note": lambda path: (path / "README").write_text("spun up"),
    "empty_folder": lambda path: (path / "plots").mkdir(),
    "protected_set": lambda path: path.chmod(0o555),
    "protected_file": lambda path: (path / "atmos.nc").chmod(0o444),
    "edited": lambda path: flip_in_chunk(path / "ocean.nc", "pres"),
    "sealed": edit_and_seal,
    "linked_file": link_file,
    "converted": convert_in_place,
}


def test_a_set_that_the_user_has_had_a_hand_in_stays_whole_under_its_name():
    run(*(Model(directory=name).checkpoints(1, 2, 3) for name in CHANGES))
    for name, change in CHANGES.items():
        change(sets(name)[0])
    before = {name: contents(sets(name)[0]) for name in CHANGES}
    run(*(Model(directory=name, keep=1).resumed(3).checkpoints(4, 5) for name in CHANGES))
    for name in CHANGES:
        assert steps_in(name) == [1, 5] and contents(sets(name)[0]) == before[name], name
        assert report("ls", name)["sets"][0]["kept"] or name == "edited"  # ls reads no values


def test_a_set_that_was_only_touched_or_copied_back_is_pruned():
    run(Model(directory="archive").checkpoints(1, 2))
    shutil.copytree("archive", "checkpoints", symlinks=True, copy_function=shutil.copy)
    run(Model(keep=1).resumed(2).checkpoints(3))
    assert steps_in() == [3]


def test_a_change_made_while_the_job_runs_is_seen_too():
    job = Model(keep=2).checkpoints(1, 2)
    job.call("create_file", on=[0], path="checkpoints/000001_step1/README", text="mine")
    run(job.checkpoints(3, 4, 5))
    assert steps_in() == [1, 4, 5]


@pytest.mark.parametrize("split", [False, True])
def test_a_write_never_replaces_a_directory_of_the_users_however_like_split_output(split):
    own = Model(2, 2, split=True)
    for path in "annotated", "pieces":
        own.states["atmos"].write(path)
    run(own)
    Path("annotated/notes.txt").write_text("mine")
    os.mkdir("numbered")
    Path("numbered/0.nc").write_text("a member of an ensemble")
    before, job = contents("annotated") | contents("numbered"), Model(2, 2, split=split)
    job.advance(1)
    state = job.states["atmos"]
    attempts = [state.write_fails(path, Code.CONFLICT) for path in ("annotated", "numbered")]
    state.write("pieces")
    job.advance(2)
    state.read("pieces")
    state.expect(values("atmos", 1))
    run(job)
    assert contents("annotated") | contents("numbered") == before
    kept = [name for name in listing() if name.startswith("kept_")]
    assert all(any(name in the_failure(calls)["message"] for calls in attempts) for name in kept)
    assert len(kept) == 2


def test_a_new_file_has_the_permissions_of_the_old_and_replaces_a_link_not_its_target():
    for name, mode in ("private.nc", 0o600), ("shared.nc", 0o664), ("initial.nc", 0o644):
        Path(name).write_text("old")
        os.chmod(name, mode)
    os.symlink("initial.nc", "link.nc")
    job = Model()
    for name in "private.nc", "shared.nc", "link.nc":
        job.states["atmos"].write(name)
    run(job)
    assert [stat.S_IMODE(os.stat(n).st_mode) for n in ("private.nc", "shared.nc")] == [0o600, 0o664]
    assert Path("initial.nc").read_text() == "old"
    check_file("link.nc", values("atmos", 0))

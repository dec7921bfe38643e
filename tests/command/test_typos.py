"""Awkward names and slips of the keys neither lose data nor pass unnoticed."""

import os
import resource
from pathlib import Path

import numpy as np
import pytest

from arrays import Field
from command import NEWEST, cairn, refusal, write_sets
from files import create, listing, open_raw


def write_small(path="a.nc"):
    create(path, {"x": 3}, {"a": Field("x", np.arange(3.0))})


@pytest.mark.parametrize("name", ["back\\slash.nc", '-%s "a,b" #mode=x', os.fsdecode(b"\xff.nc")])
def test_a_file_of_any_name_can_be_sealed_and_converted(name):
    write_small()
    os.rename("a.nc", name)
    cairn("seal", "--", name)
    cairn("convert", "--", name, name + "2")
    assert cairn("verify", "--", name, name + "2").count("ok, 1 of 1") == 2
    assert listing() == [name, name + "2"]


@pytest.mark.parametrize("option", ["--flip", "--rename", "--drop"])
def test_an_empty_list_is_not_taken_for_an_edit(option):
    write_small()
    refusal("convert", "a.nc", "b.nc", option, "")
    assert listing() == ["a.nc"]


def test_a_field_cannot_be_given_two_names():
    write_small()
    assert '"a" twice' in refusal("convert", "a.nc", "b.nc", "--rename", "a=b,a=c")


def test_force_is_not_advised_where_it_would_not_help():
    write_small()
    os.mkdir("out")
    assert "not a file" in refusal("convert", "a.nc", "out")


def test_join_does_not_take_the_last_piece_for_a_forgotten_output():
    lengths = {"x": 6, "y": 2}
    create("a.nc", lengths, {name: Field(name, np.ones(n)) for name, n in lengths.items()})
    with open_raw("a.nc", "r+") as file:
        file["x"].axis, file["y"].axis = "X", "Y"
    cairn("split", "a.nc", "--io-layout", "3,1")
    pieces = listing()[1:]
    before = Path(pieces[-1]).read_bytes()
    assert "a.nc.0002" in refusal("join", *pieces, "--allow-missing", "--force")
    assert Path(pieces[-1]).read_bytes() == before


def test_a_private_file_stays_private_when_it_is_converted_in_place():
    write_small()
    os.chmod("a.nc", 0o600)
    cairn("convert", "a.nc", "a.nc", "--force", "--compression", "fast")
    assert os.stat("a.nc").st_mode & 0o777 == 0o600


def test_seal_leaves_the_file_when_there_is_room_for_a_copy_but_not_for_its_checksums():
    create("a.nc", {"x": 3}, {f"v{n}": Field("x", np.ones(3)) for n in range(20)})
    before = Path("a.nc").read_bytes()

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before), len(before)))

    assert "a.nc" in refusal("seal", "a.nc", preexec_fn=little_room)
    assert listing() == ["a.nc"] and Path("a.nc").read_bytes() == before


def test_one_piece_of_split_output_is_neither_called_damaged_nor_sealed():
    write_sets(split="true")
    for piece in ("lone.nc/0.nc", NEWEST / "atmos.nc/1.nc"):
        for arguments in (["verify"], ["seal"], ["diff", "lone.nc"]):
            assert "name the whole" in refusal(*arguments, piece)
    cairn("verify", "lone.nc", NEWEST)


def test_whole_files_may_be_numbered_as_pieces_are():
    os.mkdir("members")
    for n in range(2):
        write_small(f"members/{n}.nc")
    cairn("seal", "members/0.nc", "members/1.nc")
    assert "ok, 1 of 1" in cairn("verify", "members/1.nc")


def test_a_set_is_refused_an_existing_name_before_the_work_and_not_after():
    write_sets()
    for name in ("checkpoints/latest", NEWEST):
        assert "replaces nothing" in refusal("convert", NEWEST, name, "--force")

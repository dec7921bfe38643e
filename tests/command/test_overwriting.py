"""Not even --force lets an output replace an input of another kind."""

import os
from pathlib import Path

import pytest

from command import NEWEST, cairn, refusal, write_sets
from geos import chemistry, create_checkpoint


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(*arguments):
    before = contents()
    for force in ([], ["--force"]):
        assert "choose another path" in refusal(*arguments, *force)
    assert contents() == before


def spellings(path):
    os.symlink(path, "soft")
    os.link(path, "hard")
    os.symlink(".", "here")
    return [path, f"./{path}", f"{path}/", f"here/{path}", Path(path).resolve(), "soft", "hard"]


def test_a_picture_replaces_neither_of_the_files_that_it_shows():
    create_checkpoint("a.nc", chemistry())
    create_checkpoint("b.nc", chemistry())
    for path in spellings("a.nc"):
        assert_refused("plot", "a.nc", "PS", "--output", path)
        assert_refused("plot", "b.nc", "PS", "--minus", path, "--output", "a.nc")
    os.rename("b.nc", "PS.png")
    assert_refused("plot", "PS.png", "PS")


def test_a_piece_does_not_replace_the_whole():
    create_checkpoint("rst_1", chemistry())
    for path in spellings("rst_1"):
        assert_refused("split", path, "rst", "--bands", 2)


def test_the_whole_does_not_replace_a_piece():
    create_checkpoint("rst", chemistry())
    cairn("split", "rst", "--bands", 2)
    for path in spellings("rst_1"):
        assert_refused("join", "rst", path)
    assert_refused("join", "rst_0", "rst_1", "soft")
    cairn("join", "rst", "rst", "--force")


def test_a_layout_is_not_replaced():
    create_checkpoint("a.nc", chemistry())
    Path("l_0").write_text("dimensions: {edge: 4}\nvariables: [{short_name: AK, dimension: edge}]")
    for path in spellings("l_0"):
        assert_refused("convert", "a.nc", path, "--layout", "l_0")
    assert_refused("split", "a.nc", "l", "--bands", 2, "--layout", "soft")
    assert_refused("plot", "a.nc", "PS", "--output", "l_0", "--layout", "soft")


@pytest.mark.parametrize("split", ["false", "true"])
def test_a_set_keeps_its_manifest_and_its_files(split):
    write_sets(split=split)
    os.symlink(NEWEST / "manifest.json", "link")
    for path in ("checkpoints/latest/manifest.json", "link"):
        assert_refused("convert", NEWEST / "atmos.nc", path)
        assert_refused("join", "lone.nc", path)
        assert_refused("plot", NEWEST, "pres", "--output", path)
    assert_refused("plot", "checkpoints/latest", "pres", "--output", NEWEST / "atmos.nc")
    cairn("plot", NEWEST, "pres", "--output", NEWEST / "pres.png")


def test_split_output_is_replaced_only_as_a_whole():
    write_sets(split="true")
    for command in ("convert", "join"):
        assert_refused(command, "lone.nc", "lone.nc/1.nc")
    assert_refused("plot", "lone.nc", "pres", "--output", "lone.nc/pres.png")
    cairn("join", "lone.nc", "lone.nc", "--force")
    assert "ok" in cairn("verify", "lone.nc")


def test_a_directory_of_numbered_files_is_not_replaced_by_one_of_them():
    os.mkdir("members")
    for n in range(2):
        create_checkpoint(f"members/{n}.nc", chemistry())
    assert_refused("convert", "members/0.nc", "members")

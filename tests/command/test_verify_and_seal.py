"""`cairn verify` names what is damaged, and `cairn seal` accepts what was edited on purpose."""

import os
import shutil
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

from arrays import Field
from command import NEWEST, cairn, flip_in_chunk, refusal, report, write_sets
from files import check_file, create, listing, load, open_raw, tool
from harness import Code, Job, assert_mentions, clock, run
from small_model import LENGTHS, atmos, weather


def edit_in_place(path):
    with open_raw(path, "r+") as dataset:
        dataset["pres"][3, 4] = 1013.25


def edit_with_nco(path):
    tool("ncap2", "-O", "-s", "pres(3,4)=1013.25", path, path)


def edited():
    fields = weather()
    values = fields["pres"].values.copy()
    values[3, 4] = 1013.25
    return {**fields, "pres": Field("lat lon", values)}


def test_verify_names_the_field_of_a_flipped_bit_and_no_other():
    write_sets()
    assert cairn("verify", "checkpoints", "lone.nc", "checkpoints/latest").count(": ok") == 4
    for path in (NEWEST / "atmos.nc", Path("lone.nc")):
        flip_in_chunk(path, "pres", 1)
    for path in ("checkpoints", NEWEST, NEWEST / "atmos.nc", "lone.nc"):
        said = cairn("verify", path, status=1)
        assert_mentions(said, "pres")
        assert "temp" not in said


@pytest.mark.parametrize("name", ["atmos.nc", "manifest.json"])
def test_verify_finds_a_file_that_is_cut_short_or_missing(name):
    write_sets()
    os.truncate(NEWEST / name, (NEWEST / name).stat().st_size // 2)
    assert_mentions(cairn("verify", "checkpoints", status=1), f"{NEWEST}/{name}")
    (NEWEST / name).unlink()
    assert_mentions(cairn("verify", "checkpoints", status=1), NEWEST, name)


@pytest.mark.parametrize("edit", [edit_in_place, edit_with_nco])
def test_an_edited_set_is_refused_until_it_is_sealed(edit):
    write_sets()
    edit(NEWEST / "atmos.nc")
    before = Job(2)
    atmos(before).add_spoiled(weather())
    refused = before.call("restore", clock=clock(0), expect=Code.CHECKSUM)
    run(before)
    refused.mentions("cairn seal", "fall back")

    said = cairn("seal", "checkpoints/latest")
    assert_mentions(said, "pres")
    assert "temp" not in said
    assert listing(NEWEST) == ["atmos.nc", "manifest.json"]
    cairn("verify", "checkpoints")
    after = Job(3, writers=1)
    state = atmos(after).add_spoiled(weather())
    after.call("restore", clock=clock(0))
    state.expect(edited())
    run(after)


def test_an_edited_file_is_sealed_through_a_link_and_keeps_its_mode():
    write_sets()
    edit_in_place("lone.nc")
    os.chmod("lone.nc", 0o640)
    os.symlink("lone.nc", "link.nc")
    assert_mentions(cairn("seal", "link.nc"), "pres")
    assert os.path.islink("link.nc") and os.stat("lone.nc").st_mode & 0o777 == 0o640
    check_file("lone.nc", edited())


@pytest.mark.parametrize("options", [{"format": "NETCDF3_CLASSIC"}, {"zlib": True}])
def test_seal_gives_a_foreign_file_checksums(options):
    create("foreign.nc", LENGTHS, weather(), **options)
    assert_mentions(cairn("verify", "foreign.nc"), "no checksums")
    cairn("seal", "foreign.nc")
    assert_mentions(cairn("verify", "foreign.nc"), "3 of 3")
    assert load("foreign.nc")[1]["temp"].values.tobytes() == weather()["temp"].values.tobytes()
    edit_in_place("foreign.nc")
    assert_mentions(cairn("verify", "foreign.nc", status=1), "pres")


@pytest.mark.parametrize("subcommand", ["verify", "seal"])
def test_what_is_no_restart_gets_one_line(subcommand):
    Path("empty.nc").touch()
    Path("text.nc").write_text("netcdf x { }\n")
    Path("nothing").mkdir()
    for path, status in (("empty.nc", 1), ("text.nc", 1), ("absent.nc", 2), ("nothing", 2)):
        said = cairn(subcommand, path, status=status)
        assert said.count("\n") == 1 and path in said
    assert "usage" in cairn(subcommand, status=2)


def test_a_file_edited_with_nco_or_python_restores_only_after_sealing_and_a_subset_needs_nothing():
    write_sets()
    for name, edit in (("nco.nc", edit_with_nco), ("python.nc", edit_in_place)):
        shutil.copy("lone.nc", name)
        edit(name)
    tool("ncks", "-d", "lev,0,2", "lone.nc", "subset.nc")
    assert_mentions(cairn("verify", "subset.nc"), "ok")
    before = Job(2)
    state = atmos(before).add_spoiled(weather())
    refused = [state.read(name, expect=Code.CHECKSUM) for name in ("nco.nc", "python.nc")]
    subset = {**weather(), "temp": Field("lev lat lon", weather()["temp"].values[:3])}
    state = atmos(before, "few", {**LENGTHS, "lev": 3}).add_spoiled(subset)
    state.read("subset.nc")
    state.expect(subset)
    run(before)
    for call in refused:
        call.mentions("pres", "cairn seal")

    sealed = report("seal", "nco.nc", "python.nc")
    assert [file["changed_fields"] for file in sealed["files"]] == [["pres"], ["pres"]]
    after = Job(2)
    for name in ("nco", "python"):
        state = atmos(after, name).add_spoiled(weather())
        state.read(f"{name}.nc")
        state.expect(edited())
    run(after)


def test_verify_names_every_field_whose_chunks_will_not_inflate_and_seal_refuses_them():
    fields = {name: Field("x", np.arange(999.0)) for name in "abc"}
    create("packed.nc", {"x": 999}, fields, zlib=True)
    flip_in_chunk("packed.nc", "a")
    flip_in_chunk("packed.nc", "c")
    (file,) = report("verify", "packed.nc", status=1)["files"]
    assert (file["status"], file["damaged_fields"]) == ("damaged", ["a", "c"])
    content = Path("packed.nc").read_bytes()
    assert_mentions(refusal("seal", "packed.nc", status=1), "packed.nc", "a")
    assert Path("packed.nc").read_bytes() == content


def test_the_report_of_verify_has_every_path_and_the_gravest_status():
    write_sets()
    flip_in_chunk(NEWEST / "atmos.nc", "temp")
    found = report("verify", "checkpoints/", "absent.nc", status=2)
    assert not found["ok"]
    assert [(file["path"], file["status"], file["damaged_fields"]) for file in found["files"]] == [
        ("checkpoints/000001_step1/atmos.nc", "ok", []),
        (f"{NEWEST}/atmos.nc", "damaged", ["temp"]),
        ("absent.nc", "error", []),
    ]


def test_sealing_a_link_to_a_file_of_a_set_renews_the_manifest():
    write_sets()
    os.symlink("checkpoints/latest/atmos.nc", "restart.nc")
    edit_in_place("restart.nc")
    cairn("seal", "restart.nc")
    cairn("verify", "checkpoints")


@pytest.mark.parametrize("settings", [{"format": "hdf5"}, {"format": "binary"}, {"split": True}])
def test_a_set_in_any_form_can_be_edited_and_sealed(settings):
    write_sets(**settings)
    value = weather()["pres"].values[3, 4].tobytes()
    for path in filter(Path.is_file, NEWEST.rglob("*")):
        path.write_bytes(path.read_bytes().replace(value, np.float64(1013.25).tobytes()))
    assert report("verify", NEWEST, status=1)["files"][0]["damaged_fields"] == ["pres"]
    if settings == {"format": "binary"}:
        assert_mentions(refusal("seal", "lone.nc"), "binary", "convert")
    assert report("seal", NEWEST / "manifest.json")["files"][0]["changed_fields"] == ["pres"]
    cairn("verify", NEWEST)
    after = Job(1)
    state = atmos(after).add_spoiled(weather())
    after.call("restore", clock=clock(0))
    state.expect(edited())
    run(after)


@pytest.mark.parametrize("library", ["netCDF4", "h5py"])
def test_seal_reaches_into_groups_and_leaves_strings_alone(library):
    values = np.arange(6.0)
    if library == "h5py":
        with h5py.File("nested", "w") as file:
            file["land/snow"], file["name"] = values, "text"
    else:
        with open_raw("nested", "w") as file:
            file.createDimension("x", 6)
            file.createVariable("land/snow", "f8", "x")[:] = values
            file.createVariable("name", str)[0] = "text"
    cairn("seal", "nested")
    assert_mentions(cairn("verify", "nested"), "1 of 2")
    with h5py.File("nested", "r+") as file:
        label = f"{zlib.crc32(values):08x} float64 6"
        assert file["land/snow"].attrs["cairn_crc32"] == label.encode()
        file["land/snow"][2] = -1
    assert_mentions(cairn("verify", "nested", status=1), "land/snow")


def test_values_that_were_never_written_are_named_even_in_a_copy(samples):
    cairn("join", samples / "mapl/split_oserver", "whole.nc")
    assert_mentions(cairn("verify", "whole.nc"), "LIST", "never written")
    assert report("verify", "whole.nc")["files"][0]["unwritten_fields"] == ["LIST"]

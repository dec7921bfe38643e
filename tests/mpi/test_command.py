"""`cairn verify` names what is damaged, and `cairn seal` accepts what was edited on purpose."""

import os
import subprocess
from pathlib import Path

import h5py
import pytest

from arrays import Field
from files import check_file, create, listing, load, open_raw, tool
from harness import Code, Job, assert_mentions, clock, run
from small_model import LENGTHS, atmos, weather

NEWEST = Path("checkpoints/000002_step2")


def cairn(*arguments, status=0):
    command = [Path(os.environ["CAIRN_BUILD"], "bin", "cairn"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def write_sets_and_a_file():
    job = Job(2, writers=2)
    atmos(job).add(weather()).write("lone.nc")
    job.call("checkpoint", clock=clock(1))
    job.call("checkpoint", clock=clock(2))
    run(job)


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
    write_sets_and_a_file()
    assert cairn("verify", "checkpoints", "lone.nc", "checkpoints/latest").count(": ok") == 4
    for path in (NEWEST / "atmos.nc", Path("lone.nc")):
        with h5py.File(path) as file:
            offset = file["pres"].id.get_chunk_info(1).byte_offset
        content = bytearray(path.read_bytes())
        content[offset + 9] ^= 4
        path.write_bytes(content)
    for path in ("checkpoints", NEWEST, NEWEST / "atmos.nc", "lone.nc"):
        report = cairn("verify", path, status=1)
        assert_mentions(report, "pres")
        assert "temp" not in report


@pytest.mark.parametrize("name", ["atmos.nc", "manifest.json"])
def test_verify_finds_a_file_that_is_cut_short_or_missing(name):
    write_sets_and_a_file()
    os.truncate(NEWEST / name, (NEWEST / name).stat().st_size // 2)
    assert_mentions(cairn("verify", "checkpoints", status=1), f"{NEWEST}/{name}")
    (NEWEST / name).unlink()
    assert_mentions(cairn("verify", "checkpoints", status=1), NEWEST, name)


@pytest.mark.parametrize("edit", [edit_in_place, edit_with_nco])
def test_an_edited_set_is_refused_until_it_is_sealed(edit):
    write_sets_and_a_file()
    edit(NEWEST / "atmos.nc")
    before = Job(2)
    atmos(before).add_spoiled(weather())
    refused = before.call("restore", clock=clock(0), expect=Code.CHECKSUM)
    run(before)
    refused.mentions("cairn seal", "fall back")

    report = cairn("seal", "checkpoints/latest")
    assert_mentions(report, "pres")
    assert "temp" not in report
    assert listing(NEWEST) == ["atmos.nc", "manifest.json"]
    cairn("verify", "checkpoints")
    after = Job(3, writers=1)
    state = atmos(after).add_spoiled(weather())
    after.call("restore", clock=clock(0))
    state.expect(edited())
    run(after)


def test_an_edited_file_is_sealed_through_a_link_and_keeps_its_mode():
    write_sets_and_a_file()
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
        report = cairn(subcommand, path, status=status)
        assert report.count("\n") == 1 and path in report
    assert "usage" in cairn(subcommand, status=2)

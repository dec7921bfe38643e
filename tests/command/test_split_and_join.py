"""MAPL's bands and faces, and FMS's pieces, against files that netCDF4-python has cut."""

import os
from pathlib import Path

import numpy as np
import pytest

from command import NEWEST, cairn, flip_in_chunk, refusal, write_sets
from files import check_file, listing, open_raw
from geos import TIME, chemistry, create_checkpoint
from harness import assert_mentions
from mapl_files import CHEMISTRY, band, check_layout
from small_model import weather
from snapshots import assert_kept, assert_values, model_of, values_in

BAND, FACE = "Split_Cubed_Sphere", "Cubed_Sphere_Face_Index"


@pytest.mark.parametrize("count", [1, 4, 12])
def test_bands_are_as_mapl_writes_them_and_join_again(count):
    create_checkpoint("rst.nc4", chemistry())
    cairn("split", "rst.nc4", "--bands", count)
    assert len(listing()) == count + 1
    for n in range(count):
        values = band(chemistry(), n, count)
        check_layout(f"rst.nc4_{n}", CHEMISTRY, values, TIME, {BAND: np.int32(n)})
    cairn("join", *listing()[1:], "listed.nc")
    assert_kept("listed.nc", "rst.nc4")


def test_faces_are_as_mapl_writes_them_and_join_again():
    create_checkpoint("a.nc", chemistry())
    cairn("convert", "a.nc", "classic.nc", "--format", "cdf5")
    cairn("split", "classic.nc", "moist_internal_rst", "--faces")
    for n in range(6):
        values, path = band(chemistry(), n, 6), f"moist_internal_face_{n + 1}_rst"
        check_layout(path, CHEMISTRY, values, TIME, {FACE: np.int32(n + 1)}, first_row=4 * n + 1)
    cairn("join", "moist_internal_rst", "b.nc", "--compression", "fast")
    assert_kept("b.nc", "a.nc")


def create_bands(count=3, first=0):
    for n in range(count):
        create_checkpoint(f"rst_{n}", band(chemistry(), n, count), **{BAND: n + first})


def test_the_output_servers_bands_and_faces_without_an_index_join():
    create_bands(first=1)
    for n in range(6):
        create_checkpoint(f"old_face_{n + 1}_checkpoint", band(chemistry(), n, 6))
    for name in ("rst", "old_checkpoint"):
        cairn("join", name, f"{name}.nc")
        check_layout(f"{name}.nc", CHEMISTRY, chemistry(), TIME)


def test_pieces_that_do_not_make_one_checkpoint_are_refused():
    create_bands()
    middle = band(chemistry(), 1, 3)
    assert "does not follow" in refusal("join", "rst_0", "rst_2", "out")
    assert "does not follow" in refusal("join", "rst_0", "rst_1", "rst_1", "out")
    assert "then the output" in refusal("join", "rst_0", "rst_1", "rst_2", "--force")
    strangers = {
        '"time"': dict(values=middle, time="2020-01-01 00:00:00"),
        '"AK"': dict(values=middle | {"AK": middle["AK"] + 1}),
        '"lev"': dict(values=band(chemistry(levels=2), 1, 3)),
        '"PS"': dict(values={name: middle[name] for name in middle if name != "PS"}),
    }
    for name, content in strangers.items():
        create_checkpoint("rst_1", **content, **{BAND: 1})
        assert_mentions(refusal("join", "rst", "out"), "rst_1", name)
    assert listing() == ["rst_0", "rst_1", "rst_2"]


def test_a_split_that_cannot_be_made_leaves_no_piece():
    create_checkpoint("a.nc", chemistry())
    assert "24 rows" in refusal("split", "a.nc", "--bands", 5)
    assert "one of" in refusal("split", "a.nc")
    assert "cartesian_axis" in refusal("split", "a.nc", "--io-layout", "2,2")
    assert "two counts" in refusal("split", "a.nc", "--io-layout", "2")
    Path("a.nc_2").touch()
    assert "--force" in refusal("split", "a.nc", "--bands", 3)
    assert "more pieces" in refusal("split", "a.nc", "--bands", 2, "--force")
    assert listing() == ["a.nc", "a.nc_2"]


def test_damage_is_neither_split_nor_joined():
    create_checkpoint("a.nc", chemistry())
    cairn("convert", "a.nc", "b.nc")
    cairn("split", "b.nc", "rst", "--bands", 2)
    before = listing()
    flip_in_chunk("b.nc", "AK")
    flip_in_chunk("rst_1", "PLE")
    assert '"AK"' in refusal("split", "b.nc", "--bands", 2, status=1)
    assert_mentions(refusal("join", "rst", "c.nc", status=1), "rst_1", '"PLE"')
    assert listing() == before


def create_domain(path, whole, columns=(1, 7), rows=(1, 5), count=None):
    """The cells from the first to the last, as FMS counts them. `u` is on their edges."""
    with open_raw(path, "w", format="NETCDF3_64BIT_OFFSET") as file:
        file.createDimension("Time", None)
        cuts = {}
        for name, (first, last), size in [
            ("xh", columns, 7),
            ("xq", (columns[0], columns[1] + 1), 8),
            ("yh", rows, 5),
        ]:
            file.createDimension(name, last - first + 1)
            file.createVariable(name, "f8", name)[:] = np.arange(first, last + 1)
            file[name].cartesian_axis = name[0].upper()
            if count:
                file[name].domain_decomposition = np.array([1, size, first, last], "i4")
            cuts[name] = slice(first - 1, last)
        for name, axis in {"h": "xh", "u": "xq"}.items():
            added = file.createVariable(name, "f8", ("Time", "yh", axis), fill_value=-9)
            added[:] = whole[name][:, cuts["yh"], cuts[axis]]
        if count:
            file.NumFilesInSet = np.int32(count)


OCEAN = {"h": np.arange(70.0).reshape(2, 5, 7), "u": np.arange(80.0).reshape(2, 5, 8)}
DOMAINS = [(x, y) for y in [(1, 3), (4, 5)] for x in [(1, 3), (4, 4), (5, 7)]]


def create_domains():
    create_domain("whole.nc", OCEAN)
    for n, (columns, rows) in enumerate(DOMAINS):
        create_domain(f"MOM.res.nc.{n:04}", OCEAN, columns, rows, len(DOMAINS))


def test_fms_pieces_are_cut_as_fms_cuts_them_and_join_in_any_order():
    create_domains()
    cairn("split", "whole.nc", "ours", "--io-layout", "3,2")
    for n in range(len(DOMAINS)):
        assert_kept(f"ours.{n:04}", f"MOM.res.nc.{n:04}")
    cairn("join", "MOM.res.nc", "a.nc")
    cairn("join", *sorted(Path().glob("ours.*"), reverse=True), "b.nc", "--format", "netcdf4")
    assert model_of("a.nc") == "NETCDF3_64BIT_OFFSET"
    assert_kept("a.nc", "whole.nc")
    assert_kept("b.nc", "whole.nc")


def test_ranks_that_share_a_piece_decide_its_width():
    create_domain("a.nc", OCEAN)
    cairn("split", "a.nc", "--io-layout", "2,1", "--ranks", "4,2")
    assert [list(values_in(f"a.nc.000{n}")["xh"]) for n in (0, 1)] == [[1, 2, 3, 4], [5, 6, 7]]
    assert "divides" in refusal("split", "a.nc", "--io-layout", "2,1", "--ranks", "3,1")
    assert "too short" in refusal("split", "a.nc", "--io-layout", "1,6")


@pytest.mark.parametrize("counted", [True, False])
def test_a_missing_piece_is_an_error_unless_it_is_masked(counted):
    create_domains()
    assert "overlaps" in refusal("join", *Path().glob("MOM*"), "MOM.res.nc.0001", "a.nc")
    os.remove("MOM.res.nc.0005")
    for path in () if counted else Path().glob("MOM*"):
        with open_raw(path, "a") as file:
            file.delncattr("NumFilesInSet")
    assert "--allow-missing" in refusal("join", "MOM.res.nc", "a.nc")
    cairn("join", "MOM.res.nc", "a.nc", "--allow-missing")
    masked = {name: values.copy() for name, values in OCEAN.items()}
    masked["h"][:, 3:, 4:] = masked["u"][:, 3:, 5:] = -9
    assert_values("a.nc", masked)


@pytest.mark.parametrize("name", ["fv_core.res.tile1.nc", "sfc_data.tile1.nc"])
def test_fv3s_restarts_are_split_and_joined(samples, name):
    cairn("split", samples / "fv3" / name, name, "--io-layout", "2,5")
    cairn("join", name, "back.nc")
    assert len(listing()) == 11
    assert_kept("back.nc", samples / "fv3" / name)


def test_cairns_own_split_output_joins():
    write_sets(split="true")
    for n, path in enumerate(("lone.nc", NEWEST / "atmos.nc")):
        cairn("join", path, f"joined{n}.nc")
        check_file(f"joined{n}.nc", weather())


def test_a_name_that_has_both_bands_and_faces_is_refused():
    create_checkpoint("rst", chemistry())
    cairn("split", "rst", "--bands", 3)
    cairn("split", "rst", "--faces")
    assert_mentions(refusal("join", "rst", "whole.nc"), "two kinds", "rst_face_1")
    assert not Path("whole.nc").exists()

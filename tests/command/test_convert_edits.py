"""The edits that cairn convert makes on the way."""

import numpy as np
import pytest

from command import cairn, refusal
from files import listing, open_raw
from geos import TIME, chemistry, create_checkpoint
from harness import assert_mentions
from mapl_files import CHEMISTRY, check_layout, create_initial_restart, upside_down
from snapshots import assert_kept, assert_values, snapshot, values_in


def test_selected_fields_bring_their_coordinates_and_the_time():
    values = chemistry()
    create_checkpoint("a.nc", values)
    cairn("convert", "a.nc", "b.nc", "--select", "SPC_*,P*", "--drop", "PLE")
    check_layout("b.nc", {name: CHEMISTRY[name] for name in ("PS", "SPC_O3")}, values, TIME)
    cairn("convert", "a.nc", "c.nc", "--select", "AK", "--drop", "time")
    assert list(values_in("c.nc")) == ["edge", "AK"]


def test_fields_and_dimensions_are_renamed_all_at_once():
    values = chemistry()
    create_checkpoint("a.nc", values)
    cairn("convert", "a.nc", "b.nc", "--rename", "PS=AK,AK=PS", "--rename", "lev=z")
    assert_values("b.nc", {"PS": values["AK"], "AK": values["PS"], "z": np.arange(1.0, 4)})
    with open_raw("b.nc") as file:
        assert file["SPC_O3"].dimensions == ("z", "lat", "lon") and file["AK"].units == "Pa"


@pytest.mark.parametrize(
    "options, words",
    [
        ("--select SPC_03", '"SPC_03"'),
        ("--drop ps", '"ps"'),
        ("--rename Q=R", '"Q"'),
        ("--rename PS", "OLD=NEW"),
        ("--rename PS=AK", 'named "AK"'),
        ("--rename unknown_dim1=unknown_dim2", 'named "unknown_dim2"'),
        ("--rename PS=a/b", '"a/b"'),
        ("--precision half", "float32 or float64"),
        ("--flip level", '"level"'),
        ("--flip unknown_dim2", '"TAU"'),
        ("--select PS --flip-levels", "--flip"),
        ("--cube stacked", '"nf"'),
        ("--header", "binary"),
    ],
)
def test_an_edit_that_cannot_be_made_is_refused(options, words):
    create_checkpoint("a.nc", chemistry())
    assert words in refusal("convert", "a.nc", "b.nc", *options.split())
    assert listing() == ["a.nc"]


def test_precision_changes_real_fields_and_their_fill_values_but_no_coordinates():
    values = np.array([0.1, -1e-300, np.inf, np.nan, 1e15])
    with open_raw("a.nc", "w") as file:
        file.createDimension("x", 5)
        file.createVariable("x", "f8", "x")[:] = np.arange(5) / 3
        file.createVariable("n", "i8", "x")[:] = 2**40 + 1
        file.createVariable("v", "f8", "x", fill_value=1e15)[:] = values
        file["v"].setncatts({"valid_range": [0.0, 9.0], "lapse": 0.1, "checksum": "12AB"})
    assert "checksum" in cairn("convert", "a.nc", "b.nc", "--precision", "float32")
    kept = {"x": np.arange(5) / 3, "n": np.full(5, 2**40 + 1)}
    assert_values("b.nc", kept | {"v": values.astype("f4")})
    with open_raw("b.nc") as file:
        types = {name: value.dtype for name, value in file["v"].__dict__.items() if name[0] != "c"}
        assert types == {"_FillValue": "f4", "valid_range": "f4", "lapse": "f8"}
        assert "checksum" not in file["v"].ncattrs()
    cairn("convert", "b.nc", "c.nc", "--precision", "double")
    assert_values("c.nc", kept | {"v": values.astype("f4").astype("f8")})

    with open_raw("a.nc", "a") as file:
        file["v"][0], _ = 1e300, file["v"].delncattr("checksum")
    assert_mentions(refusal("convert", "a.nc", "d.nc", "--precision=float32"), '"v"', "float32")


def test_flipping_a_mapl_restart_gives_what_mapl_writes_for_positive_up():
    values = chemistry()
    create_checkpoint("a.nc", values)
    assert_mentions(cairn("convert", "a.nc", "up.nc", "--flip-levels"), '"AK"', '"SIZE"')
    check_layout("up.nc", CHEMISTRY, upside_down(values), TIME, positive="up")
    cairn("convert", "up.nc", "down.nc", "--flip-levels")
    assert_kept("down.nc", "a.nc")
    cairn("convert", "a.nc", "all.nc", "--flip", "lev,edge")
    assert_values("all.nc", {"AK": values["AK"][::-1], "SIZE": values["SIZE"][:, ::-1]})


def test_a_coordinate_with_real_values_is_flipped_with_its_fields():
    values = np.random.default_rng(1).random((7, 6 * 120, 120))  # more than one box
    create_initial_restart("a.nc", {"SPC_O3": values})
    cairn("convert", "a.nc", "b.nc", "--flip-levels", "--compression", "none")
    levels = np.linspace(0.01, 0.99, 7).astype("f4")
    assert_values("b.nc", {"SPC_O3": values[None, ::-1], "lev": levels[::-1]})


def test_a_cube_is_parted_into_faces_and_stacked_again():
    values = chemistry()
    create_checkpoint("a.nc", values)
    cairn("convert", "a.nc", "faces.nc", "--cube", "faces")
    parted = {n: v.reshape(*v.shape[:-2], 6, 4, 4) for n, v in values.items() if v.ndim > 1}
    assert_values(
        "faces.nc", parted | {"nf": np.arange(1, 7, dtype="i4"), "Ydim": np.arange(1.0, 5)}
    )
    with open_raw("faces.nc") as file:
        assert file["SIZE"].dimensions == ("unknown_dim1", "lev", "nf", "Ydim", "Xdim")
    cairn("convert", "faces.nc", "back.nc", "--cube", "stacked")
    assert_kept("back.nc", "a.nc")


def test_history_output_keeps_what_else_has_faces_and_takes_every_edit_at_once():
    values = np.random.default_rng(2).random((1, 2, 6, 300, 300))  # a box is under a level
    with open_raw("a.nc", "w") as file:
        for dim, length in {"time": None, "lev": 2, "nf": 6, "Ydim": 300, "Xdim": 300}.items():
            file.createDimension(dim, length)
        file.createVariable("Ydim", "f8", "Ydim")[:] = np.linspace(-45, 45, 300)
        file.createVariable("names", str, "nf")[:] = np.array(list("abcdef"), "O")
        file.createVariable("notes", str, "lev")[:] = np.array(["top", "bottom"], "O")
        file.createVariable("T", "f8", tuple(file.dimensions))[:] = values
    edits = "--cube stacked --flip-levels --precision float32 --rename T=t --compression fast"
    cairn("convert", "a.nc", "b.nc", *edits.split())
    assert_values("b.nc", {"t": values[:, ::-1].reshape(1, 2, 1800, 300).astype("f4")})
    before, after = snapshot("a.nc")["variables"], snapshot("b.nc")["variables"]
    assert (after["Ydim"], after["names"]) == (before["Ydim"], before["names"])
    assert after["t"][0] == ("time", "lev", "lat", "lon")
    assert list(values_in("b.nc")["notes"]) == ["bottom", "top"]

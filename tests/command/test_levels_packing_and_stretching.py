"""A model reads from the command's output what it read from the input."""

from pathlib import Path

import netCDF4
import numpy as np
import pytest

from command import cairn, refusal, report
from files import open_raw
from harness import assert_mentions
from snapshots import snapshot

RISING, FALLING, COUNTING = [0.1, 0.5, 0.9], [0.9, 0.5, 0.1], [1, 2, 3]
SHAPES = {
    "Q": "lev lat lon",
    "R": "time lev lat lon",
    "AK": "lev",
    "BINS": "unknown_dim1 lev lat lon",
}


def create_levels(levels, rows=12, shapes=SHAPES, **marks):
    with open_raw("a.nc", "w") as file:
        for dim, length in dict(time=2, unknown_dim1=1, lev=3, lat=rows, lon=2).items():
            file.createDimension(dim, length)
        if levels:
            file.createVariable("lev", "f8", "lev")[:] = levels
            file["lev"].setncatts(marks)
        for name, dims in shapes.items():
            field = file.createVariable(name, "f8", dims.split())
            field[:] = np.arange(field.size).reshape(field.shape)


def state_in(path):
    """As MAPL reads it: only (lev, lat, lon) is turned over, and only for exactly "up"."""
    with open_raw(path) as file:
        upward = getattr(file.variables.get("lev"), "positive", "").rstrip() == "up"
        step = -1 if upward else 1
        fields = file["Q"][:][::step], file["R"][0][::step], file["AK"][:], file["BINS"][:]
        return [values.tolist() for values in fields]


def read(path, name):
    with open_raw(path) as file:
        return file[name][:], file[name].__dict__


@pytest.mark.parametrize(
    "levels, marks",
    [
        (FALLING, {"positive": "up"}),
        (RISING, {"positive": "down", "units": "hPa"}),
        (RISING, {}),
        (COUNTING, {"positive": "up   "}),
        (COUNTING, {}),
        (None, {}),
    ],
)
def test_mapl_reads_the_same_state_from_a_cube_whose_levels_are_flipped(levels, marks):
    create_levels(levels, **marks)
    cairn("convert", "a.nc", "b.nc", "--flip-levels")
    cairn("convert", "b.nc", "c.nc", "--flip-levels")
    assert np.array_equal(read("b.nc", "Q")[0], read("a.nc", "Q")[0][::-1])
    assert state_in("a.nc") == state_in("b.nc") == state_in("c.nc")


def test_a_flip_mends_a_cube_that_starts_at_the_surface_without_saying_so():
    create_levels(FALLING)
    cairn("convert", "a.nc", "b.nc", "--flip-levels")
    assert state_in("b.nc")[0] == state_in("a.nc")[0][::-1]


def test_flipping_by_name_adds_no_direction_and_warns():
    create_levels(COUNTING)
    assert "--flip-levels keeps it" in cairn("convert", "a.nc", "b.nc", "--flip", "lev")
    assert "positive" not in read("b.nc", "lev")[1]


@pytest.mark.parametrize("units, after", [("level", "down"), ("m", "up")])
def test_off_the_cube_positive_changes_unless_the_coordinate_is_a_measure(units, after):
    create_levels(FALLING, rows=5, positive="up", units=units)
    cairn("convert", "a.nc", "b.nc", "--flip-levels")
    levels, marks = read("b.nc", "lev")
    assert (list(levels), marks["positive"]) == (RISING, after)
    assert list(read("b.nc", "AK")[0]) == [2, 1, 0]


def test_the_terms_of_a_coordinate_are_flipped_with_it():
    create_levels(FALLING, shapes=SHAPES | {"hyam": "lev"}, positive="up", formula_terms="a: hyam")
    cairn("convert", "a.nc", "b.nc", "--flip-levels")
    assert [list(read("b.nc", name)[0]) for name in ("hyam", "AK")] == [[2, 1, 0], [0, 1, 2]]


def write_layout():
    Path("q.yaml").write_text(
        "dimensions: {lon: 2, lat: 12, lev: 3}\n"
        "variables: [{short_name: Q, dimension: [lev, lat, lon]}]\n"
    )
    return "convert", "a.nc", "b.bin", "--layout", "q.yaml", "--drop-attributes"


def test_dropping_the_coordinate_does_not_hide_that_levels_run_upward():
    create_levels(FALLING, shapes={"Q": SHAPES["Q"]}, positive="up")
    assert "MAPL will not know" in cairn("convert", "a.nc", "b.nc", "--drop", "lev")
    assert "MAPL will not know" in cairn("split", "a.nc", "--faces", "--drop", "lev")
    to_binary = *write_layout(), "--drop", "lev"
    assert "give --flip-levels" in refusal(*to_binary)
    cairn(*to_binary, "--flip-levels")
    assert np.fromfile("b.bin", "f8", 1, offset=4)[0] == read("a.nc", "Q")[0][-1, 0, 0]


def test_levels_that_a_flip_turns_upward_are_not_renamed_out_of_sight_in_silence():
    create_levels(COUNTING, positive="down")
    edits = "--flip-levels", "--rename", "lev=z"
    assert "MAPL will not know" in cairn("convert", "a.nc", "b.nc", *edits)


def test_a_packed_field_is_not_written_where_its_packing_would_be_lost():
    create_levels(None, shapes={"Q": SHAPES["Q"]})
    with open_raw("a.nc", "a") as file:
        file["Q"].scale_factor = 10.0
    assert_mentions(refusal(*write_layout()), '"Q"', "ncpdq -U")


def fms_checksum(values):
    return "%16X" % np.ascontiguousarray(values).reshape(-1).view("u8").sum()


def create_ocean():
    depth = np.random.default_rng(3).random((2, 4, 4))
    depth[:, 2:, 2:] = 0
    with open_raw("a.nc", "w") as file:
        for dim, length in zip("zyx", depth.shape):
            file.createDimension(dim, length)
            file.createVariable(dim, "f8", dim).cartesian_axis = dim.upper()
        for name, dtype in {"h": "f8", "single": "f4"}.items():
            file.createVariable(name, dtype, ("z", "y", "x"), fill_value=-9)[:] = depth
            file[name].checksum = fms_checksum(depth.astype(dtype))
        file.createVariable("other", "f4", ("y", "x"))[:] = 1
        file["other"].setncattr("missing_value", np.float64(-1e20))


@pytest.mark.filterwarnings("ignore:WARNING. missing_value")
def test_masked_land_passes_the_checksum_of_fms_or_is_marked_as_missing():
    create_ocean()
    cairn("split", "a.nc", "--io-layout", "2,2")
    Path("a.nc.0003").unlink()
    cairn("join", "a.nc", "b.nc", "--allow-missing")
    for name in ("h", "single"):
        values, marks = read("b.nc", name)
        assert fms_checksum(values) == marks["checksum"]
    assert read("b.nc", "other")[0][3, 3] == np.float32(-1e20)


@pytest.mark.filterwarnings("ignore:WARNING. missing_value")
@pytest.mark.parametrize("edit, kept", [("--flip-levels", ["h"]), ("--flip=x", [])])
def test_a_flip_keeps_only_those_checksums_of_fms_that_must_hold(edit, kept):
    create_ocean()
    assert cairn("convert", "a.nc", "b.nc", edit).count("checksum") == 1
    assert [name for name in ("h", "single") if "checksum" in read("b.nc", name)[1]] == kept


def create_field(path, dtype, values, **marks):
    with open_raw(path, "w") as file:
        file.createDimension("y", 1)
        file.createDimension("x", len(values))
        field = file.createVariable("T", dtype, ("y", "x"), fill_value=marks.pop("fill", None))
        field.set_auto_maskandscale(False)
        field[:] = values
        field.setncatts(marks)


def test_markers_of_another_type_still_match_after_a_change_of_precision():
    marks = dict(missing_value=1e20, valid_max=0.1, scale_factor=np.float32(2))
    create_field("a.nc", "f4", [1e20, 0.1], **marks)
    cairn("convert", "a.nc", "b.nc", "--precision", "float64")
    values, marks = read("b.nc", "T")
    assert values.tolist() == [[marks["missing_value"], marks["valid_max"]]]
    assert marks["scale_factor"].dtype == "f8"


@pytest.mark.parametrize("name", ["missing_value", "scale_factor"])
def test_an_attribute_that_would_become_zero_is_refused(name):
    create_field("a.nc", "f8", [0, 1], **{name: 1e-300})
    assert name in refusal("convert", "a.nc", "b.nc", "--precision", "float32")


PACKING = dict(scale_factor=-0.5, add_offset=300.0, fill=-99)


def statistics(path):
    field = report("inspect", path, "--stats")["files"][0]["fields"][0]
    return [field[key] for key in ("min", "max", "mean", "missing", "packing")]


def test_statistics_are_of_the_unpacked_values():
    create_field("a.nc", "i2", [-100, 100, 30, -99], **PACKING)
    assert statistics("a.nc") == [250, 350, 295, 1, {"scale_factor": -0.5, "add_offset": 300}]
    assert "int16, packed" in cairn("inspect", "a.nc")
    create_field("b.nc", "i1", [-56, 100, 1, 2], _Unsigned="true", missing_value=np.int8([1, 2]))
    assert statistics("b.nc") == [100, 200, 150, 2, None]


def test_a_packed_field_is_drawn_as_its_unpacked_copy_is():
    pictures = []
    for dtype, values, marks in ("i2", [-100, 100, -99], PACKING), ("f8", [350, 250, -99], {}):
        create_field("a.nc", dtype, values, **{"fill": -99} | marks)
        cairn("plot", "a.nc", "T", "--force")
        pictures.append(Path("T.png").read_bytes())
    assert pictures[0] == pictures[1]


def test_differences_and_tolerances_are_in_the_units_of_a_packed_field():
    create_field("a.nc", "i2", [-100, 100, -99], **PACKING)
    create_field("b.nc", "i2", [-100, 104, -99], **PACKING)
    assert "by at most 2 at y=0 x=1 (250 and 248)" in cairn("diff", "a.nc", "b.nc", status=1)
    cairn("diff", "a.nc", "b.nc", "--absolute", 2)
    create_field("plain.nc", "f4", [350, 250, 1e20], fill=1e20)
    cairn("diff", "a.nc", "plain.nc", "--absolute", 0)
    create_field("other.nc", "i2", [-100, 100, -99], **PACKING | {"add_offset": 310.0})
    assert "2 of 3 values" in cairn("diff", "a.nc", "other.nc", "--absolute", 9, status=1)


OLD = {"stretch_factor": 2.1, "target_latitude": 37.1, "target_longitude": 242.3}
MAPL = dict(zip(["STRETCH_FACTOR", "TARGET_LAT", "TARGET_LON"], np.float32([*OLD.values()])))


def create_stretched(marks, paths=("a.nc",)):
    for path in paths:
        with open_raw(path, "a") as file:
            file.setncatts(marks)


def stretch_in(path):
    with netCDF4.Dataset(path) as file:
        return {n: (v, v.dtype) for n, v in file.__dict__.items() if n in MAPL}


def test_a_stretch_in_lower_case_is_shown_and_is_written_as_mapl_reads_it():
    create_levels(COUNTING)
    cairn("split", "a.nc", "old", "--bands", 2)
    create_stretched(OLD, ["a.nc", "old_0", "old_1"])
    shown = cairn("inspect", "a.nc")
    assert_mentions(shown, "C2 stretched by 2.1", "37.1", "242.3", "MAPL does not read")
    cairn("convert", "a.nc", "b.nc")
    cairn("convert", "old_1", "piece.nc")
    cairn("join", "old", "joined.nc")
    assert cairn("split", "a.nc", "new", "--bands", 2).count("STRETCH_FACTOR") == 1
    for path in ("b.nc", "piece.nc", "joined.nc", "new_0", "new_1"):
        assert stretch_in(path) == {name: (value, "f4") for name, value in MAPL.items()}
    assert report("inspect", "b.nc")["files"][0]["note"] is None


@pytest.mark.parametrize(
    "marks, warns",
    [
        (OLD | {"stretch_factor": 1.0}, False),
        (OLD | MAPL | {"stretch_factor": 9.0}, False),
        (OLD | {"STRETCH_FACTOR": np.float32(4)}, True),
        ({"stretch_factor": 2.0}, True),
    ],
)
def test_a_stretch_is_not_made_up_or_overruled(marks, warns):
    create_levels(COUNTING)
    create_stretched(marks)
    assert ("unstretched" in cairn("convert", "a.nc", "b.nc")) == warns
    assert ("unstretched" in cairn("inspect", "a.nc")) == warns
    assert snapshot("b.nc") == snapshot("a.nc")


def test_pieces_that_are_stretched_differently_are_not_joined():
    create_levels(COUNTING)
    cairn("split", "a.nc", "rst", "--bands", 2)
    create_stretched(MAPL, ["rst_1"])
    assert_mentions(refusal("join", "rst", "b.nc"), "rst_1", "STRETCH_FACTOR")

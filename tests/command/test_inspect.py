"""`cairn inspect` describes a file as netCDF4-python finds it."""

import os

import netCDF4
import numpy as np
import pytest

from arrays import Field
from command import NEWEST, cairn, report, write_sets
from files import create, open_raw
from harness import assert_mentions


def inspect(path, *options):
    (file,) = report("inspect", path, *options)["files"]
    return file, {field["name"]: field for field in file["fields"]}


@pytest.mark.parametrize(
    "lengths, grid",
    [
        ({"lev": 5, "lat": 24, "lon": 4}, "cubed sphere C4, 5 levels"),
        ({"nf": 6, "Ydim": 4, "Xdim": 4}, "cubed sphere C4"),
        ({"lat": 9, "lon": 16}, "9 x 16 (lat x lon)"),
        ({"tile": 70}, "70 tiles"),
        ({"cell": 3}, None),
    ],
)
def test_the_grid_is_recognized(lengths, grid):
    create("a.nc", lengths, {"v": Field(" ".join(lengths), np.zeros(list(lengths.values())))})
    assert inspect("a.nc")[0]["grid"] == grid


@pytest.mark.parametrize(
    "elapsed, time", [(0, "2019-07-01 06:00:00"), (90, "90 minutes since 2019-07-01 06:00:00")]
)
def test_the_time_is_the_coordinates_last(elapsed, time):
    with open_raw("a.nc", "w") as file:
        file.createDimension("time", None)
        file.createVariable("time", "i4", "time")[:] = [-5, elapsed]
        file["time"].units = "minutes since 2019-07-01 06:00:00"
    assert inspect("a.nc")[0]["time"] == time


def test_the_figures_leave_out_nans_and_missing_values():
    values = np.random.default_rng(1).normal(280, 30, (3, 700, 900)).astype("f4")
    good = np.ones(values.shape, bool)
    for place, value in ((np.s_[0, :5], np.nan), (np.s_[2, 699], 1e15), (np.s_[1, 1, 1], -999.9)):
        values[place], good[place] = value, False
    with open_raw("a.nc", "w") as file:
        for dim, length in zip("zyx", values.shape):
            file.createDimension(dim, length)
        file.createVariable("t", "f4", tuple("zyx"), fill_value=1e15)[:] = values
        file["t"].setncattr("missing_value", np.float32(-999.9))
        file.createVariable("huge", "f8", "x")[:] = 1e308
        file.createVariable("lost", "f8", "z")[:] = np.nan
        file.createVariable("small", "i2", "z")[:] = [-3, 4, 8]
    fields = inspect("a.nc", "--stats")[1]
    figures = {n: [f[k] for k in "min max mean nans missing".split()] for n, f in fields.items()}
    mean = pytest.approx(values[good].mean(dtype="f8"), rel=1e-12)
    assert figures == {
        "t": [values[good].min(), values[good].max(), mean, 4500, 901],
        "huge": [1e308, 1e308, pytest.approx(1e308), 0, 0],
        "lost": [None, None, None, 3, 0],
        "small": [-3, 8, 3, 0, 0],
    }
    table = cairn("inspect", "a.nc", "--stats", "--select=small")
    assert table.splitlines()[-1].split() == "small int16 z -3 8 3 0 0".split()


def test_compression_and_sizes_are_given():
    create("a.nc", {"x": 5000}, {"v": Field("x", np.zeros(5000))}, zlib=True, complevel=2)
    file, fields = inspect("a.nc")
    assert (file["format"], file["bytes"]) == ("netcdf4", os.path.getsize("a.nc"))
    assert (fields["v"]["compression"], fields["v"]["bytes"]) == ("shuffle+deflate 2", 40000)
    assert 0 < fields["v"]["stored_bytes"] < 400 and not fields["v"]["checksum"]
    assert_mentions(cairn("inspect", "a.nc"), "x=5000", "40.0 kB", "shuffle+deflate 2")


def test_a_set_gives_its_clock_and_the_fields_of_a_binary_file():
    write_sets(format="binary")
    found = report("inspect", NEWEST)
    assert found["clock"] == {"step": 2, "date": None}
    (file,) = found["files"]
    assert (file["state"], file["format"]) == ("atmos", "binary")
    assert [(f["name"], f["shape"], f["checksum"]) for f in file["fields"]] == [
        ("temp", [7, 18, 20], True),
        ("pres", [18, 20], True),
        ("time", [], True),
    ]


def variables_of(group, prefix=""):
    found = {prefix + name: variable for name, variable in group.variables.items()}
    for name, inner in group.groups.items():
        found.update(variables_of(inner, f"{prefix}{name}/"))
    return found


@pytest.mark.filterwarnings("ignore:.*unsupported datatype")
def test_other_programs_files_are_described_compared_and_verified(samples):
    for path in [*samples.glob("fv3/*tile1.nc"), *samples.glob("netcdf/*.nc")]:
        fields = inspect(path, "--stats")[1]
        with open_raw(path) as file:
            for name, variable in variables_of(file).items():
                assert fields[name]["shape"] == list(variable.shape), (path, name)
                if variable.dtype == "f8" and variable.size and not fields[name]["missing"]:
                    assert fields[name]["max"] == variable[...].max(), (path, name)
        cairn("diff", path, path, "--attributes")
        assert "no checksums" in cairn("verify", path)


def test_values_that_were_never_written_are_missing():
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("x", 5)
        for kind in ("f4", "f8", "i4"):
            file.createVariable(kind, kind, ("x",))[:2] = [1, 3]
    fields = report("inspect", "a.nc", "--stats")["files"][0]["fields"]
    assert [(f["min"], f["max"], f["mean"], f["missing"]) for f in fields] == [(1, 3, 2, 3)] * 3

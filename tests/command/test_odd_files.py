"""Files that other programs write, although netCDF-C itself would not."""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from command import cairn, refusal
from files import open_raw
from harness import assert_mentions

FORMATS = ["cdf1", "cdf5", "netcdf4", "hdf5"]


def create_classic(dtype="f4", name="v", dim="x", marks=None, patches=None):
    """`patches` then replaces names in the header by others of their length."""
    with open_raw("a.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension(dim, 3)
        file.createVariable(name, dtype, dim)[:] = np.array([1, 2, 3]).astype(dtype)
        file[name].setncatts(marks or {})
    content = Path("a.nc").read_bytes()
    for old, new in (patches or {}).items():
        content = content.replace(old.encode(), new.encode("latin-1"))
    Path("a.nc").write_bytes(content)


def marks_of(path, name="v"):
    with open_raw(path) as file:
        assert list(file[name][:].astype(int)) == [1, 2, 3]
        marks = file[name].__dict__
    return {k: v for k, v in marks.items() if k not in ("cairn_crc32", "DIMENSION_LABELS")}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "dtype, fill, wanted",
    [
        ("f4", 1e20, {"_FillValue": 1e20}),
        ("i2", -999.0, {"_FillValue": -999}),
        ("f4", np.float32([7, 8]), {"_FillValue": 7, "missing_value": [7, 8]}),
        ("i4", np.float32(-1e36), {}),
        ("i2", np.nan, {}),
        ("f4", np.float32([]), {}),
        ("f4", "none", {}),
        ("S1", "none", {}),
    ],
)
def test_a_fill_value_takes_the_type_of_its_field_or_is_left_out(format, dtype, fill, wanted):
    create_classic(dtype, marks={"xFillValue": fill}, patches={"xFillValue": "_FillValue"})
    assert "v:_FillValue" in cairn("convert", "a.nc", "b", "--format", format)
    found = {name: (value.dtype, value.tolist()) for name, value in marks_of("b").items()}
    assert found == {name: (dtype, np.array(v, dtype).tolist()) for name, v in wanted.items()}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("odd, legal", [("%ab", "_ab"), ("a/b", "a_b"), ("ab ", "ab_")])
def test_a_name_that_netcdf_forbids_gets_underscores(format, odd, legal):
    create_classic(name="QQQ", dim="QQQ", marks={"QQQ": 1.5}, patches={"QQQ": odd})
    assert cairn("convert", "a.nc", "b", "--format", format).count(f'"{legal}"') == 3
    assert marks_of("b", legal) == {legal: 1.5}


def test_a_name_that_netcdf_cannot_look_up_is_not_called_damage():
    create_classic(marks={"QQQ": 1.5}, patches={"QQQ": "\xb0_C"})
    assert "UTF-8" in refusal("convert", "a.nc", "b.nc")


@pytest.mark.parametrize("format, name", [("cdf2", "NAME"), ("netcdf4", "NAME_")])
def test_a_classic_file_may_have_the_attributes_that_netcdf4_reserves(format, name):
    patches = {"xNCProperties": "_NCProperties", "xAME": "NAME"}
    create_classic(marks=dict.fromkeys(patches, "text") | {"n" * 250: "long"}, patches=patches)
    cairn("convert", "a.nc", "b", "--format", format)
    assert marks_of("b") == {name: "text", "n" * 250: "long"}


def test_the_attributes_that_python_writes_fit_a_classic_file():
    with h5py.File("a.h5", "w") as file:
        file["v"] = [1.0, 2, 3]
        file["v"].attrs.update(count=7, done=True, units=np.array(["°C"], h5py.string_dtype()))
    assert "int32" in cairn("convert", "a.h5", "b.nc", "--format", "cdf1")
    assert marks_of("b.nc") == {"count": 7, "done": 1, "units": "°C"}


@pytest.mark.parametrize("name", ["b.nc", "b.h5"])
def test_strings_keep_a_fill_value_that_is_text(name):
    with h5py.File("a.h5", "w") as file:
        file["v"] = ["one", "two"]
        file["v"].attrs["_FillValue"] = "none"
    cairn("convert", "a.h5", name)
    with open_raw(name) as file:
        assert (list(file["v"][:]), file["v"]._FillValue) == (["one", "two"], "none")


def test_a_file_whose_writer_was_killed_is_not_called_damaged():
    writer = "f = h5py.File('a.h5', 'w', libver='latest', userblock_size=512); f['v'] = [1.0]"
    script = f"import h5py, os; {writer}; f.flush(); os._exit(0)"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert_mentions(refusal("inspect", "a.h5"), "a.h5", "not closed", "h5clear -s")

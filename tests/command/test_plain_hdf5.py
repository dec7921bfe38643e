"""HDF5 files as h5py's users write them, with what netCDF does not expect."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from arrays import Field
from command import cairn, refusal, report
from files import create, listing
from harness import assert_mentions


def virtual(group):
    layout = h5py.VirtualLayout((5,), "f8")
    layout[:] = h5py.VirtualSource("other.h5", "a", (5,))
    group.create_virtual_dataset("odd", layout)


def linking(make):
    return lambda group: group.__setitem__("odd", make(group))


ODDITIES = {
    "another file": linking(lambda _: h5py.ExternalLink(str(Path("other.h5").resolve()), "a")),
    "link to nothing": linking(lambda _: h5py.SoftLink("/absent")),
    "loop of groups": linking(lambda _: h5py.SoftLink("/g")),
    "loop": linking(lambda group: group),
    "no shape": linking(lambda _: h5py.Empty("f4")),
    "virtual": virtual,
}


@pytest.mark.parametrize("words", ODDITIES)
def test_what_netcdf_cannot_follow_is_refused_by_name_and_not_called_damage(words):
    with h5py.File("other.h5", "w") as file:
        file["a"] = np.arange(5.0)
    with h5py.File("a.h5", "w") as file:
        ODDITIES[words](file.create_group("g"))
    for arguments in (["verify", "a.h5"], ["convert", "a.h5", "b.nc"]):
        assert_mentions(refusal(*arguments), "a.h5", 'odd"', words)
    assert listing() == ["a.h5", "other.h5"]


@pytest.mark.parametrize("owner, name", [("/", "NAME"), ("a", "NAME"), ("a", "CLASS")])
def test_an_attribute_that_netcdf_hides_is_not_silently_dropped(owner, name):
    with h5py.File("a.h5", "w") as file:
        file["a"] = np.arange(5.0)
        file[owner].attrs[name] = np.bytes_("mine")
    assert f'"{owner.strip("/")}:{name}"' in refusal("convert", "a.h5", "b.h5")


def test_a_file_with_dimension_scales_can_be_sealed():
    with h5py.File("a.h5", "w") as file:
        file["x"], file["a"] = np.arange(3.0), np.ones(3)
        file["x"].make_scale()
        file["a"].dims[0].attach_scale(file["x"])
    cairn("seal", "a.h5")
    with h5py.File("a.h5", "r+") as file:
        assert file["a"].dims[0][0].name == "/x"
        file["a"][1] = 2
    assert report("verify", "a.h5", status=1)["files"][0]["damaged_fields"] == ["a"]


def test_a_field_that_is_named_like_a_dimension_gets_its_own_checksum():
    create("a.nc", {"x": 2, "y": 3}, {"x": Field("y", np.ones(3))})
    cairn("convert", "a.nc", "a.h5")
    with h5py.File("a.h5", "r+") as file:
        file["_nc4_non_coord_x"][1] = 2
    assert '"x" has changed' in cairn("seal", "a.h5")
    assert "ok, 1 of 1" in cairn("verify", "a.h5")


def test_a_filter_without_its_plug_in_is_not_called_damage():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("a", data=np.zeros(5000), compression="lzf")
        file["b"] = np.ones(3)
    assert_mentions(refusal("verify", "a.h5"), '"a"', "filter 32000", "HDF5_PLUGIN_PATH")
    cairn("convert", "a.h5", "b.h5", "--drop", "a")

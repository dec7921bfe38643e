"""Values that another program never wrote are not given to a model as if they were real."""

import h5py
import netCDF4
import numpy as np
import pytest

from arrays import Field, grid
from command import cairn, refusal
from files import open_raw
from harness import OPTIONAL, WRITE_ONLY, Code, Job, assert_mentions, run
from states import State

LENGTHS = {"y": 4, "x": 6}
VALUES = np.arange(24.0).reshape(4, 6)
FILL = netCDF4.default_fillvals["f8"]


def half_written(path, **storage):
    with open_raw(path, "w") as file:
        for dim, length in LENGTHS.items():
            file.createDimension(dim, length)
        file.createVariable("whole", "f8", ("y", "x"))[...] = VALUES
        file.createVariable("half", "f8", ("y", "x"), chunksizes=(2, 6), **storage)[:2] = VALUES[:2]


def model(job, name="air", **options):
    state = State(job, name, LENGTHS, grid(LENGTHS, y=2)).add({"whole": Field("y x", -VALUES)})
    return state.add({"half": Field("y x", -VALUES)}, **options)


def with_rest(value):
    return {"half": Field("y x", np.vstack([VALUES[:2], np.full((2, 6), value)]))}


def test_they_are_refused_before_any_array_changes_in_netcdf_and_in_plain_hdf5():
    half_written("plain.nc")
    half_written("deflated.nc", zlib=True)
    with h5py.File("none.h5", "w") as file:
        file["whole"] = VALUES
        file.create_dataset("half", (4, 6), "f8")
    job = Job(2, 1)
    state = model(job)
    reads = {p: state.read(p, Code.DAMAGED) for p in ("plain.nc", "deflated.nc", "none.h5")}
    state.expect({"whole": Field("y x", -VALUES)})
    run(job)
    for path, read in reads.items():
        read.mentions(path, "half", "never written")


def test_a_fill_value_holes_or_a_field_that_is_not_read_make_them_harmless():
    half_written("plain.nc")
    half_written("masked.nc", fill_value=-9.0)
    job = Job(2, 1)
    for name, path, options, wanted in [
        ("masked", "masked.nc", {}, with_rest(-9.0)),
        ("holes", "plain.nc", {"holes": 0}, with_rest(FILL)),
        ("unread", "plain.nc", {"marks": WRITE_ONLY}, {}),
    ]:
        state = model(job, name, **options)
        state.read(path)
        state.expect(wanted)
    run(job)


@pytest.mark.parametrize("format", ["netcdf4", "hdf5", "cdf5"])
def test_converting_the_file_even_twice_does_not_make_them_look_real(format):
    half_written("half.nc")
    cairn("convert", "half.nc", "once", "--format", format)
    cairn("convert", "once", "twice.nc4")
    cairn("diff", "half.nc", "twice.nc4", "--attributes")
    cairn("convert", "once", "dropped", "--drop", "half")
    job = Job(2, log=True)
    state = model(job, marks=OPTIONAL)
    reads = [state.read(path, Code.DAMAGED) for path in ("once", "twice.nc4")]
    state.read("dropped")
    said = run(job).said
    for read in reads:
        read.mentions("half", "never written")
    assert_mentions(said[0], "dropped", "optional", "half")


def test_a_binary_file_cannot_mark_them_and_so_is_not_made():
    half_written("half.nc")
    with open("layout.yaml", "w") as layout:
        layout.write("dimensions: {y: 4, x: 6}\nvariables: [{short_name: half, dimension: [y, x]}]")
    arguments = ["half.nc", "half.bin", "--layout", "layout.yaml", "--select", "half"]
    assert_mentions(refusal("convert", *arguments), "half", "never written")


def test_the_field_that_mapls_o_server_loses_from_split_files_is_refused(samples):
    job = Job(1)
    state = State(job, "list", {"n": 7}).add({"LIST": Field("n", np.zeros(7, "f4"))})
    state.read(samples / "mapl/split_0")
    cairn("join", *(samples / f"mapl/split_oserver_{n}" for n in range(3)), "joined.nc4")
    reads = [state.read(p, Code.DAMAGED) for p in (samples / "mapl/split_oserver_1", "joined.nc4")]
    run(job)
    for read in reads:
        read.mentions("LIST", "never written")


def test_an_hdf5_file_that_its_writer_never_closed_is_not_called_damaged():
    with h5py.File("open.h5", "w", libver="latest") as file:
        file["whole"] = file["half"] = VALUES
        file.flush()
        job = Job(2)
        read = model(job).read("open.h5", Code.IO)
        run(job)
    read.mentions("open.h5", "not closed", "h5clear")

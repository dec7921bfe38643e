"""What is particular to a format: its refusals, its attributes, and others' files of its kind."""

import re
from pathlib import Path

import h5py
import numpy as np

from arrays import TYPES, Field, grid, make_fields, padded
from files import create, listing, open_raw, tool
from formats import CLASSIC_MODELS, COMPRESSED, DRIVERS, PLAIN, SPLIT, Storage, each
from harness import UNLIMITED, Code, Job, run
from small_model import LENGTHS, atmos, weather
from states import State
from test_scale import BEYOND_BUFFERS, MIB, cubed_sphere, growth, measures_memory

ANOTHER_FORMAT = re.compile("netcdf4|hdf5|cdf5")


def refusal(storage, *essentials):
    """A job with one state, and the function that ends its description."""
    job = Job(2, 1, **storage.settings)

    def prepare():
        call = job.call("prepare", expect=Code.SETTING)
        job.checks.append(lambda: call.mentions(storage.format, *essentials))
        return job

    return job, prepare


def test_compression_or_splitting_of_a_format_without_it_is_refused():
    jobs = []
    for name in (*CLASSIC_MODELS, "binary"):
        for storage in (Storage(name, "fast"), Storage(name, "1"), Storage(name, split=True)):
            job, prepare = refusal(storage, "atmos", "netcdf4")
            atmos(job).add(weather())
            jobs.append(prepare())
    run(*jobs)
    assert listing() == []


def test_a_type_that_a_format_lacks_is_refused_naming_one_that_has_it():
    jobs = []
    for storage in map(Storage, ["cdf1", "cdf2"]):
        for dtype in (dtype for dtype in TYPES if not storage.holds(dtype)):
            job, prepare = refusal(storage, "counts", ANOTHER_FORMAT)
            atmos(job).add(weather() | make_fields(LENGTHS, dtype, counts="lat lon"))
            jobs.append(prepare())
    assert len(jobs) == 10
    run(*jobs)


def test_a_variable_too_large_for_its_format_is_refused_before_any_data_moves():
    """Nearly all of each field is a hole, so that no rank needs the memory."""
    jobs, lengths = [], {"y": 2**15, "x": 2**14 + 1}
    tiles = [{"y": range(rank, rank + 1), "x": range(1)} for rank in range(2)]
    for storage in map(Storage, ["cdf1", "cdf2", "binary"]):
        job, prepare = refusal(storage, "vast", ANOTHER_FORMAT)
        state = State(job, "ocean", lengths, tiles)
        for name in ("vast", "vast_too"):
            state.add_field(name, "y x", np.zeros((2, 1)), holes=0)
        jobs.append(prepare())
    run(*jobs)
    assert listing() == []


def test_binary_refuses_a_state_without_values_since_an_empty_file_has_no_format():
    job, prepare = refusal(Storage("binary"), "dust", "netcdf4")
    State(job, "dust", {"particle": 0}).add(make_fields({"particle": 0}, mass="particle"))
    run(prepare())


def test_classic_files_refuse_an_unlimited_dimension_that_is_not_first_or_not_alone():
    jobs = []
    for storage in map(Storage, CLASSIC_MODELS):
        for dims in (["lat"], ["lev", "lon"]):
            job, prepare = refusal(storage, re.compile("netcdf4|hdf5"))
            atmos(job, marks=dict.fromkeys(dims, UNLIMITED)).add(weather())
            jobs.append(prepare())
    run(*jobs)


def test_attributes_coordinates_and_unlimited_dimensions_reach_every_format_that_has_them():
    fields = make_fields(LENGTHS, lat="lat", lev="lev") | weather()
    storages = [storage for storage in (*PLAIN, *COMPRESSED) if storage.format != "binary"]
    jobs = [Job(2, 2, **storage.settings) for storage in storages]
    for storage, job in zip(storages, jobs):
        state = atmos(job, marks={"lev": UNLIMITED}).add(fields)
        state.set_attribute(None, "title", 'a "test" in °C')
        state.set_attribute("temp", "units", "K")
        state.set_attribute("temp", "valid_range", np.array([150, 350], "f4"))
        state.write(str(storage))
        length = state.call("ask_length", path=str(storage), dim="lat")
        job.checks.append(lambda call=length: np.testing.assert_equal(call.answer, 18))
    run(*jobs)
    for storage in storages:
        storage.check(str(storage), fields)
        with open_raw(str(storage)) as dataset:
            assert (dataset.title, dataset["temp"].units) == ('a "test" in °C', "K")
            assert dataset["temp"].valid_range.tolist() == [150, 350]
            assert dataset["temp"].dimensions == ("lev", "lat", "lon")
            assert [n for n, dim in dataset.dimensions.items() if dim.isunlimited()] == ["lev"]
        assert "temp(lev, lat, lon)" in tool("ncdump", "-h", str(storage))
    with h5py.File("hdf5-none") as file:
        assert (file.attrs["title"], file["temp"].attrs["units"]) == ('a "test" in °C', "K")
        assert file["temp"].dims[1][0] == file["lat"] and h5py.h5ds.is_scale(file["lat"].id)


def test_plain_and_deflated_files_of_h5py_and_nccopy_are_read(writers):
    lengths = {"lev": 7, "lat": 180, "lon": 200}
    fields = weather(lengths=lengths)
    fields["temp"] = Field("lev lat lon", np.arange(7.0 * 180 * 200).reshape(7, 180, 200))
    kinds = {
        "contiguous.h5": {},
        "gzip.h5": {"compression": "gzip"},
        "shuffled.h5": {"compression": "gzip", "shuffle": True},
        "only_shuffled.h5": {"shuffle": True},
        "summed.h5": {"compression": "gzip", "shuffle": True, "fletcher32": True},
        "big_endian.h5": {"compression": "gzip", "shuffle": True, "dtype": ">f8"},
        "latest.h5": {"compression": "gzip", "shuffle": True},
    }
    for path, options in kinds.items():
        with h5py.File(path, "w", libver="latest" if path == "latest.h5" else None) as file:
            for name, field in fields.items():
                file.create_dataset(name, data=field.values, **(options if field.dims else {}))
    create("plain.nc", lengths, fields)
    tool("nccopy", "-d1", "-s", "-c", "lev/2,lat/77,lon/64", "plain.nc", "deflated.nc")

    job = Job(4, writers, inline_writers=2)
    for number, path in enumerate([*kinds, "deflated.nc"]):
        state = State(job, f"s{number}", lengths, grid(lengths, lat=2, lon=2))
        state.add_spoiled(fields, arrange=padded()).read(path)
        state.expect(fields)
    run(job)


def test_a_foreign_chunk_that_does_not_inflate_is_an_error_that_names_the_field(writers):
    create("bad.nc", LENGTHS, weather(), zlib=True, shuffle=True)
    with h5py.File("bad.nc") as file:
        chunk = file["temp"].id.get_chunk_info(0)
    with open("bad.nc", "r+b") as file:
        file.seek(chunk.byte_offset + chunk.size // 2)
        file.write(bytes(16))
    job = Job(2, writers)
    read = atmos(job).add(weather()).read("bad.nc", expect=(Code.DAMAGED, Code.CHECKSUM))
    run(job)
    read.mentions("bad.nc", "temp")


def test_a_split_file_that_lacks_a_part_or_has_anothers_is_an_error():
    lengths = {"lev": 8, "lat": 400, "lon": 400}
    job = Job(2, 2, **SPLIT[0].settings)
    state = atmos(job, lengths=lengths).add(weather(1, lengths))
    for path in ("first", "last", "mixed"):
        state.write(path)
    state.change(weather(2, lengths))
    state.write("other")
    run(job)
    Path("first/0.nc").unlink()
    Path("last/1.nc").unlink()
    Path("other/1.nc").replace("mixed/1.nc")
    job = Job(2, 1)
    state = atmos(job, lengths=lengths).add(weather(1, lengths))
    errors = (Code.IO, Code.DAMAGED, Code.CHECKSUM, Code.MISMATCH)
    reads = {path: state.read(path, expect=errors) for path in ("first", "last", "mixed")}
    run(job)
    for path, read in reads.items():
        read.mentions(path)


@measures_memory
@each(slow=[*DRIVERS, COMPRESSED[1]])
def test_a_writer_stays_within_writer_memory_in_every_format(storage):
    job = Job(4, writers=1, writer_memory="32 MiB", **storage.settings)
    state, fields = cubed_sphere(job, 48, 32, columns=2)
    state.write("sphere")
    state.read("sphere")
    run(job, timeout=300)
    assert growth(job, 4) < 32 * MIB + BEYOND_BUFFERS
    storage.check("sphere", fields)

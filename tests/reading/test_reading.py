"""Files that do not fit the model, files that were changed, and asking a file."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from arrays import TYPES, Field, make_fields, padded
from files import check_file, create, open_raw, tool
from harness import ANY_ERROR, OPTIONAL, WRITE_ONLY, Code, Job, run
from small_model import LENGTHS, atmos, weather
from states import State, spoil


@pytest.fixture(params=["cairn", "netcdf"])
def save(request):
    """Makes files with Cairn or without it. Gives the jobs that must run first."""

    def write(path, fields, lengths=LENGTHS):
        if request.param == "netcdf":
            create(path, lengths, fields)
            return []
        job = Job(3, writers=1)
        atmos(job, lengths=lengths).add(fields).write(path)
        return [job]

    return write


def test_all_missing_fields_are_listed_and_no_array_changes(save, writers):
    job = Job(4, writers)
    fields = weather(1) | make_fields(LENGTHS, ozone="lev lat lon", snow="lat lon", co2="")
    state = atmos(job).add(fields)
    read = state.read("atmos.nc", Code.MISMATCH)
    state.expect(fields)
    filled = state.call("was_read", field="temp")
    run(*save("atmos.nc", weather()), job)
    read.mentions("atmos.nc", "ozone", "snow", "co2")
    assert not filled.answer


def test_optional_fields_keep_their_values_and_write_only_fields_are_never_read(save, writers):
    job, own = Job(4, writers), weather(1) | make_fields(LENGTHS, ozone="lat lon", flux="lat")
    marks = {"temp": 0, "pres": OPTIONAL, "time": WRITE_ONLY, "ozone": OPTIONAL, "flux": WRITE_ONLY}
    state = atmos(job)
    for name, field in own.items():
        state.add({name: field}, marks=marks[name])
    before = state.call("was_read", field="temp")
    state.read("atmos.nc")
    after = own | {name: weather()[name] for name in ("temp", "pres")}
    state.expect(after)
    asked = {name: state.call("was_read", field=name) for name in (None, *own)}
    state.write("again.nc")
    run(*save("atmos.nc", weather()), job)
    assert not before.answer
    assert [name for name, call in asked.items() if call.answer] == [None, "temp", "pres"]
    check_file("again.nc", after)


def test_only_an_optional_state_may_lack_its_file_and_a_dangling_link_is_no_such_lack(writers):
    Path("dangling.nc").symlink_to("gone.nc")
    job = Job(2, writers)
    state = atmos(job).add(weather())
    required = state.read("absent.nc", Code.IO)
    state.call("mark_field", field=None, marks=OPTIONAL)
    state.read("absent.nc")
    found = state.call("was_read", field=None)
    dangling = state.read("dangling.nc", ANY_ERROR)
    state.expect(weather())
    run(job)
    required.mentions("absent.nc")
    dangling.mentions("dangling.nc")
    assert not found.answer


def test_a_file_for_another_grid_gives_both_shapes_before_any_array_changes(save, writers):
    job, own, earlier = Job(4, writers), weather(1), []
    state = atmos(job).add(dict(reversed(own.items())))
    reads = {}
    for shape in [(8, 18, 20), (6, 18, 20), (7, 20, 18), (7, 360)]:
        path, extra = f"{len(reads)}.nc", dict(zip("zyx", shape))
        fields = weather() | make_fields(extra, temp=" ".join(extra))
        earlier += save(path, fields, LENGTHS | extra)
        reads[shape] = state.read(path, Code.MISMATCH)
        state.expect(own)
    run(*earlier, job)
    for shape, read in reads.items():
        read.mentions(read.arguments["path"], "temp", shape, (7, 18, 20))


def extremes(dtype):
    """A field that reaches both ends of its type."""
    limits = np.finfo(dtype) if np.dtype(dtype).kind == "f" else np.iinfo(dtype)
    values = np.resize(np.array([limits.min, limits.max, 0, 1, 77, 100, 3], dtype), (18, 20))
    return Field("lat lon", values)


def converted(field, dtype):
    return Field(field.dims, field.values.astype(dtype))


def holds_every_value(wide, narrow):
    if wide.kind == "f" and narrow.kind != "f":
        return wide.itemsize > narrow.itemsize
    return np.can_cast(narrow, wide)


def test_types_are_widened_but_not_narrowed(save):
    stored = {dtype.name: extremes(dtype) for dtype in TYPES[:-1]}
    job, refused = Job(2, writers=2), []
    for wanted in TYPES[:-1]:
        fits = [name for name in stored if holds_every_value(wanted, np.dtype(name))]
        wide = {name: converted(stored[name], wanted) for name in fits}
        state = atmos(job, f"to_{wanted}").add_spoiled(wide, arrange=padded(1))
        state.read("types.nc")
        state.expect(wide)
        for name in stored.keys() - fits:
            own = {name: extremes(wanted)}
            state = atmos(job, f"{name}_to_{wanted}").add(own)
            refused.append((state.read("types.nc", Code.MISMATCH), name, wanted.name))
            state.expect(own)
    run(*save("types.nc", stored), job)
    for read, *types in refused:
        read.mentions("allow_narrowing", *types)


def test_allowed_narrowing_rounds_but_never_turns_text_into_numbers(save, writers):
    ramp = np.linspace(-1000, 1000, 360).reshape(18, 20)
    stored = {"real": Field("lat lon", ramp), "count": Field("lat lon", ramp.astype("i8"))}
    narrow = {"real": converted(stored["real"], "f4"), "count": converted(stored["count"], "i2")}
    job = Job(2, writers, allow_narrowing=True)
    state = atmos(job).add_spoiled(narrow)
    state.read("wide.nc")
    state.expect(narrow)
    state = atmos(job, "labels").add(make_fields(LENGTHS, "i1", label="lat"))
    read = state.read("wide.nc", Code.MISMATCH)
    run(*save("wide.nc", stored | make_fields(LENGTHS, "S1", label="lat")), job)
    read.mentions("label", "text", "int8")


def written_by_cairn(path, fields):
    job = Job(4, writers=2)
    atmos(job).add(fields).write(path)
    run(job)


def test_edited_values_fail_their_checksum_and_the_error_names_cairn_seal(writers):
    fields = weather()
    written_by_cairn("atmos.nc", fields)
    for name in fields:
        shutil.copy("atmos.nc", f"{name}.nc")
        with open_raw(f"{name}.nc", "r+") as dataset:
            dataset[name][(-1,) * dataset[name].ndim or ...] = 273.15
    tool("ncap2", "-s", "pres(3,4)=1.0", "atmos.nc", "nco.nc")
    tool("nccopy", "-k", "classic", "pres.nc", "classic.nc")
    edited = {f"{name}.nc": name for name in fields} | {"nco.nc": "pres", "classic.nc": "pres"}

    job = Job(3, writers)
    state = atmos(job).add_spoiled(fields)
    reads = {path: state.read(path, Code.CHECKSUM) for path in edited}
    state.read("atmos.nc")
    state.expect(fields)
    run(job)
    for path, name in edited.items():
        reads[path].mentions(path, name, "cairn seal")


def test_copies_that_tools_made_of_a_file_are_read_as_it_is(writers):
    fields = weather()
    written_by_cairn("atmos.nc", fields)
    tool("nccopy", "-k", "classic", "atmos.nc", "classic.nc")
    tool("nccopy", "-d", "1", "-s", "-c", "lev/2,lat/5,lon/7", "atmos.nc", "deflated.nc")
    tool("ncatted", "-a", "units,temp,c,c,K", "atmos.nc", "annotated.nc")
    tool("ncecat", "-u", "record", "atmos.nc", "record.nc")
    tool("ncks", "-d", "lev,2,4", "atmos.nc", "subset.nc")

    job = Job(3, writers)
    state = atmos(job).add(fields)
    for path in ("classic.nc", "deflated.nc", "annotated.nc", "record.nc"):
        state.change(spoil(fields))
        state.read(path)
        state.expect(fields)
    subset = fields | {"temp": Field("lev lat lon", fields["temp"].values[2:5])}
    state = atmos(job, "subset", LENGTHS | {"lev": 3}).add_spoiled(subset)
    state.read("subset.nc")  # the old checksum is for another shape
    state.expect(subset)
    run(job)


@pytest.mark.parametrize("format", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_a_file_tells_its_lengths_and_attributes_before_anything_is_allocated(writers, format):
    create("atmos.nc", LENGTHS, weather(), format, unlimited="lev")
    with open_raw("atmos.nc", "r+") as dataset:
        dataset.levels = np.array([10, 20, 30], "i2")
        dataset["temp"].units = "kelvin"
    job = Job(3, writers)
    state = State(job, "atmos")
    lengths = {d: state.call("ask_length", path="atmos.nc", dim=d) for d in (*LENGTHS, "depth")}
    cases = [  # the field, the attribute, the capacity, the memory afterwards, the count
        (None, "levels", 4, np.array([10, 20, 30, 9], "f8"), 3),
        (None, "levels", 2, np.array([10, 20, 9, 9], "i8"), 3),
        (None, "levels", 0, np.array([9], "i2"), 3),
        ("temp", "units", 8, np.frombuffer(b"kelvin\0", "S1"), 6),
        ("temp", "units", 6, np.frombuffer(b"kelvin9", "S1"), 6),
        ("temp", "units", 3, np.frombuffer(b"kel9", "S1"), 6),
        ("pres", "units", 1, np.array([9], "i4"), -1),
        (None, "units", 1, np.array([9], "i4"), -1),
    ]
    asked = []
    for field, name, capacity, after, _ in cases:
        values = job.load(np.full(max(capacity, after.size), 9).astype(after.dtype))
        arguments = dict(field=field, name=name, type=TYPES.index(after.dtype), capacity=capacity)
        asked.append(state.call("ask_attribute", path="atmos.nc", values=values, **arguments))
        job.expect_memory(values[0], after, f"{name} with room for {capacity}")
    absent = state.call("ask_length", path="absent.nc", dim="lat", expect=Code.IO)
    run(job)
    assert {dim: call.answer for dim, call in lengths.items()} == LENGTHS | {"depth": -1}
    assert [call.answer for call in asked] == [case[-1] for case in cases]
    absent.mentions("absent.nc")


@pytest.mark.parametrize("format", ["NETCDF4", "NETCDF3_64BIT_DATA"])
def test_a_square_field_that_is_transposed_or_too_large_for_its_type_is_refused(format):
    lengths = {"lat": 6, "lon": 6}
    create("swapped.nc", lengths, make_fields(lengths, pres="lon lat"), format)
    create("huge.nc", lengths, {"pres": Field("lat lon", np.full((6, 6), 1e300))}, format)
    job = Job(2, allow_narrowing=True)
    own = {"pres": Field("lat lon", np.ones((6, 6), "f4"))}
    state = atmos(job, lengths=lengths).add(own)
    swapped, huge = (state.read(path, Code.MISMATCH) for path in ("swapped.nc", "huge.nc"))
    state.expect(own)
    run(job)
    swapped.mentions("pres", "lat", "lon", "transpose")
    huge.mentions("pres", "float32", "float64")


def test_a_string_attribute_is_given_as_text_and_never_as_a_number():
    create("atmos.nc", LENGTHS, weather())
    with open_raw("atmos.nc", "r+") as dataset:
        dataset.setncattr_string("title", "wet")
    job = Job(2)
    state, text = State(job, "atmos"), np.frombuffer(b"wet\0", "S1")
    values = job.load(np.ones(4, "i1"))
    asked = dict(path="atmos.nc", field=None, name="title", capacity=4, values=values)
    number = state.call("ask_attribute", type=TYPES.index("i1"), expect=Code.MISMATCH, **asked)
    string = state.call("ask_attribute", type=TYPES.index(text.dtype), **asked)
    job.expect_memory(values[0], text, "the title")
    run(job)
    number.mentions("title", "int8")
    assert string.answer == 3

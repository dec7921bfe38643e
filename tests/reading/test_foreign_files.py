"""Files that other programs wrote."""


from pathlib import Path

import h5py
import numpy as np
import pytest

from arrays import TYPES, Field, grid, make_fields, padded, type_name
from files import create, load, tool
from harness import Code, Job, run
from small_model import LENGTHS, atmos, weather
from states import State, spoil

CLASSIC = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]
CHUNKS = {"lev": 3, "lat": 5, "lon": 7}
STORAGE = {
    **{name: {"format": name} for name in (*CLASSIC, "NETCDF4_CLASSIC")},
    **{f"{name}_records": {"format": name, "unlimited": "lev"} for name in CLASSIC},
    "contiguous": {"contiguous": True},
    "chunked": {"chunksizes": CHUNKS},
    "records": {"unlimited": "lev"},
    "deflated": {"chunksizes": CHUNKS, "zlib": True, "shuffle": True, "fletcher32": True},
    "big_endian": {"endian": "big"},
    "big_endian_chunked": {"endian": "big", "chunksizes": CHUNKS},
}


def test_every_format_and_storage_is_read_by_name_among_extra_variables(writers):
    job = Job(4, writers)
    for seed, (name, storage) in enumerate(STORAGE.items()):
        few = storage.get("format", "").endswith(("CLASSIC", "OFFSET"))
        fields = weather(seed)
        for dtype in (t for t in TYPES if not (few and (t.kind == "u" or t == "i8"))):
            dims = {f"{type_name(dtype)}_cube": "lev lat lon", f"{type_name(dtype)}_column": "lev"}
            fields |= make_fields(LENGTHS, dtype, seed, **dims)
        extra = make_fields(LENGTHS, "i2", unused="lev lon")
        create(f"{name}.nc", LENGTHS, extra | dict(reversed(fields.items())), **storage)
        state = atmos(job, name).add_spoiled(fields, arrange=padded(1))
        state.read(f"{name}.nc")
        state.expect(fields)
    run(job)


def test_a_lone_record_variable_of_odd_size_is_read_without_padding():
    lengths, job = {"lev": 5, "lat": 3, "lon": 3}, Job(3, writers=1)
    fields = make_fields(lengths, "i1", flag="lev lat lon")
    state = atmos(job, lengths=lengths).add(fields)
    for name in CLASSIC:
        create(name, lengths, fields, name, unlimited="lev")
        state.change(spoil(fields))
        state.read(name)
        state.expect(fields)
    run(job)


def test_fields_of_many_windows_are_read_from_any_storage(writers):
    lengths, job = {"lev": 9, "lat": 500, "lon": 700}, Job(4, writers, writer_memory="32 MiB")
    fields = weather(lengths=lengths)
    state = atmos(job, lengths=lengths).add(fields)
    chunks = {"lev": 4, "lat": 170, "lon": 300}
    for number, storage in enumerate([STORAGE[f"{CLASSIC[1]}_records"], {"chunksizes": chunks}]):
        create(f"{number}.nc", lengths, fields, **storage)
        state.change(spoil(fields))
        state.read(f"{number}.nc")
        state.expect(fields)
    run(job)


def test_a_time_dimension_is_passed_over_only_if_its_length_is_1(writers):
    job, fields = Job(4, writers), weather()
    state = atmos(job).add(fields)
    timed = {name: Field(f"t {field.dims}", field.values[None]) for name, field in fields.items()}
    for format in ("NETCDF3_64BIT_OFFSET", "NETCDF4"):
        for unlimited in ("t", None):
            create(f"{format}{unlimited}", {"t": 1, **LENGTHS}, timed, format, unlimited)
            state.change(spoil(fields))
            state.read(f"{format}{unlimited}")
            state.expect(fields)
    lengths = {"t": 2, **LENGTHS}
    create("two.nc", lengths, fields | make_fields(lengths, temp="t lev lat lon"), unlimited="t")
    read = state.read("two.nc", Code.MISMATCH)
    run(job)
    read.mentions("temp", (2, 7, 18, 20))


def test_a_file_cut_short_anywhere_is_an_error_in_every_format(writers):
    fields, first = weather(), Job(2, writers=2)
    atmos(first).add(fields).write("cairn")
    run(first)
    for name, storage in STORAGE.items():
        create(name, LENGTHS, fields, **storage)

    job, reads = Job(2, writers), {}
    state = atmos(job).add_spoiled(fields)
    for name in ("cairn", *STORAGE):
        whole = Path(name).read_bytes()
        for size in (0, 3, 40, 150, len(whole) // 2, len(whole) - 8, len(whole) - 1):
            path = f"{name}-{size}.nc"
            Path(path).write_bytes(whole[:size])
            reads[path] = state.read(path, Code.DAMAGED)
    state.read("cairn")
    state.expect(fields)
    run(job)
    for path, read in reads.items():
        read.mentions(path)


def test_a_field_whose_values_are_in_another_file_is_refused_by_name():
    stored, own = ({"pres": weather(seed)["pres"]} for seed in (1, 2))
    values = stored["pres"].values

    def virtual(file, source):
        layout = h5py.VirtualLayout(values.shape, values.dtype)
        layout[:] = h5py.VirtualSource(source, "kept", values.shape)
        file.create_virtual_dataset("pres", layout)

    with h5py.File("whole.h5", "w") as file:
        file["kept"] = values
        virtual(file, ".")
    with h5py.File("link.h5", "w") as file:
        file["pres"] = h5py.ExternalLink(Path("whole.h5").resolve(), "kept")
    with h5py.File("virtual.h5", "w") as file:
        virtual(file, "./whole.h5")
    job = Job(2, writers=1)
    state = atmos(job).add(own)
    reads = {path: state.read(path, Code.MISMATCH) for path in ("link.h5", "virtual.h5")}
    state.expect(own)
    state.read("whole.h5")
    state.expect(stored)
    run(job)
    for path, read in reads.items():
        read.mentions(path, "pres", "another file")


def test_what_is_not_a_netcdf_file_is_refused_by_name():
    Path("notes.nc").write_text("netcdf notes {\n}\n" * 100)
    Path("folder.nc").mkdir()
    job = Job(2, writers=1)
    state = atmos(job).add(weather())
    notes = state.read("notes.nc", Code.DAMAGED)
    folder = state.read("folder.nc", (Code.IO, Code.DAMAGED))
    state.expect(weather())
    run(job)
    notes.mentions("notes.nc")
    folder.mentions("folder.nc")


@pytest.mark.parametrize(
    "name",
    [
        "ref_nctest_classic.nc",
        "ref_nctest_64bit_offset.nc",
        "nctest_netcdf4_classic.nc",
        "ref_nc_test_netcdf4_4_0.nc",
        "test_atomic_array.nc",
        "ref_szip.h5",
        "ref_tst_special_atts3.cdl",
    ],
)
def test_samples_of_netcdf_c_are_read_as_netcdf4_python_reads_them(samples, name):
    path = samples / "netcdf" / name
    if path.suffix == ".cdl":
        tool("ncgen", "-k", "nc4", "-o", "generated.nc", path)
        path = "generated.nc"
    lengths, found = load(path)
    fields = {n: f for n, f in found.items() if len(set(f.dims.split())) == f.values.ndim}
    if path == "generated.nc":
        del fields["var4"]  # never written and without a fill value, so undefined
    assert fields
    uses = [dim for field in fields.values() for dim in field.dims.split() if lengths[dim] > 1]
    job = Job(3, writers=2)
    state = State(job, "sample", lengths, grid(lengths, **{max(uses, key=uses.count): 3}))
    # Some of the samples' variables were never written.
    state.add_spoiled(fields, holes=0).read(path)
    state.expect(fields)
    run(job)


def test_variables_of_types_that_cairn_lacks_or_inside_groups_are_refused_by_name(samples):
    cases = [
        ("ref_tst_compounds.nc", "obs", {"n": 3}),
        ("test_utf8.nc", "vs", {"d2": 2}),
        ("test_atomic_array.nc", "vo", {"d1": 1, "d2": 2}),
        ("test_groups1.nc", "v1", {"dim1": 5}),
    ]
    job, reads = Job(2, writers=1, allow_narrowing=True), {}
    for name, field, lengths in cases:
        own = make_fields(lengths, **{field: " ".join(lengths)})
        state = State(job, field, lengths).add(own)
        reads[name, field] = state.read(samples / "netcdf" / name, Code.MISMATCH)
        state.expect(own)
    run(job)
    for essentials, read in reads.items():
        read.mentions(*essentials)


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

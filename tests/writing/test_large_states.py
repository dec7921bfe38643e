"""Large states: progress in the background, bounded memory, and sizes beyond 32 bits."""


import math
import zlib

import numpy as np
import pytest

from arrays import TYPES, Field, grid, make_fields, noise, pattern
from files import check_file, checksum_text, create, open_raw
from formats import COMPRESSED, DRIVERS, each
from harness import Each, Job, run
from launcher import NO_SINGLE_COPY, SHARED_MEMORY, TCP, sanitized
from small_model import atmos
from states import State, spoil

MIB = 2**20
# MPI's segments, the libraries' code and caches, and the stacks of threads.
BEYOND_BUFFERS = 40 * MIB
measures_memory = pytest.mark.skipif(sanitized(), reason="a sanitizer's own memory would count")


def cubed_sphere(job, side, species, columns):
    """Fields of 72 x 6N x N. They share one array, which keeps the model small."""
    lengths = {"lev": 72, "lat": 6 * side, "lon": side}
    field = Field("lev lat lon", noise(list(lengths.values())))
    state = State(job, "sphere", lengths, grid(lengths, lat=job.ranks // columns, lon=columns))
    kind, [(_, data, _)] = state.place("array", field.dims, field.values)
    fields = {f"species{number}": field for number in range(species)}
    for name in fields:
        state.call("add_field", name=name, type=kind, dims=field.dims, data=data)
    return state, fields


@pytest.mark.parametrize(
    "mca, thread, poll",
    [
        pytest.param(SHARED_MEMORY, "single", False, id="shared memory"),
        pytest.param(TCP, "multiple", False, id="TCP with a thread"),
        pytest.param(NO_SINGLE_COPY, "multiple", False, id="no single copy with a thread"),
        pytest.param(TCP, "single", True, id="TCP with polling"),
        pytest.param(NO_SINGLE_COPY, "funneled", True, id="no single copy with polling"),
    ],
)
@pytest.mark.parametrize(
    "ranks, columns, side, species",
    [
        pytest.param(4, 2, 48, 8, id="large tiles"),
        pytest.param(8, 2, 6, 150, id="many fields"),
        pytest.param(12, 2, 90, 40, id="workload A", marks=pytest.mark.slow),
        pytest.param(96, 4, 24, 385, id="workload B", marks=pytest.mark.slow),
    ],
)
def test_a_write_completes_while_the_model_computes(
    mca, thread, poll, ranks, columns, side, species
):
    job = Job(ranks, writers=2, timeout=300)
    state, fields = cubed_sphere(job, side, species, columns)
    state.write("sphere.nc")
    appeared = job.call("await_file", path="sphere.nc", seconds=20 + 2 * ranks, poll=poll)
    run(job, mca=mca, thread=thread, timeout=600)
    assert appeared.answer
    check_file("sphere.nc", fields)


def growth(job, rank):
    """Of the rank's peak memory, over the job."""
    before, after = (call.results[rank]["usage"] for call in (job.start, job.finalize))
    return after["peak_bytes"] - before["peak_bytes"]


@measures_memory
@pytest.mark.parametrize(
    "mca, ranks, side, species",
    [
        pytest.param(SHARED_MEMORY, 4, 48, 32, id="large tiles"),
        pytest.param(TCP, 24, 24, 128, id="small tiles over TCP"),
    ],
)
def test_a_writer_stays_within_writer_memory_under_a_state_eight_times_that(
    mca, ranks, side, species
):
    job = Job(ranks, writers=1, writer_memory="32 MiB")
    state, fields = cubed_sphere(job, side, species, columns=2)
    state.write("sphere.nc")
    state.read("sphere.nc")
    run(job, mca=mca)
    assert growth(job, ranks) < 32 * MIB + BEYOND_BUFFERS
    check_file("sphere.nc", fields)


@measures_memory
@pytest.mark.parametrize("storage", [{"format": "NETCDF3_64BIT_OFFSET"}, {"unlimited": "lev"}])
def test_a_writer_stays_within_writer_memory_while_it_reads_a_foreign_file(storage):
    job = Job(2, writers=1, writer_memory="32 MiB")
    state, fields = cubed_sphere(job, 48, 24, columns=2)
    create("sphere.nc", state.lengths, fields, **storage)
    array = {"array": fields["species0"]}
    state.change(spoil(array))
    state.read("sphere.nc")
    state.expect(array)
    run(job)
    assert growth(job, 2) < 32 * MIB + BEYOND_BUFFERS


@measures_memory
def test_snapshot_memory_spares_a_compute_rank_the_copy():
    job = Job(2, writers=1, snapshot_memory="8 MiB")
    state, fields = cubed_sphere(job, 48, 32, columns=2)
    state.write("sphere.nc")
    state.change(spoil({"array": fields["species0"]}))
    run(job)
    assert max(growth(job, rank) for rank in range(2)) < 8 * MIB + BEYOND_BUFFERS
    check_file("sphere.nc", fields)


def many_variables(count):
    job, lengths = Job(2, writers=2), {"lev": 2, "lat": 4, "lon": 6}
    fields = make_fields(lengths, **{f"v{number}": "lev lat lon" for number in range(count)})
    state = atmos(job, lengths=lengths).add(fields)
    state.write("many.nc")
    state.change(spoil(fields))
    state.read("many.nc")
    state.expect(fields)
    run(job, timeout=600)
    check_file("many.nc", fields)
    return job


def test_2000_variables_round_trip():
    many_variables(2000)


@pytest.mark.slow
@measures_memory
def test_memory_is_linear_in_the_number_of_variables():
    few, many = many_variables(2000), many_variables(8000)
    for rank in range(few.size):
        assert growth(many, rank) < 5 * growth(few, rank)


def slabs(job, dtype, shape, cuts, filled):
    """One field of the driver's pattern, cut along its first dimension."""
    lengths = {f"d{axis}": length for axis, length in enumerate(shape)}
    state = State(job, "huge", lengths, [{"d0": range(a, b)} for a, b in zip(cuts, cuts[1:])])
    row = math.prod(shape[1:]) * dtype.itemsize
    sizes = Each(row * (b - a) for a, b in zip(cuts, cuts[1:]))
    memory = dict(buffer=job.handle(), size=sizes, first=Each(row * a for a in cuts[:-1]))
    job.call("fill_pattern" if filled else "allocate", **memory)
    kind, data = TYPES.index(dtype), [memory["buffer"], 0]
    state.call("add_field", name="huge", type=kind, dims=" ".join(lengths), data=data)
    return state, memory


@pytest.mark.slow
@pytest.mark.parametrize(
    "dtype, shape, writers",
    [
        pytest.param(np.dtype("u1"), [2**31 + 2**20 + 3], 2, id="2^31 elements in a row"),
        pytest.param(np.dtype("i1"), [2051, 1024, 1025], 0, id="2^31 elements inline"),
        pytest.param(np.dtype("f8"), [515, 1024, 1025], 1, id="4 GiB"),
    ],
)
def test_one_tile_beyond_2_gib_round_trips(dtype, shape, writers):
    first, second = Job(2, writers, timeout=600), Job(2, writers, timeout=600)
    slabs(first, dtype, shape, [0, 1, shape[0]], filled=True)[0].write("huge.nc")
    state, memory = slabs(second, dtype, shape, [0, shape[0] - 2, shape[0]], filled=False)
    state.read("huge.nc")
    matches = second.call("count_pattern", **memory)
    run(first, second, timeout=1200)
    assert [matches.results[rank]["answer"] for rank in range(2)] == memory["size"]

    row, crc = math.prod(shape[1:]) * dtype.itemsize, 0
    step = 16 * MIB // row
    with open_raw("huge.nc") as dataset:
        for start in range(0, shape[0], step):
            found = dataset["huge"][start : start + step].tobytes()
            assert np.array_equal(np.frombuffer(found, "u1"), pattern(start * row, len(found)))
            crc = zlib.crc32(found, crc)
        assert dataset["huge"].cairn_crc32 == checksum_text(crc, dtype, shape)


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

"""Every format and compression holds the same values, whoever wrote them and whoever reads."""


from pathlib import Path

import h5py
import numpy as np

from arrays import TYPES, Field, grid, make_fields, noise, padded, product, split, type_name
from arrays import with_edges
from command import cairn
from formats import COMMON, COMPRESSED, EVERY, PLAIN, SPLIT, Storage, each
from harness import SHARED_EDGES, UNLIMITED, Code, Job, clock, run
from random_models import Layout
from runs import sets
from small_model import atmos, weather
from states import State, spoil

LENGTHS = {"time": 2, "lev": 3, "lat": 9, "lon": 7}
BLOCKS = grid(LENGTHS, lat=3, lon=2)
SCATTERED = np.random.default_rng(0).permutation(63)


def layout(tiles, marks=None):
    """The tiles dealt out to three ranks."""
    return Layout(LENGTHS, [tiles[rank::3] for rank in range(3)], marks or {})


DECOMPOSITIONS = {
    "rows": layout(grid(LENGTHS, lat=3)),
    "levels": layout(grid(LENGTHS, lev=3), {"time": UNLIMITED}),
    "blocks": layout(BLOCKS, {"time": UNLIMITED}),
    "holes": layout(BLOCKS[1:]),
    "edges": layout(product({"lat": with_edges(split(8, 3))}), {"lat": SHARED_EDGES}),
    "indexed": layout([{"lon": [6, 0, 3]}, {"lon": [5, 4]}, {"lon": [1, 2]}]),
    "scattered": layout([{"lat lon": piece} for piece in np.array_split(SCATTERED, 3)]),
    "empty_ranks": layout([{"lat": range(0)}, {"lat": range(9)}, {"lat": range(9, 9)}]),
    "replicas": layout([{}, {}, {}]),
}


def varied_fields(storage):
    """Odd sizes, so that classic files need padding, and two record variables at least."""
    fields = make_fields(LENGTHS, step="", temp="time lev lat lon", weights="lat")
    fields |= make_fields(LENGTHS, "i2", flags="time lat lon", stamps="time")
    for dtype in filter(storage.holds, TYPES):
        fields |= make_fields(LENGTHS, dtype, **{type_name(dtype): "lev lat lon"})
    return fields


@each([*PLAIN, COMPRESSED[0], SPLIT[1]], EVERY)
def test_every_decomposition_in_every_mode_gives_the_same_values_and_checksums(storage):
    fields = varied_fields(storage)
    written = {
        state: {name: cuts.as_written(field) for name, field in fields.items()}
        for state, cuts in DECOMPOSITIONS.items()
    }
    modes = {"inline": {"inline_writers": 2}, "writers": {"writers": 2}}
    modes["streamed"] = {"writers": 1, "snapshot_memory": "1 KiB"}
    jobs = []
    for (directory, mode), readers in zip(modes.items(), (1, 0, 2)):
        writing = Job(3, directory=directory, **mode, **storage.settings)
        reading = Job(2, readers, directory=directory)  # which must find the format out
        states = {}
        for name, cuts in DECOMPOSITIONS.items():
            state = State(writing, name, LENGTHS, cuts.by_rank, cuts.marks)
            for key, field in fields.items():
                held, holes = cuts.as_held(field), cuts.hole_value(field)
                state.add_field(key, field.dims, held, padded(), holes=holes)
            states[name] = State(reading, name, LENGTHS, grid(LENGTHS, lon=2))
            states[name].add_spoiled(written[name])
        writing.call("checkpoint", clock=clock(1))
        reading.call("restore", clock=clock(0))
        for name, state in states.items():
            state.expect(written[name])
        jobs += [writing, reading]
    run(*jobs)
    for directory in modes:
        storage.check_set(*sets(directory), written)
        cairn("verify", *sets(directory))


def awkward(dtype, shape):
    """Quiet and signalling NaNs with payloads, infinities, both zeros and subnormals."""
    info, bits = np.finfo(dtype), f"u{np.dtype(dtype).itemsize}"
    tiny = info.smallest_subnormal
    plain = np.array([np.nan, np.inf, 0, tiny, info.tiny - tiny, info.max], dtype).view(bits)
    kinds = np.concatenate([plain, plain[:2] + 1])
    kinds = np.concatenate([kinds, kinds | np.array(-0.0, dtype).view(bits)])
    return np.random.default_rng(1).choice(kinds, shape).view(dtype)


def round_trip(storage, lengths, fields, path, **settings):
    """Two jobs: three writers write the file, and two inline ranks read it."""
    writing, reading = Job(2, 3, **settings, **storage.settings), Job(3, inline_writers=2)
    atmos(writing, lengths=lengths).add(fields).write(path)
    state = atmos(reading, lengths=lengths).add_spoiled(fields)
    state.read(path)
    state.expect(fields)
    return [writing, reading]


def bytes_in(path):
    return sum(file.stat().st_size for file in Path().glob(f"{path}/*")) or path.stat().st_size


@each([PLAIN[0], Storage("cdf5"), Storage("binary"), *COMPRESSED], EVERY)
def test_zeros_noise_and_special_values_round_trip_bit_for_bit(storage):
    lengths, shape = {"lev": 5, "lat": 150, "lon": 151}, (5, 150, 151)
    makers = {"zeros": np.zeros, "noise": noise, "special": lambda s, t: awkward(t, s)}
    files = {
        Path(kind): {dtype: Field("lev lat lon", make(shape, dtype)) for dtype in ("f8", "f4")}
        for kind, make in makers.items()
    }
    run(*(job for path, held in files.items() for job in round_trip(storage, lengths, held, path)))
    for path, fields in files.items():
        storage.check(path, fields)
    if storage.compression != "none":
        zeros, random, special = map(bytes_in, files)
        assert zeros < random / 10 and special < random * 0.7


@each([Storage("pnetcdf"), Storage("binary"), COMPRESSED[0], SPLIT[1]], EVERY)
def test_fields_of_many_chunks_and_windows_round_trip(storage):
    """Records, chunks and windows end in different places, and the planes' entropies differ."""
    lengths = {"lev": 5, "lat": 701, "lon": 603}
    smooth = np.linspace(1, 2, 5 * 701 * 603).reshape(5, 701, 603)
    fields = make_fields(lengths, "i2", first="lon", mask="lev lat lon")
    fields |= {"temp": Field("lev lat lon", smooth)} | make_fields(lengths, last="")
    run(*round_trip(storage, lengths, fields, "big", writer_memory="32 MiB"))
    storage.check("big", fields)
    assert not storage.split or len(list(Path("big").iterdir())) == 3


def test_each_state_of_a_set_has_its_own_format_and_compression(writers):
    chosen = {
        "atmos": Storage("netcdf4", "fast"),
        "ocean": Storage("binary"),
        "ice": Storage("pnetcdf"),
        "land": Storage("hdf5", "fast", split=True),
    }
    writing = Job(
        2,
        writers,
        format="ocean=binary, ice=pnetcdf, land=hdf5",
        compression="fast, ocean=none, ice=none",
        split="land=true",
    )
    reading, states = Job(3, format="cdf1"), []
    for seed, name in enumerate(chosen):
        atmos(writing, name).add(weather(seed))
        states.append(atmos(reading, name).add_spoiled(weather(seed)))
    writing.call("checkpoint", clock=clock(1))
    reading.call("restore", clock=clock(0))
    for seed, state in enumerate(states):
        state.expect(weather(seed))
    run(writing, reading)
    for seed, (name, storage) in enumerate(chosen.items()):
        storage.check(sets()[0] / f"{name}{storage.suffix}", weather(seed))


def test_a_file_may_replace_one_of_any_other_format_and_is_read_by_its_content():
    jobs = []
    for seed, storage in enumerate([*COMMON, SPLIT[1], PLAIN[0]]):
        jobs.append(Job(2, 2, **storage.settings))
        state = atmos(jobs[-1]).add_spoiled(weather(seed - 1 if seed else 0))
        if seed:
            state.read("restart.nc")
            state.expect(weather(seed - 1))
        state.change(weather(seed))
        state.write("restart.nc")
    run(*jobs)
    PLAIN[0].check("restart.nc", weather(seed))
    assert [path.name for path in Path().iterdir()] == ["restart.nc"]


def test_a_file_cut_short_or_with_a_changed_value_is_an_error_in_every_format():
    fields = weather()
    jobs = [Job(2, 2, directory=storage, **storage.settings) for storage in COMMON]
    for job in jobs:
        atmos(job).add(fields)
        job.call("checkpoint", clock=clock(1))
    run(*jobs)

    jobs, errors = [], (Code.DAMAGED, Code.CHECKSUM, Code.MISMATCH)
    for storage in COMMON:
        path = sets(str(storage))[0] / f"atmos{storage.suffix}"
        file, place = place_of_a_value(storage, path, fields["temp"])
        whole, job = file.read_bytes(), Job(2, 2, directory=storage)
        state = atmos(job).add(spoil(fields))
        changed = bytearray(whole)
        changed[place] ^= 1
        for number, damaged in enumerate([changed, whole[: len(whole) // 2], whole[:-1], b""]):
            Path(f"{storage}.{number}").write_bytes(damaged)
            job.call("rename", on=[0], path=f"{storage}.{number}", to=file)
            job.call("barrier")
            restore = job.call("restore", clock=clock(0), expect=errors)
            if number == 0:
                job.checks.append(lambda call=restore: call.mentions("temp"))
            elif len(damaged) < len(whole) - 1 or storage.format == "binary":
                state.read(path, expect=errors)
            job.call("barrier")
        jobs.append(job)
    run(*jobs)


def place_of_a_value(storage, path, field):
    """The file, and the byte in it."""
    if storage.format not in ("netcdf4", "hdf5"):
        value = field.values[3, 9, 9]
        stored = value if storage.format == "binary" else value.byteswap()
        return path, path.read_bytes().index(stored.tobytes())
    for part in path.iterdir() if storage.split else [path]:
        with h5py.File(part) as file:
            if file["temp"].id.get_num_chunks():
                chunk = file["temp"].id.get_chunk_info(0)
                return part, chunk.byte_offset + chunk.size // 2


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

"""Decompositions that must be written correctly."""

import numpy as np
import pytest

from arrays import TYPES, Field, grid, make_fields, noise, padded, product, split, type_name
from arrays import with_edges
from files import check_file, check_with_h5py, listing, open_raw, tool
from harness import SHARED_EDGES, UNLIMITED, Job, run
from small_model import LENGTHS, atmos, weather
from states import State, spoil


def round_trip(state, fields, path, **options):
    state.add(fields, **options).write(path)
    state.change(spoil(fields))
    state.read(path)
    state.expect(fields)


def test_every_type_is_written_with_every_number_of_dimensions(writers):
    lengths = dict(zip("abcdefg", [2, 3, 1, 2, 3, 4, 5]))
    fields = {}
    for dtype in TYPES:
        shapes = {f"{type_name(dtype)}_{n}": " ".join("abcdefg"[7 - n :]) for n in range(8)}
        fields |= make_fields(lengths, dtype, **shapes)
    job = Job(4, writers)
    round_trip(State(job, "all", lengths, grid(lengths, f=2, g=2)), fields, "all.nc")
    run(job)
    check_file("all.nc", fields)
    check_with_h5py("all.nc", fields)
    assert "uint64 uint64_7(a, b, c, d, e, f, g)" in tool("ncdump", "all.nc")
    assert listing() == ["all.nc"]


def test_ranks_that_own_nothing_take_part(writers):
    job, fields = Job(5, writers), weather()
    none, (south, north) = {"lat": range(0)}, grid(LENGTHS, lat=2)
    tiles = [none, north, {"lat": range(18, 18)}, south, {"lon": range(7, 7)}]
    round_trip(State(job, "atmos", LENGTHS, tiles), fields, "atmos.nc")
    run(job)
    check_file("atmos.nc", fields)


def test_writers_may_outnumber_the_rows_and_the_compute_ranks():
    lengths = {"lev": 1, "lat": 2, "lon": 3}
    fields = weather(lengths=lengths)
    jobs = [Job(1, writers=5), Job(2, writers=4), Job(5, inline_writers=5)]
    for number, job in enumerate(jobs):
        round_trip(atmos(job, lengths=lengths), fields, f"{number}.nc")
    run(*jobs)
    for number in range(len(jobs)):
        check_file(f"{number}.nc", fields)


def test_a_state_without_fields_or_without_values_is_a_valid_file(writers):
    job, lengths = Job(2, writers), {"particle": 0, "xyz": 3}
    fields = make_fields(lengths, position="particle xyz", mass="particle", spin="xyz particle")
    round_trip(State(job, "bare"), {}, "bare.nc")
    round_trip(State(job, "dust", lengths, grid(lengths, particle=2)), fields, "dust.nc")
    run(job)
    check_file("bare.nc", {})
    check_file("dust.nc", fields)


def test_holes_that_the_model_allows_hold_its_value_not_the_fill_value(writers):
    job, lengths = Job(3, writers), {"lat": 8, "lon": 6}
    depth = noise([8, 6])
    state = State(job, "ocean", lengths, grid(lengths, lat=2, lon=2)[1:])
    state.add_field("depth", "lat lon", depth, holes=-1.5)
    state.set_attribute("depth", "_FillValue", 1e20)
    state.write("ocean.nc")
    nowhere = State(job, "desert", lengths, [{"lat": range(0)}] * 3)
    nowhere.add_field("depth", "lat lon", depth, holes=4.0)
    nowhere.write("desert.nc")
    run(job)
    depth[:4, :3] = -1.5
    check_file("ocean.nc", {"depth": Field("lat lon", depth)})
    check_file("desert.nc", {"depth": Field("lat lon", np.full((8, 6), 4.0))})


@pytest.mark.parametrize(
    "present, rows",
    [
        ([0, 1, 2, 3], ["00111", "00111", "22333", "22333", "22333"]),
        ([0, 2], ["000..", "000..", "222..", "222..", "222.."]),
        ([0, 3], ["000..", "000..", "00333", "..333", "..333"]),
    ],
    ids=["all tiles", "no eastern tiles", "diagonal tiles"],
)
def test_a_shared_edge_comes_from_the_tile_that_starts_on_it_if_there_is_one(
    writers, present, rows
):
    edges, lengths = with_edges(split(4, 2)), {"y": 5, "x": 5}
    tiles = [product({"y": edges, "x": edges})[number] for number in reversed(present)]
    names = {id(tile): str(number) for tile, number in zip(tiles, reversed(present))}
    job = Job(len(tiles), writers)
    state = State(job, "corners", lengths, tiles, dict.fromkeys(lengths, SHARED_EDGES))
    state.add_field("owner", "y x", lambda tile: np.full((5, 5), names[id(tile)], "S1"), holes=".")
    state.write("corners.nc")
    state.read("corners.nc")
    wanted = {"owner": Field("y x", np.array([list(row) for row in rows], "S1"))}
    state.expect(wanted)
    run(job)
    check_file("corners.nc", wanted)


def test_scalar_and_vector_fields_alternate_under_shuffled_indices(writers):
    job, lengths = Job(4, writers), {"cell": 5003, "xyz": 3}
    dims = {f"field{n}": "cell xyz" if n % 2 else "cell" for n in range(12)}
    cells = np.array_split(np.random.default_rng(1).permutation(5003), 4)
    fields = make_fields(lengths, **dims)
    round_trip(State(job, "mesh", lengths, product({"cell": cells})), fields, "mesh.nc")
    run(job)
    check_file("mesh.nc", fields)


def test_columns_listed_by_flat_index_fill_a_gridded_variable(writers):
    job = Job(3, writers)
    fields = weather() | make_fields(LENGTHS, lat="lat", lon="lon", soil="lat lon lev")
    columns = np.array_split(np.random.default_rng(2).permutation(18 * 20), 3)
    state = State(job, "physics", LENGTHS, product({"lat lon": columns}))
    round_trip(state, fields, "physics.nc", arrange=padded(1))
    run(job)
    check_file("physics.nc", fields)


def test_unlimited_dimension_is_the_record_dimension_that_nco_joins(writers):
    job, lengths = Job(2, writers), {"time": 1, **LENGTHS}
    days = [make_fields(lengths, seed=day, time="time", temp="time lev lat lon") for day in (0, 1)]
    state = atmos(job, lengths=lengths, marks={"time": UNLIMITED}).add(days[0])
    state.write("0.nc")
    state.change(days[1])
    state.write("1.nc")
    run(job)
    check_file("1.nc", days[1])
    tool("ncrcat", "0.nc", "1.nc", "both.nc")
    with open_raw("both.nc") as both:
        assert [name for name, dim in both.dimensions.items() if dim.isunlimited()] == ["time"]
        assert both["temp"][...].tobytes() == b"".join(day["temp"].values.tobytes() for day in days)


def test_fields_named_like_dimensions_are_coordinates_only_along_them(writers):
    job = Job(4, writers)
    fields = make_fields(LENGTHS, temp="lev lat lon", lat="lat", lon="lat lon", lev="lon")
    round_trip(atmos(job), fields, "grid.nc")
    scalar = make_fields(LENGTHS, lat="", lon="lon lat", lev="lev")
    round_trip(atmos(job, "other"), scalar, "other.nc")
    run(job)
    for path, wanted in (("grid.nc", fields), ("other.nc", scalar)):
        check_file(path, wanted)
        check_with_h5py(path, wanted)


def test_a_field_may_be_bound_late_and_swapped_between_writes(writers):
    job, old, new = Job(4, writers), weather(1), weather(2)
    state = atmos(job).add(old, arrange=padded(2))
    job.call("prepare")
    state.write("old.nc")
    state.rebind("temp", new["temp"].values, padded([0, 1, 3], order=[2, 0, 1], steps=[-1, 1, 2]))
    state.rebind("pres", new["pres"].values)
    state.rebind("time", new["time"].values)
    state.write("new.nc")
    state.expect(new)
    state.read("old.nc")
    state.expect(old)
    run(job)
    check_file("old.nc", old)
    check_file("new.nc", new)

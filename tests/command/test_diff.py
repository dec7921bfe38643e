"""`cairn diff` agrees with numpy on how many values differ, by how much and where."""

import h5py
import netCDF4
import numpy as np
import pytest

from arrays import Field, make_fields
from command import NEWEST, OLDEST, cairn, flip, refusal, report, write_sets
from files import create, open_raw
from harness import Job, assert_mentions, clock, run
from small_model import LENGTHS, atmos, weather

STORAGES = [
    {},
    {"format": "NETCDF3_64BIT_DATA"},
    {"format": "NETCDF3_64BIT_DATA", "unlimited": "z"},
    {"zlib": True, "complevel": 1, "chunksizes": {"z": 2, "y": 3, "x": 5}},
    {"endian": "big", "fletcher32": True},
]


def save(path, storage=None, **arrays):
    """Each array's dimensions are the last of z, y and x."""
    fields = {name: Field(" ".join("zyx"[3 - a.ndim :]), a) for name, a in arrays.items()}
    lengths = {}
    for field in fields.values():
        lengths.update(zip(field.dims.split(), field.values.shape))
    create(path, lengths, fields, **(storage or {}))


def differences(a, b, *options, status=1):
    save("a.nc", v=np.array(a))
    save("b.nc", v=np.array(b))
    return report("diff", "a.nc", "b.nc", *options, status=status)["differences"]


@pytest.mark.parametrize("seed", range(20))
def test_the_count_the_largest_and_its_place_are_numpys(seed):
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(5, 24, 3))
    dtype = ["f8", "f4", "i1", "u2", "i4", "i8", "u8"][seed % 7]
    a = random.uniform(1, 100, shape).astype(dtype)
    changed = random.random(shape) < random.choice([0.002, 0.3, 1])
    b = np.where(changed, random.uniform(1, 100, shape), a).astype(dtype)
    b[1, 2, 3] = 120
    for path, values in (("a.nc", a), ("b.nc", b)):
        save(path, random.choice(STORAGES), same=a, v=values)
    absolute, relative = [(0, 0), (3, 0), (0, 0.1), (1, 0.05)][seed % 4]
    options = ["--absolute", absolute, "--relative", relative] if seed % 4 else []

    found = report("diff", "a.nc", "b.nc", *options, status=1)
    gap = abs(a.astype("f8") - b)
    gap[gap <= absolute + relative * np.maximum(a, b).astype("f8")] = 0
    at = np.unravel_index(gap.argmax(), shape)
    (entry,) = found["differences"]
    assert (found["fields"], found["differing_fields"], entry["field"]) == (2, 1, "v")
    assert (entry["count"], entry["total"]) == (np.count_nonzero(gap), gap.size)
    assert (entry["largest"], entry["at"], entry["values"]) == (gap[at], list(at), [a[at], b[at]])


def test_a_field_of_many_boxes_gives_the_first_of_its_largest_differences():
    a = np.zeros((5, 700, 1000), "f4")
    b = a.astype("f8")
    b[4, 699, 999] = b[3, 650, 7] = -2
    b[0, 0, 0] = 1
    save("a.nc", {"format": "NETCDF3_64BIT_OFFSET"}, v=a)
    save("b.nc", {"zlib": True, "complevel": 1, "chunksizes": {"z": 2, "y": 300, "x": 400}}, v=b)
    said = cairn("diff", "a.nc", "b.nc", "--absolute", 0, status=1)
    assert "v: 3 of 3500000 values differ, by at most 2 at z=3 y=650 x=7 (0 and -2)" in said


def test_every_bit_counts_until_there_is_a_tolerance():
    other_nan = np.array(0x7FF8000000000001, "u8").view("f8")
    a, b = [0.0, np.nan, np.nan, np.inf], [-0.0, other_nan, np.nan, np.inf]
    assert differences(a, b)[0]["count"] == 2
    assert differences(a, b, "--absolute", 0, status=0) == []


@pytest.mark.parametrize("pair", [(1.0, np.nan), (np.inf, 1.0), (np.inf, -np.inf)])
def test_no_tolerance_hides_a_nan_or_an_infinity(pair):
    (entry,) = differences([5.0, pair[0]], [6.0, pair[1]], "--relative", 9, "--absolute", 1e300)
    assert (entry["count"], entry["largest"], entry["at"]) == (1, "inf", [1])


def test_large_integers_are_compared_exactly():
    (entry,) = differences([2**62, 2**62], [2**62, 2**62 + 1], "--absolute", 0.5)
    assert (entry["largest"], entry["values"]) == (1, [2**62, 2**62 + 1])


def test_types_must_be_equal_until_there_is_a_tolerance():
    wide = np.array([0.5, 0.1])
    assert [e["kind"] for e in differences(wide, wide.astype("f4"))] == ["type", "values"]
    assert differences(wide, wide.astype("f4"), "--relative", 1e-7, status=0) == []
    assert [e["kind"] for e in differences([1], [b"\1"], "--absolute", 9)] == ["type"]


def test_shapes_must_agree_but_for_dimensions_of_length_one():
    values = np.arange(6.0).reshape(2, 3)
    (entry,) = differences(values, values.reshape(3, 2))
    assert_mentions(entry["message"], (2, 3), (3, 2))
    assert differences(values, values[:, None], status=0) == []
    assert differences(values[None], values * [1, 1, 2])[0]["at"] == [0, 1, 2]


def test_fields_are_chosen_by_pattern_and_a_name_that_matches_none_is_an_error():
    one = np.ones(3)
    save("a.nc", SPC_A=one, SPC_B=one, T=one, old=one)
    save("b.nc", SPC_A=one, SPC_B=one, T=-one, new=one)
    found = report("diff", "a.nc", "b.nc", status=1)["differences"]
    assert [(e["field"], e["kind"]) for e in found] == [
        ("T", "values"),
        ("old", "only_in_a"),
        ("new", "only_in_b"),
    ]
    assert "2 of 2 fields are identical" in cairn("diff", "a.nc", "b.nc", "--select", "SPC_*")
    cairn("diff", "a.nc", "b.nc", "--drop", "T, old", "--drop=new")
    for slip in ("spc_*", ""):
        assert "no field" in refusal("diff", "a.nc", "b.nc", "--select", slip)


def test_strings_groups_and_on_request_attributes_are_compared():
    for path, word in (("a.nc", "wet"), ("b.nc", "dry")):
        with open_raw(path, "w") as file:
            file.createDimension("x", 2)
            file.createVariable("land/kind", str, "x")[:] = np.array(["same", word], object)
            file.createVariable("t", "f4").setncatts({"units": word, word: 1, "same": 2.5})
            file["land"].history = word
    (entry,) = report("diff", "a.nc", "b.nc", status=1)["differences"]
    assert (entry["field"], entry["count"], entry["at"]) == ("land/kind", 1, [1])
    said = cairn("diff", "a.nc", "b.nc", "--attributes", status=1)
    assert_mentions(said, 't: attribute "units" differs', '"dry" is only in b.nc', '"history"')
    assert '"same"' not in said


def test_sets_are_compared_state_by_state_across_formats():
    jobs = [
        Job(2, writers=2, directory="a", format="ocean=binary", split="atmos=true"),
        Job(2, size=4, writers=2, directory="b", format="cdf5, ocean=hdf5"),
    ]
    for seed, job in enumerate(jobs):
        atmos(job).add(weather())
        atmos(job, "ocean").add({**weather(), **make_fields(LENGTHS, seed=seed, salt="lat lon")})
        if seed:
            atmos(job, "ice").add(make_fields(LENGTHS, depth="lat lon"))
        job.call("checkpoint", clock=clock(seed))
    run(*jobs)
    found = report("diff", "a/latest", "b/latest/", status=1)["differences"]
    assert [(e["state"], e["field"], e["kind"]) for e in found] == [
        ("ocean", "salt", "values"),
        ("ice", None, "only_in_b"),
    ]
    cairn("diff", "a/latest", "b/latest", "--drop", "salt,depth")
    said = cairn("diff", "a/latest", "b/latest", "--select=temp", "--attributes", status=1)
    assert_mentions(said, "step 0 and step 1")
    assert_mentions(refusal("diff", "a/latest", "b/latest/ice.nc"), "a/latest", "2 files")
    assert_mentions(refusal("diff", "a", "b"), "a/000001_step0")


def test_a_set_whose_header_has_changed_is_not_opened():
    write_sets()
    cairn("diff", NEWEST, "lone.nc")
    flip(NEWEST / "atmos.nc", 200)
    assert_mentions(refusal("diff", OLDEST, NEWEST, status=1), "cairn seal")


ALIKE = [
    {},
    {"format": "NETCDF3_64BIT_DATA", "unlimited": "z"},
    {"chunksizes": {"z": 2, "y": 130, "x": 170}},
    {"chunksizes": {"z": 9, "y": 40, "x": 70}, "unlimited": "z", "endian": "big"},
    {"chunksizes": {"z": 2, "y": 130, "x": 170}, "zlib": True, "complevel": 1},
]


@pytest.mark.parametrize("storage", ALIKE, ids=str)
def test_one_changed_bit_is_found_anywhere_in_files_that_are_stored_alike(storage):
    shape = (3, 200, 300)
    places = [(0, 0, 0), (2, 199, 299), (1, 129, 169), (2, 130, 170), (0, 199, 0), (1, 77, 299)]
    values = np.arange(np.prod(shape), dtype="i4").reshape(shape)
    a, b = {}, {}  # with an equal field before each, as when two runs have just parted
    for n, place in enumerate(places):
        a[f"same{n}"] = b[f"same{n}"] = a[f"v{n}"] = values
        b[f"v{n}"] = values.copy()
        b[f"v{n}"][place] ^= 1
    save("a.nc", storage, **a)
    save("b.nc", storage, **b)
    found = report("diff", "a.nc", "b.nc", status=1)["differences"]
    assert [(e["count"], tuple(e["at"])) for e in found] == [(1, place) for place in places]


def test_equal_bytes_in_another_byte_order_are_other_values():
    values = np.arange(1, 9000, dtype="i4")
    save("a.nc", v=values)
    save("b.nc", {"endian": "big"}, v=values.byteswap())
    assert report("diff", "a.nc", "b.nc", status=1)["differences"][0]["count"] == values.size


@pytest.mark.parametrize("oddity", ["none", "short", "unwritten", "named like a dimension"])
def test_netcdf_4_is_read_as_netcdf_shows_it(oddity):
    for path, model in (("a.nc", "NETCDF4"), ("b.nc", "NETCDF3_CLASSIC")):
        with open_raw(path, "w", format=model) as file:
            for dim, length in (("time", None), ("unused", 9), ("y", 2), ("x", 3)):
                file.createDimension(dim, length)
            file.createVariable("x", "f4", "x")[:] = [1, 2, 3]
            file.createVariable("v", "i4", ("time", "y", "x"))[:2] = 0
            file["v"][1, 0, 2] = path == "a.nc"
            if oddity == "short":
                file.createVariable("w", "i4", "time")[0] = 5
            elif oddity == "unwritten":
                file.createVariable("w", "i4", "y")
            elif oddity != "none":
                file.createVariable("y", "i4", "x")[:] = 7
    assert cairn("diff", "a.nc", "b.nc", status=1).splitlines() == [
        "v: 1 of 12 values differ, by at most 1 at time=1 y=0 x=2 (1 and 0)",
        f"1 of {2 + (oddity != 'none')} fields differ",
    ]


def test_files_are_not_called_identical_while_a_dataset_goes_unread():
    for path, target in (("a.h5", "/"), ("b.h5", "real")):
        with h5py.File(path, "w") as file:
            file["real"] = [1.0]
            file.create_dataset("pointer", (1,), h5py.ref_dtype)[0] = file[target].ref
    assert_mentions(refusal("diff", "a.h5", "b.h5"), "pointer", "--select")
    cairn("diff", "a.h5", "b.h5", "--select", "real")
    assert_mentions(cairn("verify", "a.h5"), '"pointer" is not checked')


def test_equal_values_that_are_packed_differently_differ():
    packings = {"a": {}, "b": {"scale_factor": 1.0}, "c": {"scale_factor": 0.5, "add_offset": 3}}
    for name, attributes in packings.items():
        with netCDF4.Dataset(name, "w") as file:
            file.createDimension("x", 3)
            file.createVariable("p", "i2", ("x",))[:] = [1, 2, 3]
            file["p"].setncatts(attributes)
    cairn("diff", "a", "b")
    lines = cairn("diff", "a", "c", status=1).splitlines()
    assert lines[:2] == ["p: add_offset is 0 and 3", "p: scale_factor is 1 and 0.5"]


def test_a_field_with_one_dimension_does_not_lend_that_its_name(samples):
    lines = cairn("diff", samples / "mapl/cube.nc4", samples / "mapl/cube_up.nc4", status=1)
    assert "at edge=0 lat=0 lon=0" in lines and "at lev=0 lat=0 lon=0" in lines

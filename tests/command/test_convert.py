"""cairn convert keeps everything, or says what it cannot keep."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest

from arrays import make_fields
from command import CAIRN, NEWEST, cairn, environment, flip, flip_in_chunk, refusal, write_sets
from files import check_file, create, listing, open_raw, tool
from harness import Job, assert_mentions, clock, run
from launcher import program
from small_model import LENGTHS, atmos, weather
from snapshots import assert_kept, assert_values, model_of, snapshot

MODELS = {
    "netcdf4": "NETCDF4",
    "cdf1": "NETCDF3_CLASSIC",
    "cdf2": "NETCDF3_64BIT_OFFSET",
    "cdf5": "NETCDF3_64BIT_DATA",
}
FORMATS = [*MODELS, "hdf5"]
CLASSIC = ["cdf1", "cdf2", "cdf5"]

# The formats that cannot hold a sample, and a word of the reason.
TOO_RICH = {
    "ref_nc_test_netcdf4_4_0.nc": (["cdf1", "cdf2"], '"ub"'),
    "ref_tst_compounds.nc": (CLASSIC, '"obs"'),
    "test_atomic_array.nc": (CLASSIC, '"vs"'),
    "test_groups1.nc": (CLASSIC, '"g"'),
    "test_utf8.nc": (CLASSIC, '"vs"'),
}


def dump(path):
    """ncdump shows the opaque types and kinds of attribute that netCDF4-python passes over."""
    return [line for line in tool("ncdump", "-n", "x", path).split("\n") if ":cairn_" not in line]


@pytest.mark.filterwarnings("ignore:.*unsupported")
@pytest.mark.parametrize("kind", FORMATS)
def test_every_sample_goes_through_each_format_that_can_hold_it_and_back(samples, kind):
    for text in samples.glob("netcdf/*.cdl"):
        # With neither data nor fill, a variable would read as whatever is in memory.
        Path(text.name).write_text(text.read_text().replace('_NoFill = "true"', 'filled = "yes"'))
        tool("ncgen", "-k", "nc7", text.name)
    paths = [*samples.glob("fv3/*"), *samples.glob("netcdf/*"), *Path().glob("*.nc")]
    for path in (path for path in paths if path.suffix != ".cdl"):
        refusing, word = TOO_RICH.get(path.name, ([], ""))
        if kind in refusing:
            assert_mentions(refusal("convert", path, "no", "--format", kind), kind, word)
            continue
        home = next((name for name in CLASSIC if MODELS[name] == model_of(path)), "netcdf4")
        cairn("convert", path, "there", "--format", kind, "--force")
        cairn("convert", "there", "back", "--format", home, "--force")
        if kind in MODELS:
            assert model_of("there").startswith(MODELS[kind])
            assert_kept("there", path)
        assert_kept("back", path)
        if path.parent.name == "netcdf":
            assert dump("back") == dump(path), path


def create_rich(path):
    with open_raw(path, "w") as file:
        file.setncatts({"title": "rich", "empty": "", "none": np.array([], "i2")})
        file.setncattr_string("one_string", "alone")
        file.setncattr_string("strings", ["a", "", "ü"])
        for name, length in {"t": None, "u": None, "idle": None, "x": 2, "y": 3}.items():
            file.createDimension(name, length)
        file.createVariable("long", "f4", ("t", "x"), fill_value=-1)[:4] = 1.5
        file.createVariable("short", "i2", ("t",), fill_value=-7)[:2] = [1, 2]
        file.createVariable("inner", "u8", ("x", "u"))[:, :3] = 2**63
        file.createVariable("nothing", "f8", ("idle", "y"))
        file.createVariable("rounded", "f4", ("y",), significant_digits=2)[:] = [1.2345, 2, 3]
        file.createVariable("unwritten", "i4", ("x", "y"))
        file.createVariable("big", ">f8", ("y",), endian="big")[:] = [1, 2, 3]
        file.createVariable("x", "i4", ("y",))[:] = [4, 5, 6]
        file.createVariable("eight", "i2", "x y x y x y x y".split())[...] = np.arange(
            6**4
        ).reshape((2, 3) * 4)
        point = file.createCompoundType(np.dtype([("a", "i1"), ("b", "f8", (2,))]), "point")
        pair = file.createCompoundType(np.dtype([("p", point.dtype), ("n", "i2")]), "pair")
        file.createVariable("pairs", pair, ("x",))[:] = np.ones(2, pair.dtype)
        group = file.createGroup("outer/inner")
        group.note = np.float32(3)
        group.createDimension("x", 5)
        ragged = group.createVariable("ragged", group.createVLType("i4", "list"), ("y",))
        for n in range(3):
            ragged[n] = np.arange(n, dtype="i4")
        sky = group.createEnumType("u1", "sky", {"clear": 0, "grey": 3})
        group.createVariable("weather", sky, ("y",), fill_value=0)[:] = np.array([3, 0, 3], "u1")
        group.createVariable("words", str, ("t",))[:4] = np.array(["", "b", "ç", "d" * 999], "O")
        group.createVariable("deep", "f8", ("x", "y"), zlib=True)[...] = np.eye(5, 3)
        group.createVariable("scalar", "f8")[...] = 7


@pytest.mark.parametrize("compression", ["none", "fast", "6"])
@pytest.mark.parametrize("kind", ["netcdf4", "hdf5"])
def test_groups_strings_user_types_and_unlimited_dimensions_are_kept(kind, compression):
    create_rich("rich.nc")
    cairn("convert", "rich.nc", "there", "--format", kind, "--compression", compression)
    cairn("convert", "there", "back.nc")
    assert_kept("back.nc", "rich.nc")
    assert dump("back.nc") == dump("rich.nc")
    with h5py.File("back.nc") as file:
        level = {"none": None, "fast": 1, "6": 6}[compression]
        assert file["outer/inner/deep"].compression_opts == level and file["big"].dtype == ">f8"


@pytest.mark.parametrize(
    "cdl, kind, name",
    [
        ("dimensions: a = UNLIMITED; b = UNLIMITED; variables: int v(a);", "cdf5", '"b"'),
        ("dimensions: a = 2; b = UNLIMITED; variables: int v(a, b);", "cdf5", '"v"'),
        ("variables: uint64 v;", "cdf2", '"v"'),
        ("variables: int v; v:wide = 5000000000LL;", "cdf1", '"wide"'),
        ('variables: int v; string v:words = "a", "b";', "cdf5", '"v:words"'),
        ("types: opaque(4) idle; variables: int v;", "cdf5", '"idle"'),
        ("group: g { }", "cdf5", '"g"'),
    ],
)
def test_what_a_format_cannot_hold_is_refused_by_name(cdl, kind, name):
    Path("a.cdl").write_text(f"netcdf a {{ {cdl} }}")
    tool("ncgen", "-k", "nc4", "a.cdl")
    assert name in refusal("convert", "a.nc", "b.nc", "--format", kind)
    assert listing() == ["a.cdl", "a.nc"]


def test_plain_hdf5_has_labels_scales_and_strings():
    create("a.nc", LENGTHS, weather())
    with open_raw("a.nc", "a") as file:
        file["temp"].setncatts({"units": "K", "scale": 2.0})
    cairn("convert", "a.nc", "a.h5")
    with h5py.File("a.h5") as file:
        assert [axis.label for axis in file["temp"].dims] == ["lev", "lat", "lon"]
        assert file["temp"].dims[1][0].name == "/lat" and "_NCProperties" not in file.attrs
        assert file["temp"].attrs["units"] == "K" and file["temp"].attrs["scale"].shape == ()


def test_h5pys_files_convert_and_what_netcdf_lacks_is_refused_by_name():
    values = np.arange(12.0).reshape(3, 4)
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("g/v", data=values, compression="gzip").attrs["units"] = "K"
        file["names"] = np.array(["one", "three"], h5py.string_dtype())
        file["fixed"] = np.array([b"ab", b"cdefg"])
    cairn("convert", "a.h5", "a.nc")
    with open_raw("a.nc") as file:
        assert (file["g/v"][...] == values).all() and file["g/v"].units == "K"
        assert (list(file["names"][:]), list(file["fixed"][:])) == (
            ["one", "three"],
            ["ab", "cdefg"],
        )
    additions = {
        "pointer": lambda file: file.create_dataset("pointer", (1,), h5py.ref_dtype),
        "bits": lambda file: h5py.h5d.create(
            file.id, b"bits", h5py.h5t.STD_B8LE, h5py.h5s.create_simple((2,))
        ),
        "wide": lambda file: file.create_dataset("wide", data=np.ones(2, "g")),
        "v:where": lambda file: file["v"].attrs.create("where", file["v"].ref),
        "v:matrix": lambda file: file["v"].attrs.create("matrix", values),
    }
    for name, add in additions.items():
        with h5py.File("b.h5", "w") as file:
            file["v"] = values
            add(file)
        assert name in refusal("convert", "b.h5", "b.nc")


def test_half_precision_is_widened_or_refused_as_netcdf_can_read_it():
    with h5py.File("a.h5", "w") as file:
        file["half"] = np.array([0.5, -3], "f2")
    if "float half(" not in tool("ncdump", "-h", "a.h5"):
        assert '"half"' in refusal("convert", "a.h5", "a.nc")
        return
    cairn("convert", "a.h5", "a.nc")
    assert_values("a.nc", {"half": np.array([0.5, -3], "f4")})


def test_a_compound_without_a_name_is_kept_or_refused_as_netcdf_can_read_it():
    records = np.array([(1, 0.5), (2, -4)], "i4,f8")
    with h5py.File("a.h5", "w") as file:
        file["record"] = records
    if " record(" not in tool("ncdump", "-h", "a.h5"):
        assert '"record"' in refusal("convert", "a.h5", "b.nc")
        return
    cairn("convert", "a.h5", "b.nc")
    with h5py.File("b.nc") as file:
        assert file["record"][...].tolist() == records.tolist()


@pytest.mark.parametrize(
    "storage, options",
    [
        ({}, "--compression fast"),
        ({"zlib": True, "complevel": 1, "chunksizes": dict(z=7, y=331, x=250)}, "--format cdf2"),
        ({"format": "NETCDF3_64BIT_OFFSET", "unlimited": "z"}, "--format netcdf4"),
        ({"zlib": True, "complevel": 1, "chunksizes": dict(z=7, y=29, x=100)}, "--format cdf5"),
        ({"zlib": True, "complevel": 1, "chunksizes": dict(z=7, y=200, x=400)}, "--compression 0"),
    ],
)
def test_fields_larger_than_a_chunk_keep_their_values_however_they_were_cut(storage, options):
    lengths = {"z": 7, "y": 331, "x": 401}
    fields = make_fields(lengths, "f4", a="z y x", b="y", c="z x")
    create("a.nc", lengths, fields, **storage)
    cairn("convert", "a.nc", "b.nc", *options.split())
    check_file("b.nc", fields, model_of("b.nc"))


def test_the_format_follows_the_suffix_or_the_input():
    create("a", LENGTHS, weather(), format="NETCDF3_64BIT_OFFSET")
    cairn("convert", "a", "same.nc")
    cairn("convert", "a", "b.nc4")
    cairn("convert", "a", "c.nc", "--compression", "FAST")
    cairn("convert", "a", "d.nc", "--format", "CDF-5")
    found = [model_of(name) for name in ("same.nc", "b.nc4", "c.nc", "d.nc")]
    assert found == [MODELS[kind] for kind in ("cdf2", "netcdf4", "netcdf4", "cdf5")]
    assert "--format" in refusal("convert", "a", "e", "--format", "grib")
    assert "no compression" in refusal("convert", "a", "e", "--format=cdf5", "--compression=3")


@pytest.mark.parametrize("options", ["", "--format cdf5", "--precision float32", "--flip lev"])
def test_a_damaged_input_gets_no_fresh_checksums(options):
    create("a.nc", LENGTHS, {"temp": make_fields(LENGTHS, t="lev lat lon")["t"], **weather()})
    with open_raw("a.nc", "a") as file:
        file["temp"][...] = file["pres"][...] = file["time"][...] = 1
    cairn("convert", "a.nc", "b.nc")
    flip_in_chunk("b.nc", "temp")
    said = refusal("convert", "b.nc", "c.nc", *options.split(), status=1)
    assert_mentions(said, "b.nc", '"temp"', "cairn seal")
    assert listing() == ["a.nc", "b.nc"]
    cairn("convert", "b.nc", "c.nc", "--drop", "temp")


@pytest.mark.parametrize(
    "settings, options, name",
    [
        ({}, "--compression 6", "atmos.nc"),
        ({"split": "true", "compression": "fast"}, "--format cdf5", "atmos.nc"),
        ({"format": "binary"}, "--format hdf5", "atmos.h5"),
        ({"format": "hdf5"}, "--format binary", "atmos.bin"),
    ],
)
def test_a_converted_set_restores(settings, options, name):
    write_sets(**settings)
    cairn("convert", "checkpoints/latest/", "archive", *options.split())
    assert listing("archive") == [name, "manifest.json"]
    cairn("verify", "archive")
    job = Job(2, writers=1, directory="again", start_from="archive")
    state = atmos(job).add_spoiled(weather())
    restored = job.call("restore", clock=clock(0))
    state.expect(weather())
    run(job)
    assert restored["clock"] == clock(2)


def test_a_set_and_each_of_its_files_answer_to_the_manifest():
    write_sets(format="binary")
    cairn("convert", NEWEST / "atmos.bin", "a.nc")
    assert_values("a.nc", {name: field.values for name, field in weather().items()})
    flip(NEWEST / "atmos.bin", 99)
    before = listing()
    assert "atmos.bin" in refusal("convert", NEWEST, "b.nc")
    for path in (NEWEST, NEWEST / "atmos.bin"):
        assert '"temp"' in refusal("convert", path, "b", status=1)
    assert "directory of sets" in refusal("convert", "checkpoints", "b")
    assert listing() == before


def test_a_file_is_replaced_only_by_force_and_may_be_its_own_input():
    create("a.nc", LENGTHS, weather())
    before = snapshot("a.nc")
    assert "--force" in refusal("convert", "a.nc", "a.nc")
    cairn("convert", "a.nc", "a.nc", "--compression", "fast", "--force")
    assert snapshot("a.nc", sealed=True) == before and listing() == ["a.nc"]


@pytest.mark.parametrize("options", ["", "--compression fast", "--format cdf5"])
def test_running_out_of_room_leaves_the_old_output(options):
    lengths = {"n": 99999}
    create("a.nc", lengths, make_fields(lengths, v="n"))
    Path("b.nc").write_text("old")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (99999, 99999))

    said = refusal("convert", "a.nc", "b.nc", "--force", *options.split(), preexec_fn=little_room)
    assert "too large" in said and ".cairn-" not in said
    assert listing() == ["a.nc", "b.nc"] and Path("b.nc").read_text() == "old"


def test_running_out_of_room_for_strings_leaves_nothing():
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("n", 99)
        file.createVariable("words", str, "n")[:] = np.array(["w" * 9999] * 99, "O")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (99999, 99999))

    assert "b.nc" in refusal("convert", "a.nc", "b.nc", preexec_fn=little_room)
    assert listing() == ["a.nc"]


def test_ctrl_c_leaves_nothing(scratch):
    create("a.nc", LENGTHS, weather())
    log = scratch.parent / "log"
    log.touch()
    slow = {"ROOT": os.getcwd(), "LOG": str(log), "KINDS": "write", "ACTION": "delay 30"}
    slow |= {"PATH": "*", "FIRST": "1", "LAST": "9"}
    variables = {f"FAULT_{name}": value for name, value in slow.items()}
    with subprocess.Popen(
        [CAIRN, "convert", "a.nc", "b.nc"],
        env=environment(LD_PRELOAD=str(program("libfaults.so")), **variables),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(Path().glob(".cairn-*/b.nc")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT and listing() == ["a.nc"]


@pytest.mark.parametrize("words", [1, 300000], ids=["small", "past_the_guess"])
def test_a_large_file_is_right_whatever_the_size_of_its_header(words):
    values = np.arange(3 * 2**20, dtype="f8")
    with open_raw("a.nc", "w") as file:
        file.createDimension("n", values.size)
        file.createVariable("v", "f8", "n")[:] = values
        file.setncattr_string("history", "w" * words)
    cairn("convert", "a.nc", "b.nc", "--compression", "fast")
    assert_kept("b.nc", "a.nc")

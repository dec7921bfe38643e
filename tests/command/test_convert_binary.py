"""GEOS's binary restarts, written by a Fortran program and described by bin2nc's YAML."""

import filecmp
import re
from pathlib import Path

import numpy as np
import pytest

from arrays import make_fields
from command import cairn, refusal
from files import listing, open_raw
from formats import records_of, write_records
from geos import TIME, chemistry, create_checkpoint
from harness import assert_mentions
from mapl_files import CHEMISTRY, check_layout
from snapshots import assert_values, values_in

LAYOUT = """\
variables:
  - short_name: PS
    long_name: pressure
    units: 'Pa'
    dimension:
      - lat
      - lon
  - {short_name: SPC_O3, long_name: ozone, units: mol mol-1, dimension: [lev, lat, lon]}
dimensions:
  lon: 4
  lat: 24
  lev: 3
  time: 1
"""
VALUES = {name: chemistry()[name] for name in ("PS", "SPC_O3")}
HEADER = [np.array([2019, 7, 1, 6, 0, 0], "i4"), np.array([4, 24, 3, 0, 0], "i4")]
RECORDS = [VALUES["PS"].ravel(), *VALUES["SPC_O3"].reshape(3, -1)]


def write_restart(header=HEADER):
    Path("layout.yaml").write_text(LAYOUT)
    write_records("rst", header + RECORDS)


def round_trip(layout, order):
    """The samples are so regular that this need not parse YAML."""
    variables, dimensions = Path(layout).read_text().split("dimensions:")
    lengths = {name: int(n) for name, n in re.findall(r"(\w+): (\d+)", dimensions)}
    dims = {
        re.match(r"\W*(\w+)", item)[1]: " ".join(re.findall(r"- (\w+)$", item, re.M))
        for item in variables.split("short_name:")[1:]
    }
    is_fv = "AK" in dims
    fields = make_fields(lengths, "f8" if is_fv else "f4", **dims)
    header = [HEADER[0], np.array([180, 1080, 72, 40, 1], "i4")] if is_fv else []
    write_records("rst", header + records_of(fields), order)
    cairn("convert", "rst", "rst.nc", "--layout", layout, "--force")
    assert_values("rst.nc", {name: field.values for name, field in fields.items()})
    cairn("convert", "rst.nc", "back", "--layout", layout, "--format", "binary", "--force")
    assert filecmp.cmp("rst", "back", shallow=False)


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("name", ["fv", "moist", "catch", "landice"])
def test_each_sample_layout_goes_to_netcdf_and_back_byte_for_byte(samples, name, order):
    text = (samples / f"bin2nc/bin2nc_merra2_{name}.yaml").read_text()
    for old, new in {"lon: 180": "lon: 5", "lat: 1080": "lat: 30", "195136": "1951"}.items():
        text = text.replace(old, new)
    Path("layout.yaml").write_text(text)
    round_trip("layout.yaml", order)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["fv", "moist", "catch", "landice"])
def test_each_sample_layout_goes_there_and_back_at_its_full_size(samples, name):
    round_trip(samples / f"bin2nc/bin2nc_merra2_{name}.yaml", "little")


def test_the_netcdf_file_is_the_one_that_mapl_would_write():
    write_restart()
    cairn("convert", "rst", "rst.nc4", "--layout", "layout.yaml")
    check_layout("rst.nc4", {name: CHEMISTRY[name] for name in VALUES}, VALUES, TIME)


def test_a_grid_that_is_no_cube_gets_degrees():
    Path("layout.yaml").write_text(LAYOUT.replace("lon: 4", "lon: 32").replace("24", "3"))
    write_records("rst", RECORDS)
    cairn("convert", "rst", "a.nc", "--layout", "layout.yaml")
    found = values_in("a.nc")
    assert list(found["lat"]) == [-90, 0, 90] and list(found["lon"][:2]) == [-180, -168.75]
    cairn("convert", "a.nc", "back.bin", "--layout", "layout.yaml")
    assert filecmp.cmp("rst", "back.bin", shallow=False)


def test_mapls_date_goes_into_a_header_or_is_given_up_on_request():
    write_restart()
    write_records("bare", RECORDS)
    create_checkpoint("a.nc", dict(reversed(VALUES.items())))
    arguments = ("convert", "a.nc", "a.bin", "--layout", "layout.yaml", "--force")
    assert_mentions(refusal(*arguments), '"time:units"', "--header")
    for option, wanted in {"--header": "rst", "--no-header": "bare"}.items():
        cairn(*arguments, option)
        assert filecmp.cmp("a.bin", wanted, shallow=False)


def test_a_leading_time_dimension_is_no_obstacle():
    write_restart([])
    with open_raw("a.nc", "w") as file:
        for dim, length in {"time": 1, "lev": 3, "lat": 24, "lon": 4}.items():
            file.createDimension(dim, length)
        file.createVariable("PS", "f4", ("time", "lat", "lon"))[0] = VALUES["PS"]
        file.createVariable("SPC_O3", "f8", tuple(file.dimensions))[0] = VALUES["SPC_O3"]
    cairn("convert", "a.nc", "a.bin", "--layout", "layout.yaml")
    assert filecmp.cmp("a.bin", "rst", shallow=False)


def test_what_a_binary_file_cannot_hold_is_refused_by_name():
    Path("layout.yaml").write_text(LAYOUT)
    create_checkpoint("a.nc", chemistry(), STRETCH_FACTOR=2)
    arguments = ["convert", "a.nc", "a.bin", "--layout", "layout.yaml", "--header"]
    assert "--layout" in refusal(*arguments[:3])
    assert_mentions(refusal(*arguments), '"PLE"', "--drop")
    assert '"PS"' in refusal(*arguments, "--select", "SPC_O3")
    arguments += ["--select", "PS,SPC_O3"]
    assert_mentions(refusal(*arguments), "STRETCH_FACTOR", "--drop-attributes")
    arguments += ["--drop-attributes"]
    assert "positive" in refusal(*arguments, "--flip-levels")
    Path("layout.yaml").write_text(LAYOUT.replace("lev: 3", "lev: 72"))
    assert_mentions(refusal(*arguments), "3 x 24 x 4", "72 x 24 x 4")
    assert listing() == ["a.nc", "layout.yaml"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LAYOUT.replace("\n", "\r\n"),
        LAYOUT.replace("\n  lon", "\n\n\tlon").replace("\n  l", "\n\tl").replace("\n  t", "\n\tt"),
        "# a comment\n---\n" + LAYOUT.replace("short_name", "Short_Name").replace(": 4", ": '4'"),
    ],
)
def test_a_layout_may_be_saved_in_any_usual_way(text):
    write_restart()
    Path("layout.yaml").write_bytes(text.encode())
    cairn("convert", "rst", "a.nc", "--layout", "layout.yaml")
    assert_values("a.nc", VALUES)


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("lon: 4", "lon: 5", ['"PS"', "record 3", "layout.yaml"]),
        ("lev: 3", "lev: 2", ["left over", "layout.yaml"]),
        ("lon: 4", "lon: -4", ["layout.yaml:10"]),
        ("lon: 4", "lat: 4", ["layout.yaml:11", "twice"]),
        ("- lat", "- row", ["layout.yaml:2", '"row"']),
        ("SPC_O3", "PS", ["layout.yaml:8", "twice"]),
        ("short_name: PS", "name: PS", ["layout.yaml:2", "short_name"]),
        ("'Pa'", "'Pa", ["layout.yaml:4", "YAML"]),
        ("dimensions", "sizes", ['"dimensions"']),
        (LAYOUT, "", ['"dimensions"']),
    ],
)
def test_a_wrong_layout_is_refused_with_the_place(old, new, words):
    write_restart()
    Path("layout.yaml").write_text(LAYOUT.replace(old, new))
    assert_mentions(refusal("convert", "rst", "a.nc", "--layout", "layout.yaml"), *words)


def test_a_binary_file_that_is_cut_short_or_has_a_bad_marker_is_refused():
    write_restart()
    assert "--layout" in refusal("convert", "rst", "a.nc")
    whole = Path("rst").read_bytes()
    Path("rst").write_bytes(whole[:-1])
    assert "cut short" in refusal("convert", "rst", "a.nc", "--layout", "layout.yaml", status=1)
    Path("rst").write_bytes(whole[:-1] + b"\1")
    assert "record 6" in refusal("convert", "rst", "a.nc", "--layout", "layout.yaml")
    assert listing() == ["layout.yaml", "rst"]


def test_a_layout_for_a_netcdf_input_asks_for_binary_whatever_the_outputs_name():
    write_restart()
    cairn("convert", "rst", "a.nc", "--layout", "layout.yaml")
    cairn("convert", "a.nc", "fvcore_internal_rst", "--layout", "layout.yaml")
    assert filecmp.cmp("rst", "fvcore_internal_rst", shallow=False)

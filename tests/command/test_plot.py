"""`cairn plot` puts each value where it belongs, in the colour that its bar gives it."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

from arrays import Field
from command import NEWEST, cairn, refusal, write_sets
from files import create, listing, open_raw
from harness import assert_mentions
from sphere import centres

# The palette's order, and the map's top left corner.
PAPER, INK, MISSING, NOT_FINITE, FIRST_SHADE, SHADES = 0, 1, 2, 3, 4, 241
TOP, LEFT = 56, 16


def pixels(path):
    """The palette indices of an 8-bit PNG whose rows are not filtered."""
    content, data = Path(path).read_bytes(), b""
    assert content.startswith(b"\x89PNG\r\n\x1a\n")
    width, height, depth, kind = struct.unpack_from(">IIBB", content, 16)
    at = 8
    while at < len(content):
        size, name = struct.unpack_from(">I4s", content, at)
        data += content[at + 8 : at + 8 + size] * (name == b"IDAT")
        at += size + 12
    rows = np.frombuffer(zlib.decompress(data), "u1").reshape(height, width + 1)
    assert (depth, kind) == (8, 3) and not rows[:, 0].any()
    return rows[:, 1:].astype(int)


def save(path, dims, values, **storage):
    create(path, dict(zip(dims.split(), values.shape)), {"v": Field(dims, values)}, **storage)


def plot(rows, columns, *options):
    """The colour of each cell of the map of a.nc's v."""
    cairn("plot", "a.nc", "v", "--force", *options)
    zoom = max(1, min(768 // columns, 576 // rows))
    return pixels("v.png")[TOP::zoom, LEFT::zoom][:rows, :columns]


def shades(fractions):
    return FIRST_SHADE + np.rint(np.clip(fractions, 0, 1) * (SHADES - 1))


RAMP = np.arange(240.0).reshape(12, 20)


def test_the_chosen_level_is_drawn_with_south_at_the_foot():
    values = np.zeros((2, 3, 12, 20), "i2")
    values[1, 2] = RAMP
    save("a.nc", "time lev lat lon", values)
    for place in (["--level", -1, "--at", "time=1"], ["--at", "lev=2,time=-1"]):
        assert (plot(12, 20, *place, "--max", 240) == shades(RAMP / 240)[::-1]).all()
    assert (plot(12, 20) == shades(0.5)).all()
    with open_raw("a.nc", "r+") as file:
        file.createVariable("lat", "f4", "lat")[:] = np.linspace(90, -90, 12)
    assert (plot(12, 20, *place, "--min", 120, "--max", 200) == shades((RAMP - 120) / 80)).all()


def test_a_logarithmic_scale_starts_at_the_least_positive_value():
    save("a.nc", "lat lon", np.where(RAMP > 0, 10 ** (RAMP / 10), -1))
    assert (plot(12, 20, "--log", "--max", 10**24.1) == shades((RAMP - 1) / 240)[::-1]).all()


@pytest.mark.parametrize("dims", ["lat lon", "nf Ydim Xdim"])
def test_a_cube_unfolds_with_no_seam_north_up_and_east_to_the_right(dims):
    side, maps = 16, []
    for values in centres(side):
        save("a.nc", dims, values.reshape(6, side, side) if "nf" in dims else values)
        found = plot(3 * side, 4 * side, "--min", -1, "--max", 1)
        maps.append(np.where(found >= FIRST_SHADE, (found - FIRST_SHADE) / 120 - 1, np.nan))
    x, y, z = maps
    assert np.isfinite(z).sum() == 6 * side**2
    for direction in (1, 2):
        assert np.nanmax(abs(np.diff(maps, axis=direction))) < 0.12
    belt = np.s_[side : 2 * side]
    assert (np.diff(z[belt], axis=0) < 0).all()
    assert (np.diff(np.unwrap(np.arctan2(y[belt], x[belt]))) > 0).all()


def test_six_levels_of_a_square_are_not_a_cube():
    save("a.nc", "lev y x", np.ones((6, 8, 8)))
    assert (plot(8, 8, "--level", 5) == shades(0.5)).all()


def test_one_difference_nan_or_missing_patch_shows_in_a_field_larger_than_the_picture():
    a = np.ones((300, 2880), "f4")
    b = a.copy()
    a[10, 2001], a[299, 7], b[100, 40:42] = -2, np.nan, 1e15
    save("a.nc", "lat lon", a)
    save("b.nc", "time lat lon", b[None], fill_value=1e15)
    wanted = np.full((300, 1440), shades(0.5))
    wanted[10, 1000], wanted[299, 3], wanted[100, 20] = shades(0), NOT_FINITE, MISSING
    assert (plot(300, 1440, "--minus", "b.nc") == wanted[::-1]).all()


@pytest.mark.parametrize("values", [[np.nan] * 2, [-1.7e308, 1.7e308], [0, 5e-324], [1.7e308] * 2])
def test_any_range_gets_a_title_and_a_whole_bar(values):
    save("a.nc", "y x", np.tile(values, (8, 4)))
    cairn("plot", "a.nc", "v")
    image = pixels("v.png")
    assert (image[:TOP] == INK).any()
    assert set(range(FIRST_SHADE, FIRST_SHADE + SHADES)) <= set(image.flat)


def test_a_field_is_found_in_a_set():
    write_sets()
    assert cairn("plot", NEWEST, "pres", "--output", "set.png") == "set.png\n"
    cairn("plot", "lone.nc", "pres")
    assert (pixels("set.png")[TOP:, :600] == pixels("pres.png")[TOP:, :600]).all()


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["w"], ["no field", "w"]),
        (["line"], ["line", "dimensions"]),
        (["v", "--level", 3], ["lev", "0 to 2"]),
        (["v", "--at", "lon=1"], ["lon"]),
        (["v", "--min", 5], ["--min"]),
        (["v", "--log"], ["above 0"]),
        (["v", "--minus", "b.nc"], [(3, 4, 5), (4, 5)]),
        (["v", "--output", "gone/v.png"], ["gone/v.png"]),
    ],
)
def test_what_cannot_be_drawn_is_refused(arguments, words):
    save("a.nc", "lev lat lon", np.zeros((3, 4, 5)))
    save("b.nc", "lat lon", np.zeros((4, 5)))
    with open_raw("a.nc", "r+") as file:
        file.createVariable("line", "f4", "lon")
    assert_mentions(refusal("plot", "a.nc", *arguments), *words)
    assert listing() == ["a.nc", "b.nc"]

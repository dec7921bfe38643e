"""The Fortran records of GEOS restarts, against a program with plain read and write statements."""

import re
from pathlib import Path

import numpy as np

from arrays import Field, grid, make_fields
from formats import check_records, records_of, write_records
from harness import OPTIONAL, WRITE_ONLY, Code, Job, run
from states import State, spoil

LENGTHS = {"edge": 4, "lev": 3, "lat": 12, "lon": 2, "u2": 2, "u1": 3, "subtile": 4, "tile": 11}
GRIDDED = make_fields(LENGTHS, AK="edge", U="lev lat lon", PE="edge lat lon")
GRIDDED |= make_fields(LENGTHS, "f4", PHIS="lat lon", Q="u1 lev lat lon")
TILED = make_fields(LENGTHS, "f4", T="tile", TC="subtile tile", W="u1 tile", G="u2 u1 tile")
HEADER = [np.array([2019, 7, 1, 0, 0, 0], "i4"), np.array([2, 12, 3, 0, 0], "i4")]
WRONG = (Code.MISMATCH, Code.DAMAGED)


def geos(job, name="geos"):
    """Tile space is dealt out like cards."""
    tiles = grid(LENGTHS, lat=job.ranks)
    for rank, tile in enumerate(tiles):
        tile["tile"] = list(range(rank, 11, job.ranks))
    return State(job, name, LENGTHS | {"date": 6, "sizes": 5}, tiles)


def test_fields_are_cut_into_the_records_that_mapl_writes(writers):
    job = Job(3, writers, format="binary")
    geos(job, "gridded").add(GRIDDED).write("gridded")
    geos(job, "tiled").add(TILED).write("tiled")
    run(job)
    assert [r.size for r in records_of(GRIDDED)] == [4] + [24] * (3 + 4 + 1 + 9)
    assert [r.size for r in records_of(TILED)] == [11, 44] + [11] * (3 + 6)
    assert records_of(TILED)[6].tobytes() == TILED["G"].values[1, 0].tobytes()
    check_records("gridded", GRIDDED)
    check_records("tiled", TILED)


def test_a_header_is_two_leading_fields_and_write_only_coordinates_and_attributes_are_left_out():
    header = {"when": Field("date", HEADER[0]), "shape": Field("sizes", HEADER[1])}
    job = Job(2, 1, format="binary")
    state = geos(job).add(header | make_fields(LENGTHS, lat="lat"), marks=WRITE_ONLY).add(GRIDDED)
    state.set_attribute("U", "units", "m s-1")
    state.write("restart")
    state.change(spoil(GRIDDED))
    state.read("restart")
    state.expect(GRIDDED)
    run(job)
    check_records("restart", header | GRIDDED)


def test_fortrans_files_are_read_in_either_byte_order_with_or_without_a_header(writers):
    job = Job(3, writers)
    for name, fields in {"gridded": GRIDDED, "tiled": TILED}.items():
        state = geos(job, name).add(fields)
        for order in ("little", "big"):
            for header in ([], HEADER):
                path = f"{name}-{order}-{len(header)}"
                write_records(path, header + records_of(fields), order)
                state.change(spoil(fields))
                state.read(path)
                state.expect(fields)
    run(job)


def test_a_file_that_ends_between_fields_is_cut_short_even_if_the_rest_are_optional():
    write_records("old", records_of(GRIDDED))
    job = Job(2, 1)
    state = geos(job).add_spoiled(GRIDDED).add(TILED, marks=OPTIONAL)
    read = state.read("old", expect=Code.DAMAGED)
    state.expect(spoil(GRIDDED) | TILED)
    run(job)
    read.mentions("T", "cut short")


def record(number):
    return re.compile(rf"record {number}\b")


def test_a_wrong_record_is_an_error_that_names_it_and_its_field_before_any_array_changes(writers):
    sound = records_of(GRIDDED)
    cases = {
        "short": ([*sound[:5], sound[5][:-1], *sound[6:]], record(6), "PE"),
        "long": ([*sound[:2], np.append(sound[2], 0.0), *sound[3:]], record(3), "U"),
        "balanced": (
            [sound[0], sound[1][1:], np.append(sound[2], 0.0), *sound[3:]],
            record(2),
            "U",
        ),
        "double": ([*sound[:8], np.zeros(24), *sound[9:]], record(9), "PHIS"),
        "missing": (sound[:-1], "Q"),
        "surplus": ([*sound, sound[-1]],),
    }
    job = Job(2, writers)
    state, reads = geos(job).add_spoiled(GRIDDED), []
    for name, (records, *essentials) in cases.items():
        for order in ("little", "big"):
            write_records(f"{name}-{order}", records, order)
            reads.append((state.read(f"{name}-{order}", WRONG), f"{name}-{order}", *essentials))
    state.expect(spoil(GRIDDED))
    run(job)
    for read, *essentials in reads:
        read.mentions(*essentials)


def test_a_record_whose_two_lengths_differ_is_an_error():
    write_records("torn", records_of(GRIDDED))
    torn = bytearray(Path("torn").read_bytes())
    torn[(32 + 8) + 2 * (192 + 8) - 4] ^= 8
    Path("torn").write_bytes(torn)
    job = Job(2, 1)
    read = geos(job).add(GRIDDED).read("torn", WRONG)
    run(job)
    read.mentions("torn", record(3), "U")

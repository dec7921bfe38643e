"""MAPL's keys for binary checkpoints and for MPI-IO, through a Fortran model."""


import numpy as np
import pytest

from arrays import Field
from files import listing, tool
from formats import check_records, records_of, write_records
from launcher import SHOW_HINTS
from mapl_files import CHEMISTRY, LAND, LAND_LENGTHS, counting, cube_lengths
from mapl_model import FILES, HOURLY, MARKS, STRETCH_KEYS, WARM, model, refused, writing

pytestmark = MARKS


def fields(values, described=CHEMISTRY):
    return {name: Field(described[name][0], array) for name, array in values.items()}


def header(hour):
    return {
        "date": Field("date", np.array([2019, 7, 1, hour, 0, 0], "i4")),
        "grid": Field("grid", np.array([4, 24, 3, 0, 0], "i4")),
    }


def test_binary_checkpoints_have_mapls_names_records_and_header():
    keys = writing(LAND_INTERNAL_CHECKPOINT_FILE="land", DEFAULT_CHECKPOINT_TYPE="pbinary")
    keys |= HOURLY | {"CHEM_INTERNAL_HEADER": 1, "WRITE_RESTART_BY_OSERVER": "YES"}
    model(keys, "CHEM_INTERNAL LAND_INTERNAL", hours=2, ranks=8)
    stamp = ".20190701_0100z.bin"
    assert listing() == ["chem_checkpoint", f"chem_checkpoint{stamp}", "land", f"land{stamp}"]
    for hour, ending in ((1, stamp), (2, "")):
        chemistry = fields(counting(CHEMISTRY, cube_lengths(), hour))
        check_records(f"chem_checkpoint{ending}", header(hour) | chemistry)
        check_records(f"land{ending}", fields(counting(LAND, LAND_LENGTHS, hour), LAND))


@pytest.mark.parametrize("in_file, in_keys", [(1, 0), (0, 1), (1, 1)])
def test_a_binary_restart_is_read_whatever_the_keys_say_of_its_header(in_file, in_keys):
    write_records("chem_rst", records_of((header(9) if in_file else {}) | fields(WARM)), "big")
    model(FILES | STRETCH_KEYS | {"INTERNAL_CHECKPOINT_TYPE": "binary", "INTERNAL_HEADER": in_keys})
    check_records("chem_checkpoint", (header(0) if in_keys else {}) | fields(WARM))


@pytest.mark.parametrize("keys", [{"CHECKPOINT_POSITIVE": "up"}, {"WRITE_RESTART_BY_FACE": "YES"}])
def test_what_a_binary_file_cannot_say_is_refused(keys):
    refused(writing(DEFAULT_CHECKPOINT_TYPE="binary") | keys, "CHEM_INTERNAL", "binary", "pnc4")


def test_mapls_hints_reach_mpi_io():
    keys = writing(CAIRN_FORMAT="pnetcdf", CB_BUFFER_SIZE=7654321, NUM_WRITERS=2)
    ended = model(keys, **SHOW_HINTS)
    assert "7654321" in ended.stdout and "CB_BUFFER_SIZE" not in ended.stderr
    assert tool("ncdump", "-k", "chem_checkpoint").strip() == "cdf5"
    tool("ncvalidator", "chem_checkpoint")

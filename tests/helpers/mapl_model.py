"""Runs programs/fortran_mapl.F90 under an rc file, and has the keys that its tests share."""

from pathlib import Path

import numpy as np
import pytest

from faults import ABRUPT
from files import listing
from harness import assert_mentions
from launcher import mpirun, program
from mapl_files import CHEMISTRY, counting, cube_lengths

MARKS = [
    pytest.mark.skipif(
        not program("fortran_mapl_checked").exists(), reason="the Fortran module was not built"
    ),
    pytest.mark.usefixtures("without_leak_check"),
]

START = "2019-07-01 00:00:00"
COLD = counting(CHEMISTRY, cube_lengths())
WARM = counting(CHEMISTRY, cube_lengths(), 1000)
STRETCH = {
    "STRETCH_FACTOR": np.float32(2.5),
    "TARGET_LAT": np.float32(37.1),
    "TARGET_LON": np.float32(242),
}
STRETCH_KEYS = {f"G.{key}": value for key, value in STRETCH.items()}
FILES = {
    "CHEM_INTERNAL_RESTART_FILE": "chem_rst",
    "CHEM_INTERNAL_CHECKPOINT_FILE": "chem_checkpoint",
}
HOURLY = {"RECORD_FREQUENCY": "010000", "RECORD_REF_DATE": 20000101, "RECORD_REF_TIME": "000000"}


def rc_file(keys):
    Path("../model.rc").write_text("".join(f"{key}: {value}\n" for key, value in keys.items()))
    return "../model.rc"


def launch(keys, states="CHEM_INTERNAL", hours=0, ranks=6, way="checked", **options):
    keys = {"NX": 1, "NY": 6, "G.IM_WORLD": 4, "G.LM": 3, "CAIRN_TIMEOUT": 60} | keys
    options.setdefault("mca", ABRUPT)
    return mpirun(ranks, f"fortran_mapl_{way}", rc_file(keys), hours, *states.split(), **options)


def model(keys, *arguments, **options):
    ended = launch(keys, *arguments, **options)
    assert ended.status == 0, ended.stdout + ended.stderr
    return ended


def refused(keys, *essentials, **options):
    before = listing()
    ended = launch(keys, **options)
    assert ended.status not in (0, 124), ended.stderr
    assert_mentions(ended.said[-1], *essentials)
    assert listing() == before


def writing(**keys):
    return {"CHEM_INTERNAL_CHECKPOINT_FILE": "chem_checkpoint", **keys}

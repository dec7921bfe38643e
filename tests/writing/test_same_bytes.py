"""Equal states give equal named files on the same writers, so that people can use cmp."""

import time
from pathlib import Path

import numpy as np

from arrays import Field, grid
from faults import SHIM, Fault
from formats import COMMON, DRIVERS, each
from harness import Job, clock, run
from states import State

# Large enough for several windows on each writer, which could finish in any order.
LENGTHS = {"lev": 12, "lat": 240, "lon": 256}


def fields(seed):
    values = np.random.default_rng(seed).integers(0, 99, [5, *LENGTHS.values()]).astype("f8")
    return {f"q{n}": Field("lev lat lon", array) for n, array in enumerate(values)}


def bytes_of(path):
    return [piece.read_bytes() for piece in (sorted(path.iterdir()) if path.is_dir() else [path])]


@each(quick=DRIVERS, slow=COMMON)
def test_whatever_the_time_the_pace_of_the_disk_and_what_the_job_did_before(storage):
    settings = dict(writer_memory="32 MiB", **storage.settings)
    first, second = Job(2, 3, **settings), Job(2, 3, **settings)
    State(first, "air", LENGTHS, grid(LENGTHS, lat=2)).add(fields(1)).write("first")
    run(first)
    time.sleep(1)  # HDF5 would stamp objects to the second
    state = State(second, "air", LENGTHS, grid(LENGTHS, lat=2)).add(fields(2))
    state.write("earlier")
    second.call("checkpoint", clock=clock(1))
    second.call("wait")
    state.change(fields(1))
    Fault(second, "delay 0.05", "open write", first=3, last=5)
    state.write("second")
    run(second, **SHIM)
    assert bytes_of(Path("first")) == bytes_of(Path("second")) != bytes_of(Path("earlier"))

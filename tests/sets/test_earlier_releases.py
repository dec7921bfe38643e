"""Sets that a release wrote are restored, pruned and sealed by every later one.

released/<version>.tar.gz has a set for each way of storing, from four ranks and two writers. Each
holds the state `atmos` with weather(1, LENGTHS), at step 1.
"""

import tarfile
from pathlib import Path

import numpy as np
import pytest

from arrays import Field
from command import cairn
from files import open_raw
from harness import Job, clock, run
from runs import sets, steps_in
from small_model import atmos, weather

LENGTHS = {"lev": 3, "lat": 6, "lon": 8}
ARCHIVES = sorted(Path(__file__).with_name("released").glob("*.tar.gz"))
WAYS = ("netcdf4", "hdf5", "cdf5", "cdf2", "cdf1", "binary", "fast", "split")


@pytest.fixture(autouse=True, params=ARCHIVES, ids=lambda path: path.name)
def unpacked(request, scratch):
    with tarfile.open(request.param) as archive:
        archive.extractall()


def test_a_released_set_is_restored_on_other_ranks():
    jobs = [Job(3, 1, directory=way) for way in WAYS]
    restores = []
    for job in jobs:
        state = atmos(job, lengths=LENGTHS).add(weather(2, LENGTHS))
        restores.append(job.call("restore", clock=clock(0)))
        state.expect(weather(1, LENGTHS))
    run(*jobs)
    assert [restore["clock"][0] for restore in restores] == [1] * len(WAYS)


def resuming(way, **settings):
    """Gives the job and its state, which has the released set's values."""
    job = Job(2, directory=way, **settings)
    state = atmos(job, lengths=LENGTHS).add(weather(2, LENGTHS))
    job.call("restore", clock=clock(0))
    return job, state


def test_a_released_set_is_pruned_like_any_other():
    jobs = [resuming(way, keep=1)[0] for way in WAYS]
    for job in jobs:
        job.call("checkpoint", clock=clock(2))
    run(*jobs)
    assert [steps_in(way) for way in WAYS] == [[2]] * len(WAYS)


def test_an_edit_to_a_released_set_is_kept_by_seal_restore_and_keep():
    (released,) = sets("netcdf4")
    with open_raw(released / "atmos.nc", "r+") as file:
        file["time"][...] = 42
    cairn("verify", released, status=1)
    cairn("seal", released)
    job, state = resuming("netcdf4", keep=1)
    state.expect({"time": Field("", np.array(42.0))})
    job.call("checkpoint", clock=clock(2))
    run(job)
    assert steps_in("netcdf4") == [1, 2]

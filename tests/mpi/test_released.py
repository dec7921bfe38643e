"""Sets that a release wrote are restored by every later one.

released/<version>.tar.gz has a set for each way of storing, from four ranks and two writers. Each
holds the state `atmos` with weather(1, LENGTHS), at step 1.
"""

import tarfile
from pathlib import Path

import pytest

from harness import Job, clock, run
from small_model import atmos, weather

LENGTHS = {"lev": 3, "lat": 6, "lon": 8}
ARCHIVES = sorted(Path(__file__).with_name("released").glob("*.tar.gz"))
WAYS = ("netcdf4", "hdf5", "cdf5", "cdf2", "cdf1", "binary", "fast", "split")


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_a_released_set_is_restored_on_other_ranks(archive):
    with tarfile.open(archive) as sets:
        sets.extractall()
    jobs = [Job(3, 1, directory=way) for way in WAYS]
    restores = []
    for job in jobs:
        state = atmos(job, lengths=LENGTHS).add(weather(2, LENGTHS))
        restores.append(job.call("restore", clock=clock(0)))
        state.expect(weather(1, LENGTHS))
    run(*jobs)
    assert [restore["clock"][0] for restore in restores] == [1] * len(WAYS)

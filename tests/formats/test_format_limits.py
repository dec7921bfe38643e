"""A state or a setting that a format cannot hold is refused."""


import re

import numpy as np

from arrays import TYPES, make_fields
from files import listing
from formats import CLASSIC_MODELS, Storage
from harness import UNLIMITED, Code, Job, run
from small_model import LENGTHS, atmos, weather
from states import State

ANOTHER_FORMAT = re.compile("netcdf4|hdf5|cdf5")


def refusal(storage, *essentials):
    """A job with one state, and the function that ends its description."""
    job = Job(2, 1, **storage.settings)

    def prepare():
        call = job.call("prepare", expect=Code.SETTING)
        job.checks.append(lambda: call.mentions(storage.format, *essentials))
        return job

    return job, prepare


def test_compression_or_splitting_of_a_format_without_it_is_refused():
    jobs = []
    for name in (*CLASSIC_MODELS, "binary"):
        for storage in (Storage(name, "fast"), Storage(name, "1"), Storage(name, split=True)):
            job, prepare = refusal(storage, "atmos", "netcdf4")
            atmos(job).add(weather())
            jobs.append(prepare())
    run(*jobs)
    assert listing() == []


def test_a_type_that_a_format_lacks_is_refused_naming_one_that_has_it():
    jobs = []
    for storage in map(Storage, ["cdf1", "cdf2"]):
        for dtype in (dtype for dtype in TYPES if not storage.holds(dtype)):
            job, prepare = refusal(storage, "counts", ANOTHER_FORMAT)
            atmos(job).add(weather() | make_fields(LENGTHS, dtype, counts="lat lon"))
            jobs.append(prepare())
    assert len(jobs) == 10
    run(*jobs)


def test_a_variable_too_large_for_its_format_is_refused_before_any_data_moves():
    """Nearly all of each field is a hole, so that no rank needs the memory."""
    jobs, lengths = [], {"y": 2**15, "x": 2**14 + 1}
    tiles = [{"y": range(rank, rank + 1), "x": range(1)} for rank in range(2)]
    for storage in map(Storage, ["cdf1", "cdf2", "binary"]):
        job, prepare = refusal(storage, "vast", ANOTHER_FORMAT)
        state = State(job, "ocean", lengths, tiles)
        for name in ("vast", "vast_too"):
            state.add_field(name, "y x", np.zeros((2, 1)), holes=0)
        jobs.append(prepare())
    run(*jobs)
    assert listing() == []


def test_binary_refuses_a_state_without_values_since_an_empty_file_has_no_format():
    job, prepare = refusal(Storage("binary"), "dust", "netcdf4")
    State(job, "dust", {"particle": 0}).add(make_fields({"particle": 0}, mass="particle"))
    run(prepare())


def test_classic_files_refuse_an_unlimited_dimension_that_is_not_first_or_not_alone():
    jobs = []
    for storage in map(Storage, CLASSIC_MODELS):
        for dims in (["lat"], ["lev", "lon"]):
            job, prepare = refusal(storage, re.compile("netcdf4|hdf5"))
            atmos(job, marks=dict.fromkeys(dims, UNLIMITED)).add(weather())
            jobs.append(prepare())
    run(*jobs)

"""Whatever the state and its decomposition, the file holds the global arrays, and reads back.

A failure names its seed. ONLY_SEED=<seed> runs that one alone, within its test.
"""


import os
import random

import numpy as np
import pytest

from arrays import Field, covered, grid, make_fields, padded
from files import check_file, check_with_h5py
from harness import Job, clock, run
from random_models import large_lengths, random_arrangement, random_fields, random_job
from random_models import random_layout, random_state, slow, small_lengths
from states import State, spoil


def round_trip(seed, large):
    """Two jobs, and the files that the first should leave."""
    rng = random.Random(seed)
    lengths = large_lengths(rng) if large else small_lengths(rng)
    early = random_fields(rng, lengths, large)
    late = spoil(early)

    writing = random_job(rng, f"writing seed {seed}", large)
    layout = random_layout(rng, lengths, writing.ranks)
    state = random_state(rng, writing, layout, early)
    files = {
        f"{seed}-{when}.nc": {name: layout.as_written(field) for name, field in fields.items()}
        for when, fields in (("early", early), ("late", late))
    }
    state.write(f"{seed}-early.nc")
    for name, field in late.items():
        if rng.random() < 0.5:
            state.rebind(name, layout.as_held(field), random_arrangement(rng))
        else:
            state.change({name: Field(field.dims, layout.as_held(field))})
    state.write(f"{seed}-late.nc")
    state.read(f"{seed}-early.nc")
    state.expect(early)

    reading = random_job(rng, f"reading seed {seed}", large)
    written = files[f"{seed}-late.nc"]
    state = random_state(rng, reading, random_layout(rng, lengths, reading.ranks), spoil(written))
    state.read(f"{seed}-late.nc")
    state.expect(written)
    return [writing, reading], files


def check_seeds(first, count, large):
    seeds = [s for s in range(first, first + count) if os.getenv("ONLY_SEED", str(s)) == str(s)]
    if not seeds:
        pytest.skip("ONLY_SEED is in another test")
    cases = [round_trip(seed, large) for seed in seeds]
    run(*(job for jobs, _ in cases for job in jobs), timeout=300)
    for _, files in cases:
        for path, fields in files.items():
            check_file(path, fields)


@pytest.mark.parametrize("first", [*range(0, 120, 20), *slow(range(120, 1500, 20))])
def test_small_random_states_round_trip(first):
    check_seeds(first, 20, large=False)


@pytest.mark.parametrize("seed", [*range(5000, 5006), *slow(range(5006, 5080))])
def test_random_states_of_many_chunks_round_trip(seed):
    check_seeds(seed, 1, large=True)


def test_sea_ice_blocks_with_halos_in_one_array_and_land_left_out_round_trip(writers):
    """As in CICE: 16 x 12 blocks that do not divide the grid, dealt round robin if not all land."""
    lengths = {"ncat": 5, "nj": 116, "ni": 100}
    fields = make_fields(lengths, aicen="ncat nj ni", uvel="nj ni")
    fields |= make_fields(lengths, "i4", iceumask="nj ni")
    blocks = [
        {"nj": range(j, min(j + 16, 116)), "ni": range(i, min(i + 12, 100))}
        for j in range(0, 116, 16)
        for i in range(0, 100, 12)
        if j > 0 and not (32 <= j < 80 and 24 <= i < 60) and (j, i) != (112, 96)
    ]
    written = {
        name: Field(f.dims, np.where(covered(f, blocks), f.values, f.values.dtype.type(-99)))
        for name, f in fields.items()
    }

    def ice(job, values):
        dealt = [blocks[rank :: job.ranks] for rank in range(job.ranks)]
        state = State(job, "ice", lengths, dealt, terse=True)
        for name, field in values.items():
            halo = [0, 1, 1][-field.values.ndim :]
            state.add_field(name, field.dims, field.values, padded(halo), holes=-99)
        return state

    first, second, third = Job(5, writers), Job(3, writers), Job(4)
    ice(first, fields).write("ice.nc")
    first.call("checkpoint", clock=clock(1))
    state = ice(second, spoil(fields))
    second.call("restore", clock=clock(0))
    state.expect(fields)
    state = State(third, "ice", lengths, grid(lengths, nj=2, ni=2)).add_spoiled(written)
    state.read("ice.nc")
    state.expect(written)
    run(first, second, third)
    check_file("ice.nc", written)
    check_with_h5py("ice.nc", written)

"""Random states and decompositions round-trip in every format.

A failure names its seed. ONLY_SEED=<seed> runs that one alone, within its test.
"""


import os
import random

import numpy as np
import pytest

from arrays import Field
from formats import CLASSIC_MODELS, EVERY
from harness import UNLIMITED, run
from random_models import large_lengths, random_fields, random_job, random_layout, random_state
from random_models import slow, small_lengths
from states import spoil

FORMATS = sorted({storage.format for storage in EVERY})


def fit(storage, layout, fields):
    """Leaves out the fields that the format refuses, and gives others a type that it has."""
    endless = [d for d, n in layout.lengths.items() if not n or layout.marks.get(d, 0) & UNLIMITED]
    if storage.format in CLASSIC_MODELS:
        if len(endless) > 1:
            return {}
        fields = {n: f for n, f in fields.items() if not set(endless) & set(f.dims.split()[1:])}
    if storage.format == "binary" and not any(f.values.size for f in fields.values()):
        return {}
    stand_ins = {1: np.int8, 2: np.int16, 4: np.int32, 8: np.float64}
    return {
        name: f if storage.holds(f.values.dtype) else retyped(f, stand_ins[f.values.itemsize])
        for name, f in fields.items()
    }


def retyped(field, dtype):
    return Field(field.dims, field.values.view(dtype))


def round_trip(seed, large):
    """Two jobs, and the storage, path and fields of the file between them."""
    rng, format = random.Random(seed), FORMATS[seed % len(FORMATS)]
    storage, fields = rng.choice([one for one in EVERY if one.format == format]), {}
    writing = random_job(rng, f"writing seed {seed}", large)
    writing.environment |= {f"CAIRN_{k.upper()}": str(v) for k, v in storage.settings.items()}
    while not fields:
        lengths = large_lengths(rng) if large else small_lengths(rng)
        layout = random_layout(rng, lengths, writing.ranks)
        fields = fit(storage, layout, random_fields(rng, lengths, large))
    path = f"{seed}-{storage}"
    random_state(rng, writing, layout, fields).write(path)

    written = {name: layout.as_written(field) for name, field in fields.items()}
    reading = random_job(rng, f"reading seed {seed}, {storage}", large)
    state = random_state(rng, reading, random_layout(rng, lengths, reading.ranks), spoil(written))
    state.read(path)
    state.expect(written)
    return [writing, reading], storage, path, written


def check_seeds(first, count, large):
    seeds = [s for s in range(first, first + count) if os.getenv("ONLY_SEED", str(s)) == str(s)]
    if not seeds:
        pytest.skip("ONLY_SEED is in another test")
    cases = [round_trip(seed, large) for seed in seeds]
    run(*(job for jobs, *_ in cases for job in jobs), timeout=300)
    for _, storage, path, fields in cases:
        storage.check(path, fields)


@pytest.mark.parametrize("first", [0, 28, *slow(range(56, 700, 28))])
def test_small_random_states_round_trip_in_every_format(first):
    check_seeds(first, 28, large=False)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5000, 5042))
def test_random_states_of_many_chunks_round_trip_in_every_format(seed):
    check_seeds(seed, 1, large=True)

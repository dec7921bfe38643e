"""`cairn plan`, against what real jobs send and write."""

from pathlib import Path

import numpy as np
import pytest

from arrays import Field, grid, make_fields, noise, product, split
from command import cairn, refusal, report
from files import create
from harness import Job, assert_mentions, run
from launcher import sanitized
from states import State

BEYOND_BUFFERS = 40 * 2**20  # MPI's segments, and the libraries' code and caches
C180 = "--grid C180 --layout 16x90 --fields 400"


def plan(words):
    return report("plan", *words.split())


def check_against_a_run(planned, job, state, writes=True):
    """Counts the job's messages through PMPI, and its writes through libc."""
    state.write("real.nc")
    logs = {name: Path.cwd().parent / name for name in ("SENDS_LOG", "MOUNT_LOG")}
    run(
        job, preload=["sends", "mount"], env={**logs, "MOUNT_ROOT": Path.cwd(), "MOUNT_BLOCK": 4096}
    )
    sends = np.loadtxt(logs["SENDS_LOG"], int, ndmin=2)
    written = np.loadtxt(logs["MOUNT_LOG"], int, usecols=(0, 2), ndmin=2)
    assert len(planned["writers"]) == len(job.writer_ranks)
    for load, rank in zip(planned["writers"], job.writer_ranks):
        senders, _, sizes = sends[sends[:, 1] == rank].T
        found = dict(peers=len(set(senders)), messages=len(sizes), bytes=sizes.sum())
        if writes:
            sizes = written[written[:, 0] == job.start.results[rank]["usage"]["pid"], 1]
            if rank == job.writer_ranks[0]:
                sizes = sizes[:-2]  # the header and the index
            found.update(writes=len(sizes), written=sizes.sum())
            found.update(smallest_write=sizes.min(), largest_write=sizes.max())
        assert found == {key: load[key] for key in found}
        if not sanitized():
            before, after = (
                c.results[rank]["usage"]["peak_bytes"] for c in (job.start, job.finalize)
            )
            assert load["memory"] / 2 < after - before < load["memory"] + BEYOND_BUFFERS
    by_rank = [sends[sends[:, 0] == rank] for rank in range(job.ranks)]
    assert planned["largest_snapshot"] == max(own[:, 2].sum() for own in by_rank)
    assert planned["most_writers_of_a_rank"] == max(len(set(own[:, 1])) for own in by_rank)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "writers, settings",
    [
        (4, {}),
        (2, {"stripe_size": "1MiB", "writer_memory": "32MiB"}),
        (3, {"format": "cdf5"}),
        slow(1, {"format": "hdf5"}),
        slow(5, {"compression": "fast"}),
    ],
)
def test_its_counts_for_a_grid_are_those_of_a_real_run(writers, settings):
    lengths, count = {"lev": 33, "lat": 6 * 47, "lon": 47}, 24
    job = Job(12, writers, **settings)
    tiles = product({"lat": split(6 * 47, 6), "lon": [range(24), range(24, 47)]})
    state, field = State(job, "cube", lengths, tiles), Field("lev lat lon", noise([33, 6 * 47, 47]))
    kind, [(_, data, _)] = state.place("array", field.dims, field.values)
    for number in range(count):
        state.call("add_field", name=f"v{number}", type=kind, dims=field.dims, data=data)
    options = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in settings.items())
    planned = plan(
        f"--grid C47 --levels 33 --fields {count} --layout 2x6 --writers {writers} {options}"
    )
    exact = settings.get("format") != "cdf5" and "compression" not in settings
    check_against_a_run(planned, job, state, exact)


@pytest.mark.parametrize("space", ["grid", "tiles"])
def test_its_counts_for_a_restart_are_those_of_a_real_run(space):
    if space == "grid":
        lengths = {"lev": 9, "lat": 91, "lon": 143}
        fields = make_fields(lengths, lon="lon", lat="lat", lev="lev", time="", T="lev lat lon")
        fields |= make_fields(lengths, "f4", ps="lat lon")
        tiles = grid(lengths, lat=2, lon=3)
    else:
        lengths = {"subtile": 4, "tile": 5003}
        fields = make_fields(lengths, "f4", wet="subtile tile", area="tile")
        tiles = [{"tile": list(range(rank, 5003, 6))} for rank in range(6)]
    create("restart.nc", lengths, fields)
    job = Job(6, 3)
    state = State(job, "any", lengths, tiles).add(fields)
    check_against_a_run(plan("restart.nc --layout 3x2 --writers 3"), job, state)


@pytest.mark.parametrize("writers", [6, 15, 64])
def test_at_1440_ranks_a_writer_hears_only_from_its_band(writers):
    loads = plan(f"{C180} --writers {writers}")["writers"]
    assert max(load["peers"] for load in loads) <= 1440 / writers + 2 * 16
    assert sum(load["bytes"] for load in loads) == 400 * 72 * 1080 * 180 * 8


def test_it_recommends_the_fewest_writers_that_finish_in_half_the_interval():
    rates = f"{C180} --writer-bandwidth 100MB/s --interval 1min"
    best = plan(rates)
    count = best["recommended"]["writers"]
    assert len(best["writers"]) == count and best["recommended"]["keeps_up"]
    assert max(load["written"] for load in best["writers"]) <= 100e6 * 30
    fewer = plan(f"{rates} --writers {count - 1}")
    assert max(load["written"] for load in fewer["writers"]) > 100e6 * 30
    assert best["seconds"] <= 30 < fewer["seconds"]
    assert_mentions(cairn("plan", *rates.split()), f"writers: {count}")


def test_it_recommends_no_more_writers_than_slow_disks_can_use():
    rates = f"{C180} --writer-bandwidth 50MB/s --disk-bandwidth 480MB/s --interval 60"
    best = plan(rates)["recommended"]
    assert (best["writers"], best["keeps_up"]) == (10, False)
    assert_mentions(cairn("plan", *rates.split()), "may have to wait")


@pytest.mark.parametrize(
    "words, essentials",
    [
        ("--grid C180 --fields 4", ["--layout"]),
        ("--grid C180 --layout 4x6", ["--fields"]),
        ("--grid C0 --fields 4 --layout 4x6", ["--grid", '"C0"']),
        ("--grid 360 --fields 4 --layout 4x6", ["--grid", "360x180"]),
        ("--grid C12 --fields 4 --layout 16x6", ['"lon"', 16, 12]),
        ("--grid C12 --fields 4 --layout 9999999x9999999", ["--layout", 1000000]),
        ("--grid C99999 --fields 9999 --layout 4x6", ["limit"]),
        ("absent.nc --layout 4x6", ["absent.nc"]),
        ("absent.nc --layout 4x6 --fields 3", ["--fields"]),
        (f"{C180} --format cdf1", ["cdf1", "too small"]),
        (f"{C180} --writer-memory 1MiB", ["--writer-memory", "32 MiB"]),
        (f"{C180} --interval 1h", ["--writer-bandwidth"]),
        (f"{C180} --interval 1h --writer-bandwidth 10Gb/s", ["--writer-bandwidth", "capital B"]),
    ],
)
def test_a_mistake_is_refused_with_its_cause(words, essentials):
    assert_mentions(refusal("plan", *words.split()), *essentials)

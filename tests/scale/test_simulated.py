"""On hundreds and thousands of simulated ranks, the files are right and the traffic is bounded."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest

from simulated_cases import GROWTH, LAYOUTS, WRITERS, on_tiles, sample
from simulation import CHECKPOINT, STORAGES, Case, broken_bounds, build_model, obstacle, simulate

BUILD = Path(os.environ.get("CAIRN_BUILD", Path(__file__).parents[2] / "build")).resolve()
SMALL = Case(24, 4, 24, fields=2, layers=6)


@pytest.fixture(scope="module")
def model():
    if reason := obstacle(BUILD):
        pytest.skip(reason)
    return build_model(BUILD)


def values_in(path, case):
    """Of every field in turn, by readers that are not Cairn's."""
    names = [f"F{number}" for number in range(case.fields)]
    if case.storage == "binary":
        size = case.points * (1 if case.kind == "cube" else case.layers)
        records = np.fromfile(path, [("head", "i4"), ("values", "f8", size), ("tail", "i4")])
        assert set(records["head"]) == set(records["tail"]) == {8 * size}
        return records["values"]
    if case.storage == "hdf5":
        with h5py.File(path) as file:
            return np.stack([file[name][...] for name in names])
    if path.is_dir():
        return sum(values_in(piece, case) for piece in path.iterdir())
    with netCDF4.Dataset(path) as dataset:
        return np.stack([np.ma.filled(dataset[name][...], 0) for name in names])


def check_round_trip(model, case, directory):
    figures = simulate(model, case, directory)
    print(case, figures, sep="\n")
    assert broken_bounds(case, figures) == []
    path = directory / CHECKPOINT
    assert list(path.parent.iterdir()) == [path]  # no lock file, and no partial one
    assert np.array_equal(values_in(path, case).ravel(), np.arange(case.size // 8) + 1)
    shutil.rmtree(path.parent)
    return figures


@pytest.mark.parametrize("writers", [0, 6], ids=["inline", "writers"])
def test_a_writer_hears_only_from_its_band(model, tmp_path, writers):
    check_round_trip(model, replace(SMALL, writers=writers), tmp_path)


def test_the_baseline_that_gathers_is_seen_to_break_the_bounds(model, tmp_path):
    case = replace(SMALL, method="gatherv")
    figures = simulate(model, case, tmp_path)
    assert figures["write"]["sources"] == figures["restore"]["targets"] == case.ranks - 1
    assert broken_bounds(case, figures) == []
    assert len(broken_bounds(replace(case, method="cairn"), figures)) == 5


def test_receives_stay_bounded_when_every_rank_has_tiles_in_every_band(model, tmp_path):
    case = on_tiles(Case(24, 4, 48, fields=1, writers=2, storage="binary"), fields=2)
    assert check_round_trip(model, case, tmp_path)["write"]["sources"] == case.ranks


def test_512_ranks_on_uneven_nodes_write_without_mpi_io_or_a_lock_file(model, tmp_path):
    """build_model refuses a library that calls MPI-IO."""
    case = Case(32, 1, 512, fields=2, kind="blocks", layers=4, spread=(128, 127, 1, 200, 3, 53))
    check_round_trip(model, case, tmp_path)


@pytest.mark.slow
def test_more_writers_and_more_ranks_than_messages_in_flight_do_not_deadlock(model, tmp_path):
    case = on_tiles(Case(96, 3, 24, fields=1, spread=(1,) * 72), fields=200)
    figures = check_round_trip(model, case, tmp_path)
    assert figures["write"]["sources"] == figures["write"]["targets"] == 71


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["cube", "tiles"])
@pytest.mark.parametrize(
    "storage, writers", [("netcdf4", 0), *((storage, WRITERS) for storage in STORAGES)]
)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layouts_at_which_gchp_died_round_trip(model, tmp_path, layout, storage, writers, kind):
    case = sample(layout, kind, storage, writers)
    figures = check_round_trip(model, case, tmp_path)
    assert kind == "tiles" or figures["write"]["sources"] <= 448 + 2 * case.nx  # in any format


@pytest.mark.parametrize("most", [1, pytest.param(-1, marks=pytest.mark.slow)], ids=["720", "5760"])
def test_no_rank_pays_much_more_to_start_a_larger_job(model, tmp_path, most):
    few, many = (simulate(model, GROWTH[n], tmp_path / str(n))["start"] for n in (0, most))
    times = GROWTH[most].ranks / GROWTH[0].ranks
    assert many["all_memory"] < 1.02 * times * few["all_memory"]
    assert many["memory"] < 1.05 * few["memory"]
    assert many["compute_memory"] < 1.05 * few["compute_memory"]
    assert many["collective_bytes"] < 1.01 * few["collective_bytes"]
    # A writer plans with its band of rows, and with the columns that hold its longitudes.
    case = GROWTH[most]
    assert many["peers"] <= 2 * (case.ranks // case.writers + case.nx + case.ny)

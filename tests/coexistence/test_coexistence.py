"""Cairn lives in a model's process without getting in its way. The models are coexistence_*.c."""

import json
import signal
import stat
from pathlib import Path

import h5py
import numpy as np
import pytest

from arrays import Field
from files import check_file, open_raw
from formats import DRIVERS, Storage
from harness import assert_mentions
from launcher import mpirun

pytestmark = pytest.mark.usefixtures("without_leak_check")


def field(offset):
    return {"v": Field("x", np.arange(60000, dtype="f8") + offset)}


def succeed(ranks, name, *arguments, **settings):
    variables = {f"CAIRN_{key.upper()}": value for key, value in settings.items()}
    ended = mpirun(ranks, f"coexistence_{name}", *arguments, env=variables)
    assert ended.status == 0 and "HDF5-DIAG" not in ended.stderr, ended.stderr
    return ended


def save_settings(path, **settings):
    Path(path).write_text("".join(f"{key}: {value}\n" for key, value in settings.items()))


def check_sets(directory, steps, offset=0):
    sets = sorted(Path(directory).glob("0*"))
    assert len(sets) == len(steps)
    for path, step in zip(sets, steps):
        check_file(path / "model.nc", field(step + offset))


@pytest.mark.parametrize("library", ["netcdf", "hdf5"])
def test_the_models_own_files_and_library_settings_are_untouched(library, writers):
    storages = [s for s in (*DRIVERS, Storage("cdf1")) if s.format != "binary"]
    storages = {str(storage): storage for storage in storages}
    for name, storage in storages.items():
        save_settings(f"{name}.yaml", **storage.settings)
    succeed(2 + writers, "libraries", library, *(f"{n}.yaml" for n in storages), writers=writers)
    for name, storage in storages.items():
        storage.check(f"{name}.yaml.out", field(7))
    records = list(range(2 * len(storages)))
    for history in ("history0", "history1"):
        if library == "netcdf":
            with open_raw(history) as dataset:
                assert (dataset.data_model, list(dataset["record"][:])) == ("NETCDF4", records)
        else:
            with h5py.File(history) as file:
                assert list(map(int, file)) == records


def test_the_process_is_left_as_the_model_set_it_up(writers):
    succeed(2 + writers, "process", writers=writers, every="2 steps", stats_file="stats")
    assert stat.S_IMODE(Path("first.nc").stat().st_mode) == 0o640
    for rank in range(2 + writers):
        lines = map(json.loads, Path(f"process{rank}").read_text().splitlines())
        notes = {line.pop("when"): line for line in lines}
        before = notes["before"]
        assert notes["after"] == before
        if rank < 2:
            during, handled = notes["during"], signal.SIGUSR1 - 1
            assert during["signals"][handled] != before["signals"][handled]
            during["signals"][handled] = before["signals"][handled]
            assert during | {key: before[key] for key in ("threads", "files")} == before


def test_cairn_starts_and_ends_mpi_for_a_model_that_does_not(writers):
    succeed(2 + writers, "mpi", "leaves_mpi_to_cairn", writers=writers)
    check_file("first.nc", field(1))


@pytest.mark.parametrize(
    "case, call", [("ends_mpi_too_soon", "cairn_finalize"), ("starts_cairn_too_late", "cairn_init")]
)
def test_a_call_after_mpi_has_ended_is_named(case, call):
    ended = mpirun(1, "coexistence_mpi", case)
    assert ended.status != 0
    assert_mentions("".join(ended.said), call, "MPI_Finalize")


def test_a_sub_communicator_keeps_its_order_and_the_model_gets_no_stray_message(writers):
    ended = succeed(3 + writers, "mpi", "gives_a_part_of_the_world", writers=writers)
    assert f"the root is world rank {2 + writers}\n" in ended.stdout
    check_file("first.nc", field(1))


@pytest.mark.parametrize(
    "case, ranks, writers",
    [
        ("has_an_instance_on_each_half", 6, 1),
        ("has_two_instances_on_the_same_ranks", 3, 1),
        ("has_two_instances_on_the_same_ranks", 2, 0),
    ],
)
def test_two_instances_keep_their_own_settings_and_sets(case, ranks, writers):
    save_settings("first.yaml", directory="first", every="2 steps", writers=writers)
    save_settings("second.yaml", directory="second", every="3 steps")
    succeed(ranks, "mpi", case)
    check_sets("first", [2, 4])
    check_sets("second", [3, 6], offset=100)


def test_a_signal_stops_only_the_instance_that_asked_for_it():
    save_settings("first.yaml", directory="first", writers=1)
    save_settings("second.yaml", directory="second", signals="USR2")
    succeed(3, "mpi", "signals_one_of_two_instances")
    assert [len(list(Path(name).glob("0*"))) for name in ("first", "second")] == [1, 1]


@pytest.mark.parametrize(
    "case, writers", [("has_openmp_threads", 0), ("has_openmp_threads_and_a_progress_thread", 1)]
)
def test_any_openmp_thread_may_call_cairn_while_the_others_compute(case, writers):
    ended = succeed(2 + writers, "mpi", case, writers=writers, every="2 steps")
    if "1 threads" in ended.stdout:
        pytest.skip("this compiler has no OpenMP")
    assert "3 threads" in ended.stdout
    check_sets("checkpoints", [2, 4])

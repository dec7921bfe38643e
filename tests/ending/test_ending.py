"""However a model starts, ends or fails, the job ends and says why. See programs/ending.c."""

import errno
import os
import resource
from pathlib import Path

import numpy as np
import pytest

from arrays import Field, make_fields
from faults import ABRUPT, SHIM, Fault, assert_aborted, await_true
from files import check_file, load
from harness import ANY_CODE, Code, Job, assert_mentions, run, start
from launcher import TCP, mpirun, program
from runs import Model, sets
from small_model import atmos

pytestmark = pytest.mark.usefixtures("without_leak_check")


def play(ranks, case, *arguments, env=None, preload=(), **settings):
    variables = {f"CAIRN_{key.upper()}": value for key, value in settings.items()}
    variables |= {"CAIRN_LOG": "false", **(env or {})}
    options = dict(env=variables, preload=preload, mca=ABRUPT, timeout=60)
    return mpirun(ranks, "ending", case, *arguments, **options)


def check_only_set(step, directory="checkpoints"):
    (path,) = sets(directory)
    check_file(path / "model.nc", {"v": Field("x", np.arange(60000, dtype="f8") + step)})


def assert_finished_by_mpi(ended, *essentials, times=1):
    assert ended.status == 0 and len(ended.said) == times, ended.stderr
    for line in ended.said:
        assert_mentions(line, "MPI_Finalize without cairn_finalize", *essentials)


# ---- Without cairn_finalize ----


@pytest.mark.parametrize("writers, env", [(0, {}), (2, {}), (1, {"THREAD_MULTIPLE": 1})])
def test_mpi_finalize_finishes_the_checkpoint_even_if_the_arrays_are_freed(writers, env):
    assert_finished_by_mpi(play(2 + writers, "forgets_to_finalize", writers=writers, env=env))
    check_only_set(1)


def test_some_ranks_may_call_cairn_finalize_and_others_not():
    assert_finished_by_mpi(play(4, "forgets_on_one_rank", 1, writers=1), "rank 1")
    check_only_set(1)


def test_it_finishes_two_instances_that_each_have_writers():
    for name in ("first", "second"):
        Path(f"{name}.yaml").write_text(f"directory: {name}\nwriters: 1\n")
    assert_finished_by_mpi(play(4, "forgets_two_instances"), times=2)
    check_only_set(1, "first")
    check_only_set(2, "second")


@pytest.mark.skipif(not program("fortran_ending_checked").exists(), reason="no Fortran module")
def test_it_finishes_a_fortran_model_whose_runtime_has_taken_the_stop_signal():
    env = {"CAIRN_WRITERS": 1, "CAIRN_SIGNALS": "XCPU", "CAIRN_LOG": "false"}
    assert_finished_by_mpi(mpirun(3, "fortran_ending_checked", env=env))
    assert list(load("checkpoints/latest/model.nc")[1]["h"].values) == [5] * 4


@pytest.mark.parametrize("on_error", ["abort", "return"])
def test_a_rank_that_leaves_while_the_others_go_on_is_named(on_error):
    ended = play(4, "leaves_while_the_others_go_on", 2, writers=1, on_error=on_error)
    if on_error == "abort":
        assert_aborted(ended)
    else:
        assert ended.status == 0
    told = ended.said[0] if on_error == "abort" else ended.stdout
    assert_mentions(told, "rank 2 called MPI_Finalize", "cairn_checkpoint")
    check_only_set(1)


@pytest.mark.parametrize(
    "case",
    ["has_an_older_hook_of_its_own", "has_a_newer_hook_of_its_own", "finalizes_in_an_exit_handler"],
)
def test_a_model_may_call_cairn_finalize_from_a_hook_of_its_own(case):
    ended = play(3, case, writers=1)
    assert ended.status == 0, ended.stderr
    check_only_set(1)


def test_the_writers_do_not_outlive_a_model_that_exits():
    ended = play(3, "exits_without_ending_mpi", writers=1, timeout=1.5)
    assert_aborted(ended)
    assert_mentions(ended.said[0], "rank 0 has exited")
    check_only_set(1)


def test_a_child_process_that_exits_is_not_the_model():
    ended = play(2, "has_a_child_that_exits", writers=1, timeout=1.5)
    assert ended.status == 0, ended.stderr


def test_calls_after_mpi_has_ended_can_return_their_error():
    ended = play(1, "calls_after_mpi_has_ended", on_error="return")
    assert ended.status == 0, ended.stderr
    assert_mentions(ended.stdout, "cairn_init came after MPI had ended")


# ---- cairn_init ----


@pytest.mark.parametrize("missing", [0, 2])
def test_a_rank_that_never_calls_cairn_init_is_named(missing):
    ended = play(3, "never_calls_init", missing, timeout=1.5)
    assert_aborted(ended)
    assert ended.said
    for line in ended.said:
        assert_mentions(line, f"rank {missing} has not called cairn_init")


def test_waiting_for_a_late_rank_takes_no_message_and_survives_the_stop_signal():
    ended = play(2, "calls_init_late")
    assert ended.status == 0 and len(sets()) == 1, ended.stderr


@pytest.mark.parametrize(
    "writers, rank, thread", [(0, 1, "single"), (2, 3, "single"), (1, 1, "multiple")]
)
def test_a_thread_that_cannot_start_fails_cairn_init_on_every_rank(writers, rank, thread):
    job = Job(2, writers)
    job.init.expect = Code.MEMORY
    run(job, thread=thread, preload=["threads"], env={"NO_THREADS_RANK": rank})
    job.init.mentions(f"rank {rank} cannot start a thread", "ulimit -u")


# ---- Aborts ----


def test_an_abort_is_heard_and_takes_in_the_world_even_from_a_rank_with_no_part_in_it():
    ended = play(2, "writes_as_a_writer", writers=1, preload=["aborts"])
    assert_aborted(ended)
    assert_mentions("".join(ended.said), "rank 1 has no part in the model")
    assert ended.stdout.startswith("aborting the world")


def test_an_error_is_printed_even_if_the_wait_for_earlier_checkpoints_never_ends():
    job = Model(2, 1, on_error=None, timeout=1.5)
    Fault(job, "delay 1000", "sync")
    job.checkpoint(1)
    job.call("end_group")
    ended = run(job, check=False, **SHIM)
    assert_aborted(ended)
    assert_mentions(ended.said[0], "cairn_begin_group")
    assert_mentions(ended.said[1], "disk")


# ---- A limit on file size ----


@pytest.mark.parametrize("format", ["netcdf4", "cdf5", "cdf2"])
def test_a_limit_on_file_size_is_reported_as_that(format):
    ended = play(1, "has_a_limit_on_file_size", 0, format=format, on_error="return")
    assert ended.status == 0, ended.stderr
    assert_mentions(ended.stdout, f"code {Code.IO:d}", os.strerror(errno.EFBIG), "ulimit -f")
    assert "refuses" not in ended.stdout


def test_its_signal_does_not_kill_a_writer_inside_pnetcdf():
    """The limit comes once the file has its size, while the data cannot yet move."""
    job, lengths = Job(1, 1, format="pnetcdf"), {"lev": 40, "lat": 180, "lon": 360}
    state = atmos(job, lengths=lengths).add(make_fields(lengths, temp="lev lat lon"))
    write = state.write("big.nc", ANY_CODE)
    job.call("await_file", path="limited", seconds=100, poll=False)
    wait = job.call("wait", expect=ANY_CODE)
    launch = start(job, mca=TCP)

    def has_its_size():
        return any(path.stat().st_size > 2**20 for path in Path().iterdir())

    await_true(lambda: job.collect() or write.results)
    if not write["code"]:
        await_true(has_its_size)
        resource.prlimit(
            job.start.results[1]["usage"]["pid"], resource.RLIMIT_FSIZE, (2**20,) * 2
        )
    Path("limited").touch()
    ended = launch.wait()
    if write["code"] == Code.SETTING:
        pytest.skip("Cairn was built without PnetCDF")
    job.collect()
    assert ended.status == 0, ended.stderr
    assert wait["code"] == Code.IO and not Path("big.nc").exists()

"""A disk that refuses, misleads or lacks something, and a second job in the directory."""

import errno
import os
import signal
from pathlib import Path

import pytest

from faults import SHIM, Fault, assert_aborted
from files import check_file, listing
from harness import Code, assert_mentions, run, start
from runs import NAMES, Model, check_sets, contents, latest, leftovers, sets, steps_in, values
from states import the_failure

# The call, its path, what the system answers, and what else the message must name.
REFUSALS = [
    ("reserve", "*/atmos.nc", errno.ENOSPC, ["atmos.nc"]),
    ("reserve", "*/ocean.nc", errno.EDQUOT, ["ocean.nc"]),
    ("create", "*/ocean.nc", errno.EMFILE, ["ocean.nc"]),
    ("write", "*/atmos.nc", errno.ENOSPC, ["atmos.nc", "temp"]),
    ("write", "*/ocean.nc", errno.EDQUOT, ["ocean.nc", "temp"]),
    ("write", "*/ocean.nc", errno.EIO, ["ocean.nc", "temp"]),
    ("write", "*/manifest.json", errno.ENOSPC, ["manifest.json"]),
    ("sync", "*/ocean.nc", errno.EIO, ["ocean.nc"]),
    ("sync", "*/manifest.json", errno.ENOSPC, ["manifest.json"]),
    ("mkdir", "*", errno.EROFS, []),
    ("rename", "*/.cairn-set-*", errno.EACCES, []),
]


def test_a_refusal_reaches_every_rank_with_its_place_and_reason_and_harms_no_set(writers):
    run(*(Model(directory=f"run{n}").checkpoints(1) for n in range(len(REFUSALS))))
    before, jobs, attempts = contents("."), [], []
    for n, (kind, path, error, _) in enumerate(REFUSALS):
        job = Model(4, writers, directory=f"run{n}", keep=1, inline_writers=2).resumed(1)
        fault = Fault(job, f"fail {error}", kind, path, last=10**9 if kind == "write" else 1)
        attempts.append(job.try_checkpoint(2))
        fault.end()
        jobs.append(job)
    run(*jobs, **SHIM)
    assert contents(".") == before
    for n, (calls, (_, _, error, essentials)) in enumerate(zip(attempts, REFUSALS)):
        assert the_failure(calls)["code"] == (Code.MEMORY if error == errno.EMFILE else Code.IO)
        the_failure(calls).mentions(f"run{n}", os.strerror(error), *essentials)
        assert not leftovers(f"run{n}") and latest(f"run{n}") == 1


def test_a_failure_in_the_background_is_reported_once_by_a_later_call_or_by_finalize():
    going_on, ending = Model(2, 2), Model(2, 2, directory="ending")
    for job in going_on, ending:
        Fault(job, f"fail {errno.EIO}", "sync", "*/ocean.nc", last=1)
        job.checkpoint(1)
    calls = going_on.try_checkpoint(2)
    stats = going_on.call("get_stats")
    ending.finalize.expect = Code.IO
    ended = run(going_on, ending, **SHIM)
    the_failure(calls).mentions("ocean.nc", os.strerror(errno.EIO))
    assert check_sets() == [2] and (stats["published"], stats["failed"]) == (1, 1)
    (said,) = ended.said
    assert_mentions(said, "ending", "ocean.nc", os.strerror(errno.EIO))
    assert not listing("ending")


def test_by_default_a_full_disk_ends_the_job_with_one_message(writers):
    job = Model(2, writers, on_error=None).checkpoints(1)
    job.call("wait")
    Fault(job, f"fail {errno.ENOSPC}", "write", "*/ocean.nc")
    job.try_checkpoint(2)
    ended = run(job, check=False, **SHIM)
    assert_aborted(ended)
    (said,) = ended.said
    assert_mentions(said, "ocean.nc", os.strerror(errno.ENOSPC))
    assert check_sets() == [1] and not leftovers()


QUIRKS = {
    "short": ("short 1000", "write read"),
    "short_but_aligned": ("short 4096", "write read"),
    "interrupted": (f"fail {errno.EINTR}", "write read", "*", 1, 5),
    "no_direct_io": (f"fail {errno.EINVAL}", "direct"),
    "no_fallocate": (f"fail {errno.EOPNOTSUPP}", "reserve"),
    "no_directory_sync": (f"fail {errno.EINVAL}", "sync", "*/no_directory_sync"),
    "no_links": (f"fail {errno.EPERM}", "link"),
    "no_locks": (f"fail {errno.ENOLCK}", "lock"),
}


def test_short_transfers_and_a_mount_that_lacks_a_feature_have_no_effect(writers):
    jobs, faults = [], {}
    for directory, quirk in QUIRKS.items():
        job = Model(2, writers, directory=directory, keep=1, overwrite=False)
        faults[directory] = Fault(job, *quirk, at_once=True)
        state = job.checkpoints(1, 2).resumed(2).states["atmos"]
        state.write(f"{directory}/lone.nc")
        job.advance(3)
        state.read(f"{directory}/lone.nc")
        state.expect(values("atmos", 2))
        state.call("ask_length", path=None, dim="lat")
        jobs.append(job)
    run(*jobs, **SHIM)
    for directory, fault in faults.items():
        assert fault.hits or directory == "no_locks"  # which Cairn need not even try
        assert check_sets(directory) == [2] and not leftovers(directory)
        check_file(f"{directory}/lone.nc", values("atmos", 2))


def test_values_that_the_disk_corrupts_on_their_way_down_are_caught_by_restore(writers):
    job = Model(2, writers)
    Fault(job, "flip", "write", "*/ocean.nc", last=1)
    restore = job.checkpoints(1).restore(expect=Code.CHECKSUM)
    run(job, **SHIM)
    restore.mentions("ocean.nc")


def test_a_set_that_cannot_be_pruned_or_linked_is_a_warning_and_is_made_good_later():
    jobs = []
    for directory, kind, path in ("unpruned", "rename", "*_step1"), ("unlinked", "link", "*"):
        job = Model(directory=directory, keep=1).checkpoints(1)
        Fault(job, f"fail {errno.EACCES}", kind, path)
        jobs.append(job.checkpoints(2))
    warnings = run(*jobs, **SHIM).said
    assert_mentions(warnings[0], "warning", "unpruned", os.strerror(errno.EACCES))
    assert_mentions(warnings[1], "warning", "latest", os.strerror(errno.EACCES))
    assert steps_in("unpruned") == [1, 2]
    assert "latest" not in listing("unlinked"), "a script would trust a stale link"
    run(Model(directory="unpruned", keep=1).resumed(2).checkpoints(3))
    run(Model(directory="unlinked").resumed(2))
    assert check_sets("unpruned") == [3] and latest("unlinked") == 2


def wait_for(job, path):
    job.call("await_file", path=path, seconds=100, poll=False)


def finish(launch, job):
    ended = launch.wait()
    job.collect()
    job.check()
    assert ended.status == 0, ended


@pytest.mark.parametrize("earlier", [[], [1]], ids=["cold", "resumed"])
def test_of_two_jobs_in_one_directory_the_one_that_writes_second_gets_an_error(earlier):
    run(Model().checkpoints(*earlier))
    first, second = (Model(1, keep=1) for _ in range(2))
    for job in (first, second) if earlier else ():
        job.restore(*earlier)
    second.call("create_file", path="ready", text="")
    wait_for(second, "written")
    attempts = [second.try_checkpoint(step) for step in (7, 8)]
    second.call("create_file", path="refused", text="")
    wait_for(first, "ready")
    first.checkpoints(2).call("create_file", path="written", text="")
    wait_for(first, "refused")
    first.resumed(2).checkpoints(3)
    for launch, job in [(start(job), job) for job in (first, second)]:
        finish(launch, job)
    for calls in attempts:
        assert the_failure(calls)["code"] == Code.CONFLICT
        the_failure(calls).mentions("another job", "checkpoints")
    assert check_sets() == [3] and not leftovers()


@pytest.mark.parametrize(
    "kind, path", [("write", "*/atmos.nc"), ("sync", "*/manifest.json"), ("rename", "*-set-*")]
)
def test_a_job_overtaken_in_the_middle_of_a_checkpoint_learns_of_the_other(kind, path):
    slow = Model(1, keep=1).checkpoints(1)
    fault = Fault(slow, "stop", kind, path, last=1)
    calls = slow.try_checkpoint(2)
    launch = start(slow, **SHIM)
    stopped = fault.await_stop()
    try:
        run(Model(1).resumed(1).checkpoints(7))
        before = contents(sets()[0]) | contents(sets()[1])
    finally:
        os.kill(stopped, signal.SIGCONT)
    finish(launch, slow)
    assert check_sets() == [1, 7] and latest() == 7 and not leftovers()
    assert contents(sets()[0]) | contents(sets()[1]) == before
    the_failure(calls).mentions("another job")
    assert the_failure(calls)["code"] == Code.CONFLICT


def test_a_file_that_appears_during_a_write_and_may_not_be_replaced_survives_with_the_new_one():
    os.mkdir("out")
    job = Model(1, overwrite=False)
    fault = Fault(job, "stop", "sync", last=1)
    calls = job.try_group(1, "out")
    launch = start(job, **SHIM)
    stopped = fault.await_stop()
    Path("out/atmos.nc").write_text("precious")
    os.kill(stopped, signal.SIGCONT)
    finish(launch, job)
    assert Path("out/atmos.nc").read_text() == "precious"
    (kept,) = set(listing("out")) - {".cairn-groups", *(f"{name}.nc" for name in NAMES)}
    the_failure(calls).mentions("atmos.nc", kept)
    check_file(f"out/{kept}", values("atmos", 1))
    check_file("out/ocean.nc", values("ocean", 1))

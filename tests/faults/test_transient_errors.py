"""Only proof counts as damage. A busy file, an I/O error or a shortage never passes over a set."""

import errno
import fcntl
import os
import signal

import pytest

from faults import EVERY_KIND, SHIM, Fault, await_true
from harness import ANY_CODE, Code, assert_mentions, run, start
from runs import Model, contents, latest, sets

KINDS = {
    errno.EIO: Code.IO,
    errno.ESTALE: Code.IO,
    errno.EACCES: Code.IO,
    errno.ENOMEM: Code.MEMORY,
    errno.EMFILE: Code.MEMORY,
    errno.ENFILE: Code.MEMORY,
}


@pytest.mark.parametrize("file", ["manifest.json", "ocean.nc"])
def test_an_error_that_lasts_keeps_its_kind_and_the_set_is_restored_once_it_has_passed(file):
    run(Model().checkpoints(1, 2))
    before, jobs, restores = contents("checkpoints"), [], []
    for error, code in KINDS.items():
        job = Model(2, 1)
        fault = Fault(job, f"fail {error}", "open", f"*_step2/{file}")
        restores.append(job.restore(expect=code))
        fault.end()
        jobs.append(job.resumed(2))
    assert not run(*jobs, **SHIM).said
    for restore, error in zip(restores, KINDS):
        restore.mentions(file, os.strerror(error), "may be sound")
    assert contents("checkpoints") == before and latest() == 2


@pytest.mark.parametrize("error", [errno.ENOENT, errno.EIO, errno.ENOMEM], ids=errno.errorcode.get)
def test_whichever_one_call_of_a_restore_fails_it_gives_the_newest_set_or_an_error(error):
    run(Model().checkpoints(1, 2))
    rehearsal = Model(1)
    calls = Fault(rehearsal, kinds=EVERY_KIND)
    run(rehearsal.resumed(2), **SHIM)
    jobs, restores = [Model(1) for _ in calls.calls()], []
    for n, job in enumerate(jobs, 1):
        Fault(job, f"fail {error}", EVERY_KIND, first=n, last=n)
        restores.append(job.restore(2, expect=ANY_CODE))
    assert "falling back" not in run(*jobs, **SHIM).stderr and len(jobs) > 30
    assert not {Code.DAMAGED, Code.CHECKSUM, Code.MISMATCH} & {call["code"] for call in restores}


def test_a_file_under_a_lease_is_waited_for():
    run(Model().checkpoints(1, 2))
    asked = []
    earlier = signal.signal(signal.SIGIO, lambda *_: asked.append(True))
    job = Model(2, 1).resumed(2)
    try:
        with open(sets()[-1] / "ocean.nc", "r+b") as file:
            try:
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            except OSError as error:
                pytest.skip(f"this filesystem gives no lease: {error}")
            launch = start(job)
            await_true(lambda: asked)
    finally:
        signal.signal(signal.SIGIO, earlier)
    assert not launch.wait().said
    job.collect()
    job.check()


def test_a_file_that_looks_cut_short_only_at_first_is_restored():
    """Another node of a shared filesystem may see an old size for a moment."""
    run(Model().checkpoints(1, 2))
    path = sets()[-1] / "atmos.nc"
    whole = path.read_bytes()
    os.truncate(path, len(whole) // 2)
    job = Model(1)
    fault = Fault(job, "stop", "open", "*_step2/ocean.nc", last=1)
    launch = start(job.resumed(2), **SHIM)
    stopped = fault.await_stop()
    path.write_bytes(whole)
    os.kill(stopped, signal.SIGCONT)
    assert not launch.wait().said
    job.collect()
    job.check()


def test_a_binary_file_whose_first_record_is_broken_is_proof():
    run(Model(format="binary").checkpoints(1, 2))
    with open(sets()[-1] / "ocean.bin", "r+b") as file:
        file.write(b"\xff\xff\xff\x7f")
    (said,) = run(Model().resumed(1)).said
    assert_mentions(said, "falling back", "ocean.bin")

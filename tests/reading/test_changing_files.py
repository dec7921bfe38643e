"""A file that changes while it is being read gives its old values or an error, never a signal."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from faults import SHIM, Fault
from files import create
from harness import ANY_CODE, Code, run, start
from runs import Model, values
from small_model import LENGTHS

READS = "open read"


def replace(path, new):
    os.rename(shutil.copy(new, "arriving"), path)


def edit(path, new):
    with open(path, "r+b") as file:
        file.write(Path(new).read_bytes())


def cut_short(path, new):
    os.truncate(path, os.path.getsize(path) // 3)


def make_files(kind):
    """old.nc has step 1, and new.nc step 2. Only Cairn's own have checksums."""
    for path, step in ("old.nc", 1), ("new.nc", 2):
        if kind == "own":
            job = Model()
            job.advance(step)
            job.states["atmos"].write(path)
            run(job)
        else:
            create(path, LENGTHS, values("atmos", step), kind)


def reading(path, *fault, **options):
    """A job that reads the file once, and has the run check that success means the old values."""
    shutil.copy("old.nc", path)
    job = Model(1)
    job.fault = Fault(job, *fault, **options)
    job.read = job.states["atmos"].read(path, ANY_CODE)
    job.states["atmos"].expect(values("atmos", 1))
    return job


@pytest.mark.parametrize("change", [replace, edit, cut_short])
@pytest.mark.parametrize("kind", ["own", "NETCDF4", "NETCDF3_64BIT_OFFSET"])
def test_whenever_it_changes_the_read_gives_the_old_values_or_an_error(kind, change):
    make_files(kind)
    rehearsal = reading("rehearsal.nc")
    run(rehearsal, **SHIM)
    count = len([c for c in rehearsal.fault.calls(READS) if c.path.name == "rehearsal.nc"])
    # A change before the first open is no change during the read.
    moments = range(2, count + 1)
    jobs = [reading(f"{n}.nc", "stop", READS, f"*/{n}.nc", n, n) for n in moments]
    launch = start(*jobs, **SHIM)
    for n, job in zip(moments, jobs):
        stopped = job.fault.await_stop()
        change(f"{n}.nc", "new.nc")
        os.kill(stopped, signal.SIGCONT)
    assert launch.wait().status == 0
    for n, job in zip(moments, jobs):
        job.collect()
        if job.read["code"] == Code.OK:
            job.check()
        else:
            job.read.mentions(f"{n}.nc")
    assert Code.CONFLICT in {job.read["code"] for job in jobs}


def test_a_set_whose_file_is_swapped_for_an_older_sets_after_its_check_is_not_restored():
    run(Model().checkpoints(1, 2))
    job = Model(1)
    fault = Fault(job, "stop", "open", "*_step2/ocean.nc", last=1)
    restore = job.restore(expect=Code.CONFLICT)
    launch = start(job, **SHIM)
    stopped = fault.await_stop()
    replace("checkpoints/000002_step2/atmos.nc", "checkpoints/000001_step1/atmos.nc")
    os.kill(stopped, signal.SIGCONT)
    launch.wait()
    job.collect()
    job.check()
    restore.mentions("atmos.nc", "replaced or changed")

"""The GCHP-shaped example, under a job script that renames its files as GCHP's does."""

import itertools
import os
import random
import re
import signal
import subprocess
import time
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from faults import ABRUPT
from files import listing, open_raw
from launcher import BUILD, HERE, Launch, mpiexec, program
from mapl_files import contents, summary

EXAMPLE, MODEL = HERE.parents[1] / "examples" / "gchp", BUILD / "bin" / "gchp"
START = datetime(2019, 7, 1)

pytestmark = pytest.mark.skipif(not MODEL.exists(), reason="the Fortran example was not built")


def set_up(directory, **keys):
    text = (EXAMPLE / "GCHP.rc").read_text()
    for key, value in {"GCHP.IM_WORLD": 6, "GCHP.LM": 3, "RECORD_FREQUENCY": 10000, **keys}.items():
        text, count = re.subn(rf"^{key}:.*", f"{key}: {value}", text, flags=re.M)
        assert count == 1
    directory.mkdir()
    (directory / "GCHP.rc").write_text(text + "CAIRN_STATS_FILE: stats\n")
    (directory / "cap_restart").write_text(f"{START:%Y%m%d %H%M%S}\n")
    return directory


def submit(directory, ranks, hours, environment=()):
    """Each rank notes its process id in `pids`."""
    (directory / "pids").write_text("")
    launcher = mpiexec(ranks, ABRUPT)
    rank = ["sh", "-c", 'echo $$ >>pids; exec "$@"', "sh", "env", *environment, MODEL, str(hours)]
    with open(directory / "log", "w") as log:
        streams = dict(stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        return subprocess.Popen([EXAMPLE / "job.sh", *launcher, *rank], cwd=directory, **streams)


def complete(directory, ranks, hours):
    assert submit(directory, ranks, hours).wait() == 0, (directory / "log").read_text()


def restarts(directory):
    """What the job script's `ls` shows."""
    return {name for name in listing(directory / "Restarts") if not name.startswith(".")}


def names_for(date):
    return {f"{model}.Restart.{date:%Y%m%d_%H%M}z.c6.nc4" for model in ("GEOSChem", "Catch")}


def assert_same_restart(name, directory, reference):
    found, wanted = (contents(run / "Restarts" / name) for run in (directory, reference))
    assert list(found) == list(wanted)
    assert all(found[key].tobytes() == wanted[key].tobytes() for key in wanted), name
    date = datetime.strptime(name.split(".")[2], "%Y%m%d_%H%Mz")
    with open_raw(directory / "Restarts" / name) as file:
        assert file["time"].units == f"minutes since {date}"


def test_one_key_and_the_number_of_ranks_switch_the_mode_and_not_the_values(scratch):
    served, inline = set_up(scratch / "a"), set_up(scratch / "b", WRITE_RESTART_BY_OSERVER="NO")
    complete(served, 8, 3)
    complete(inline, 6, 3)
    background, waiting = summary(served / "stats"), summary(inline / "stats")
    assert (background["writers"], waiting["writers"]) == (2, 1)
    assert waiting["stall"] == waiting["durable"] and background["stall"] != background["durable"]
    wanted = set().union(*(names_for(START + timedelta(hours=hour)) for hour in (1, 2, 3)))
    assert restarts(served) == restarts(inline) == wanted
    for name in wanted:
        assert_same_restart(name, served, inline)
    first, *_, last = (contents(served / "Restarts" / name) for name in sorted(wanted)[3:])
    assert (first["SPC_X001"] != last["SPC_X001"]).any()


@pytest.mark.usefixtures("without_leak_check")
def test_gchps_own_rc_file_drives_the_example(samples, scratch):
    text = (samples / "rc" / "GCHP.rc.template").read_text()
    (scratch / "GCHP.rc").write_text(text.replace("IM_WORLD: 24", "IM_WORLD: 4"))
    (scratch / "cap_restart").write_text("20190630 230000\n")
    (scratch / "Restarts").mkdir()
    ended = Launch(6, [MODEL, 2]).wait()
    assert ended.status == 0, ended.stderr
    final = "gcchem_internal_checkpoint"
    assert listing("Restarts") == [final, f"{final}.20190701_0000z.nc4"]
    assert contents(f"Restarts/{final}")["SPC_X200"].shape == (72, 24, 4)
    assert cap_restart(scratch) == START + timedelta(hours=1)


def cap_restart(directory):
    return datetime.strptime((directory / "cap_restart").read_text().strip(), "%Y%m%d %H%M%S")


def assert_sound(directory, reference):
    date = cap_restart(directory)
    assert date == START or names_for(date) <= restarts(directory)
    for name in restarts(directory):
        assert_same_restart(name, directory, reference)


def fault(directory, kinds, number):
    """Has the process that makes the given file call, of those kinds, killed instead."""
    log = directory / "calls"
    log.write_text("")
    settings = dict(ROOT=directory, LOG=log, KINDS=kinds, PATH="*", ACTION="kill")
    settings.update(FIRST=number, LAST=number)
    words = [f"FAULT_{key}={value}" for key, value in settings.items()]
    return [*words, f"LD_PRELOAD={program('libfaults.so')}"]


@pytest.mark.parametrize(
    "kinds, ranks",
    [
        ("link rename", 7),
        pytest.param("create sync link rename remove", 7, marks=pytest.mark.slow),
        pytest.param("create sync link rename remove", 6, marks=pytest.mark.slow),
    ],
)
def test_a_kill_at_each_step_of_publishing_leaves_a_run_that_resumes(scratch, kinds, ranks):
    reference = set_up(scratch / "reference")
    complete(reference, 6, 4)
    for number in itertools.count(1):
        killed = set_up(scratch / str(number))
        survived = submit(killed, ranks, 2, fault(killed, kinds, number)).wait() == 0
        assert_sound(killed, reference)
        if survived:
            break
        complete(killed, 6, 2)
        assert cap_restart(killed) > START
        assert_sound(killed, reference)
    assert number > 4  # two files on each of two dates


def kill_ranks(directory, job):
    for pid in map(int, (directory / "pids").read_text().split()):
        try:
            if Path(f"/proc/{pid}/cwd").resolve() == directory:  # still one of this job's
                os.kill(pid, signal.SIGKILL)
        except (ProcessLookupError, FileNotFoundError):
            pass
    job.wait()


def await_changes(directory, job, count):
    """Going by the job's files, and not by the time, makes the kills land among its writes."""
    before = set(listing(directory / "Restarts"))
    while count and job.poll() is None:
        now = set(listing(directory / "Restarts"))
        count -= now != before
        before = now
        time.sleep(0.001)


@pytest.mark.slow
def test_kills_at_random_leave_whole_restarts_and_one_for_cap_restart(scratch):
    kills, hours, chance, cut_short = 30, 2, random.Random(1), 0
    killed, reference = set_up(scratch / "killed"), set_up(scratch / "reference")
    complete(reference, 7, hours * (kills + 2))
    complete(killed, 6, hours)
    for _ in range(kills):
        before = cap_restart(killed)
        job = submit(killed, chance.choice([6, 8]), hours)
        await_changes(killed, job, chance.randint(1, 3 * hours))
        time.sleep(chance.random() * 0.005)
        kill_ranks(killed, job)
        cut_short += cap_restart(killed) == before
        assert_sound(killed, reference)
    assert cut_short
    complete(killed, 8, hours)
    assert_sound(killed, reference)

"""The GCHP-shaped example, under a job script that renames its files as GCHP's does."""

import os
import random
import re
import signal
import subprocess
import time
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from files import listing, open_raw
from launcher import BUILD, HERE, MPIEXEC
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


def submit(directory, ranks, hours):
    """Each rank notes its process id in `pids`."""
    (directory / "pids").write_text("")
    launcher = ["timeout", "-k", "5", "120", *MPIEXEC, "--oversubscribe", "--allow-run-as-root"]
    launcher += ["--mca", "mpi_yield_when_idle", "1", "--mca", "pml", "ob1", "-n", str(ranks)]
    rank = ["sh", "-c", 'echo $$ >>pids; exec "$@"', "sh", MODEL, str(hours)]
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


def kill_ranks(directory, job):
    for pid in map(int, (directory / "pids").read_text().split()):
        try:
            if Path(f"/proc/{pid}/cwd").resolve() == directory:  # still one of this job's
                os.kill(pid, signal.SIGKILL)
        except (ProcessLookupError, FileNotFoundError):
            pass
    job.wait()


@pytest.mark.parametrize("kills", [8, pytest.param(100, marks=pytest.mark.slow)])
def test_a_kill_at_any_moment_leaves_whole_restarts_and_one_for_cap_restart(scratch, kills):
    hours, chance = 3, random.Random(kills)
    killed, reference = set_up(scratch / "killed"), set_up(scratch / "reference")
    complete(reference, 7, hours * (kills + 1))
    seen, cut_short = {}, 0

    def cap_restart():
        return datetime.strptime((killed / "cap_restart").read_text().strip(), "%Y%m%d %H%M%S")

    for _ in range(kills):
        before = cap_restart()
        existing = set(killed.glob("Restarts/*")) | set(killed.glob("Restarts/.*"))
        job = submit(killed, chance.choice([6, 8]), hours)
        # Kills go by the job's progress, not by the time, so that they land among its writes.
        changes = chance.randint(1, 4 * hours)
        while job.poll() is None and changes:
            now = set(killed.glob("Restarts/*")) | set(killed.glob("Restarts/.*"))
            changes -= now != existing
            existing = now
            time.sleep(0.001)
        time.sleep(chance.random() * 0.005)
        kill_ranks(killed, job)
        cut_short += cap_restart() == before
        assert cap_restart() == START or names_for(cap_restart()) <= restarts(killed)
        for name in restarts(killed):
            stamp = (killed / "Restarts" / name).stat().st_mtime_ns
            if seen.get(name) != stamp:
                assert_same_restart(name, killed, reference)
            seen[name] = stamp

    assert cut_short
    complete(killed, 8, hours)
    for name in names_for(cap_restart()):
        assert_same_restart(name, killed, reference)

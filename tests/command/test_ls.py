"""`cairn ls` says what a restore then does."""

import os
import shutil

import pytest

from command import NEWEST, OLDEST, cairn, flip, refusal, report, write_sets
from harness import Code, Job, assert_mentions, clock, run
from small_model import atmos, weather

HARMS = {
    "none": (lambda: None, "whole", NEWEST),
    "cut": (lambda: os.truncate(NEWEST / "atmos.nc", 999), "damaged", OLDEST),
    "manifest": (lambda: os.remove(NEWEST / "manifest.json"), "damaged", OLDEST),
    "header": (lambda: flip(NEWEST / "atmos.nc", 200), "changed", None),
}


@pytest.mark.parametrize("harm, condition, taken", HARMS.values(), ids=HARMS)
def test_the_set_that_is_marked_is_the_one_that_a_restore_takes(harm, condition, taken):
    write_sets()
    harm()
    status = int(condition != "whole")
    found = report("ls", "checkpoints/", status=status)
    assert [(s["path"], s["condition"]) for s in found["sets"]] == [
        (str(OLDEST), "whole"),
        (str(NEWEST), condition),
    ]
    assert found["restore"] == (taken and str(taken))
    lines = cairn("ls", "checkpoints", status=status).splitlines()
    assert [line.split()[1] for line in lines if line[0] == "*"] == ([taken.name] if taken else [])

    job = Job(1, log=True)
    atmos(job).add_spoiled(weather())
    restore = job.call("restore", clock=clock(0), expect=Code.OK if taken else Code.CHECKSUM)
    said = run(job).stderr
    if taken:
        assert f"restored {taken.absolute()}" in said
    else:
        assert restore["message"].replace(f"{os.getcwd()}/", "") == found["refusal"]


def test_a_set_is_listed_with_its_clock_size_and_states():
    job = Job(2, writers=2, split="ocean=true", keep_every="10 steps")
    atmos(job).add(weather())
    atmos(job, "ocean").add(weather())
    job.call("checkpoint", clock=clock(10, 2019, 7, 1, 6))
    run(job)
    (found,) = report("ls", "checkpoints")["sets"]
    assert found["clock"] == {"step": 10, "date": "2019-07-01T06:00:00"}
    assert found["states"] == ["atmos", "ocean"] and found["permanent"]
    files = [os.path.join(top, name) for top, _, names in os.walk(found["path"]) for name in names]
    assert found["bytes"] == sum(os.path.getsize(f) for f in files if f.endswith(".nc"))
    assert_mentions(cairn("ls", "checkpoints"), "2019-07-01T06:00:00", "whole, permanent")


def test_a_directory_without_sets_says_where_a_job_would_begin():
    write_sets()
    assert report("ls", "branch", "--start-from", "checkpoints")["restore"] == str(NEWEST)
    assert_mentions(refusal("ls", NEWEST), "is a set")
    for path in (OLDEST, NEWEST):
        shutil.rmtree(path)
    assert_mentions(refusal("ls", "checkpoints", status=1), "latest")
    os.remove("checkpoints/latest")
    assert_mentions(refusal("ls", "checkpoints"), "afresh")

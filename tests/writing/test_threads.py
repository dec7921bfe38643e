"""Cairn's threads at their busiest. `./dev test --sanitize=thread` looks for races in them."""

import pytest

from files import check_file
from harness import Code, Job, clock, run
from launcher import SHARED_MEMORY, TCP
from small_model import atmos, weather

LENGTHS = {"lev": 24, "lat": 90, "lon": 360}


@pytest.mark.parametrize(
    "writers, transport",
    [(0, SHARED_MEMORY), (2, SHARED_MEMORY), (2, TCP)],
    ids=["inline", "shm", "tcp"],
)
def test_the_model_may_make_any_local_call_while_earlier_checkpoints_drain(writers, transport):
    outputs = dict(log=True, stats_file="stats", trace_file="trace")
    job = Job(2, writers, inline_writers=2, every="2 steps", keep=1, timeout=20, **outputs)
    state = atmos(job, lengths=LENGTHS).add(weather(0, LENGTHS))
    for step in range(1, 7):
        state.rebind("temp", weather(step, LENGTHS)["temp"].values)
        state.change(weather(step, LENGTHS))
        state.set_attribute(None, "step", str(step))
        job.call("due", clock=clock(step))
        job.call("step", clock=clock(step))
        job.call("poll")
        job.call("get_stats")
        atmos(job, f"late{step}").add(weather(step))
        job.call("sleep", seconds=0.01)
        state.write(f"step{step}.nc")
    state.change(weather(0, LENGTHS))
    job.call("restore", clock=clock(0), expect=Code.MISMATCH)
    state.read("checkpoints/latest/atmos.nc")
    state.expect(weather(6, LENGTHS))
    assert "ThreadSanitizer" not in run(job, thread="multiple", mca=transport).stderr
    for step in range(1, 7):
        check_file(f"step{step}.nc", weather(step, LENGTHS))

"""When cairn_step and cairn_due find a checkpoint due."""

import datetime
import errno
import os
import random
from pathlib import Path

import cftime
import pytest

from faults import SHIM, Fault, assert_aborted
from harness import ANY_CODE, DUE_SCHEDULE, DUE_STOP_FILE, Code, assert_mentions, clock, run
from runs import Model, check_sets, sets, steps_in


def take_steps(job, clocks):
    return [job.call("step", clock=now) for now in clocks]


def test_every_so_many_steps_the_state_of_that_step_is_saved_and_the_model_goes_on(writers):
    job, calls = Model(3, writers, every="4 steps, 10 steps"), []
    for step in range(1, 22):
        job.advance(step)
        calls += take_steps(job, [clock(step)])
    run(job)
    assert check_sets() == [4, 8, 10, 12, 16, 20]
    assert not any(call.answer for call in calls)


def test_without_a_schedule_no_step_writes():
    job = Model(2, 1)
    take_steps(job, map(clock, range(1, 100)))
    run(job)
    assert not Path("checkpoints").exists()


def dates(calendar, start, hours, count):
    first = cftime.datetime(*start, calendar=calendar.replace("greg", "proleptic_greg"))
    return [first + datetime.timedelta(hours=hours * step) for step in range(count + 1)]


def clocks_of(moments):
    return [clock(step, *moment.timetuple()[:6]) for step, moment in enumerate(moments)]


LISTED = [(2000, 2, 28, 12), (2000, 3, 1, 0), (2000, 3, 1, 1), (2030, 1, 1, 0)]

# The setting, the first date, the hours in a step, and what changes on a mark.
SCHEDULES = [
    ({"every": "12 hours"}, (2000, 2, 27, 1), 2.5, lambda t: (t.day, t.hour // 12)),
    ({"every": "1 day"}, (2100, 2, 27, 7), 3, lambda t: t.day),
    ({"every": "1 month"}, (1999, 12, 17), 60, lambda t: t.month),
    ({"every": "3 months"}, (1850, 2, 1), 240, lambda t: (t.month - 1) // 3),
    ({"every": "2 years"}, (1, 1, 1), 2000, lambda t: t.year // 2),
    (
        {"at": "2000-02-28 12:00, 2000-03-01, 20000301 010000, 2030-01-01"},
        (2000, 2, 27),
        4,
        lambda t: sum(date <= t.timetuple()[:4] for date in LISTED),
    ),
]


@pytest.mark.parametrize("calendar", ["gregorian", "noleap", "360_day"])
def test_model_time_falls_on_the_same_marks_however_the_run_is_cut(calendar):
    chance, jobs, expected = random.Random(calendar), [], []
    for n, (setting, start, hours, period) in enumerate(SCHEDULES):
        moments = dates(calendar, start, hours, 36)
        clocks = clocks_of(moments)
        marks = [s for s in range(2, 37) if period(moments[s]) != period(moments[s - 1])]
        cuts = sorted({1, chance.choice(marks), chance.choice(marks) - 1, chance.randint(2, 35)})
        for directory, starts in (f"whole{n}", [1]), (f"cut{n}", cuts):
            for first, last in zip(starts, [*starts[1:], 36]):
                job = Model(2, n % 2, directory=directory, calendar=calendar, **setting)
                job.call("checkpoint" if first == 1 else "restore", clock=clocks[1])
                take_steps(job, clocks[first + 1 : last + 1])
                if last not in marks:
                    job.call("checkpoint", clock=clocks[last])
                jobs.append(job)
            expected.append((directory, sorted({*marks, *starts, 36})))
    run(*jobs)
    for directory, steps in expected:
        assert steps_in(directory) == steps, directory


def test_a_schedule_in_model_time_refuses_a_clock_without_a_date_or_outside_the_calendar():
    cases = [("gregorian", clock(1)), ("noleap", clock(1, 2024, 2, 29))]
    jobs = [Model(every="1 day", calendar=calendar) for calendar, _ in cases]
    steps = [job.call("step", clock=now, expect=Code.USAGE) for job, (_, now) in zip(jobs, cases)]
    run(*jobs)
    steps[0].mentions("date")
    steps[1].mentions("noleap")


def test_a_model_that_asks_first_learns_why_and_can_prepare_its_fields(writers):
    job, asked = Model(2, writers, every="3 steps"), {}
    for step in range(1, 8):
        asked[step] = [job.call("due", clock=clock(step)) for _ in range(2)]
        job.advance(step)
        job.call("step", clock=clock(step))
    run(job)
    for step, calls in asked.items():
        assert [call.answer for call in calls] == [0 if step % 3 else DUE_SCHEDULE] * 2
    assert check_sets() == [3, 6]


def test_due_gives_the_reason_for_a_stop_on_the_step_that_acts_on_it():
    Path("STOP").touch()
    job, calls = Model(3, 1, stop_file="STOP"), []
    for step in range(1, 8):
        calls.append([job.call(op, clock=clock(step)) for op in ("due", "step")])
    run(job)
    reasons, stops = ([call.answer for call in column] for column in zip(*calls))
    first = stops.index(True)
    assert reasons[: first + 1] == [0] * first + [DUE_STOP_FILE]
    assert steps_in() == [first + 1] and all(stops[first:])


def test_a_wall_interval_is_agreed_by_all_ranks_and_is_never_early():
    job, moments = Model(3, 1, every="1 second wall"), {}
    for step in range(1, 71):
        job.call("sleep", seconds=0.05)
        before = job.call("usage", on=[0])
        job.call("step", clock=clock(step))
        moments[step] = before, job.call("usage", on=[0])
    run(job)
    times = [[call["usage"]["wall"] for call in moments[step]] for step in steps_in()]
    assert len(sets()) >= 2
    assert all(later[1] - earlier[0] >= 1 for earlier, later in zip(times, times[1:]))


@pytest.mark.parametrize("ahead", [0, 1])
def test_on_ordinary_steps_a_rank_does_not_wait_for_the_others(ahead):
    job = Model(2, 1, every="1000 steps, 1 hour wall", stop_file="STOP", walltime="1 day")
    take_steps(job, map(clock, range(1, 301)))
    job.call("barrier")
    waiting = job.call("await_file", on=[1 - ahead], path="ahead", seconds=30, poll=False)
    take_steps(job, map(clock, range(301, 305)))
    job.call("create_file", on=[ahead], path="ahead", text="")
    run(job)
    assert waiting.answer


# ---- After a failed call ----


def fail_to_describe(job):
    job.states["atmos"].call("mark_field", on=[1], field="absent", marks=1, expect=Code.USAGE)


def step_to(job, step, *date, expect=Code.OK):
    job.advance(step)
    return job.call("step", clock=clock(step, *date), expect=expect)


@pytest.mark.parametrize("found_by", ["this step", "a background allreduce", "cairn_due"])
def test_a_failed_describing_call_refuses_the_checkpoint_which_stays_due(writers, found_by):
    job = Model(2, writers, every="2 steps")
    if found_by != "this step":
        fail_to_describe(job)
    step_to(job, 1)
    if found_by == "this step":
        fail_to_describe(job)
    if found_by == "cairn_due":
        job.call("due", clock=clock(2), expect=Code.USAGE)
    refused = step_to(job, 2, expect=Code.USAGE)
    still = job.call("due", clock=clock(3))
    for step in range(3, 6):
        step_to(job, step)
    run(job)
    refused.mentions("absent", "rank 1")
    assert still.answer == DUE_SCHEDULE and check_sets() == [3, 4]


def test_a_refused_checkpoint_for_a_stop_stays_due_and_the_model_is_still_told_to_stop():
    Path("STOP").touch()
    job = Model(2, stop_file="STOP")
    step_to(job, 1)
    fail_to_describe(job)
    steps = [step_to(job, 2, expect=Code.USAGE), step_to(job, 3), step_to(job, 4)]
    assert not run(job).said
    assert all(step.answer for step in steps) and check_sets() == [3]


def fail_in_the_background(job):
    """The first step's checkpoint fails, and the writer has said so before the second step."""
    Fault(job, f"fail {errno.ENOSPC}", "write", last=1)
    step_to(job, 1)
    job.call("await_file", path="never", seconds=1.5, poll=True)


def test_an_earlier_checkpoints_failure_does_not_cost_the_one_that_is_due():
    job = Model(2, 1, every="1 step")
    fail_in_the_background(job)
    calls = [step_to(job, 2, expect=ANY_CODE), job.call("wait", expect=ANY_CODE)]
    run(job, **SHIM)
    assert sorted(call["code"] for call in calls) == [Code.OK, Code.IO]
    assert check_sets() == [2]


def test_when_an_earlier_checkpoint_and_this_call_both_fail_the_model_hears_of_both():
    job = Model(2, 1, every="1 step")
    fail_in_the_background(job)
    fail_to_describe(job)
    both = step_to(job, 2, expect=Code.USAGE)
    earlier = job.call("wait", expect=Code.IO)
    run(job, **SHIM)
    both.mentions("absent")
    earlier.mentions(os.strerror(errno.ENOSPC))


def test_the_message_has_both_even_if_the_model_makes_no_further_call():
    job = Model(every="1 year")
    Fault(job, f"fail {errno.ENOSPC}", "write", last=1)
    both = step_to(job, 1, 2001, 2, 30, expect=Code.USAGE)
    job.finalize.expect = Code.IO
    run(job, **SHIM)
    both.mentions("360_day", os.strerror(errno.ENOSPC))


def test_cairn_due_does_not_abort_for_an_earlier_failure_just_before_a_checkpoint():
    job = Model(2, 1, every="3 steps", on_error=None)
    Fault(job, f"fail {errno.ENOSPC}", "write", last=1)
    job.checkpoint(1)
    job.call("await_file", path="never", seconds=1.5, poll=True)
    step_to(job, 2)  # its allreduce brings the failure to the next step
    job.call("due", clock=clock(3))
    step_to(job, 3)
    assert_aborted(run(job, check=False, **SHIM))
    assert check_sets() == [3]


# ---- Clocks that loop, and dates that the calendar lacks ----


def spin_up(job, first, last):
    """Each step is a month of the year 2000."""
    for step in range(first, last + 1):
        job.call("step", clock=clock(step, 2000, step % 12 + 1, 1))
    return job


def test_a_year_that_is_repeated_gets_a_checkpoint_each_time_however_the_run_is_cut():
    first, second = Model(every="1 year"), Model(every="1 year")
    second.call("restore", clock=clock(0))
    run(spin_up(first, 1, 30), spin_up(second, 25, 50))
    assert steps_in() == [12, 24, 36, 48]


def test_steps_that_start_over_get_their_checkpoints():
    job = Model(every="10 steps")
    take_steps(job, [clock(step % 5) for step in range(1, 32)])
    run(job)
    assert steps_in() == [0, 0, 0]


def test_keep_every_keeps_sets_of_a_year_that_is_repeated():
    stepping = Model(directory="stepping", every="6 months", keep=1, keep_every="2 years")
    yearly = Model(directory="yearly", keep=1, keep_every="1 year")
    for step in (12, 24, 36):
        yearly.checkpoint(step, 2000, 1, 1)
    run(spin_up(stepping, 1, 55), yearly)
    assert steps_in("stepping") == [24, 48, 54]
    assert steps_in("yearly") == [12, 24, 36]


def test_a_date_that_the_calendar_lacks_aborts_only_once_its_checkpoint_is_durable(writers):
    job = Model(2, writers, every="1 year", on_error=None)
    for day in (27, 28, 29):
        job.call("due", clock=clock(day, 2001, 2, day))
        step_to(job, day, 2001, 2, day)
    ended = run(job, check=False)
    assert_aborted(ended)
    (line,) = ended.said
    assert_mentions(line, "gregorian", "2001-02-29", "360_day")

    mended = Model(3, every="1 year", calendar="360_day")
    restore = mended.restore(29)
    step_to(mended, 30, 2001, 2, 30)
    run(mended)
    assert restore["clock"] == clock(29, 2001, 2, 29) and check_sets() == [29]


def test_a_model_that_goes_on_past_such_dates_hears_of_each_and_keeps_its_schedule():
    job = Model(2, 1, every="1 month", keep_every="1 year")
    step_to(job, 1, 2001, 2, 28)
    step_to(job, 2, 2001, 2, 29, expect=Code.USAGE)
    durable = job.call("await_file", path="checkpoints/latest", seconds=0, poll=False)
    step_to(job, 3, 2001, 2, 30, expect=Code.USAGE)
    asked = job.checkpoint(4, 2001, 2, 30, 12, expect=Code.USAGE)
    step_to(job, 5, 2001, 3, 1)
    step_to(job, 6, 2001, 3, 2)
    job.checkpoint(7, 2001, 13, 1, expect=Code.USAGE)
    run(job)
    asked.mentions("360_day")
    assert durable.answer and check_sets() == [2, 4, 5]

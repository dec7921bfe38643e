"""When cairn_step and cairn_due find a checkpoint due."""

import datetime
import random
from pathlib import Path

import cftime
import pytest

from harness import DUE_SCHEDULE, DUE_STOP_FILE, Code, clock, run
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

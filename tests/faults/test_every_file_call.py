"""Each file call of a checkpoint fails in turn, or is the job's last; and the order of them all.

A case starts from a copy of "seed": the set of step 1, which `keep: 1` will prune, a dead job's
leftovers, and the named files of step 1. A rehearsal counts the calls.
"""

import errno
import os
import shutil
from pathlib import Path

import pytest

from faults import CHANGES, SHIM, Fault, assert_aborted, inline_if_slow
from files import check_file, listing, load
from harness import Code, run
from runs import NAMES, Model, check_sets, latest, leftovers, sets, steps_in, values
from states import the_failure

EVERY_CALL = f"{CHANGES} open close"
EIO = f"fail {errno.EIO}"


@pytest.fixture(autouse=True)
def seed(scratch):
    os.makedirs("seed/named")
    job = Model(directory="seed/sets").checkpoints(1)
    job.try_group(1, "seed/named")
    run(job)
    shutil.copytree(sets("seed/sets")[0], "seed/sets/.cairn-set-0123456789abcdef")


class Case:
    def __init__(self, name, writers):
        self.sets, self.named, self.writers = f"{name}/sets", f"{name}/named", writers
        shutil.copytree("seed", name, symlinks=True)

    def model(self, ranks=2, **settings):
        return Model(ranks, self.writers, directory=self.sets, keep=1, inline_writers=2, **settings)

    def attempt(self, what, *fault, **options):
        """The job that writes step 2 as a "set" or a "group", under a fault."""
        self.job = job = self.model().resumed(1)
        self.fault = Fault(job, *fault, **options)
        self.calls = job.try_checkpoint(2) if what == "set" else job.try_group(2, self.named)
        self.fault.end()
        return job

    @property
    def failed(self):
        return any(call["code"] != Code.OK for call in self.calls)


def rehearse(what, writers, kinds):
    case = Case("rehearsal", writers)
    run(case.attempt(what), **SHIM)
    assert not case.failed
    return case.fault.calls(kinds)


def cases_for(what, writers, kinds):
    calls = rehearse(what, writers, kinds)
    assert {"create", "write", "sync", "rename"} <= {call.kind for call in calls}
    print(f"{what}: {len(calls)} calls")
    return {n: Case(f"call{n}", writers) for n in range(1, len(calls) + 1)}


def step_in(path, name):
    """Whether a named file is that of step 1 or of step 2. It must be one of them, whole."""
    step = 1 + (load(path)[1]["time"].values.tobytes() == values(name, 2)["time"].values.tobytes())
    check_file(path, values(name, step))
    return step


def check_group(directory):
    """Two files cannot be renamed at once, so one may be new alone; the other must not be lost."""
    steps = [step_in(f"{directory}/{name}.nc", name) for name in NAMES]
    if len(set(steps)) > 1:
        spare = set(listing(directory)) - {".cairn-groups", *(f"{name}.nc" for name in NAMES)}
        assert len(spare) == 1, f"{directory} has steps {steps}, and no whole pair can be had"
        assert step_in(Path(directory, *spare), NAMES[steps.index(1)]) == 2
    return steps


def check_read_together(cases):
    """Once any file of a group is new, the next job reads only new ones, in either order."""
    jobs = [case.model(3) for case in cases]
    for number, (case, job) in enumerate(zip(cases, jobs)):
        step = max(check_group(case.named))
        for name in NAMES[:: 1 if number % 2 else -1]:
            job.states[name].read(f"{case.named}/{name}.nc")
            job.states[name].expect(values(name, step))
    run(*jobs)


def check_report(case):
    """Bytes that may not have reached the disk are an error, which says why and where."""
    (hit,) = case.fault.hits
    assert case.failed or hit.kind not in ("create", "write", "sync", "mkdir"), hit
    if case.failed:
        the_failure(case.calls).mentions(os.strerror(errno.EIO), Path(case.sets).parent)
        assert the_failure(case.calls)["code"] == Code.IO


@inline_if_slow
def test_whichever_call_of_a_set_fails_a_whole_set_is_restored_and_the_next_succeeds(writers):
    cases = cases_for("set", writers, EVERY_CALL)
    for n, case in cases.items():
        job = case.attempt("set", EIO, EVERY_CALL, first=n, last=n)
        case.restore = job.restore(1, 2)
        job.checkpoint(3)
        job.resumed(3)
    run(*(case.job for case in cases.values()), timeout=300, **SHIM)
    for case in cases.values():
        check_report(case)
        assert case.failed or case.restore["clock"][0] == 2
        assert check_sets(case.sets) == [3] and latest(case.sets) == 3
    assert {case.restore["clock"][0] for case in cases.values()} == {1, 2}


def test_whenever_the_disk_dies_for_good_the_next_job_resumes_and_clears_up():
    cases, jobs = cases_for("set", 2, CHANGES), []
    for n, case in cases.items():
        successor = case.model(3)
        case.restore = successor.restore(1, 2)
        jobs += [case.attempt("set", EIO, CHANGES, first=n), successor.checkpoints(3)]
    run(*jobs, timeout=300, **SHIM)
    for case in cases.values():
        assert case.failed or case.restore["clock"][0] == 2
        assert check_sets(case.sets) == [3] and not leftovers(case.sets)


@inline_if_slow
def test_whichever_call_of_a_group_fails_each_file_is_whole_and_a_pair_survives(writers):
    cases = cases_for("group", writers, EVERY_CALL)
    jobs = [case.attempt("group", EIO, EVERY_CALL, first=n, last=n) for n, case in cases.items()]
    run(*jobs, timeout=300, **SHIM)
    for case in cases.values():
        check_report(case)
        steps = check_group(case.named)
        assert case.failed or steps == [2, 2]
        if case.fault.hits[0].kind in ("create", "write"):
            assert steps == [1, 1] and not leftovers(case.named)
    check_read_together(cases.values())


def kill_at_each(what, writers, stride):
    cases = dict(list(cases_for(what, writers, CHANGES).items())[::-stride])
    for n, case in cases.items():
        job = case.attempt(what, "kill", CHANGES, first=n, last=n)
        assert_aborted(run(job, check=False, **SHIM))
        assert len(case.fault.hits) == 1
    return cases.values()


# A kill costs a launch, so the short suite takes only every few calls.
STRIDES = [(2, 4), *(pytest.param(writers, 1, marks=pytest.mark.slow) for writers in (0, 2))]


@pytest.mark.parametrize("writers, stride", STRIDES)
def test_a_job_killed_at_any_call_of_a_set_resumes_from_a_whole_one_and_clears_up(writers, stride):
    cases = kill_at_each("set", writers, stride)
    newest = [check_sets(case.sets)[-1] for case in cases]
    assert set(newest) == {1, 2}
    assert all(latest(case.sets) in steps_in(case.sets) for case in cases)
    run(*(case.model(3).resumed(step).checkpoints(3) for case, step in zip(cases, newest)))
    for case in cases:
        assert check_sets(case.sets) == [3] and latest(case.sets) == 3 and not leftovers(case.sets)


@pytest.mark.parametrize("writers, stride", STRIDES)
def test_a_job_killed_at_any_call_of_a_group_leaves_whole_files_and_clears_up(writers, stride):
    cases = kill_at_each("group", writers, stride)
    assert {tuple(check_group(case.named)) for case in cases} >= {(1, 1), (2, 2)}
    check_read_together(cases)
    jobs = [case.model(3) for case in cases]
    for case, job in zip(cases, jobs):
        job.try_group(2, case.named)
    run(*jobs)
    for case in cases:
        assert check_group(case.named) == [2, 2] and not leftovers(case.named)


def synced(calls, path, after, before):
    return any(
        (call.kind, call.path, call.succeeded) == ("sync", path, True)
        and after < call.began
        and call.ended < before
        for call in calls
    )


def assert_durable(calls, path, moment):
    """Every write is synced by the rank that made it, since each node has a cache of its own."""
    writes = [call for call in calls if call.kind == "write" and call.path == path]
    assert writes, f"no write to {path} was seen"
    for write in writes:
        own = [call for call in calls if call.process == write.process]
        assert synced(own, path, write.ended, moment), f"{write} is published unsynced"


def test_a_set_is_synced_before_it_is_published_and_published_before_any_pruning(writers):
    calls = rehearse("set", writers, CHANGES)
    (publish,) = (call for call in calls if call.target.endswith("_step2") and call.kind != "link")
    temporary, directory = publish.path, publish.path.parent
    assert publish.kind == "rename" and temporary.name.startswith(".")
    assert len({call.process for call in calls if call.kind == "write"}) == 2
    for name in listing(publish.target):
        assert_durable(calls, temporary / name, publish.began)
    created = max(c.ended for c in calls if c.kind == "create" and c.path.parent == temporary)
    assert synced(calls, temporary, created, publish.began)

    prune = next(call for call in calls if "_step1" in str(call.path))
    point = next(call for call in calls if call.target.endswith("latest"))
    assert synced(calls, directory, publish.ended, min(prune.began, point.began))
    assert point.ended < prune.began
    assert prune.kind == "rename", "a set that is half removed must not look like a set"
    assert not [call for call in calls if Path(publish.target) in call.path.parents]


@pytest.mark.parametrize("overwrite", [True, False])
def test_no_file_of_a_group_appears_until_all_are_synced(writers, overwrite):
    os.mkdir("out")
    job = Model(2, writers, inline_writers=2, overwrite=overwrite)
    trace = Fault(job)
    job.try_group(1, "out")
    trace.end()
    run(job, **SHIM)
    calls = trace.calls(CHANGES)
    named = [call for call in calls if call.target.endswith(".nc")]
    assert [Path(call.target).name for call in named] == listing("out") == ["atmos.nc", "ocean.nc"]
    for call in named:
        assert call.path.name.startswith(".")
        assert_durable(calls, call.path, named[0].began)
    assert synced(calls, Path("out").resolve(), named[-1].ended, calls[-1].ended + 1)


def test_directories_that_cairn_makes_are_synced_into_their_parents():
    job = Model(directory="deep/down/sets")
    trace = Fault(job, at_once=True)
    job.checkpoint(1)
    trace.end()
    run(job, **SHIM)
    calls = trace.calls()
    made = [call for call in calls if call.kind == "mkdir" and call.path.name[0] != "."]
    assert [call.path.name for call in made] == ["deep", "down", "sets"]
    assert all(synced(calls, call.path.parent, call.ended, calls[-1].ended + 1) for call in made)

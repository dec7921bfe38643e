"""The faults and kills of test_every_file_call.py, again for each way of writing a file."""

import errno
import functools
import os
import re
from pathlib import Path

import pytest

import test_every_file_call as sweeps
from faults import SHIM
from formats import DRIVERS
from harness import Code
from runs import NAMES, Model, sets, step_of, steps_in, values
from states import the_failure
from test_every_file_call import seed  # noqa: F401

pytestmark = pytest.mark.slow


def check_pnetcdf_report(case):
    """PnetCDF does not pass the system's reason on."""
    (hit,) = case.fault.hits
    assert case.failed or hit.kind not in ("write", "sync", "mkdir"), hit
    if case.failed:
        reason = re.compile(f"PnetCDF|{os.strerror(errno.EIO)}")
        the_failure(case.calls).mentions(reason, Path(case.sets).parent)
        assert the_failure(case.calls)["code"] == Code.IO


@pytest.fixture(params=DRIVERS, ids=str)
def scratch(scratch, request, monkeypatch):
    """Gives the sweeps a model that writes this format, and readers for it, before their seed."""
    storage = request.param

    def check_sets(directory):
        for path in sets(directory):
            storage.check_set(path, {name: values(name, step_of(path)) for name in NAMES})
        return steps_in(directory)

    def holds(path, name, step):
        try:
            storage.check(path, values(name, step))
        except AssertionError:
            return False
        return True

    def step_in(path, name):
        (step,) = (step for step in (1, 2) if holds(path, name, step))
        return step

    def check_split_group(directory):
        """An exchange of names leaves the old parts under the temporary name for a moment."""
        steps = [step_in(f"{directory}/{name}.nc", name) for name in NAMES]
        if len(set(steps)) > 1:
            late = NAMES[steps.index(1)]
            spare = [path for path in Path(directory).iterdir() if path.stem not in NAMES]
            assert any(holds(path, late, 2) for path in spare), "no whole pair can be had"
        return steps

    if storage.split:
        monkeypatch.setattr(sweeps, "check_group", check_split_group)
    monkeypatch.setattr(sweeps, "Model", functools.partial(Model, **storage.settings))
    monkeypatch.setattr(sweeps, "check_sets", check_sets)
    monkeypatch.setattr(sweeps, "step_in", step_in)
    if storage.format == "pnetcdf":
        # OMPIO hangs if an open fails on one rank alone, which is tested in
        # formats/test_failures_of_other_systems.py.
        monkeypatch.setitem(SHIM, "mca", SHIM["mca"] | {"io": "^ompio"})
        monkeypatch.setattr(sweeps, "check_report", check_pnetcdf_report)
    return scratch


def test_whichever_call_of_a_set_fails_a_whole_set_is_restored(writers):
    sweeps.test_whichever_call_of_a_set_fails_a_whole_set_is_restored_and_the_next_succeeds(writers)


def test_whenever_the_disk_dies_for_good_the_next_job_resumes():
    sweeps.test_whenever_the_disk_dies_for_good_the_next_job_resumes_and_clears_up()


def test_whichever_call_of_a_group_fails_a_pair_survives():
    sweeps.test_whichever_call_of_a_group_fails_each_file_is_whole_and_a_pair_survives(2)


def test_a_job_killed_at_any_call_of_a_set_resumes_from_a_whole_one():
    sweeps.test_a_job_killed_at_any_call_of_a_set_resumes_from_a_whole_one_and_clears_up(2, 1)


def test_a_job_killed_at_any_call_of_a_group_leaves_whole_files():
    sweeps.test_a_job_killed_at_any_call_of_a_group_leaves_whole_files_and_clears_up(0, 1)


def test_every_write_of_a_set_is_synced_by_its_rank_before_the_set_is_published(writers):
    calls = sweeps.rehearse("set", writers, sweeps.CHANGES)
    (publish,) = (call for call in calls if call.target.endswith("_step2") and call.kind != "link")
    written = {
        call.path for call in calls if call.kind == "write" and "locktest" not in call.path.name
    }
    assert len(written) >= 3
    for path in written:
        sweeps.assert_durable(calls, path, publish.began)
        made = max(c.ended for c in calls if c.kind == "create" and c.path == path)
        assert sweeps.synced(calls, path.parent, made, publish.began)

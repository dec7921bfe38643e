"""A manifest proves a set, and a restore is found, refused or cold."""

import os
import shutil
from pathlib import Path

import pytest

from faults import EVERY_KIND, SHIM, Fault
from files import listing, open_raw
from harness import Code, Job, assert_mentions, clock, run
from runs import Model, check_sets, contents, latest, sets, steps_in
from small_model import weather
from states import State


def refusal(code, **settings):
    job = Model(**settings)
    restore = job.restore(expect=code)
    run(job)
    return restore


def test_a_restore_says_in_one_line_whether_it_started_cold_or_what_it_took():
    cold, warm = Model(log=True), Model(log=True)
    cold.call("restore", clock=clock(0))
    lines = run(cold, Model().checkpoints(1), warm.resumed(1)).said
    first, second = (line for line in lines if "cold" in line or "restored" in line)
    assert_mentions(first, "starting cold", "checkpoints")
    assert_mentions(second, "restored", "000001_step1")


NAMES = ["good", ".hidden", "000001_step1.bak", "000009_step1", "000001_step7", "1_step1"]


@pytest.mark.parametrize("name", NAMES)
def test_the_only_set_under_another_name_is_refused_until_it_is_start_from(name):
    run(Model().checkpoints(1))
    sets()[0].rename(Path("checkpoints", name))
    os.unlink("checkpoints/latest")
    before = contents("checkpoints")
    refusal(Code.CONFLICT).mentions(name, "start_from")
    run(Model(start_from=Path("checkpoints", name), keep=1).resumed(1).checkpoints(2, 3))
    assert contents(Path("checkpoints", name)) == before and latest() == 3


def test_a_copy_under_a_higher_number_is_not_the_newest():
    run(Model().checkpoints(1, 2))
    shutil.copytree(sets()[0], "checkpoints/000050_step1")
    (said,) = run(Model(keep=1).resumed(2).checkpoints(3)).said
    assert_mentions(said, "renamed", "000050_step1")
    assert listing("checkpoints") == ["000050_step1", "000051_step3", "latest"]


def test_a_latest_that_the_user_has_moved_back_is_reported_but_not_one_that_a_kill_left_behind():
    run(Model().checkpoints(1, 2))
    os.unlink("checkpoints/latest")
    os.symlink("000001_step1", "checkpoints/latest")
    (said,) = run(Model().resumed(2)).said
    assert_mentions(said, "latest", "000001_step1", "not the newest")
    before = sets()[0].stat().st_mtime - 1
    os.utime("checkpoints/latest", (before, before), follow_symlinks=False)
    assert not run(Model().resumed(2)).said


def test_a_latest_that_leads_nowhere_stops_for_a_renamed_set_and_warns_of_one_that_is_gone():
    run(Model().checkpoints(1, 2))
    sets()[-1].rename("checkpoints/bad")
    refusal(Code.CONFLICT).mentions("latest", "000002_step2", "bad", "000001_step1")
    os.rename("checkpoints/bad", "elsewhere")
    archive = shutil.make_archive("checkpoints/000002_step2", "tar", "elsewhere")
    refusal(Code.CONFLICT).mentions("000002_step2.tar")
    os.unlink(archive)
    (said,) = run(Model().resumed(1).checkpoints(7)).said
    assert_mentions(said, "latest", "000002_step2", "gone")
    os.rename("elsewhere", "checkpoints/000002_step2")
    assert not run(Model().resumed(7)).said, "a set that comes back is older than those since"


def test_two_sets_with_one_number_are_told_apart_by_latest_or_refused():
    run(Model().checkpoints(1), Model(directory="other").checkpoints(5))
    sets("other")[0].rename("checkpoints/000001_step5")
    run(Model().resumed(1))
    os.unlink("checkpoints/latest")
    refusal(Code.CONFLICT).mentions("000001_step1", "000001_step5", "same number")


def test_what_only_looks_like_a_set_forbids_a_cold_start_and_other_things_do_not():
    for directory in "signs/000001_step1.tar", "plain/plots", "plain/.cairn-set-0123456789abcdef":
        os.makedirs(directory)
    Path("plain/plots/manifest.json").write_text('{"name": "a web page"}')
    refusal(Code.DAMAGED, directory="signs").mentions("000001_step1.tar")
    job = Model(directory="plain")
    restore = job.call("restore", clock=clock(0))
    run(job)
    assert not restore.answer


def test_a_run_whose_manifests_are_lost_never_falls_back_to_the_run_before():
    run(Model().checkpoints(1), Model().checkpoints(8, 9))
    for path in sets()[1:]:
        (path / "manifest.json").unlink()
    refusal(Code.CONFLICT).mentions("another run", "000001_step1")


def test_a_start_from_that_has_no_effect_is_named_even_with_the_log_off():
    run(Model().checkpoints(1, 2))
    (said,) = run(Model(start_from=sets()[0]).resumed(2)).said
    assert_mentions(said, "start_from", "no effect", "new directory")


def test_a_sets_files_carry_its_step_and_date_and_named_files_do_not():
    job = Model(format="ocean=cdf2")
    job.checkpoint(7, 2024, 2, 29, 6, 30, 0)
    job.states["atmos"].write("named.nc")
    job.checkpoint(2**40)
    run(job)
    for name in "atmos.nc", "ocean.nc":
        with open_raw(sets()[0] / name) as dated, open_raw(sets()[1] / name) as undated:
            assert dated.__dict__ == {"cairn_step": 7, "cairn_date": "2024-02-29 06:30:00"}
            assert undated.__dict__ == {"cairn_step": 2**40}
    with open_raw("named.nc") as file:
        assert not file.__dict__


@pytest.mark.parametrize("settings", [{}, {"keep": 2, "keep_every": "1 step"}], ids=["all", "keep"])
def test_a_checkpoint_makes_as_many_file_calls_beside_sixty_sets_as_beside_five(settings):
    jobs, faults = [], []
    for count in 5, 60:
        job = Model(1, directory=f"beside{count}", **settings).checkpoints(*range(1, count + 1))
        faults.append(Fault(job, kinds=EVERY_KIND))
        jobs.append(job.checkpoints(count + 1))
    run(*jobs, **SHIM)
    few, many = (len(fault.calls()) for fault in faults)
    assert few == many and steps_in("beside60") == list(range(1, 62))
    assert check_sets("beside5") == list(range(1, 7))


def test_a_restore_makes_file_calls_in_proportion_to_its_states():
    jobs, faults = [], []
    for count in 10, 40:
        first, second = (Job(1, directory=f"states{count}") for _ in range(2))
        faults.append(Fault(second, kinds=EVERY_KIND))
        for job in first, second:
            states = [State(job, f"s{n}").add({"time": weather()["time"]}) for n in range(count)]
        first.call("checkpoint", clock=clock(1))
        for state in states:
            state.call("ask_length", path=None, dim="lat")
        second.call("restore", clock=clock(0))
        jobs += [first, second]
    run(*jobs, **SHIM)
    few, many = (len(fault.calls()) for fault in faults)
    assert few < many <= 4 * few

"""The benchmark's cases, verdicts, tables and chart, on made-up samples. Nothing here is timed."""

from xml.etree import ElementTree

import chart
import pytest
import report
from cases import GROUPS, jobs_of
from figures import Figures
from jobs import Result, Run, load
from render import merge
from targets import judge

JOBS = {(job.case, job.system): job for job in jobs_of(GROUPS, 1)}


def results(case, **systems):
    return [Result(JOBS[case, name.replace("_", "-")], own) for name, own in systems.items()]


def checks(*measured):
    judged = judge(Figures(sum(measured, [])))
    return {(check.what, check.wanted): check for own in judged.values() for check in own}


def whole_run(ours, peers):
    """Every job, with each time of Cairn's the same, and each of its peers' too."""
    run = Run(2, "MPI", 1, 1)
    for job in JOBS.values():
        seconds = ours if job.system in ("cairn", "inline", "fortran", "fast") else peers
        names = "stall first_stall durable cold warm startup finalize memcpy disk_write".split()
        samples = {name: [seconds] for name in (["time"] if job.command else names)}
        if "interval-ms" in job.options:
            samples = {"wall": [1 + seconds * (job.system != "none")]}
        samples |= {"percent": [0.5]} if job.group == "costs" else {"peak_mib": [100]}
        run.results.append(Result(job, {} if job.impossible else samples, job.impossible))
    return run


def test_a_seed_gives_the_same_cases_each_time_and_another_seed_other_ones():
    assert list(jobs_of(["shapes"], 7)) == list(jobs_of(["shapes"], 7))
    assert all(a != b for a, b in zip(jobs_of(["shapes"], 7), jobs_of(["shapes"], 8)))


def test_any_seed_gives_each_rank_a_tile_of_a_middling_state():
    for job in (job for seed in range(50) for job in jobs_of(["shapes", "restores"], seed)):
        assert 90e6 < job.bytes < 300e6 and job.ranks <= 32
        assert job.options["nx"] <= job.options["n"] and job.options["ny"] <= 6 * job.options["n"]
        assert job.options.get("states", 1) <= job.options["fields"]


def test_no_job_is_listed_twice():
    assert len(JOBS) == len(list(jobs_of(GROUPS, 1)))


def test_a_peer_is_judged_by_the_median_of_its_better_way():
    measured = results(
        "A",
        cairn={"stall": [0.1, 0.1, 9]},
        pio_dedicated={"stall": [1, 1, 0.01]},
        pio_inline={"stall": [0.3, 0.3, 0.3]},
    )
    check = checks(measured)["A: stall, ParallelIO / Cairn", ">= 4"]
    assert (check.value, check.met) == (pytest.approx(3), False)


@pytest.mark.parametrize("disk, met", [(0.91, True), (0.89, False)])
def test_nine_tenths_of_the_disks_rate_meets_a_target_for_durable_time(disk, met):
    ours, theirs = {"durable": [1], "disk_write": [disk]}, {"durable": [1.5]}
    judged = checks(
        results("A", cairn=ours, inline={"durable": [1]}, adios2=theirs, gatherv=theirs)
    )
    assert judged["A: durable, ADIOS2 / Cairn", ">= 2"].met is met
    assert judged["A (inline): durable, Gatherv / Cairn", ">= 2"].met is met


@pytest.mark.parametrize("case, figure", [("A", "warm"), ("A, tmpfs", "durable")])
def test_the_limit_excuses_nothing_that_is_not_on_a_disk(case, figure):
    ours = {name: [1] for name in (figure, "memcpy", "disk_read", "disk_write")}
    judged = checks(results(case, cairn=ours, pio_inline={figure: [1.5]}))
    assert [check.met for (_, wanted), check in judged.items() if wanted == ">= 2"] == [False]


def test_a_peer_that_did_not_run_gives_no_verdict():
    assert not checks(results("A", cairn={"stall": [0.1]}))


def test_compression_is_judged_against_nccopy_the_peers_and_the_plain_stall():
    fast = {"stall": [0.2], "durable": [1], "file_mb": [103]}
    judged = checks(
        results("A", cairn={"stall": [0.1]}, fast=fast, adios2={"durable": [0.9]}),
        results("compress A", nccopy={"time": [26], "file_mb": [100]}),
    )
    assert {what: check.met for (what, _), check in judged.items()} == {
        "A (fast): durable, ADIOS2 / Cairn": False,
        "A (fast): durable, nccopy / Cairn": True,
        "A: size, fast / nccopy": False,
        "A: stall, fast / cairn": False,
    }


def test_ten_checkpoints_are_judged_by_what_they_add_to_the_model_alone():
    walls = {"none": 10, "cairn": 11, "adios2": 11.5, "gatherv": 30}
    measured = results("ten checkpoints", **{name: {"wall": [s]} for name, s in walls.items()})
    check = checks(measured)["ten checkpoints: time added, ADIOS2 / Cairn", ">= 2"]
    assert (check.value, check.met) == (pytest.approx(1.5), False)


def test_a_whole_run_gives_every_target_a_verdict_and_renders_the_same_from_json(tmp_path):
    run = whole_run(ours=0.1, peers=4)
    run.save(tmp_path / "run.json")
    text = report.markdown(load(tmp_path / "run.json"))
    assert text == report.markdown(run)
    assert all(judge(Figures(run.results)).values())
    assert "ADIOS2 has no index maps" in text and "partial" not in text


@pytest.mark.parametrize("peers, lost", [(4, False), (0.05, True)])
def test_the_tables_and_the_chart_show_the_cases_that_cairn_loses(peers, lost):
    run = whole_run(ours=0.1, peers=peers)
    run.results = [r for r in run.results if r.job.group not in ("formats", "variants")]
    fills = {shape.get("fill") for shape in ElementTree.fromstring(chart.svg(run))}
    assert (chart.LOST in fills, chart.WON in fills) == (lost, not lost)
    assert ("Where a peer is faster" in report.markdown(run)) is lost


def test_a_later_run_replaces_its_own_jobs_but_only_with_the_same_seed():
    first = Run(2, "MPI", 1, 1, results("A", cairn={"stall": [1]}, adios2={"stall": [2]}))
    later = Run(2, "MPI", 1, 1, results("A", cairn={"stall": [3]}))
    assert [r.samples["stall"] for r in merge([first, later]).results] == [[3], [2]]
    with pytest.raises(ValueError, match="seed"):
        merge([first, Run(2, "MPI", 2, 1)])

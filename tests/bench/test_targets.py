"""The benchmark's verdicts, on made-up samples. Nothing here is timed."""

import pytest
from cases import job
from launch import Result
from targets import judge


def verdicts(case="disk", **systems):
    results = [
        Result(job(case, "A", name.replace("_", "-"), {}), {"writer_mib": [100]} | samples)
        for name, samples in systems.items()
    ]
    return {verdict.what: verdict for verdict in judge(results)}


def test_a_peer_is_judged_by_the_median_of_its_better_way():
    verdict = verdicts(
        cairn={"stall": [0.1, 0.1, 9]},
        pio_dedicated={"stall": [1, 1, 0.01]},
        pio_inline={"stall": [0.3, 0.3, 0.3]},
    )["stall, A: ParallelIO / Cairn"]
    assert (verdict.value, verdict.met) == (pytest.approx(3), False)


@pytest.mark.parametrize("disk, met", [(0.91, True), (0.89, False)])
def test_nine_tenths_of_the_disks_rate_meets_a_target_for_durable_time(disk, met):
    judged = verdicts(cairn={"durable": [1], "disk_write": [disk]}, adios2={"durable": [1.5]})
    assert judged["durable, A: ADIOS2 / Cairn"].met is met


def test_the_disk_does_not_excuse_a_warm_restore():
    judged = verdicts(cairn={"warm": [1], "disk_read": [1]}, pio_inline={"warm": [1.5]})
    assert not judged["warm, A: ParallelIO / Cairn"].met


def test_a_peer_that_did_not_run_gives_no_verdict():
    assert not [what for what in verdicts(cairn={"stall": [0.1]}) if "stall" in what]


def test_a_file_that_never_appeared_is_a_miss():
    judged = verdicts("background: TCP, poll", cairn={"appeared": [0], "durable": [40]})
    assert not judged["file appears, A, background: TCP, poll"].met


def test_compression_is_judged_against_nccopy_the_peers_and_the_plain_stall():
    judged = verdicts(
        "formats",
        cairn={"stall": [0.1]},
        fast={"stall": [0.2], "durable": [1], "file_mb": [103]},
        nccopy={"durable": [26], "file_mb": [100]},
        adios2={"durable": [0.9]},
        pio_inline={"durable": [2]},
    )
    assert {what: verdict.met for what, verdict in judged.items()} == {
        "durable, A: ParallelIO / fast": True,
        "durable, A: ADIOS2 / fast": False,
        "durable, A: nccopy / fast": True,
        "file_mb, A: fast / nccopy": False,
        "stall, A: fast / netcdf4": False,
        "writer MiB, A, formats, fast": True,
    }


def test_pnetcdf_is_judged_against_parallelio_and_other_formats_against_netcdf4():
    judged = verdicts(
        "formats",
        cairn={"durable": [1]},
        cdf5={"durable": [1.4]},
        binary={"durable": [1.6], "writer_mib": [300]},
        pnetcdf={"durable": [3]},
        pio_inline={"durable": [4]},
    )
    missed = {what for what, verdict in judged.items() if not verdict.met}
    assert missed == {"durable, A: binary / netcdf4", "writer MiB, A, formats, binary"}
    assert {"durable, A: ParallelIO / pnetcdf", "durable, A: cdf5 / netcdf4"} < set(judged)

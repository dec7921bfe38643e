"""The log, the figures and the trace tell the same story, record for record."""

import collections
import errno
import json
import os
import re
from pathlib import Path

import pytest

from faults import SHIM, Fault, assert_aborted
from harness import Code, assert_mentions, run
from runs import NAMES, Model, sets, values

OUTPUTS = dict(log=True, stats_file="stats.jsonl", trace_file="trace.json")
SET_BYTES = sum(field.values.nbytes for name in NAMES for field in values(name, 0).values())
WROTE = re.compile(r"cairn: wrote (.+): (\S+) MB, stall (\S+) s, durable in (\S+) s, (\d+) MB/s")


def records():
    return [json.loads(line) for line in Path("stats.jsonl").read_text().split("\n")[:-1]]


def traced_paths():
    """Checks that each span begins and then ends, as Perfetto needs, and gives whose they are."""
    spans = collections.defaultdict(list)
    for event in json.loads(Path("trace.json").read_text()):
        if event["ph"] != "M":
            spans[event["cat"], event["id"], event["name"]].append(event)
    for begin, end in spans.values():
        assert (begin["ph"], end["ph"]) == ("b", "e") and 0 <= begin["ts"] <= end["ts"]
    return list(dict.fromkeys(begin["args"]["path"] for begin, _ in spans.values()))


def check_line(line, record):
    path, size, stall, durable, rate = WROTE.fullmatch(line).groups()
    assert path == record["path"] and record["bytes"] == SET_BYTES
    assert float(size) == pytest.approx(SET_BYTES / 1e6, rel=1e-3)
    assert float(stall) == pytest.approx(record["stall"], abs=1e-3) and record["stall"] > 0
    assert float(durable) == pytest.approx(record["durable"], abs=1e-3)
    assert record["rate"] == pytest.approx(SET_BYTES / record["durable"])
    assert int(rate) == pytest.approx(record["rate"] / 1e6, abs=1)


@pytest.mark.parametrize(
    "ranks, writers", [(4, 0), (4, 2), pytest.param(90, 6, marks=pytest.mark.slow)]
)
def test_the_log_the_api_the_json_and_the_trace_agree(ranks, writers):
    job = Model(ranks, writers, inline_writers=2, **OUTPUTS).checkpoints(1, 2, 3)
    job.call("wait")
    stats = job.call("get_stats")
    *lines, closing = run(job, timeout=300).said
    *checkpoints, summary = records()

    assert len(lines) == len(checkpoints) == stats["published"] == summary["published"] == 3
    for line, record in zip(lines, checkpoints):
        check_line(line, record)
    paths = [str(path.resolve()) for path in sets()]
    assert [record["path"] for record in checkpoints] == traced_paths() == paths
    assert [record["step"] for record in checkpoints] == [1, 2, 3]
    for key in ("bytes", "stall", "durable"):
        assert stats["last"][key] == pytest.approx(checkpoints[-1][key])
        assert stats["total"][key] == pytest.approx(sum(record[key] for record in checkpoints))
        assert stats["total"][key] == pytest.approx(summary[key])
    assert_mentions(closing, "3 written", "0 failed", summary["advice"])


def test_the_stall_ends_with_the_call_and_durable_includes_the_disk():
    job = Model(2, 1, **OUTPUTS)
    Fault(job, "delay 0.5", "sync", "*/manifest.json")
    before = job.call("usage")
    job.checkpoint(1)
    after = job.call("usage")
    run(job, **SHIM)
    held = max(
        after.results[r]["usage"]["wall"] - before.results[r]["usage"]["wall"] for r in (0, 1)
    )
    assert 0 < records()[0]["stall"] <= held and records()[0]["durable"] >= 0.5


def test_the_summary_says_whether_more_or_fewer_writers_would_help():
    idle, behind = Model(2, 2, directory="idle", log=True), Model(2, 1, log=True)
    inline = Model(2, 0, directory="inline", log=True)
    idle.checkpoints(1).call("wait")
    Fault(behind, "delay 0.1", "create")
    behind.checkpoints(*range(1, 7))
    idle.call("sleep", seconds=3)
    said = run(idle, behind, inline.checkpoints(1), **SHIM).said
    summaries = [line for line in said if " written " in line]
    assert len(summaries) == 3
    for advice in ("fewer would do", "more writers would help", "writer ranks would take"):
        assert any(advice in line for line in summaries), summaries


def test_a_failure_is_recorded_and_a_later_job_appends_to_the_figures():
    job = Model(**OUTPUTS)
    Fault(job, f"fail {errno.ENOSPC}", "write", "*/atmos.nc", last=1)
    job.try_checkpoint(1)
    run(job, Model(**OUTPUTS).checkpoints(2), **SHIM)
    assert [r["event"] for r in records()] == ["failure", "summary", "checkpoint", "summary"]
    assert_mentions(records()[0]["message"], "atmos.nc", os.strerror(errno.ENOSPC))
    assert (records()[0]["code"], records()[1]["failed"]) == (Code.IO, 1)


def test_the_figures_and_the_trace_of_a_killed_job_parse():
    job = Model(**OUTPUTS).checkpoints(1, 2)
    Fault(job, "kill", "sync")
    assert_aborted(run(job.checkpoints(3), check=False, **SHIM))
    assert [record["path"] for record in records()] == traced_paths()
    assert len(records()) == 2


def test_a_path_stays_text_in_the_figures_and_the_trace():
    name = 'a "%s%n" \\ é\t},\n].nc'
    job = Model(**OUTPUTS)
    job.states["atmos"].write(name)
    run(job)
    assert [records()[0]["path"]] == traced_paths() == [str(Path(name).resolve())]


def test_an_output_that_cannot_be_opened_is_found_at_start_up():
    jobs = {key: Model(**{key: "nowhere/out"}) for key in ("stats_file", "trace_file")}
    for job in jobs.values():
        job.init.expect = Code.IO
    run(*jobs.values())
    for key, job in jobs.items():
        job.init.mentions(key, "nowhere/out")

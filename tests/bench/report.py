"""A run's results, as tables and as JSON."""

import json
import os
from dataclasses import asdict
from statistics import median

from launch import Result
from targets import Figures, Verdict

TIMES = ("stall", "durable", "cold", "warm")


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join(lines) + "\n" if len(rows) > 1 else ""


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def cell(result: Result, figure: str, figures: Figures) -> str:
    """The median and, for another system, its ratio to Cairn's."""
    if figure not in result.samples:
        return "-"
    value = median(result.samples[figure])
    ours = figures.of(result.job.case, result.job.workload, figure)
    if ours and result.job.system != "cairn":
        return f"{number(value)} ({number(value / median(ours))}x)"
    return number(value)


def medians(results: list[Result]) -> str:
    figures = Figures(results)
    rows = [
        ["case", "load", "system", *(f"{name}, s" for name in TIMES), "writer, MiB", "file, MB"]
    ]
    for result in results:
        if "durable" in result.samples:
            cells = [cell(result, figure, figures) for figure in (*TIMES, "writer_mib", "file_mb")]
            if result.samples.get("appeared") == [0]:
                cells[TIMES.index("durable")] = "never"
            rows.append([result.job.case, result.job.workload, result.job.system, *cells])
    return table(rows)


def limits(results: list[Result]) -> str:
    rows = [["limit", "load", "s", "GB/s", "slowest", "fastest"]]
    for result in results:
        for figure in ("memcpy", "disk_write", "disk_read"):
            if times := result.samples.get(figure):
                rates = (result.job.bytes / 1e9 / pick(times) for pick in (median, max, min))
                rows.append([figure, result.job.workload, *map(number, (median(times), *rates))])
    return table(rows)


def shares(results: list[Result]) -> str:
    rows = [["case", "%", "least", "most"]]
    for result in results:
        if values := result.samples.get("percent"):
            rows.append([result.job.case, *(number(pick(values)) for pick in (median, min, max))])
    return table(rows)


def verdicts(judged: list[Verdict]) -> str:
    rows = [["target", "measured", "wanted", "", ""]]
    rows += [
        [v.what, number(v.value), v.target, "met" if v.met else "MISSED", v.note] for v in judged
    ]
    return table(rows)


def omissions(results: list[Result]) -> str:
    rows = [["not measured", "load", "system", "why"]]
    for result in results:
        if why := result.skipped or (result.failure and "FAILED"):
            rows.append([result.job.case, result.job.workload, result.job.system, why])
    return table(rows)


def as_text(results: list[Result], judged: list[Verdict]) -> str:
    tables = [make(results) for make in (medians, limits, shares, omissions)] + [verdicts(judged)]
    return "\n".join(filter(None, tables))


def as_json(results: list[Result], judged: list[Verdict], mpi: str) -> str:
    document = {
        "cores": len(os.sched_getaffinity(0)),
        "mpi": mpi,
        "results": [asdict(result) | {"bytes": result.job.bytes} for result in results],
        "targets": [asdict(verdict) for verdict in judged],
    }
    return json.dumps(document, indent=1) + "\n"

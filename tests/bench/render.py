"""Prints the tables and verdicts of saved runs as Markdown, and draws their chart."""

import argparse
from pathlib import Path

import chart
import report
from jobs import Run, load


def merge(runs: list[Run]) -> Run:
    """A later run's jobs replace the same jobs of an earlier one."""
    if len({(run.cores, run.mpi, run.seed, run.shrink) for run in runs}) > 1:
        raise ValueError("the runs differ in their seed, shrinking, cores or MPI")
    latest = {(r.job.case, r.job.system): r for run in runs for r in run.results}
    return Run(runs[0].cores, runs[0].mpi, runs[0].seed, runs[0].shrink, list(latest.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", metavar="JSON", help=merge.__doc__)
    parser.add_argument("--svg", type=Path, metavar="FILE", help="where to draw the chart")
    parser.add_argument("--met", action="store_true", help="list the checks that were met too")
    arguments = parser.parse_args()
    try:
        run = merge([load(path) for path in arguments.runs])
        if arguments.svg:
            arguments.svg.write_text(chart.svg(run), encoding="utf-8")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    except (KeyError, TypeError):
        parser.error("that is not the JSON of ./dev bench --json")
    print(report.markdown(run, arguments.met), end="")


if __name__ == "__main__":
    main()

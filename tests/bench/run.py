"""Measures Cairn against the machine's limits and its peers, in one run."""

import argparse
import os
import shlex
import signal
import sys
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

import report
from cases import GROUPS, jobs_of
from jobs import Job, Run
from launch import Launcher
from runner import Runner
from systems import SYSTEMS


def some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        spellings = {choice.lower(): choice for choice in choices}
        try:
            return [spellings[name.strip().lower()] for name in text.split(",")]
        except KeyError as name:
            raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(choices)}")

    return parse


def positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def directory(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a directory")
    return Path(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="groups:\n"
        + "\n".join(f"  {name:12}{jobs.__doc__}" for name, jobs in GROUPS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--build", type=directory, required=True, help=argparse.SUPPRESS)
    add("--cases", type=some_of(GROUPS), metavar="LIST", help="of the groups below")
    add("--systems", type=some_of(SYSTEMS), metavar="LIST", help=f"of {', '.join(SYSTEMS)}")
    add("--match", default="", metavar="TEXT", help="only the case so named, or those with TEXT")
    add("--seed", type=positive, default=1, metavar="N", help="draws the sizes and shapes (1)")
    add("--list", action="store_true", help="name the jobs, and run none")
    add("--repeats", type=positive, metavar="N", help="of each job that is repeated (5)")
    add("--no-restore", action="store_true", help="time writes only")
    add("--no-limits", action="store_true", help="do not time memcpy and the disk")
    add("--shrink", type=positive, default=1, metavar="N", help="divide the levels by N")
    add("--directory", type=directory, help="on the disk to measure (the build directory)")
    add("--tmpfs", type=directory, default="/dev/shm", metavar="DIRECTORY", help="(/dev/shm)")
    add("--json", type=Path, metavar="FILE", help="keep every sample there, after each job")
    add("--command", type=Path, metavar="FILE", help="a cairn command from another build")
    add("--under", default="", metavar="COMMAND", help="start what is timed under, say, perf")
    return parser.parse_args()


def adjusted(job: Job, arguments: argparse.Namespace) -> Job:
    options = {"repeats": 5} | job.options
    options["levels"] = max(1, options["levels"] // arguments.shrink)
    if "interval-ms" in options:
        options["interval-ms"] = max(1, options["interval-ms"] // arguments.shrink)
    if arguments.repeats and options["repeats"] > 1:
        options["repeats"] = arguments.repeats
    if arguments.no_restore and not options.get("existing"):
        options["restore"] = 0
    if arguments.no_limits:
        options["limits"] = 0
    return replace(job, options=options)


def chosen_jobs(arguments: argparse.Namespace) -> Iterator[Job]:
    jobs = list(jobs_of(arguments.cases, arguments.seed))
    text = arguments.match.strip().lower()
    named = [job for job in jobs if job.case.lower() == text]
    for job in named or [job for job in jobs if text in job.case.lower()]:
        if job.system in (arguments.systems or SYSTEMS):
            yield adjusted(job, arguments)


def run_aloud(runner: Runner, jobs: list[Job], run: Run, json: Path | None) -> None:
    begin = time.monotonic()
    for job in jobs:
        print(f"{job.case}: {job.system}: ", end="", file=sys.stderr, flush=True)
        result = runner.run(job)
        took = f"{result.seconds:.1f} s, {time.monotonic() - begin:.0f} s in all"
        print(result.failure or result.skipped or took, file=sys.stderr)
        run.results.append(result)
        if json:
            run.save(json)


def main() -> int:
    """Fails if a program did, or wrote a wrong value. A missed target is only reported."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    arguments = parse_arguments()
    if not (jobs := list(chosen_jobs(arguments))):
        sys.exit("./dev bench: no case has all that these options ask for; --list names them")
    if arguments.list:
        print(report.listing(jobs), end="")
        return 0
    launcher = Launcher(arguments.build, arguments.command, shlex.split(arguments.under))
    run = Run(len(os.sched_getaffinity(0)), launcher.version, arguments.seed, arguments.shrink)
    with Runner(launcher, arguments.directory or arguments.build, arguments.tmpfs) as runner:
        run_aloud(runner, jobs, run, arguments.json)
    print("\n" + report.markdown(run), end="")
    return any(result.failure for result in run.results)


if __name__ == "__main__":
    try:
        sys.exit(int(main()))
    except KeyboardInterrupt:
        sys.exit("interrupted")

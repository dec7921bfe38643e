"""Measures Cairn against the machine's limits and its peers, in one run."""

import argparse
import signal
import sys
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

import report
from cases import CASES, DEFAULT_CASES, SYSTEMS, WORKLOADS
from launch import Job, Launcher, Result
from targets import judge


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
        epilog="cases:\n" + "\n".join(f"  {name:12}{case.__doc__}" for name, case in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--build", type=directory, required=True, help=argparse.SUPPRESS)
    for name, choices in (("cases", CASES), ("workloads", WORKLOADS), ("systems", SYSTEMS)):
        add(f"--{name}", type=some_of(choices), metavar="LIST", help=f"of {','.join(choices)}")
    add("--match", default="", metavar="TEXT", help="only cases whose full name holds this")
    add("--repeats", type=positive, default=5, metavar="N", help="after one warm-up (5)")
    add("--no-restore", action="store_true", help="time writes only")
    add("--no-limits", action="store_true", help="do not time memcpy and the disk")
    add("--shrink", type=positive, default=1, metavar="N", help="divide the levels by N")
    add("--directory", type=directory, help="on the disk to measure (the build directory)")
    add("--tmpfs", type=directory, default="/dev/shm", metavar="DIRECTORY", help="(/dev/shm)")
    add("--json", type=argparse.FileType("w"), metavar="FILE", help="write every sample there")
    return parser.parse_args()


def chosen_jobs(arguments: argparse.Namespace) -> Iterator[Job]:
    for job in (job for name in arguments.cases or DEFAULT_CASES for job in CASES[name]()):
        if job.workload in WORKLOADS and job.workload not in (arguments.workloads or WORKLOADS):
            continue
        if job.system not in (arguments.systems or SYSTEMS):
            continue
        if arguments.match.lower() not in job.case.lower():
            continue
        options = {"repeats": arguments.repeats} | job.options
        options["levels"] = max(1, options["levels"] // arguments.shrink)
        if arguments.no_restore:
            options["restore"] = 0
        if arguments.no_limits:
            options["limits"] = 0
        yield replace(job, options=options)


def run_aloud(launcher: Launcher, job: Job) -> Result:
    print(f"{job.case}, {job.workload}, {job.system}: ", end="", file=sys.stderr, flush=True)
    begin = time.monotonic()
    result = launcher.run(job)
    print(result.failure or result.skipped or f"{time.monotonic() - begin:.0f} s", file=sys.stderr)
    return result


def main() -> int:
    """Fails if a program did, or wrote a wrong value. A missed target is only reported."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    arguments = parse_arguments()
    launcher = Launcher(arguments.build, arguments.directory or arguments.build, arguments.tmpfs)
    results = [run_aloud(launcher, job) for job in chosen_jobs(arguments)]
    if not results:
        sys.exit("./dev bench: no case has all that these options ask for")
    # The targets are set for the full sizes.
    verdicts = judge(results) if arguments.shrink == 1 else []
    if arguments.json:
        arguments.json.write(report.as_json(results, verdicts, launcher.version))
    if arguments.json is not sys.stdout:
        print("\n" + report.as_text(results, verdicts), end="")
    return any(result.failure for result in results)


if __name__ == "__main__":
    try:
        sys.exit(int(main()))
    except KeyboardInterrupt:
        sys.exit("interrupted")

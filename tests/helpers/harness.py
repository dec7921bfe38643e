"""Scripts for driver.c. A test records a job's calls, runs it, and then looks at the answers.

    job = Job(ranks=2, writers=1)
    state = job.handle()
    job.call("add_state", name="ocean", made=state)
    job.call("add_dim", state=state, name="x", length=4, start=Each([0, 1]), count=3)
    job.call("add_field", state=state, name="h", type=9, dims="x", data=job.load(np.zeros(3)))
    prepare = job.call("prepare", expect=Code.LAYOUT)
    run(job)
    prepare.mentions("h")

`run` fails the test unless every call returned what it expected, by default CAIRN_OK.
states.py builds whole states out of such calls.
"""

import enum
import json
import re
import tempfile
from pathlib import Path

import numpy as np

from launcher import Launch, program

Code = enum.IntEnum(
    "Code", "OK USAGE SETTING LAYOUT IO MISMATCH DAMAGED CHECKSUM CONFLICT MEMORY", start=0
)
ANY_ERROR = tuple(Code)[1:]
ANY_CODE = tuple(Code)
UNLIMITED, SHARED_EDGES = 1, 2
OPTIONAL, WRITE_ONLY = 1, 2
DUE_SCHEDULE, DUE_SIGNAL, DUE_STOP_FILE, DUE_WALLTIME = 1, 2, 4, 8


class Each(list):
    """An argument with one value for each compute rank."""


def on_rank(value, rank):
    return value[rank] if isinstance(value, Each) else value


def clock(step, *date):
    return [step, *date, *[0] * (6 - len(date))]


def assert_mentions(message, *essentials):
    """Each is a whole word, number or phrase, a shape given as a tuple, or a compiled pattern."""
    for essential in essentials:
        if isinstance(essential, re.Pattern):
            pattern = essential.pattern
        elif isinstance(essential, tuple):
            pattern = r"(?<!\d)" + r" ?x ?".join(map(str, essential)) + r"(?!\d)"
        else:
            pattern = rf"(?<!\w){re.escape(str(essential))}(?!\w)"
        assert re.search(pattern, message), f"{essential!r} is not in: {message}"


class Call:
    """One call on some ranks. After the run, `results` holds a dictionary for each of them."""

    def __init__(self, op, ranks, expect=Code.OK, arguments=None):
        self.op, self.ranks, self.expect = op, list(ranks), expect
        self.arguments = arguments or {}
        self.results = {}

    def __repr__(self):
        return f"{self.op}({str(self.arguments)[:300]})"

    def __getitem__(self, key):
        """A part of the result on which all ranks must agree."""
        values = [self.results[rank].get(key) for rank in self.ranks]
        assert values.count(values[0]) == len(values), f"ranks differ on {key} of {self}: {values}"
        return values[0]

    @property
    def answer(self):
        """The length, the count, `found`, `stop`, the reasons, or what was_read returned."""
        return self["answer"]

    def mentions(self, *essentials):
        for rank in self.ranks:
            assert_mentions(self.results[rank].get("message", ""), *essentials)

    def check(self):
        allowed = self.expect if isinstance(self.expect, tuple) else (self.expect,)
        for rank in self.ranks:
            assert rank in self.results, f"rank {rank} never finished {self}"
            code, message = Code(self.results[rank]["code"]), self.results[rank].get("message")
            assert code in allowed, f"{self} on rank {rank} gave {code.name}: {message}"
        if self.ranks:
            self["code"]


class Job:
    """One cairn_init to cairn_finalize, on `ranks` compute ranks and `size` ranks in all.

    Other keywords are settings, passed as CAIRN_<KEY>; None leaves one at its default.
    `start`, `init` and `finalize` are calls too, with results by world rank.
    """

    def __init__(self, ranks, writers=0, size=None, config=None, label="", **settings):
        self.ranks, self.config, self.label = ranks, config, label
        self.size = size or ranks + (writers or 0)
        defaults = {"writers": writers, "on_error": "return", "log": "false", "timeout": 60}
        self.environment = {
            f"CAIRN_{key.upper()}": str(value).lower() if isinstance(value, bool) else str(value)
            for key, value in {**defaults, **settings}.items()
            if value is not None
        }
        self.start, self.init, self.finalize = (
            Call(op, range(self.size)) for op in ("start", "init", "finalize")
        )
        self.calls, self.checks, self.handles = [], [], 0
        self.loads = [[] for _ in range(ranks)]
        self.directory = None

    def handle(self):
        """A number for a new state, block or buffer."""
        self.handles += 1
        return self.handles

    def call(self, op, on=None, expect=Code.OK, **arguments):
        """Records a call on the ranks in `on`, or all. `expect` is a code or a tuple of them."""
        self.calls.append(Call(op, range(self.ranks) if on is None else on, expect, arguments))
        return self.calls[-1]

    def load(self, array, on=None, buffer=None):
        """Copies an array into a new buffer, or over an old one. Gives [buffer, 0], its address."""
        buffer = buffer or self.handle()
        data = Each(np.asarray(on_rank(array, rank)).tobytes() for rank in range(self.ranks))
        call = self.call("load", on, buffer=buffer, size=Each(map(len, data)))
        for rank in call.ranks:
            self.loads[rank].append(data[rank])
        return [buffer, 0]

    def expect_memory(self, buffer, array, what):
        """Has the run check that the buffer holds the array at this point."""
        arrays = [np.asarray(on_rank(array, rank)) for rank in range(self.ranks)]
        dump = self.call("dump", buffer=buffer, size=Each(a.nbytes for a in arrays))

        def check():
            for rank, wanted in enumerate(arrays):
                path, offset = self.directory / f"dumps.{rank}", dump.results[rank]["offset"]
                found = np.fromfile(path, wanted.dtype, wanted.size, offset=offset)
                assert_same_bits(found.reshape(wanted.shape), wanted, f"{what} on rank {rank}")

        self.checks.append(check)

    def save(self, directory):
        self.directory = directory
        directory.mkdir()
        plan = {key: getattr(self, key) for key in ("size", "config", "environment", "handles")}
        (directory / "job.json").write_text(json.dumps(plan, default=str))
        for rank in range(self.ranks):
            script = [
                {k: on_rank(v, rank) for k, v in {"op": c.op, "call": i, **c.arguments}.items()}
                for i, c in enumerate(self.calls)
                if rank in c.ranks
            ]
            (directory / f"calls.{rank}").write_text(json.dumps(script, default=plain))
            with open(directory / f"loads.{rank}", "wb") as loads:
                loads.writelines(self.loads[rank])

    def collect(self):
        """Takes in the results so far. `start` has each rank's pid while the job still runs."""
        for path in self.directory.glob("results.*"):
            world_rank, model_rank = int(path.suffix[1:]), None
            for result in map(json.loads, path.read_text().split("\n")[:-1]):
                model_rank = result.get("model_rank", model_rank)
                if isinstance(result["call"], str):
                    getattr(self, result["call"]).results[world_rank] = result
                else:
                    self.calls[result["call"]].results[model_rank] = result

    @property
    def writer_ranks(self):
        return sorted(r for r, result in self.init.results.items() if result["model_rank"] < 0)

    def check(self):
        self.init.check()
        if self.init["code"] != Code.OK:
            return
        assert len(self.writer_ranks) == self.size - self.ranks, self.init.results
        for call in self.calls:
            call.check()
        if self.finalize.expect != Code.OK:  # only compute ranks are promised the error
            self.finalize.ranks = sorted(set(range(self.size)) - set(self.writer_ranks))
        self.finalize.check()
        for check in self.checks:
            check()

    def whereabouts(self):
        """For a run that died: the errors so far, and the call that each rank did not finish."""
        steps = {}
        for call in (self.init, *self.calls, self.finalize):
            for rank in call.ranks:
                if call.results.get(rank, {}).get("code"):
                    steps.setdefault(f"{call}: {call.results[rank].get('message')}", [])
        for rank in range(self.ranks):
            left = (c for c in self.calls if rank in c.ranks and rank not in c.results)
            steps.setdefault(f"unfinished: {next(left, self.finalize)}", []).append(rank)
        return "\n".join(f"  {step} {ranks or ''}" for step, ranks in steps.items())

    def __repr__(self):
        return f"job {self.label} on {self.ranks} of {self.size} ranks with {self.environment}"


def plain(value):
    return value.item() if isinstance(value, np.generic) else str(value)


def assert_same_bits(found, wanted, what):
    assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape), what
    if found.tobytes() != wanted.tobytes():
        bits = f"u{wanted.itemsize}"
        wrong = np.argwhere(np.atleast_1d(found.view(bits) != wanted.view(bits)))
        first = tuple(wrong[0])[: wanted.ndim]
        raise AssertionError(
            f"{what}: {len(wrong)} of {wanted.shape} values differ, from {first} to "
            f"{tuple(wrong[-1])}; the first is {found[first]!r} and should be {wanted[first]!r}"
        )


def start(*jobs, thread="single", **options):
    """Starts the jobs, one after another in one launch. The options are those of Launch."""
    scripts = Path(tempfile.mkdtemp(prefix="jobs-", dir=Path.cwd().parent))
    for number, job in enumerate(jobs):
        job.save(scripts / str(number))
    command = [program("driver"), thread, *(job.directory for job in jobs)]
    return Launch(max(job.size for job in jobs), command, **options)


def run(*jobs, check=True, **options):
    """Runs the jobs to the end and gives the Exit. Without `check`, any outcome will do."""
    ended = start(*jobs, **options).wait()
    print(ended.stdout, ended.stderr, *(job.directory for job in jobs[:1]))
    for job in jobs:
        job.collect()
    for job in jobs if check else ():
        if len(job.finalize.results) < job.size:
            raise AssertionError(f"{job} ended with status {ended.status}\n{job.whereabouts()}")
        try:
            job.check()
        except AssertionError as error:
            raise AssertionError(f"{job}\n{error}") from None
    assert not check or ended.status == 0, ended.stderr
    return ended

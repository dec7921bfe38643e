"""Faults from outside the product, through shims/faults.c, and the record of its file calls."""

import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

# Kinds of call, as the shim names them.
CHANGES = "create write reserve resize sync rename link mkdir remove"
# The shim records these only for a Fault that names them.
ON_REQUEST = "stat readlink list times chmod map stream"
EVERY_KIND = f"{CHANGES} open direct read lock close {ON_REQUEST}"

# Without the second that mpiexec otherwise grants the other ranks once one has died.
ABRUPT = {"odls_base_sigkill_timeout": 0}
SHIM = {"preload": ["faults"], "mca": ABRUPT}

# For a costly test of both modes, which share their code: the short suite takes only one.
inline_if_slow = pytest.mark.parametrize(
    "writers", [pytest.param(0, marks=pytest.mark.slow), 2], ids=["inline", "writers"]
)


@dataclass
class FileCall:
    """`began` and `ended` are places in the order of all ranks' calls."""

    process: int
    kind: str
    path: Path
    target: str
    began: int
    ended: int = sys.maxsize
    faulted: bool = False
    succeeded: bool = False


class Fault:
    """From this point of a job's script on, calls `first` to `last` of these kinds meet `action`.

    Without an action the calls are only recorded. With `at_once` that starts before cairn_init.
    """

    def __init__(self, job, action="", kinds="", path="*", first=1, last=10**9, at_once=False):
        self.job = job
        self.log = Path(tempfile.mkdtemp(prefix="fault-", dir=Path.cwd().parent), "log")
        settings = dict(root=Path.cwd(), log=self.log, kinds=kinds, path=path, action=action)
        settings.update(first=first, last=last)
        job.environment.update({f"FAULT_{k.upper()}": str(v) for k, v in settings.items()})
        if at_once:
            self.log.touch()
        else:
            self.switch("create_file", text="")

    def switch(self, op, **arguments):
        self.job.call("barrier")
        self.job.call(op, on=[0], path=self.log, **arguments)
        self.job.call("barrier")

    def end(self):
        """From this point of the script on, the disk is sound again."""
        self.switch("rename", to=self.log.with_suffix(".ended"))

    def calls(self, kinds=None):
        log = self.log if self.log.exists() else self.log.with_suffix(".ended")
        calls, by_thread = [], {}
        for place, line in enumerate(log.read_text().split("\n")[:-1]):
            event, process, thread, kind, path, target = line.split("\t")
            if event == "begin":
                by_thread[thread] = FileCall(int(process), kind, Path(path), target, place)
                calls.append(by_thread[thread])
            elif event == "fault":
                by_thread[thread].faulted = True
            else:
                by_thread[thread].ended, by_thread[thread].succeeded = place, event == "done"
        return [call for call in calls if kinds is None or call.kind in kinds.split()]

    @property
    def hits(self):
        return [call for call in self.calls() if call.faulted]

    def await_stop(self):
        """Gives the process that the action "stop" has stopped."""
        (hit,) = await_true(lambda: self.log.exists() and self.hits)
        await_true(lambda: "\nState:\tT" in Path(f"/proc/{hit.process}/status").read_text())
        return hit.process


def await_true(condition, seconds=100):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the job never got that far"
        time.sleep(0.003)
    return value


def assert_aborted(ended):
    """By Cairn or by a kill, and not by the launcher's time limit."""
    assert ended.status not in (0, 124, -9), ended

"""A model of two states whose values tell the step, and the sets that it leaves."""

import os
from pathlib import Path

import numpy as np

from files import check_file, listing
from harness import ANY_CODE, Code, Job, clock
from small_model import atmos, weather
from states import spoil

NAMES = ("atmos", "ocean")


def values(name, step):
    """All finite, since `keep` holds back the last set from before a field has a NaN."""
    fields = weather(2 * step + NAMES.index(name))
    for field in fields.values():
        np.nan_to_num(field.values, copy=False)
    return fields


class Model(Job):
    def __init__(self, ranks=2, writers=0, **settings):
        super().__init__(ranks, writers, **settings)
        self.states = {name: atmos(self, name).add(values(name, 0)) for name in NAMES}

    def advance(self, step):
        for name, state in self.states.items():
            state.change(values(name, step))

    def checkpoint(self, step, *date, expect=Code.OK):
        self.advance(step)
        return self.call("checkpoint", clock=clock(step, *date), expect=expect)

    def checkpoints(self, *steps):
        for step in steps:
            self.checkpoint(step)
        return self

    def try_checkpoint(self, step):
        """Gives the calls that may report a failure."""
        return [self.checkpoint(step, expect=ANY_CODE), self.call("wait", expect=ANY_CODE)]

    def try_group(self, step, directory):
        """Writes <directory>/<state>.nc as a group. Gives the calls that may report a failure."""
        self.advance(step)
        first = len(self.calls)
        self.call("begin_group")
        for name, state in self.states.items():
            state.write(f"{directory}/{name}.nc", expect=ANY_CODE)
        self.call("end_group", expect=ANY_CODE)
        self.call("wait", expect=ANY_CODE)
        return self.calls[first:]

    def restore(self, *steps, expect=Code.OK):
        """Has the run check that a restore that succeeds gives one of these steps, whole."""
        for name, state in self.states.items():
            state.change(spoil(values(name, 0)))
        call, others, checks = self.call("restore", clock=clock(0), expect=expect), self.checks, {}
        for step in steps:
            self.checks = checks[step] = []
            for name, state in self.states.items():
                state.expect(values(name, step))

        def check():
            if call["code"] == Code.OK:
                assert call.answer and call["clock"][0] in steps, call.results
                for compare in checks[call["clock"][0]]:
                    compare()

        self.checks = [*others, check]
        return call

    def resumed(self, *steps):
        self.restore(*steps)
        return self


def sets(directory="checkpoints"):
    return sorted(Path(directory).glob("[0-9]*_step*"))


def step_of(path):
    return int(Path(path).name.split("_")[1].removeprefix("step"))


def steps_in(directory="checkpoints"):
    return [step_of(path) for path in sets(directory)]


def latest(directory="checkpoints"):
    return step_of(os.readlink(Path(directory, "latest")))


def leftovers(directory="checkpoints"):
    return [name for name in listing(directory) if name.startswith(".")]


def check_sets(directory="checkpoints"):
    """Every set that shows is whole, by a reader that is not Cairn's. Gives their steps."""
    for path in sets(directory):
        assert listing(path) == ["atmos.nc", "manifest.json", "ocean.nc"]
        for name in NAMES:
            check_file(path / f"{name}.nc", values(name, step_of(path)))
    return steps_in(directory)


def contents(directory):
    """Every file below it, to show later that none was touched."""
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}

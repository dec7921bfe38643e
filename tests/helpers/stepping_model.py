"""Runs stepping_model.c, and knows the state that it must be in after any number of steps."""

import json
from pathlib import Path

import numpy as np

from arrays import Field
from faults import ABRUPT, await_true
from files import check_file
from launcher import Launch, program

FOR_EVER = 10**9


class SteppingModel:
    """One job of the stepping model. Other keywords are settings."""

    def __init__(
        self, ranks, writers, steps=FOR_EVER, pause=0.002, mode="single", env=None, **settings
    ):
        self.ranks, self.size, self.log = ranks, ranks + writers, Path("events").resolve()
        self.log.write_text("")
        variables = {f"CAIRN_{k.upper()}": v for k, v in {"writers": writers, **settings}.items()}
        command = [program("stepping_model"), steps, pause, *mode.split()]
        self.launch = Launch(self.size, command, env=variables | (env or {}), mca=ABRUPT)

    def events(self, name):
        """In the order of the ranks."""
        events = map(json.loads, self.log.read_text().split("\n")[:-1])
        return sorted((e for e in events if e["event"] == name), key=lambda e: e["rank"])

    def await_events(self, name, count):
        await_true(lambda: len(self.events(name)) == count or self.launch.process.poll())
        assert len(self.events(name)) == count, self.launch.wait()
        return self.events(name)

    def step_of(self, name):
        """The step, on which all compute ranks must agree."""
        steps = [event["step"] for event in self.events(name)]
        assert len(steps) == self.ranks and len(set(steps)) == 1, f"{name} at {steps}"
        return steps[0]

    def finish(self):
        ended = self.launch.wait()
        assert ended.status == 0 and len(self.events("finalized")) == self.size, ended
        return ended


def check_stepped(pattern, steps):
    """The files, with {} for the state's name, hold what that many steps lead to."""
    first = np.arange(96 * 250, dtype="u8").reshape(96, 250)
    cells = [first, first + np.uint64(1)]
    for step in np.arange(1, steps + 1, dtype="u8"):
        for s in (0, 1):
            fed = cells[1 - s] >> np.uint64(7)
            cells[s] = cells[s] * np.uint64(6364136223846793005) + fed + step
    for name, values in zip(("atmos", "ocean"), cells):
        check_file(pattern.format(name), {"cells": Field("y x", values)})

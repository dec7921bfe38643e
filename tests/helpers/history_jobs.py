"""What every job of a history has: random ranks and settings, tiny states, and perhaps a fault."""

import errno

import numpy as np

from arrays import Field, grid, split
from faults import CHANGES, EVERY_KIND, Fault
from formats import Storage
from harness import ANY_CODE, Code, Each, Job
from history_disk import LENGTH, require
from states import State

# The fields of each state. "ice" has a mask of NaNs that moves.
KEYS = [("atmos", "t"), ("atmos", "q"), ("atmos", "u"), ("ocean", "s"), ("ocean", "ice")]
KEYS += [("land", "w")]
STORAGES = [*map(Storage, ["netcdf4", "hdf5", "cdf5", "cdf2", "binary"])]
STORAGES += [Storage("netcdf4", "fast"), Storage("hdf5", split=True)]
ERRORS = ["EIO", "ESTALE", "ENOMEM", "EMFILE", "EAGAIN", "ENOSPC", "ENOENT", "ENOENT"]

# Kinds of call, a pattern for their paths, and about how many such calls reading and writing make.
# The narrow ones reach the few calls that publish and prune more often than chance would.
AIMS = [
    (EVERY_KIND, "*", 50, 130),
    (EVERY_KIND, "*", 50, 130),
    (EVERY_KIND, "*_step*", 40, 40),
    ("stat readlink list", "*", 15, 30),
    ("open read", "*", 20, 20),
    (CHANGES, "*", 0, 30),
    ("rename link remove", "*", 0, 7),
]


def values_for(serial, key):
    """No two saves or fields share a value, so any value tells where it came from."""
    values = 1000.0 * serial + 10 * KEYS.index(key) + np.arange(LENGTH) + 1 / 3
    if key[1] == "ice":
        values[[serial % LENGTH, serial // 2 % LENGTH]] = np.nan
    return values


def outcome(call):
    """The call's code, or None if the job was killed first."""
    codes = {Code(result["code"]) for result in call.results.values()}
    require(len(codes) < 2, "ranks got different codes", call.results)
    return codes.pop() if codes else None


def message(call):
    return next((result.get("message", "") for result in call.results.values()), "")


class RandomJob(Job):
    """`trouble` is None, "error" or "kill". Subclasses script the calls, and have `judge`."""

    def __init__(self, chance, trouble, storage, **settings):
        ranks, writers = chance.choice([(1, 0), (1, 0), (2, 0), (3, 0), (1, 1), (3, 1), (2, 2)])
        settings.update(storage.settings, inline_writers=chance.randint(1, ranks), timeout=30)
        super().__init__(ranks, writers, **settings)
        self.chance, self.trouble, self.fault, self.error = chance, trouble, None, None
        self.states, self.reported = {}, []
        self.story = [f"on {ranks}+{writers} ranks in {storage}"]

    def add_field(self, key):
        """Its first values are those of serial 0, which no set has."""
        state, name = key
        if state not in self.states:
            lengths = {"x": LENGTH}
            self.states[state] = State(self, state, lengths, grid(lengths, x=self.ranks))
        self.states[state].add_field(name, "x", values_for(0, key))

    def buffer(self, key):
        return self.states[key[0]].fields[key[1]][2]

    def change(self, values):
        for key, array in values.items():
            self.states[key[0]].change({key[1]: Field("x", array)})

    def attempt(self, op, **arguments):
        """A call that may fail. The model decides afterwards whether it had reason to."""
        self.reported.append(self.call(op, expect=ANY_CODE, **arguments))
        return self.reported[-1]

    def dump(self, keys):
        """Gives a function that gives the arrays' values at this point, or None after a kill."""
        sizes = [8 * len(part) for part in split(LENGTH, self.ranks)]
        calls = {key: self.call("dump", buffer=self.buffer(key), size=Each(sizes)) for key in keys}

        def values():
            if any(len(call.results) < self.ranks for call in calls.values()):
                return None
            dumps = [(self.directory / f"dumps.{r}").read_bytes() for r in range(self.ranks)]
            return {
                key: np.concatenate(
                    [
                        np.frombuffer(dumps[rank], "f8", size // 8, call.results[rank]["offset"])
                        for rank, size in enumerate(sizes)
                    ]
                )
                for key, call in calls.items()
            }

        return values

    def start_trouble(self, reading):
        """Has a call go wrong soon after this point, at which the job reads or else writes."""
        chance = self.chance
        aims = [aim for aim in AIMS if aim[2 if reading else 3] and self.can_reach(aim[1])]
        kinds, path, *counts = chance.choice(aims)
        first = last = chance.randint(1, counts[0 if reading else 1])
        action = "kill"
        if self.trouble == "error":
            self.error = chance.choice(ERRORS)
            action = f"fail {getattr(errno, self.error)}"
            # Cairn waits for a busy file, and a file that stays missing is proof of damage.
            lengths = {"ENOENT": [1], "EAGAIN": [1, 3]}.get(self.error, [1, 1, 3, 10**9])
            last += chance.choice(lengths) - 1
        self.fault = Fault(self, action, kinds, path, first, last)
        named = "any kind" if kinds == EVERY_KIND else kinds
        until = "on" if last > 10**9 - 1 else f"to {last}"
        self.story.append(f"[{self.error or action} at calls {first} {until} of {named} on {path}]")

    def can_reach(self, path):
        return True

    def collect(self):
        super().collect()
        self.hits = self.fault.hits if self.fault and self.fault.log.exists() else []
        self.killed = self.trouble == "kill" and bool(self.hits)

    @property
    def finished(self):
        return len(self.finalize.results) == self.size

    def check_ending(self):
        require(self.finished or self.killed, "the job died", self.whereabouts())
        for call in (self.init, *self.calls):
            if call.expect == Code.OK:
                require(not outcome(call), "a call failed", f"{call}: {message(call)}")

    def report(self):
        """The faults that it met and the errors that it got, for the story of a failure."""
        lines = [f"fault at {hit.kind} of {hit.path} {hit.target}" for hit in self.hits[:3]]
        for call in self.reported:
            result = next(iter(call.results.values()), None)
            if result and result["code"]:
                lines.append(f"{call.op} gave {Code(result['code']).name}: {message(call)}")
            elif result and call.op == "restore":
                lines.append(f"restored step {result['clock'][0]}" if result["answer"] else "cold")
        return lines

"""A random job that restores and writes sets, and the comparison of its results with the model."""

import json
from dataclasses import dataclass
from typing import Callable

import numpy as np

from harness import OPTIONAL, Call, Code, clock
from history_disk import MANIFEST, SET_NAME, Save, differing, read_set, require
from history_jobs import KEYS, STORAGES, RandomJob, message, outcome, values_for
from history_restores import COLD, REFUSED, in_order, outcomes
from history_retention import check_kept, check_pruned, find_losses, passes_mark


@dataclass
class Restore:
    call: Call
    allowed: set
    memory: Callable


class Science:
    """What the model of a history has and where it has got to. It drifts from job to job."""

    def __init__(self, chance):
        self.chance, self.serial = chance, 0
        self.first_step = self.step = 2000
        self.keys = set(chance.sample(KEYS, chance.randint(2, 5)))
        self.bad = {}  # how many values of a field are not finite

    def change_fields(self):
        state, name = key = self.chance.choice(KEYS)
        changed = {key} if self.chance.random() < 0.6 else {k for k in KEYS if k[0] == state}
        self.keys = (self.keys - changed if key in self.keys else self.keys | changed) or self.keys

    def start_anew(self):
        """At an earlier clock, with steps that no set has had, so that names are never reused."""
        self.first_step = self.step = self.first_step - 200

    def advance(self, may_repeat):
        chance = self.chance
        self.serial += 1
        self.step += 0 if may_repeat and chance.random() < 0.15 else chance.randint(1, 4)
        if chance.random() < 0.1:
            self.bad[chance.choice(sorted(self.keys))] = chance.choice([1, 1, 99])
        elif self.bad and chance.random() < 0.15:
            del self.bad[chance.choice(sorted(self.bad))]

    def values(self, keys):
        values = {key: values_for(self.serial, key) for key in keys}
        # The NaN carries the serial, so that even a set of nothing else tells which save it is.
        nan = (np.array(np.nan).view("i8") + self.serial).view("f8")
        for key in (key for key in keys if key in self.bad):
            values[key][: self.bad[key]] = nan
            values[key][0] = nan if self.serial % 3 else np.inf
        return values


class SetJob(RandomJob):
    def __init__(self, history, trouble, plain=False):
        """A `plain` job is sure to restore, and then to write a set."""
        chance, science = history.chance, history.science
        self.history, self.before = history, history.ledger.scan(history.sets)
        self.keep, self.keep_every = history.retention()
        every = self.keep_every and f"{self.keep_every} steps"
        settings = dict(directory=history.sets, keep=self.keep, keep_every=every)
        super().__init__(chance, trouble, chance.choice(STORAGES), **settings)
        self.story.append(f"with keep {self.keep} and keep_every {self.keep_every}")
        self.keys, self.optional, self.restores, self.saves = [], set(), [], {}

        if chance.random() < 0.3:
            science.change_fields()
        fresh = not plain and chance.random() < (0.25 if history.stuck else 0.08)
        count = chance.choice([1, 1, 2, 3] if plain or trouble or not self.before else range(5))
        in_restore = trouble and not fresh and chance.random() < (0.1 if trouble == "kill" else 0.4)
        if in_restore:
            self.start_trouble(reading=True)
        if fresh:
            science.start_anew()
            self.describe(science.keys, "starts anew with")
        else:
            self.resume(science.keys)
        troubled = chance.randrange(count) if trouble and not in_restore else None
        for number in range(count):
            if number == troubled:
                self.start_trouble(reading=False)
            science.advance(may_repeat=number > 0)
            self.checkpoint(science)

    def describe(self, keys, words):
        keys = [key for key in KEYS if key in keys]
        for key in keys:
            self.add_field(key)
        self.keys += keys
        self.story.append(f"{words} {' '.join(name for _, name in keys)}")

    def resume(self, keys):
        """A field that is new to the run is mostly added late or marked optional, as it must be."""
        chance = self.chance
        found = outcomes(self.before, self.history.ledger, set(), set()) - {REFUSED, COLD}
        new = {key for name in found for key in keys - set(self.before[name].edition.values)}
        way = chance.choice(["late"] * 5 + ["optional"] * 4 + ["plainly"])
        late = set(new) if way == "late" else set()
        if chance.random() < 0.15:
            state, _ = key = chance.choice(sorted(keys))
            late |= chance.choice([{key}, {k for k in keys if k[0] == state}])
        if late == keys:
            late, way = set(), "optional"
        self.describe(keys - late, "has")
        if way == "optional" and new - late:
            self.mark_optional(new - late)
        self.restore()
        if late:
            self.describe(late, "adds")
        if chance.random() < (0.3 if self.fault or (late and not late & new) else 0.03):
            self.restore()

    def mark_optional(self, keys):
        for state, name in sorted(keys):
            self.states[state].call("mark_field", field=name, marks=OPTIONAL)
            if all(key in keys for key in self.keys if key[0] == state):
                self.states[state].call("mark_field", field=None, marks=OPTIONAL)
        self.optional = keys
        self.story.append(f"can do without {' '.join(sorted(name for _, name in keys))}")

    def restore(self):
        wanted = set(self.keys)
        allowed = outcomes(self.before, self.history.ledger, wanted - self.optional, wanted)
        call = self.attempt("restore", clock=clock(0))
        self.restores.append(Restore(call, allowed, self.dump(self.keys)))
        self.story.append("restores")

    def checkpoint(self, science):
        save = Save(science.serial, science.step, science.values(self.keys))
        self.change(save.values)
        self.saves[save] = [self.attempt("checkpoint", clock=clock(save.step))]
        # Where nothing can fail, the next checkpoint may as well overtake this one.
        if self.trouble or self.chance.random() < 0.5:
            self.saves[save].append(self.attempt("wait"))
        bad = [f"{key[1]}:{count}" for key, count in science.bad.items() if key in self.keys]
        self.story.append(f"saves {save.step}" + (f" (bad {' '.join(bad)})" if bad else ""))

    def judge(self):
        history = self.history
        start, filled = None, set()
        for restore in self.restores:
            start = self.judge_restore(restore)
            if start in self.before and restore.memory():
                filled = set(restore.memory()) & set(self.before[start].edition.values)
        history.stuck = start == REFUSED and not self.hits

        after = history.ledger.scan(history.sets)
        published = self.find_published(after)
        if start == REFUSED:
            require(not published, "a set was written after a restore had failed", published)
        elif not self.hits:
            errors = [message(call) for call in (*self.reported, self.finalize) if outcome(call)]
            require(not errors, "a checkpoint failed without a fault", errors)
        parent = self.before[start].edition.save if start in self.before else None
        self.enter(published, parent, filled, after)

        check_kept(self.before, after, published, self.keep)
        if published and not self.hits:
            check_pruned(self.before, after, published, self.keep, history.ledger)
        self.judge_latest(after, published)
        history.seen.update(pruned=len(set(self.before) - set(after)), published=len(published))
        history.seen.update(loss.cause for save in published[-1:] for loss in save.losses)

    def judge_restore(self, restore):
        """Gives what came of it. A restore that a kill cut short counts as refused."""
        call, allowed = restore.call, restore.allowed
        wanted = f"the rules allow {sorted(allowed)}"
        if outcome(call) != Code.OK:
            excused = self.hits or REFUSED in allowed
            require(excused, "a restore was needlessly refused", f"{message(call)}; {wanted}")
            self.history.seen["refused"] += 1
            return REFUSED
        result = next(iter(call.results.values()))
        if not result["answer"]:
            require(COLD in allowed, "a restore started cold", wanted)
            name, values = COLD, {}
        else:
            step = result["clock"][0]
            names = [n for n in allowed & set(self.before) if n.endswith(f"_step{step}")]
            rule = "took the wrong set" if allowed - {REFUSED} else "should have been refused"
            require(names, f"a restore {rule}", f"it gave step {step}; {wanted}")
            name, values = names[0], self.before[names[0]].edition.values
            self.history.seen[
                "restored" if name == in_order(self.before)[0].name else "fell back"
            ] += 1
        if memory := restore.memory():
            wrong = differing(memory, {key: values.get(key, values_for(0, key)) for key in memory})
            require(not wrong, "a restore gave wrong values", f"{wrong} in {memory}; {wanted}")
        return name

    def find_published(self, after):
        """Every new set must be one of this job's, whole. Others it may have pruned again."""
        highest = max((e.number for e in self.before.values() if e.has_own_name), default=0)
        for name, entry in after.items():
            if name in self.before or not SET_NAME.fullmatch(name):
                continue
            values = read_set(entry.path, self.keys)
            saves = [s for s in self.saves if not s.name and not differing(s.values, values)]
            is_right = saves and name.endswith(f"_step{saves[0].step}") and MANIFEST in entry.tree
            require(is_right, "a new set is not what the job saved", f"{name} has {values}")
            require(entry.number > highest, "a new set does not have the highest number", name)
            saves[0].name = name
            self.history.ledger.enter(entry, saves[0], saves[0].values)
        return [
            save
            for save, calls in self.saves.items()
            if save.name or all(outcome(call) == Code.OK for call in calls)
        ]

    def enter(self, published, parent, filled, after):
        """Gives the new sets their place in the run. Without a restored set, it is a new run."""
        run, unread = parent.run if parent else object(), frozenset(self.keys) - filled
        for save in published:
            save.run, save.parent, save.unread = run, parent, unread
            save.keep_every = self.keep_every
            save.neighbors = frozenset(self.before)
            save.losses = find_losses(save) if parent else ()
            due = passes_mark(save, self.keep_every)
            # After an error Cairn cannot be sure that the set before is safe, and may keep both.
            if save.name and (due is None or (self.hits and self.keep_every and not due)):
                due = json.loads(after[save.name].files[MANIFEST])["permanent"]
            save.permanent = bool(due)
            self.history.ledger.saves.append(save)
            parent, unread = save, frozenset()

    def judge_latest(self, after, published):
        old, new = (getattr(e.get("latest"), "link", None) for e in (self.before, after))
        is_the_users = "latest" in self.before and not old
        if published and not self.hits and not is_the_users:
            require(new == published[-1].name, "latest does not lead to the new set", new)
        if self.restores and all(outcome(r.call) for r in self.restores) and not self.hits:
            require(new == old, "a refused restore changed latest", f"from {old} to {new}")

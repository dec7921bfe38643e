"""Random histories of jobs, faults and a user, played side by side so that they share launches.

    history_sets.py, history_groups.py         the two kinds of job, and how each is judged
    history_jobs.py                            what they share: ranks, formats and faults
    history_user.py                            what the user does between jobs
    history_restores.py, history_retention.py  the model of the rules
    history_disk.py                            what the model knows: the saves and the directory

All that a history does follows from its seed and from what it finds on the disk. Only the order in
which several ranks reach their file calls can differ when it is played again.
"""

import collections
import random
import traceback
from pathlib import Path

import history_user
from faults import SHIM
from harness import start
from history_disk import Ledger, Violation
from history_groups import Group, GroupJob
from history_retention import check_untouched
from history_sets import Science, SetJob

JOBS = 8  # in each history


class History:
    def __init__(self, seed):
        self.seed, self.chance = seed, random.Random(seed)
        self.root = Path(f"history{seed}")
        self.sets, self.away = self.root / "sets", self.root / "away"
        self.away.mkdir(parents=True)
        self.ledger, self.science = Ledger(), Science(self.chance)
        self.group = Group(self) if self.chance.random() < 0.15 else None
        self.keep = self.keep_every = None
        self.choose_retention()
        self.meddling = self.chance.choice([[0], [0, 0, 1], [0, 1, 2], [1, 2, 3]])
        # A kill costs a launch. The last job meets no fault, so that it shows what the rest left.
        self.kill_at = self.chance.randrange(JOBS - 1) if self.chance.random() < 1 / 3 else None
        self.stuck = False  # whether the last restore was refused for a reason that will stay
        self.events, self.seen, self.failure = [], collections.Counter(), None

    def choose_retention(self):
        self.keep = self.chance.choice([None, 1, 1, 1, 2, 2, 3])
        self.keep_every = self.chance.choice([None, None, None, 7, 15])

    def retention(self):
        """The next job's `keep` and `keep_every`, which are mostly those of the last."""
        if self.chance.random() < 0.25:
            self.choose_retention()
        return self.keep, self.keep_every

    def let_user_act(self):
        turns = [history_user.WEIGHTS] * self.chance.choice(self.meddling)
        if self.group:
            self.events += [f"user {self.group.let_user_act()}" for _ in turns]
            return
        if self.stuck and self.chance.random() < 0.8:
            turns = [history_user.REMEDIES]
        for weights in turns:
            present = [save for save in self.ledger.by_name.values() if self.has(save)]
            name, line = history_user.act(self, weights)
            for save in present:
                save.let_go |= not self.has(save)
            if line:
                self.events.append(f"user {line}")
                self.seen[f"user: {name}"] += 1

    def has(self, save):
        return (self.sets / save.name).exists()

    def next_job(self, number):
        self.let_user_act()
        last = number == JOBS - 1
        trouble = "error" if not last and self.chance.random() < 0.4 else None
        trouble = "kill" if number == self.kill_at else trouble
        self.outside = self.ledger.scan(self.away)
        self.job = (GroupJob if self.group else SetJob)(self, trouble, plain=last)
        self.events.append(f"job {', '.join(self.job.story)}")

    def judge(self, ended):
        job = self.job
        self.events += [f"    {line}" for line in job.report()]
        if not job.finished and not job.killed:
            self.events += [f"    {line}" for line in ended.stderr.splitlines()[-25:]]
        self.seen.update(jobs=1, kills=job.killed, errors=bool(job.error and job.hits))
        self.seen.update(f"fault: {hit.kind}" for hit in job.hits[:1])
        job.check_ending()
        job.judge()
        check_untouched(self.outside, self.ledger.scan(self.away))
        if not self.group:
            names = sorted(self.ledger.scan(self.sets))
            self.events.append(f"    leaves {' '.join(names) or 'nothing'}")

    def attempt(self, step, *arguments):
        """A failure ends this history alone. A reader that cannot open a file is one too."""
        try:
            step(*arguments)
        except Violation as violation:
            self.failure = violation
        except Exception as error:
            self.failure = Violation(type(error).__name__, traceback.format_exc())

    def __str__(self):
        lines = [*self.events, f"FAILED: {self.failure}"] if self.failure else self.events
        return "\n  ".join([f"History {self.seed}, in {self.root.resolve()}:", *lines])


def play_jobs(histories):
    """Runs the next job of each. A launch ends with a job that is to be killed, if one is left."""
    doomed = [history for history in histories if history.job.trouble == "kill"]
    waiting = [history for history in histories if history not in doomed]
    while waiting or doomed:
        batch, waiting = waiting + doomed[:1], []
        del doomed[:1]
        jobs = [history.job for history in batch]
        ended = start(*jobs, timeout=120 + 2 * len(jobs), **SHIM).wait()
        for number, history in enumerate(batch):
            history.job.collect()
            history.attempt(history.judge, ended)
            if not history.job.finished:
                rest = batch[number + 1 :]
                doomed += [other for other in rest if other.job.trouble == "kill"]
                waiting = [other for other in rest if other.job.trouble != "kill"]
                break


def play(seeds):
    """Plays the histories in the working directory, and gives them."""
    histories = [History(seed) for seed in seeds]
    for number in range(JOBS):
        for history in histories:
            if not history.failure:
                history.attempt(history.next_job, number)
        play_jobs([history for history in histories if not history.failure])
    return histories

"""A random job that reads and writes a group of named files, and the model of such a group."""

import stat

from harness import Code
from history_disk import differing, read_state, require
from history_jobs import STORAGES, RandomJob, message, outcome, values_for
from history_retention import check_untouched
from history_user import add_to

MEMBERS = [("atmos", "t"), ("ocean", "s"), ("land", "w")]
UNWRITTEN = 0  # as a serial


class Group:
    """`possible` has the serials that a reader may get. A write that was cut short adds one."""

    def __init__(self, history):
        self.directory, self.chance = history.root / "named", history.chance
        self.directory.mkdir()
        self.split = self.chance.random() < 0.2
        self.paths = {key: self.directory / f"{key[0]}.dat" for key in MEMBERS}
        self.serial, self.possible, self.modes, self.users = 0, {UNWRITTEN}, {}, set()

    def let_user_act(self):
        path = self.chance.choice(list(self.paths.values()))
        # A file that is about to be replaced by an unfinished group has no mode worth keeping.
        if path.is_file() and len(self.possible) == 1 and self.chance.random() < 0.5:
            self.modes[path] = self.chance.choice([0o600, 0o640, 0o664])
            path.chmod(self.modes[path])
            return f"gives {path} the mode {self.modes[path]:o}"
        before = set(self.directory.iterdir())
        line = add_to(self.chance, self.directory)
        self.users |= {path.name for path in set(self.directory.iterdir()) - before}
        return line or "does nothing"

    def serial_of(self, key, values):
        serials = range(1, self.serial + 1)
        found = [n for n in serials if not differing({key: values}, {key: values_for(n, key)})]
        require(found, "a named file has values that no job wrote", f"{key}: {values}")
        return found[0]


class GroupJob(RandomJob):
    def __init__(self, history, trouble, plain=False):
        """A `plain` job is sure to read."""
        chance, self.history, self.group = history.chance, history, history.group
        storage = chance.choice([s for s in STORAGES if s.split == self.group.split])
        super().__init__(chance, trouble, storage)
        before = history.ledger.scan(self.group.directory)
        self.before = {name: before[name] for name in sorted(self.group.users)}
        self.reads, self.writes = {}, []
        for key in MEMBERS:
            self.add_field(key)

        reads = plain or (self.group.serial and chance.random() < 0.75)
        in_read = trouble and reads and chance.random() < (0.6 if self.unsettled else 0.15)
        if in_read:
            self.start_trouble(reading=not self.unsettled)
        if reads:
            self.read()
        if trouble and not in_read:
            self.start_trouble(reading=False)
        if not reads or (trouble and not in_read) or chance.random() < 0.5:
            self.write()

    @property
    def unsettled(self):
        """Whether a reader may have renames to finish."""
        return len(self.group.possible) > 1

    def can_reach(self, path):
        return path == "*"

    def on_member(self, op, key):
        return self.attempt(op, state=self.states[key[0]].handles[0], path=self.group.paths[key])

    def read(self):
        keys = self.chance.sample(MEMBERS, len(MEMBERS))
        self.reads = {key: (self.on_member("read", key), self.dump([key])) for key in keys}
        self.story.append(f"reads {' '.join(state for state, _ in keys)}")

    def write(self):
        self.group.serial += 1
        self.change({key: values_for(self.group.serial, key) for key in MEMBERS})
        self.writes = [self.attempt("begin_group")]
        self.writes += [self.on_member("write", key) for key in MEMBERS]
        self.writes += [self.attempt("end_group"), self.attempt("wait")]
        self.story.append(f"writes group {self.group.serial}")

    def judge(self):
        group = self.group
        self.judge_reads()
        if self.writes and all(outcome(call) == Code.OK for call in self.writes):
            group.possible = {group.serial}
        elif self.writes:
            errors = [message(call) for call in self.writes if outcome(call)]
            require(self.hits, "a group failed without a fault", errors)
            group.possible.add(group.serial)
        check_untouched(self.before, self.history.ledger.scan(group.directory))
        if self.error == "ENOENT" and self.hits:  # a file that seems absent has no mode to hand on
            group.modes.clear()
        for key, path in group.paths.items():
            self.judge_file(key, path)

    def judge_reads(self):
        group, serials = self.group, {}
        for key, (call, memory) in self.reads.items():
            if outcome(call) == Code.OK and memory():
                serials[key] = group.serial_of(key, memory()[key])
            elif not self.hits:
                serials[key] = UNWRITTEN
                require(
                    UNWRITTEN in group.possible, "a group was needlessly refused", message(call)
                )
        found = set(serials.values())
        require(len(found) < 2, "a group was read half old and half new", serials)
        require(found <= group.possible, "an old group was read", f"{serials}, {group.possible}")
        group.possible = found or group.possible
        self.history.seen["groups read"] += bool(found - {UNWRITTEN})

    def judge_file(self, key, path):
        """At any moment each file is whole, whether or not its group is."""
        group, serial = self.group, UNWRITTEN
        if path.exists():
            serial = group.serial_of(key, read_state(path, key[1:])[key[1]])
        if not self.unsettled:
            require({serial} == group.possible, "a named file is not the last written", path)
        elif not group.split:  # replacing a directory can take two renames
            require(serial or UNWRITTEN in group.possible, "a named file is gone", path)
        if path in group.modes:
            mode = stat.S_IMODE(path.stat().st_mode)
            require(mode == group.modes[path], "a named file lost its mode", f"{path}: {mode:o}")

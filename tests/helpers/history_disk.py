"""What the jobs of a history saved, and what has become of it on the disk.

Nothing here asks Cairn. A directory is known by comparing its bytes with those that a job left.
"""

import os
import re
import stat
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

from files import open_raw, values_of

LENGTH = 6  # of every field
MANIFEST = "manifest.json"
SET_NAME = re.compile(r"(\d{6,})_step(\d+)(_\d{8}T\d{6})?")
UNFINISHED = re.compile(r"\.cairn-[a-z]+-[0-9a-f]{16}")
RUN_MARKER = re.compile(r"\.run-starts-at-(\d+)")


class Violation(AssertionError):
    """`rule` is the same whenever the same thing goes wrong, so that failures can be counted."""

    def __init__(self, rule, detail=""):
        super().__init__(f"{rule}: {detail}")
        self.rule = rule


def require(holds, rule, detail=""):
    if not holds:
        raise Violation(rule, detail)


@dataclass(eq=False)
class Save:
    """One call of cairn_checkpoint. A key of `values` is a pair of a state and a field."""

    serial: int
    step: int
    values: dict
    # The rest is known once the set is published. One that its own job pruned never has a name.
    name: str = None
    run: object = None
    parent: "Save" = None  # the set that its job wrote or restored before it
    neighbors: frozenset = frozenset()  # the names that were in the directory before its job
    unread: frozenset = frozenset()  # the keys that its job began anew instead of restoring
    losses: tuple = ()
    permanent: bool = False
    keep_every: int = None  # of its job
    let_go: bool = False  # whether the user has ever taken it from its place

    def __repr__(self):
        return self.name or f"the set of step {self.step}"


@dataclass
class Edition:
    """A set's files as Cairn wrote them, or as `cairn seal` accepted them."""

    save: Save
    files: dict
    values: dict
    sealed: bool = False


@dataclass
class Entry:
    """One name in a directory. `tree` has the mode and the bytes of all that is at or below it."""

    path: Path
    link: str
    tree: dict
    edition: Edition = field(default=None, compare=False)  # None without a manifest that is known

    @property
    def name(self):
        return self.path.name

    @property
    def files(self):
        return {name: content for name, (_, content) in self.tree.items() if content is not None}

    @property
    def number(self):
        return int(SET_NAME.fullmatch(self.name)[1])

    @property
    def has_own_name(self):
        return bool(self.edition) and self.edition.save.name == self.name

    @property
    def damaged(self):
        if not self.edition:
            return True
        files = self.files
        return any(len(files.get(n, b"")) < len(c) for n, c in self.edition.files.items())

    @property
    def edited(self):
        files, written = self.files, self.edition.files if self.edition else {}
        return any(len(files.get(n, b"")) == len(c) and files[n] != c for n, c in written.items())

    @property
    def whole(self):
        return not self.damaged and not self.edited

    @property
    def protected(self):
        return any(not mode & stat.S_IWUSR for mode, _ in self.tree.values())

    @property
    def is_only_cairns(self):
        """Whether this is a set in which the user has had no hand, and so one that can go."""
        if not self.has_own_name or not self.whole:
            return False
        written = {"", *self.edition.files, *map(os.path.dirname, self.edition.files)}
        return set(self.tree) == written and not (
            self.link or self.edition.sealed or self.protected
        )


def read_tree(path, name=""):
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:  # a link that leads nowhere
        return {}
    if not stat.S_ISDIR(mode):
        with open(path, "rb") as file:
            return {name: (mode, file.read())}
    tree = {name: (mode, None)}
    for child in sorted(os.listdir(path)):
        tree |= read_tree(f"{path}/{child}", os.path.join(name, child))
    return tree


class Ledger:
    """Every set that the jobs of one history have published."""

    def __init__(self):
        self.editions, self.by_name, self.saves = {}, {}, []

    def enter(self, entry, save, values, sealed=False):
        written = entry.edition.files if sealed else entry.files
        entry.edition = Edition(save, {n: entry.files[n] for n in written}, values, sealed)
        self.editions[entry.files[MANIFEST]] = entry.edition
        self.by_name[save.name] = save

    def look_at(self, path):
        entry = Entry(path, os.readlink(path) if path.is_symlink() else None, read_tree(path))
        entry.edition = self.editions.get(entry.tree.get(MANIFEST, (0, None))[1])
        return entry

    def scan(self, directory):
        names = sorted(os.listdir(directory)) if directory.exists() else []
        return {name: self.look_at(directory / name) for name in names}


def read_state(path, fields):
    """The fields of a state's file in any format. A binary one must have just these, in order."""
    if path.is_dir():
        pieces = [read_state(piece, fields) for piece in sorted(path.glob("[0-9].h5"))]
        return {name: join([piece[name] for piece in pieces]) for name in pieces[0]}
    content = path.read_bytes()
    if content.startswith(b"\x89HDF"):
        with h5py.File(path, "r") as file:
            return {name: file[name][...] for name in file if name != "x"}
    if content.startswith(b"CDF"):
        with open_raw(path) as dataset:
            return {name: values_of(variable) for name, variable in dataset.variables.items()}
    records = np.frombuffer(content, [("head", "<i4"), ("values", "<f8", LENGTH), ("tail", "<i4")])
    return dict(zip(fields, records["values"], strict=True))


def join(pieces):
    """Outside its own chunks, a piece of a split file has netCDF's fill value."""
    values = pieces[0]
    for piece in pieces[1:]:
        values = np.where(np.isclose(values, 9.969209968386869e36), piece, values)
    return values


def read_set(path, keys):
    """The values of all states in a set that should hold `keys`."""
    values = {}
    for state in dict.fromkeys(state for state, _ in keys):
        for file in path.glob(f"{state}.*"):
            fields = read_state(file, [name for owner, name in keys if owner == state])
            values |= {(state, name): array for name, array in fields.items()}
    return values


def differing(values, others):
    """The keys whose bits differ, or that only one of the two has."""
    return {
        key
        for key in {*values, *others}
        if key not in values or key not in others or values[key].tobytes() != others[key].tobytes()
    }

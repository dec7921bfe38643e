"""What a user does to a checkpoint directory between jobs.

Each action takes the history and what is in the directory. It gives a line that says what it did,
or None if it found nothing to do it to.
"""

import os
import shutil

import numpy as np

from command import launch
from history_disk import MANIFEST, RUN_MARKER, SET_NAME, UNFINISHED, read_set
from history_restores import in_order, may_be_a_set

# The hidden ones come close to the names that Cairn reserves for its unfinished work.
OWN_NAMES = [
    *("notes.txt", "plots", ".hidden", "latest.txt", "kept_notes", "000900_step7"),
    *(".cairn-notes", ".cairn-set-mine", ".cairn-file-mine", ".cairn-set-0123456789abcde"),
    *(".cairn-set-0123456789abcdef.bak", ".cairn-set-0123456789abcdeg", ".run-starts-at-dawn"),
]


def pick(history, entries, suits=lambda entry: True):
    """A set under any name, often the newest. Only root could change a protected one."""
    sets = [e for e in entries.values() if may_be_a_set(e) and e.name != "latest"]
    sets = [entry for entry in sets if not entry.link and not entry.protected and suits(entry)]
    newest = [entry for entry in in_order(entries)[:1] if entry in sets]
    return history.chance.choice(newest * len(sets) + sets * 2) if sets else None


def on_a_set(suits=lambda entry: True):
    def decorate(act):
        def action(history, entries):
            entry = pick(history, entries, suits)
            return entry and act(history, entry)

        action.__name__ = act.__name__
        return action

    return decorate


def new_name(history, entry):
    """A free name that no set of this history has had, or None."""
    name = entry.edition.save.name if entry.edition else entry.name
    names = ["good", ".old", f"{name}.bak", f"{name}_20240229", f"{name}_20240229T063000"]
    if match := SET_NAME.fullmatch(name):
        number, step = int(match[1]), int(match[2])
        names += [f"{n:06}_step{step}" for n in (0, number + 1, number + 50)]
        names += [f"{number:06}_step{step + 5000}", f"{number}_step{step}"]
    path = history.sets / history.chance.choice(names)
    return None if os.path.lexists(path) or path.name in history.ledger.by_name else path


def copy_tree(history, source, target):
    with_times = history.chance.random() < 0.5
    shutil.copytree(source, target, copy_function=shutil.copy2 if with_times else shutil.copy)
    return "with times" if with_times else "without times"


def data_file(history, entry):
    return history.chance.choice(sorted(set(entry.edition.files) & set(entry.files) - {MANIFEST}))


def has_data(entry):
    return entry.edition and len(set(entry.edition.files) & set(entry.files)) > 1


@on_a_set()
def rename(history, entry):
    if target := new_name(history, entry):
        entry.path.rename(target)
        return f"renames {entry.name} to {target.name}"


@on_a_set(lambda entry: entry.edition and not entry.has_own_name)
def rename_back(history, entry):
    target = history.sets / entry.edition.save.name
    if not os.path.lexists(target):
        entry.path.rename(target)
        return f"renames {entry.name} back to {target.name}"


@on_a_set()
def copy(history, entry):
    if target := new_name(history, entry):
        return f"copies {entry.name} to {target.name} {copy_tree(history, entry.path, target)}"


@on_a_set()
def delete(history, entry):
    shutil.rmtree(entry.path)
    return f"deletes {entry.name}"


@on_a_set()
def move_out(history, entry):
    if not (history.away / entry.name).exists():
        entry.path.rename(history.away / entry.name)
        return f"moves {entry.name} out"


def move_back(history, entries):
    names = sorted(set(os.listdir(history.away)) - set(entries))
    if not names:
        return None
    name, how = history.chance.choice(names), history.chance.choice(["move", "copy", "link"])
    source, target = history.away / name, history.sets / name
    if how == "copy":
        return f"copies {name} back {copy_tree(history, source, target)}"
    if how == "link":
        target.symlink_to(source.resolve())
    else:
        source.rename(target)
    return f"{how}s {name} back"


@on_a_set(lambda entry: not entry.damaged)
def edit(history, entry):
    """Changes one value where it lies, which it cannot do in a compressed chunk."""
    key, values = history.chance.choice(list(read_set(entry.path, entry.edition.values).items()))
    for value in values[np.isfinite(values)][:1]:
        for name in (name for name in entry.edition.files if name.startswith(key[0])):
            for order in "<>":
                old, new = (np.array(v, f"{order}f8").tobytes() for v in (value, value + 1 / 64))
                if entry.files[name].count(old) == 1:
                    with open(entry.path / name, "r+b") as file:
                        file.seek(entry.files[name].index(old))
                        file.write(new)
                    return f"edits {key[1]} in {entry.name}/{name}"


@on_a_set(lambda entry: entry.edited and not entry.damaged)
def seal(history, entry):
    values = read_set(entry.path, entry.edition.values)
    launch("seal", entry.path)
    sealed = history.ledger.look_at(entry.path)
    sealed.edition = entry.edition
    in_order_written = {key: values[key] for key in entry.edition.values}
    history.ledger.enter(sealed, entry.edition.save, in_order_written, sealed=True)
    return f"seals {entry.name}"


@on_a_set(has_data)
def truncate(history, entry):
    name = data_file(history, entry)
    size = len(entry.files[name])
    size = history.chance.choice([0, size // 2, max(size - 1, 0)])
    os.truncate(entry.path / name, size)
    return f"cuts {entry.name}/{name} to {size} bytes"


@on_a_set(has_data)
def delete_file(history, entry):
    name = data_file(history, entry)
    (entry.path / name).unlink()
    return f"deletes {entry.name}/{name}"


@on_a_set(lambda entry: entry.edition)
def damage_manifest(history, entry):
    text, how = entry.files[MANIFEST], history.chance.choice(["deletes", "cuts", "garbles"])
    if how == "deletes":
        (entry.path / MANIFEST).unlink()
    else:
        damaged = text[: len(text) // 2] if how == "cuts" else text.replace(b"step", b"stop", 1)
        (entry.path / MANIFEST).write_bytes(damaged)
    return f"{how} the manifest of {entry.name}"


@on_a_set()
def protect(history, entry):
    names = history.chance.choice([[""], [history.chance.choice(list(entry.tree))], entry.tree])
    for name in names:
        (entry.path / name).chmod(entry.tree[name][0] & 0o7555)
    return f"protects {[os.path.join(entry.name, name) for name in names]}"


def add_to(chance, directory):
    path, kind = directory / chance.choice(OWN_NAMES), chance.choice(["file", "folder", "empty"])
    if os.path.lexists(path):
        return None
    if kind != "file":
        path.mkdir()
    if kind != "empty":
        (path if kind == "file" else path / "mine").write_text("the user's own")
    return f"adds {path} ({kind})"


@on_a_set()
def add_inside(history, entry):
    folders = [name for name, (_, content) in entry.tree.items() if content is None]
    return add_to(history.chance, entry.path / history.chance.choice(folders))


def add_beside(history, entries):
    history.sets.mkdir(exist_ok=True)
    return add_to(history.chance, history.sets)


def remove_latest(history, entries):
    latest = entries.get("latest")
    if latest and (latest.link or latest.path.is_file()):
        latest.path.unlink()
        return "removes latest"


@on_a_set()
def replace_latest(history, entry):
    latest, how = history.sets / "latest", history.chance.choice(["link", "link", "note", "copy"])
    if latest.is_dir() and not latest.is_symlink():
        return None
    latest.unlink(missing_ok=True)
    if how == "link":
        latest.symlink_to(entry.name)
    elif how == "note":
        latest.write_text(entry.name)
    else:
        copy_tree(history, entry.path, latest)
    return f"replaces latest with a {how} of {entry.name}"


WEIGHTS = {
    **{rename: 3, rename_back: 2, copy: 4, delete: 1, move_out: 3, move_back: 6},
    **{edit: 4, seal: 8, truncate: 2, delete_file: 1, damage_manifest: 3, protect: 2},
    **{add_inside: 2, add_beside: 3, remove_latest: 2, replace_latest: 2},
}
# What the manual advises after a refusal. Without them most histories would stay stuck.
REMEDIES = {seal: 8, rename_back: 4, remove_latest: 2, move_out: 2}


def act(history, weights):
    """Does one thing, if a few tries find one that can be done. Gives its name and its line."""
    entries = {
        name: entry
        for name, entry in history.ledger.scan(history.sets).items()
        if not UNFINISHED.fullmatch(name) and not RUN_MARKER.fullmatch(name)
    }
    for action in history.chance.choices(list(weights), list(weights.values()), k=6):
        if line := action(history, entries):
            return action.__name__, line
    return None, None

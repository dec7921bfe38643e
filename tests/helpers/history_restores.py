"""The model of "What a restore does" in docs/sets.md: the outcomes that a directory allows.

An outcome is REFUSED, COLD or the name of the set that is restored. There is more than one only
where the manual leaves the choice open.
"""

import itertools
import os
import re

from history_disk import RUN_MARKER, SET_NAME, UNFINISHED, differing, read_set

REFUSED, COLD = "a refusal", "a cold start"


def in_order(entries):
    """The sets that are ordered, newest first. Without a manifest, only the name can tell."""
    sets = [
        entry
        for entry in entries.values()
        if entry.has_own_name or (not entry.edition and SET_NAME.fullmatch(entry.name))
    ]
    return sorted(sets, key=lambda entry: -entry.number)


def may_be_a_set(entry):
    """Whether it has a set's files, though perhaps no manifest to prove it."""
    has_files = any(re.match(r"manifest\.json|\w+\.(nc|h5|bin)", name) for name in entry.tree)
    return has_files and not UNFINISHED.fullmatch(entry.name)


def without_sets(entries):
    for name, entry in entries.items():
        is_a_set = entry.edition and not UNFINISHED.fullmatch(name)
        if is_a_set or name == "latest" or re.match(r"\d+_step", name):
            return {REFUSED}
    if any(may_be_a_set(e) or RUN_MARKER.fullmatch(name) for name, e in entries.items()):
        return {REFUSED, COLD}
    return {COLD}


def outcomes(entries, ledger, needed, wanted):
    """For a model that would read the keys in `wanted`, and cannot do without those in `needed`."""
    sets = in_order(entries)
    if not sets:
        return without_sets(entries)
    latest = entries.get("latest")
    target = os.path.basename(latest.link) if latest and latest.link else None
    allowed = set()
    if latest and latest.link and target not in entries:
        others = [e for e in entries.values() if may_be_a_set(e) and not e.has_own_name]
        if any(e.edition and e.edition.save.name == target for e in others):
            if int(SET_NAME.fullmatch(target)[1]) >= sets[0].number:
                return {REFUSED}
            allowed.add(REFUSED)  # what was renamed is not the newest set
        elif any(name.startswith(target) for name in entries):
            allowed.add(REFUSED)  # it may have been packed into an archive
        elif any(not e.edition for e in others) or target not in ledger.by_name:
            allowed.add(REFUSED)  # it may have been renamed, but nothing proves that
    elif latest and latest.edition and target not in (entry.name for entry in sets):
        # The user has made `latest` a set of their own. It matters only if that is the newest.
        if int(SET_NAME.fullmatch(latest.edition.save.name)[1]) >= sets[0].number:
            allowed.add(REFUSED)
    return allowed | search(sets, target, entries, ledger, needed, wanted)


def search(sets, target, entries, ledger, needed, wanted):
    """Goes back from the newest set, past the damaged ones."""
    allowed, passed = set(), []
    for _, twins in itertools.groupby(sets, lambda entry: entry.number):
        twins = list(twins)
        candidates = [entry for entry in twins if not entry.damaged]
        if len(twins) > 1:
            if target in (entry.name for entry in candidates):
                candidates = [entries[target]]
            elif len(candidates) > 1:
                return allowed | {REFUSED}
            else:  # the manual does not say whether a damaged set counts as a twin
                allowed.add(REFUSED)
        if candidates:
            (chosen,) = candidates
            verdicts = [is_same_run(chosen, entry, entries, ledger) for entry in passed]
            if False in verdicts:
                return allowed | {REFUSED}
            if None in verdicts:
                allowed.add(REFUSED)
            return allowed | reading(chosen, needed, wanted)
        if any(entry.edited for entry in twins):  # it depends on which is noticed first
            allowed.add(REFUSED)
        passed += twins
    return allowed | {REFUSED}


def is_same_run(older, damaged, entries, ledger):
    """None if the damage, with what else the user did, has left no way to tell."""
    save, run = ledger.by_name.get(damaged.name), older.edition.save.run
    if damaged.edition:
        return save.run is run
    if save and save.run is not run:
        return False if older.name in save.neighbors else None
    # Another run began between the two, and has left its marker.
    starts = {int(match[1]) for match in map(RUN_MARKER.fullmatch, entries) if match}
    between = any(older.number < start <= damaged.number for start in starts)
    return None if between and any(other.run is not run for other in ledger.saves) else True


def reading(entry, needed, wanted):
    values = entry.edition.values
    if not needed <= set(values):
        return {REFUSED}
    if not entry.edited:
        return {entry.name}
    if differing(read_set(entry.path, values), values) & wanted:
        return {REFUSED}
    return {REFUSED, entry.name}  # the edit is in a field that this model does not read

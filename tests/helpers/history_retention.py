"""The model of "Retention" in docs/sets.md: what a job must leave, and what it must prune."""

from dataclasses import dataclass, replace

import numpy as np

from history_disk import RUN_MARKER, SET_NAME, UNFINISHED, require

NO_STATE, NO_FIELD, UNREAD, NOT_FINITE = "lost state", "lost field", "unread", "not finite"
CLEAN, PARTLY_BAD, WHOLLY_BAD = range(3)


@dataclass(frozen=True)
class Loss:
    """One of `copies`, which are oldest first, must be held back for the sake of `key`."""

    cause: str
    key: tuple
    copies: tuple

    @property
    def slot(self):
        return self.key[0], self.cause


def badness(save, key):
    finite = np.isfinite(save.values[key])
    return CLEAN if finite.all() else PARTLY_BAD if finite.any() else WHOLLY_BAD


def ancestry(save):
    """Newest first, from the set itself."""
    while save:
        yield save
        save = save.parent


def good_copies(save, key):
    """The set, and those before it whose copy of the field is no worse."""
    worst = badness(save, key)
    return [s for s in ancestry(save) if key in s.values and badness(s, key) <= worst]


def absence(save, key):
    """The cause, if the set lacks the field."""
    if key in save.values:
        return None
    return NO_FIELD if any(state == key[0] for state, _ in save.values) else NO_STATE


def goes_bad(save, key):
    first = [s for s in ancestry(save) if key in s.values][-1]
    if badness(save, key) == PARTLY_BAD and badness(first, key) != CLEAN:
        return False  # a mask
    return badness(save, key) > badness(save.parent, key)


def find_losses(save):
    """Those of its parent that it has not made good, and its own."""
    parent, losses = save.parent, []
    for loss in parent.losses:
        if loss.key not in save.values or loss.cause == UNREAD:
            losses.append(loss)
        elif loss.cause != NOT_FINITE:  # the field is back, but not with its old values
            losses.append(replace(loss, cause=UNREAD))
        elif badness(save, loss.key) > badness(loss.copies[-1], loss.key):
            losses.append(loss)
    already_bad = {loss.key for loss in parent.losses if loss.cause == NOT_FINITE}
    for key in parent.values:
        cause = absence(save, key) or (key in save.unread and UNREAD)
        cause = cause or (goes_bad(save, key) and NOT_FINITE)
        if cause and key not in already_bad:
            losses.append(Loss(cause, key, (parent,)))
    return tuple(share_oldest(loss, losses) for loss in losses)


def share_oldest(loss, losses):
    """A state and a cause hold back the oldest set, which serves later losses too if it can."""
    oldest = min(other.copies[0].serial for other in losses if other.slot == loss.slot)
    copies = [s for s in reversed(good_copies(loss.copies[-1], loss.key)) if s.serial >= oldest]
    return replace(loss, copies=tuple(copies))


def passes_mark(save, keep_every):
    """None for a run's first set and for a clock that went back, of which the manual is silent."""
    if not keep_every:
        return False
    if not save.parent or save.step < save.parent.step:
        return None
    return save.step // keep_every > save.parent.step // keep_every


def newest(saves, keep):
    """The last `keep` of them, and the last one for each of the last `keep` clocks."""
    by_clock = {}
    for save in reversed(saves):
        by_clock.setdefault(save.step, save)
    return {*saves[-keep:], *list(by_clock.values())[:keep]}


def counted(sets, published, keep):
    """What `keep` counts. There are two answers, since sets with one number have no order."""
    for way in (1, -1):
        ordered = sorted(sets, key=lambda entry: (entry.number, way * entry.edition.save.serial))
        yield newest([entry.edition.save for entry in ordered] + published, keep)


def own_entries(entries, run):
    return [e for e in entries.values() if e.has_own_name and e.edition.save.run is run]


def named_sets(entries, run):
    return [entry.edition.save for entry in own_entries(entries, run)]


def whole_sets(entries, run):
    return [entry for entry in own_entries(entries, run) if entry.whole]


def check_untouched(before, after, may_go=lambda entry: False):
    """Everything is as it was, unless it is a set that may be pruned and it has gone entirely."""
    for name, entry in before.items():
        is_cairns = UNFINISHED.fullmatch(name) or RUN_MARKER.fullmatch(name)
        if is_cairns or (name == "latest" and entry.link):
            continue
        if name in after:
            require(after[name] == entry, "something was changed or partly deleted", entry.path)
        else:
            require(entry.is_only_cairns, "something of the user's was deleted", entry.path)
            require(may_go(entry), "a set was deleted that the job had no call to", entry.path)


def is_as_good(save, loss):
    return loss.cause != NOT_FINITE or badness(save, loss.key) < WHOLLY_BAD


def stands_in(save, loss, last):
    """An older set that another field of the state holds back for the same cause serves both."""
    later = [s for s in reversed(list(ancestry(last))) if s.serial > save.serial]
    if not later or save.serial > loss.copies[0].serial or loss.key not in save.values:
        return False
    others = {(key[0], cause) for key, cause in excuses(save, later) if key != loss.key}
    return loss.slot in others and is_as_good(save, loss)


def newly_marked(saves, keep_every):
    """The sets from before this `keep_every` was set that are the first at or after a mark."""
    saves = sorted(saves, key=lambda save: save.name)
    return {
        save
        for before, save in zip([None, *saves], saves)
        if keep_every
        and save.keep_every != keep_every
        and save.step // keep_every > (before.step if before else save.step - 1) // keep_every
    }


def check_kept(before, after, published, keep):
    """`published` has the sets that the job wrote, in order."""
    last = published[-1] if published else None
    check_untouched(before, after, lambda e: keep and last and e.edition.save.run is last.run)
    if not published:
        return
    sets = whole_sets(before, last.run)
    available = [entry.edition.save for entry in sets] + published
    wanted = set.intersection(*counted(sets, published, keep)) if keep else available
    marked = newly_marked(named_sets(before, last.run), last.keep_every)
    for save in available:
        if save.name not in after:
            require(save not in wanted, "one of the newest sets is gone", save)
            require(not save.permanent, "a permanent set is gone", save)
            require(save not in marked, "a set on a mark of the past is gone", save)
    for loss in last.losses:
        copies = [save for save in loss.copies if save in available]
        if not copies and any(save.name in before for save in loss.copies):
            # The set that was held back is not whole, so an earlier copy is the last good one.
            copies = [s for s in good_copies(loss.copies[-1], loss.key) if s in available][:1]
        if copies and not any(save.let_go for save in loss.copies):
            # A set that the user took away and brought back may have a good copy too.
            branched = [save for save in available if save not in ancestry(last)]
            copies += [s for s in branched if loss.key in s.values and is_as_good(s, loss)]
            copies += [s for s in available if stands_in(s, loss, last)]
            stays = any(save.name in after for save in copies)
            require(stays, f"a last good copy is gone ({loss.cause})", f"{loss.key} in {copies}")


def excuses(save, later):
    """Each field and cause for which the set could be the one that is held back."""
    found = set()
    for key in save.values:
        having = [other for other in later if key in other.values]
        if key not in later[-1].values:
            found |= {(key, absence(other, key)) for other in later if other not in having}
        if any(key in other.unread for other in having):
            found.add((key, UNREAD))
        # A field that starts anew has not recovered from what was wrong with it just before.
        ends = [a for a, b in zip(having, having[1:]) if key in b.unread] + having[-1:]
        if any(badness(end, key) > badness(save, key) for end in ends):
            found.add((key, NOT_FINITE))
    return found


def check_pruned(before, after, published, keep, ledger):
    """After a checkpoint that met no fault, every set that is left has a reason to be."""
    left = [name for name in after if UNFINISHED.fullmatch(name)]
    require(not left, "unfinished work was not removed", left)
    if not keep:
        return
    last = published[-1]
    # The manual does not say whether `keep` counts a set that is sealed or linked in.
    sets = [e for e in whole_sets(before, last.run) if not e.link and not e.edition.sealed]
    wanted = set.union(*counted(sets, published, keep))
    wanted |= newly_marked(named_sets(before, last.run), last.keep_every)
    # With a branch or a damaged manifest beside them, it is open which sets come before which.
    on_one_line = set(named_sets(before, last.run)) <= set(ancestry(last))
    if not on_one_line or (last.keep_every and any(map(has_lost_manifest, before.values()))):
        return
    spare = {}
    for entry in whole_sets(after, last.run):
        save = entry.edition.save
        if entry.is_only_cairns and save not in wanted and not save.permanent:
            later = [s for s in ledger.saves if s.run is last.run and s.serial > save.serial]
            spare[save] = excuses(save, later)
            require(spare[save], "a set was not pruned", save)
    for save, reasons in spare.items():
        older = [other for other in spare if other.serial < save.serial]
        alone = [r for r in reasons if not any(serves(other, spare[other], *r) for other in older)]
        require(alone, "several sets are held back for one state and cause", spare)


def serves(save, reasons, key, cause):
    """Whether only this state and cause can hold a set back, and its copy of the field is good."""
    is_good = key in save.values and (cause != NOT_FINITE or badness(save, key) == CLEAN)
    return is_good and all((k[0], c) == (key[0], cause) for k, c in reasons)


def has_lost_manifest(entry):
    return SET_NAME.fullmatch(entry.name) and not entry.edition

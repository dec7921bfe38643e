"""Random histories of jobs, kills, passing errors and a meddling user, against the rules.

No history may restore a wrong or needlessly old state, start cold, or lose anything of the user's.
histories.py says how they are played. One that fails prints its seed and its events. To play some
alone, and see their events whether or not they fail:

    CAIRN_HISTORIES="17 100-199" python3 -m pytest tests/sets/test_random_histories.py -s

To play 2,000, on two cores:

    for half in first second; do
      python3 -m pytest tests/sets/test_random_histories.py -m slow -k ${half}_thousand &
    done; wait
"""

import collections
import os
import shutil

import pytest

from histories import play

AT_ONCE = 100  # histories that share launches
SHOWN = 3  # failures of each kind whose events are printed


def chosen_seeds():
    spans = [word.split("-") for word in os.environ.get("CAIRN_HISTORIES", "").split()]
    return [seed for span in spans for seed in range(int(span[0]), int(span[-1]) + 1)]


def play_in_batches(seeds, scratch):
    """A batch's files are kept only if one of its histories fails."""
    for first in range(0, len(seeds), AT_ONCE):
        directory = scratch / f"from{seeds[first]}" / "run"
        directory.mkdir(parents=True)
        os.chdir(directory)
        histories = play(seeds[first : first + AT_ONCE])
        yield from histories
        os.chdir(scratch)
        if not any(history.failure for history in histories):
            shutil.rmtree(directory.parent, ignore_errors=True)


@pytest.mark.parametrize(
    "seeds",
    [
        pytest.param(chosen_seeds() or range(30), id="a_few"),
        pytest.param(range(1000), id="first_thousand", marks=pytest.mark.slow),
        pytest.param(range(1000, 2000), id="second_thousand", marks=pytest.mark.slow),
    ],
)
def test_no_history_breaks_the_rules_for_restarts(seeds, scratch):
    seen, failures = collections.Counter(), collections.defaultdict(list)
    for history in play_in_batches(seeds, scratch):
        seen += history.seen
        if history.failure:
            failures[history.failure.rule].append(history.seed)
        if chosen_seeds() or (history.failure and len(failures[history.failure.rule]) <= SHOWN):
            print(history)
    print(f"{len(seeds)} histories:", ", ".join(f"{k} {n}" for k, n in sorted(seen.items())))
    if failures:
        lines = [f"{rule}: {' '.join(map(str, failed))}" for rule, failed in failures.items()]
        pytest.fail("\n".join([*lines, "CAIRN_HISTORIES=SEED plays one again."]), pytrace=False)
    if not chosen_seeds():
        # Histories in which nothing happens would pass too.
        assert all(seen[what] for what in ("restored", "refused", "pruned", "kills", "errors"))

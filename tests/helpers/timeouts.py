"""A short timeout for tests of hangs, and the check that a job ended by it."""

from faults import assert_aborted
from harness import assert_mentions

SHORT = 1.5  # seconds


def assert_timed_out(ended, *essentials):
    """Several ranks may speak before the abort reaches them, and none may blame another."""
    assert_aborted(ended)
    assert ended.said
    for line in ended.said:
        assert_mentions(line, "timeout", *essentials)

"""`cairn serve` is the writers of a model that the same launcher starts."""

from pathlib import Path

import pytest

from command import CAIRN, cairn
from harness import assert_mentions
from launcher import BUILD, Launch

TRACER = BUILD / "bin" / "tracer"
MODEL, SERVE = [TRACER, "model.yaml", 2], [CAIRN, "serve"]

pytestmark = [
    pytest.mark.skipif(not TRACER.exists(), reason="the examples are not built"),
    pytest.mark.usefixtures("without_leak_check"),
]


def together(ranks, first, more_ranks, second):
    return Launch(ranks, [*first, ":", "-n", more_ranks, *second], timeout=60).wait()


@pytest.mark.parametrize("setting", ["", "writers: 1"])
def test_its_ranks_are_the_writers_whatever_the_settings_say(setting):
    Path("model.yaml").write_text(f"every: 2 steps\ndirectory: served\nsplit: true\n{setting}\n")
    ended = together(3, MODEL, 2, SERVE)
    assert ended.status == 0, ended.stderr
    assert_mentions(ended.stdout, "3 compute ranks")
    assert_mentions(cairn("inspect", "served/latest"), "2 pieces")
    Path("model.yaml").write_text("every: 2 steps\n")
    assert Launch(1, MODEL).wait().status == 0
    cairn("diff", "served/latest", "checkpoints/latest")


def test_it_must_follow_a_model():
    Path("model.yaml").write_text("log: false\n")
    for ended in (together(1, SERVE, 1, MODEL), Launch(2, SERVE, timeout=60).wait()):
        assert ended.status not in (0, 124)
        (line,) = ended.said
        assert_mentions(line, "must follow a model")


def test_mapls_keys_must_leave_its_ranks_to_it():
    Path("model.rc").write_text("NX: 1\nNY: 2\nNUM_WRITERS: 1\n")
    model = [TRACER, "model.rc", 1]
    assert together(2, model, 1, SERVE).status == 0
    ended = together(3, model, 1, SERVE)
    assert ended.status not in (0, 124)
    assert_mentions(ended.stderr, "rank 3", "cairn serve")

"""`cairn config` finds what would stop a job, and says where each setting comes from."""

import re
from pathlib import Path

import pytest

from command import cairn, refusal, report
from harness import assert_mentions

ROOT = Path(__file__).resolve().parents[2]


def settings(*arguments, **options):
    found = report("config", *arguments, **options)["settings"]
    return {key: (entry["value"], entry["from"]) for key, entry in found.items()}


@pytest.mark.parametrize("start, end", [("", "\n"), ("\ufeff", "\r\n")])
def test_each_setting_comes_with_its_source(start, end):
    lines = ["keep: 2", "", "every: [1 month, 30 minutes wall]", "writers: 4", "at: []", ""]
    Path("a.yaml").write_bytes((start + end.join(lines)).encode())
    found = settings("a.yaml", env={"CAIRN_WRITERS": "1 per node", "CAIRN_SIGNALS": "USR1, TERM"})
    assert found["keep"] == ("2", "a.yaml:1")
    assert found["every"] == ("1 month, 30 minutes wall", "a.yaml:3")
    assert found["at"] == ("none", "a.yaml:5")
    assert found["writers"] == ("1 per node", "CAIRN_WRITERS")
    assert found["signals"] == ("USR1, TERM", "CAIRN_SIGNALS")
    assert found["timeout"] == ("auto", "default")
    assert re.search(r"^keep +2 +a.yaml:1$", cairn("config", "a.yaml"), re.M)


def test_without_a_file_it_shows_every_key_of_the_example():
    assert list(settings()) == list(settings(ROOT / "config/cairn.yaml"))
    assert {source for _, source in settings().values()} == {"default"}


def test_mapls_keys_are_shown_with_what_they_decide():
    path = ROOT / "config/cairn.rc"
    found = settings(path)
    assert found["NY"] == ("6", f"{path}:7")
    assert found["GCHPchem_INTERNAL_RESTART_FILE"][0] == "gchp_restart.nc4"
    assert found["overwrite"] == ("false", str(path))
    assert found["every"] == ("RECORD_FREQUENCY", "MAPL's keys")
    assert found["writers"][1] == "MAPL's keys"


@pytest.mark.parametrize(
    "name, text, words",
    [
        ("a.yaml", "keep: 1\nwritres: 2\n", ["a.yaml:2", "writers"]),
        ("a.yaml", "every: [1 month,", ["a.yaml"]),
        ("a.yaml", "format: cdf5\ncompression: fast\n", ["cdf5", "compression"]),
        ("a.yaml", "format: ocean=binary\nsplit: true\n", ["ocean", "split"]),
        ("a.rc", "X_INTERNAL_CHECKPOINT_FILE: x\nCAIRN_KEEP: 2\n", ["a.rc:1", "CAIRN_KEEP"]),
        ("a.rc", "NX: 1\nX_INTERNAL_RESTART_FILE: @FILE\n", ["a.rc:2", "@FILE"]),
    ],
)
def test_what_would_stop_a_job_is_refused(name, text, words):
    Path(name).write_text(text)
    assert_mentions(refusal("config", name), *words)


def test_it_notes_a_restore_that_would_fail_and_keys_that_do_nothing():
    Path("a.yaml").write_text("start_from: gone\n")
    assert_mentions(cairn("config", "a.yaml"), "would stop", "gone")
    Path("a.rc").write_text("X_INTERNAL_RESTART_FILE: x\nX_INTERNAL_RESTART_TYPE: pnc4\n")
    (note,) = report("config", "a.rc")["notes"]
    assert "RESTART_TYPE" in note


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.yaml", "format: binary"),
        ("a.rc", "A_INTERNAL_CHECKPOINT_FILE: a\nDEFAULT_CHECKPOINT_TYPE: binary"),
    ],
)
def test_the_binary_format_is_accepted(name, text):
    Path(name).write_text(text)
    assert "binary" in cairn("config", name)

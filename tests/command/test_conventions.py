"""What every subcommand does alike, and that the manual keeps up with the table of them."""

import os
import pty
import re
import resource
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from arrays import Field
from command import CAIRN, cairn, environment, launch, refusal, report
from files import create, listing
from harness import assert_mentions
from launcher import program
from small_model import LENGTHS, weather

DOCS = Path(__file__).resolve().parents[2] / "docs"

# How each subcommand is given one input.
READERS = {
    "convert": "{} out.nc",
    "split": "{} out --bands 2",
    "join": "{} out.nc",
    "inspect": "{}",
    "verify": "{}",
    "diff": "good.nc {}",
    "seal": "{}",
    "ls": "{}",
    "plot": "{} pres",
    "config": "{}",
    "plan": "{} --layout 1x1",
}


def options_of(subcommand):
    return re.findall(r"^  (--[a-z-]+)", cairn(subcommand, "--help"), re.M)


@pytest.fixture(scope="module")
def subcommands():
    """Each with its options."""
    names = re.findall(r"^  ([a-z]+)  ", cairn("--help"), re.M)
    assert set(names) == {*READERS, "serve"}
    return {name: options_of(name) for name in names}


@pytest.mark.parametrize("subcommand", READERS)
def test_empty_cut_short_and_wrong_kinds_of_input_get_one_line(subcommand):
    create("good.nc", LENGTHS, weather())
    create("classic.nc", LENGTHS, weather(), format="NETCDF3_CLASSIC")
    whole, classic = Path("good.nc").read_bytes(), Path("classic.nc").read_bytes()
    record = (400).to_bytes(4, "little")
    damaged = {
        "empty": b"",
        "magic": whole[:8],
        "half": whole[: len(whole) // 2],
        "almost": whole[:-1],
        "header": classic[:40],
        "values": classic[:-9],
        "record": record + bytes(99),
        "text": b"netcdf x { }\n",
        "picture": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
    }
    for name, content in damaged.items():
        Path(name).write_bytes(content)
    os.mkdir("directory")
    os.symlink("nowhere", "link")
    before = listing()
    for name in (*damaged, "directory", "link", "absent"):
        status = 1 if name in damaged and subcommand not in ("ls", "config", "plan") else 2
        assert name in refusal(subcommand, *READERS[subcommand].format(name).split(), status=status)
    assert listing() == before


def test_a_mistaken_command_line_gets_one_line():
    assert "--help" in refusal()
    assert "verfy" in refusal("verfy", "a.nc")
    assert "usage: cairn diff" in refusal("diff", "a.nc")
    assert "usage: cairn serve" in refusal("serve", "a.nc")
    assert "--colour" in refusal("diff", "a.nc", "b.nc", "--colour")
    assert "--absolute" in refusal("diff", "a.nc", "b.nc", "--absolute")
    for number in ("1e", "nan", "-1"):
        assert_mentions(refusal("diff", "a", "b", "--relative", number), "--relative", number)


def test_it_has_a_version():
    assert re.fullmatch(r"cairn \d+\.\d+\.\d+\n", cairn("--version"))


def test_every_help_fits_a_terminal_and_its_examples_use_its_options(subcommands):
    for name, options in subcommands.items():
        text = cairn("help", name)
        examples = re.findall(rf"^  cairn {name} ?(.*)", text.split("Examples:")[1], re.M)
        assert examples and max(len(s) for s in text.splitlines() if "  cairn" not in s) <= 80
        for example in examples:
            assert {w.split("=")[0] for w in shlex.split(example) if w[:2] == "--"} <= set(options)


def test_the_manual_has_every_subcommand_and_option(subcommands):
    sections = re.split(r"^## (.*)\n", (DOCS / "command.md").read_text(), flags=re.M)
    for name, options in subcommands.items():
        (text,) = [t for h, t in zip(sections[1::2], sections[2::2]) if name in re.split(r"\W", h)]
        for page in re.findall(r"\[its options\]\(([\w-]+\.md)", text, re.I):
            text += (DOCS / page).read_text()
        for option in set(options) - {"--help"}:
            assert re.search(rf"`{option}[` =]", text), f"{name} {option} is not in the manual"


def test_the_man_page_has_every_subcommand_and_option(subcommands):
    sections = cairn("--man").replace("\\&", "").replace("\\-", "-").split(".SS cairn ")[1:]
    found = {s.split()[0]: [*re.findall(r"^\\fB(--[a-z-]+)", s, re.M), "--help"] for s in sections}
    assert found == subcommands


def complete(*words):
    script = '_cairn; echo "${COMPREPLY[@]}"'
    script = f'{cairn("--completion")}\nCOMP_WORDS=(cairn "$@") COMP_CWORD=$#; {script}'
    return subprocess.check_output(["bash", "-c", script, "bash", *words], text=True).split()


def test_bash_completes_subcommands_and_options_and_leaves_files_to_itself(subcommands):
    assert complete("") == [*subcommands, "--help", "--version"]
    assert complete("ve") == ["verify"]
    assert complete("diff", "a.nc", "") == []
    for name, options in subcommands.items():
        assert complete(name, "a.nc", "--") == options


def test_any_name_of_a_file_stays_text_in_json():
    for name, shown in (('a "b"\n%s\\.nc', None), ("é.nc", None), ("\udce9.nc", "?.nc")):
        create("plain.nc", LENGTHS, weather())
        os.rename("plain.nc", name)
        assert report("verify", name)["files"][0]["path"] == (shown or name)


def test_a_report_that_cannot_be_written_is_an_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run([CAIRN, "config"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "No space" in done.stderr


def test_an_output_is_replaced_only_by_force_and_only_whole():
    create("a.nc", LENGTHS, weather())
    Path("pres.png").write_text("old")
    assert_mentions(refusal("plot", "a.nc", "pres"), "pres.png", "--force")
    content = Path("a.nc").read_bytes()

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))

    for arguments in (("plot", "a.nc", "pres", "--force"), ("seal", "a.nc")):
        said = refusal(*arguments, preexec_fn=little_room)
        assert "too large" in said and ".cairn-" not in said
    assert Path("pres.png").read_text() == "old" and Path("a.nc").read_bytes() == content
    cairn("plot", "a.nc", "pres", "--force")
    assert listing() == ["a.nc", "pres.png"] and Path("pres.png").read_bytes()[1:4] == b"PNG"


def slowed(**variables):
    """An environment in which each copy between files takes a while."""
    return environment(LD_PRELOAD=str(program("libslow_copy.so")), **variables)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_interrupted_output_leaves_nothing(ending):
    create("a.nc", LENGTHS, weather())
    content = Path("a.nc").read_bytes()
    with subprocess.Popen(
        [CAIRN, "seal", "a.nc"],
        env=slowed(SLOW_COPY_MS="30000"),
        preexec_fn=lambda: ending == signal.SIGKILL or signal.signal(ending, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(Path().glob(".cairn-*/a.nc")):
            time.sleep(0.01)
        process.send_signal(ending)
    assert process.returncode == -ending and Path("a.nc").read_bytes() == content
    if ending == signal.SIGKILL:
        cairn("seal", "a.nc")
    assert listing() == ["a.nc"]


def test_under_nohup_a_hangup_does_not_end_it():
    create("a.nc", LENGTHS, weather())
    with subprocess.Popen(["nohup", CAIRN, "seal", "a.nc"], env=slowed(SLOW_COPY_MS="500")) as job:
        while job.poll() is None and not list(Path().glob(".cairn-*/a.nc")):
            time.sleep(0.01)
        job.send_signal(signal.SIGHUP)
    assert job.returncode == 0 and "3 of 3" in cairn("verify", "a.nc")


def test_progress_shows_on_a_terminal_and_not_in_a_pipe():
    create("a.nc", {"x": 9}, {"v": Field("x", np.ones(9))})
    shutil.copy("a.nc", "b.nc")
    slow = slowed(SLOW_COPY_MS="300")
    assert launch("seal", "a.nc", env=slow).stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([CAIRN, "seal", "b.nc"], env=slow, stdout=terminal, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    while not shown.endswith(b"\n"):
        shown += os.read(screen, 4096)
    os.close(screen)
    assert re.search(rb"100% \[#+\].*b\.nc.*\r\x1b\[Kb\.nc: sealed", shown)

"""Follows the README and the tutorials as a reader would, block by block, in one shell.

An `sh` block is run. Each line of a `text` block must be in the output of the block before it. Any
other block is saved, under the name in backquotes that ends the paragraph before it.
"""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from consumer import BUILD, CACHE, CMAKE, INSTRUMENTS, needs_fortran, run
from launcher import MPICH, MPIEXEC, QUICK_START, mpich_options, open_mpi_options
from pages import DOCS, README, ROOT, blocks, pattern

pytestmark = pytest.mark.skipif(not (BUILD / "bin/cairn").exists(), reason="no command was built")

INSTALL = [block for block in blocks(README) if block.heading == "Install"]


def write_script(path, text):
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def home(tmp_path):
    """A reader's home, whose bin/ has the build's own tools under the names that the pages use."""
    tools = {
        "cmake": [CMAKE],
        "mpicc": [CACHE["MPI_C_COMPILER"], *INSTRUMENTS],
        "mpifort": [CACHE.get("MPI_Fortran_COMPILER", "mpifort"), *INSTRUMENTS],
        "mpiexec": [*MPIEXEC, *(mpich_options if MPICH else open_mpi_options)({})],
    }
    for name in "bin", "clone", "work":
        (tmp_path / name).mkdir()
    for name, (tool, *options) in tools.items():
        line = shlex.join(map(str, [shutil.which(tool) or "false", *options]))
        write_script(tmp_path / "bin" / name, f'exec {line} "$@"')
    return tmp_path


def make_clone(home, commands_to_run=()):
    """Its ./dev only checks that the real one has the command, unless that is one to run."""
    known = re.findall(r"^  (\w+) ", run(ROOT / "dev", "--help"), re.M)
    write_script(
        home / "clone/dev",
        f'case $* in {"|".join(commands_to_run) or "-"}) exec ./real-dev "$@" ;; '
        f'{"|".join(known)}) ;; *) exit 2 ;; esac',
    )


def shell_lines(number, block, home):
    if block.language == "sh":
        directory = home / ("clone" if "./dev " in block.text else "work")
        return f"cd {shlex.quote(str(directory))}\n{{\n{block.text}}} >~/{number}.out 2>&1\n"
    if block.language == "text":
        return ""
    name = re.search(r"`([\w.]+)`:$", block.lead)
    assert name, f"the page does not say where to save this block:\n{block.text}"
    return f"printf %s {shlex.quote(block.text)} >~/work/{name[1]}\n"


def follow(steps, home):
    script = "".join(shell_lines(number, block, home) for number, block in enumerate(steps))
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("CAIRN_", "SLURM_"))}
    environment |= QUICK_START | {
        "HOME": str(home),
        "TMPDIR": str(home),
        "PATH": f"{home}/bin:{os.environ['PATH']}",
        "CC": CACHE["CMAKE_C_COMPILER"],
        "CFLAGS": " ".join(INSTRUMENTS),
    }
    command = ["timeout", "-k", "5", "1200", "bash", "-e", "-o", "pipefail", "-c", script]
    status = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL).returncode
    outputs = {int(path.stem): path.read_text() for path in home.glob("*.out")}
    assert status == 0, f"{steps[max(outputs)].text}\n{outputs[max(outputs)]}"
    for number, block in enumerate(steps):
        for line in block.text.splitlines() if block.language == "text" else ():
            assert re.search(rf"^\s*{pattern(line)}$", outputs[number - 1], re.M), line


@pytest.mark.parametrize(
    "page, picture",
    [
        (README, "T.png"),
        (DOCS / "tutorial-c.md", "T.png"),
        pytest.param(DOCS / "tutorial-fortran.md", "h.png", marks=needs_fortran),
    ],
    ids=["readme", "c", "fortran"],
)
def test_a_page_does_what_it_says_with_this_build(home, page, picture):
    make_clone(home)
    (home / "clone/build").symlink_to(BUILD)
    follow(blocks(page) if page == README else INSTALL + blocks(page), home)
    assert (home / "work" / picture).read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_readme_does_what_it_says_in_a_fresh_clone(home):
    """All but ./dev test, which would run this test again."""
    unwanted = shutil.ignore_patterns(".git", ".deps", "build", "build-*")
    shutil.copytree(ROOT, home / "clone", ignore=unwanted, dirs_exist_ok=True)
    if (ROOT / ".deps").exists():
        (home / "clone/.deps").symlink_to(ROOT / ".deps")
    (home / "clone/dev").rename(home / "clone/real-dev")
    make_clone(home, ["demo", "build"])
    follow(blocks(README), home)
    assert "Equal, bit for bit" in (home / "0.out").read_text()

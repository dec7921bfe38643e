"""Runs the cairn command, and makes the sets that its tests look at."""

import json
import os
import subprocess
from pathlib import Path

import h5py

from harness import Job, clock, run
from launcher import BUILD, SANITIZER_OPTIONS
from small_model import atmos, weather

CAIRN = BUILD / "bin" / "cairn"
OLDEST, NEWEST = Path("checkpoints/000001_step1"), Path("checkpoints/000002_step2")


def environment(**variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CAIRN_", "SLURM_"))}
    return {**inherited, **SANITIZER_OPTIONS, **variables}


def launch(*arguments, status=0, env=None, **options):
    done = subprocess.run(
        [CAIRN, *map(str, arguments)],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=60,
        env=environment(**(env or {})),
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def cairn(*arguments, **options):
    """All that it printed. `status` is the exit status that it must give."""
    done = launch(*arguments, **options)
    return done.stdout + done.stderr


def report(*arguments, **options):
    """What it prints with --json."""
    return json.loads(launch(*arguments, "--json", **options).stdout)


def refusal(*arguments, status=2, **options):
    """Its one line of error."""
    done = launch(*arguments, status=status, **options)
    assert not done.stdout and done.stderr.count("\n") == 1, done.stdout + done.stderr
    assert done.stderr.startswith("cairn: ")
    return done.stderr


def write_sets(**settings):
    """Two sets of one state, and the same as lone.nc."""
    job = Job(2, writers=2, **settings)
    atmos(job).add(weather()).write("lone.nc")
    job.call("checkpoint", clock=clock(1))
    job.call("checkpoint", clock=clock(2))
    run(job)


def flip(path, offset):
    content = bytearray(Path(path).read_bytes())
    content[offset] ^= 4
    Path(path).write_bytes(content)


def flip_in_chunk(path, field, chunk=0):
    with h5py.File(path) as file:
        offset = file[field].id.get_chunk_info(chunk).byte_offset
    flip(path, offset + 9)

"""The command's tests share the harness and the fixtures of tests/mpi."""

import runpy
import sys
from pathlib import Path

HARNESS = Path(__file__).resolve().parents[1] / "mpi"
sys.path.append(str(HARNESS))
globals().update(
    (name, value)
    for name, value in runpy.run_path(HARNESS / "conftest.py").items()
    if not name.startswith("__")
)

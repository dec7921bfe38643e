"""The manual's tests launch as tests/mpi does, and build models as tests/install does."""

import sys
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[1] / name) for name in ("mpi", "install")]

"""Builds and runs models outside the checkout, with the compilers and MPI of the build."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import netCDF4
import pytest

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "tests" / "install"
BUILD = Path(os.environ.get("CAIRN_BUILD", ROOT / "build")).resolve()
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
CMAKE = CACHE["CMAKE_COMMAND"]
VERSION = CACHE["CMAKE_PROJECT_VERSION"]
INSTRUMENTS = [f"-fsanitize={CACHE['CAIRN_SANITIZE']}"] if CACHE["CAIRN_SANITIZE"] else []
INSTRUMENTS += ["--coverage"] * (CACHE["CAIRN_COVERAGE"] in ("ON", "TRUE"))
FOUND = r"(CMAKE|MPI)_(C|Fortran)_COMPILER"
FOUND += r"|(NETCDF|JANSSON|YAML|DEFLATE|ISAL|GD)_(LIBRARY|INCLUDE_DIR)"
TOOLS = [
    f"-D{name}={path}"
    for name, path in CACHE.items()
    if re.fullmatch(FOUND, name) and os.path.exists(path)
]

needs_fortran = pytest.mark.skipif(
    not (BUILD / "cairn-fortran.pc").exists(), reason="the Fortran module was not built"
)
FORTRAN = pytest.param("Fortran", marks=needs_fortran)


def attempt(*command, cwd=None, **environment):
    return subprocess.run(
        ["timeout", "-k", "5", "1000", *command],
        cwd=cwd,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def run(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_checkpoints(program):
    run(CACHE["MPIEXEC_EXECUTABLE"], "-n", "3", program, cwd=program.parent)
    with netCDF4.Dataset(program.parent / "checkpoints/latest/model.nc") as file:
        assert list(file["rank"][:]) == [0, 1, 2]
    shutil.rmtree(program.parent / "checkpoints")


def build(source, directory, *options):
    run(CMAKE, "-S", source, "-B", directory, *TOOLS, *options)
    run(CMAKE, "--build", directory, "--parallel", "2")


def assert_models_checkpoint(directory, language, *options):
    """`options` tell the model's project where Cairn is."""
    source = shutil.copytree(MODELS, directory / "model")
    flags = f"-DCMAKE_{language}_FLAGS={' '.join(INSTRUMENTS)}"
    build(source, directory / "build", f"-DLANGUAGE={language}", flags, *options)
    assert_checkpoints(directory / "build/model")
    if language != "Fortran":
        assert_checkpoints(directory / "build/static_model")
        assert "libcairn" not in run("ldd", directory / "build/static_model")

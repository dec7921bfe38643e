"""What a user gets: an installed Cairn, moved elsewhere, and the demo."""

import os
import re
import subprocess
from pathlib import Path

import netCDF4
import pytest

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CAIRN_BUILD", HERE.parents[1] / "build")).resolve()
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
CMAKE = CACHE["CMAKE_COMMAND"]
SANITIZE = [f"-fsanitize={CACHE['CAIRN_SANITIZE']}"] if CACHE["CAIRN_SANITIZE"] else []


def run(*command, cwd=None, **environment):
    done = subprocess.run(
        ["timeout", "-k", "5", "200", *command],
        cwd=cwd,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("install")
    run(CMAKE, "--install", BUILD, "--prefix", directory / "first")
    return (directory / "first").rename(directory / "moved")


@pytest.fixture(scope="module")
def libdir(prefix):
    return prefix / CACHE["CMAKE_INSTALL_LIBDIR"]


def assert_writes_its_file(program, directory):
    run(CACHE["MPIEXEC_EXECUTABLE"], "-n", "3", program, cwd=directory)
    with netCDF4.Dataset(directory / "ranks.nc") as file:
        assert list(file["rank"][:]) == [0, 1, 2]
    (directory / "ranks.nc").unlink()


def test_a_cmake_project_links_the_shared_and_the_static_library(prefix, tmp_path):
    options = [f"-D{name}={CACHE[name]}" for name in ("CMAKE_C_COMPILER", "MPI_C_COMPILER")]
    options += [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={' '.join(SANITIZE)}"]
    run(CMAKE, "-S", HERE, "-B", tmp_path, *options)
    run(CMAKE, "--build", tmp_path)
    assert_writes_its_file(tmp_path / "with_cairn", tmp_path)
    assert_writes_its_file(tmp_path / "with_cairn_static", tmp_path)
    assert "libcairn" not in run("ldd", tmp_path / "with_cairn_static")


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_pkg_config_gives_all_the_flags_that_mpicc_needs(libdir, tmp_path, static):
    query = ["--cflags", "--libs", "cairn"] + ["--static"] * static
    flags = run("pkg-config", *query, PKG_CONFIG_PATH=str(libdir / "pkgconfig")).split()
    if static:
        flags[flags.index("-lcairn")] = "-l:libcairn.a"
    flags += [f"-Wl,-rpath,{libdir}", "-std=c99", "-pedantic-errors", *SANITIZE]
    run(CACHE["MPI_C_COMPILER"], HERE / "model.c", "-o", tmp_path / "model", *flags)
    assert_writes_its_file(tmp_path / "model", tmp_path)


@pytest.mark.parametrize("library, table", [("libcairn.so", "-D"), ("libcairn.a", "-g")])
def test_a_library_exports_its_api_and_only_names_of_its_own(prefix, libdir, library, table):
    headers = "".join(path.read_text() for path in (prefix / "include").glob("*.h"))
    declared = set(re.findall(r"^[a-z][\w *]*\b(cairn_\w+)\(", headers, re.MULTILINE))
    symbols = run(CACHE["CMAKE_NM"], table, "--defined-only", libdir / library)
    exported = set(re.findall(r"^\w+ \w (\w+)$", symbols, re.MULTILINE))
    assert "cairn_init" in declared
    assert declared <= exported
    assert {name for name in exported if not name.startswith("cairn_")} == set()


def test_the_demo_resumes_after_a_kill_and_ends_equal(tmp_path):
    output = run(HERE.parents[1] / "examples" / "demo.sh", BUILD, tmp_path)
    assert re.search(r"resuming at step [1-9]\d*00 on 3 compute ranks", output)
    fields = []
    for name in ("interrupted", "uninterrupted"):
        with netCDF4.Dataset(tmp_path / name / "plume_final.nc") as file:
            fields.append(file["q"][:].tobytes())
            emitted = float(file["emitted"][...])
            assert emitted > 0
            # The scheme conserves mass, so a lost halo or a misplaced row would show here.
            assert file["q"][:].sum() == pytest.approx(emitted, rel=1e-9)
    assert fields[0] == fields[1]

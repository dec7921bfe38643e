"""What a user gets: an installed Cairn, moved elsewhere, and the demo."""

import os
import re
import shutil

import netCDF4
import pytest

from consumer import BUILD, CACHE, CMAKE, FORTRAN, INSTRUMENTS, MODELS, ROOT, VERSION
from consumer import assert_checkpoints, assert_models_checkpoint, needs_fortran, run

CXX = os.environ.get("CXX", "c++")
needs_cxx = pytest.mark.skipif(not shutil.which(CXX), reason="there is no C++ compiler")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("install")
    run(CMAKE, "--install", BUILD, "--prefix", directory / "first")
    return (directory / "first").rename(directory / "moved")


@pytest.fixture(scope="module")
def libdir(prefix):
    return prefix / CACHE["CMAKE_INSTALL_LIBDIR"]


@pytest.mark.parametrize("language", ["C", FORTRAN, pytest.param("CXX", marks=needs_cxx)])
def test_a_cmake_project_in_one_language_finds_and_links_it(prefix, tmp_path, language):
    assert_models_checkpoint(tmp_path, language, f"-DCMAKE_PREFIX_PATH={prefix}")


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_pkg_config_gives_all_the_flags_that_mpicc_needs(libdir, tmp_path, static):
    query = ["--cflags", "--libs", "cairn"] + ["--static"] * static
    flags = run("pkg-config", *query, PKG_CONFIG_PATH=str(libdir / "pkgconfig")).split()
    if static:
        flags[flags.index("-lcairn")] = "-l:libcairn.a"
    flags += [f"-Wl,-rpath,{libdir}", "-std=c99", "-pedantic-errors", *INSTRUMENTS]
    run(CACHE["MPI_C_COMPILER"], MODELS / "model.c", "-o", tmp_path / "model", *flags)
    assert_checkpoints(tmp_path / "model")


@needs_fortran
def test_pkg_config_gives_all_the_flags_that_mpifort_needs(libdir, tmp_path):
    query = ["--cflags", "--libs", "cairn-fortran"]
    flags = run("pkg-config", *query, PKG_CONFIG_PATH=str(libdir / "pkgconfig")).split()
    flags += [f"-Wl,-rpath,{libdir}", *INSTRUMENTS]
    run(CACHE["MPI_Fortran_COMPILER"], MODELS / "model.F90", "-o", tmp_path / "model", *flags)
    assert_checkpoints(tmp_path / "model")


@needs_cxx
def test_the_header_is_strict_cxx(prefix, tmp_path):
    includes = [CACHE["MPI_C_HEADER_DIR"], *CACHE["MPI_C_ADDITIONAL_INCLUDE_DIRS"].split(";")]
    flags = [f"-isystem{path}" for path in includes if path] + [f"-I{prefix}/include"]
    flags += ["-std=c++11", "-pedantic-errors", "-Wall", "-Wextra", "-Werror"]
    run(CXX, "-xc++", "-c", MODELS / "model.c", "-o", tmp_path / "model.o", *flags)
    assert " U cairn_init\n" in run(CACHE["CMAKE_NM"], tmp_path / "model.o")


def test_the_shared_library_has_its_release_in_its_name(libdir):
    assert (libdir / "libcairn.so").resolve().name == f"libcairn.so.{VERSION}"
    soname = f"libcairn.so.{VERSION.rpartition('.')[0]}"
    assert f"soname: [{soname}]" in run(CACHE["CMAKE_READELF"], "-d", libdir / soname, LC_ALL="C")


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
    output = run(ROOT / "examples" / "demo.sh", BUILD, tmp_path)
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

"""Configuring refuses libraries that would link and then crash."""

import re
import shutil
from pathlib import Path

import pytest

from consumer import CACHE, CMAKE, ROOT, TOOLS, attempt, run


@pytest.fixture(scope="module")
def configure(tmp_path_factory):
    """Gives whether it succeeded, and what it said. One directory serves, to find MPI only once."""
    directory = tmp_path_factory.mktemp("configure")
    usual = ["-UHDF5_*", "-UPNETCDF_*", *TOOLS]
    usual += [f"-DCAIRN_{part}=OFF" for part in ("FORTRAN", "COMMAND", "EXAMPLES")]

    def with_options(**variables):
        options = [f"-D{name}={value}" for name, value in variables.items()]
        done = attempt(CMAKE, "-S", ROOT, "-B", directory, *usual, *options)
        return done.returncode == 0, " ".join((done.stdout + done.stderr).split())

    return with_options


def library_of_another_mpi(directory, name, *libraries):
    def link(soname, *inputs):
        options = ["-shared", f"-Wl,-soname,{soname},-rpath,{directory},--no-as-needed"]
        run(
            CACHE["CMAKE_C_COMPILER"],
            *options,
            *inputs,
            "-xc",
            "/dev/null",
            "-o",
            directory / soname,
        )
        return directory / soname

    return link(name, link("libmpi.so.999"), *libraries)


def test_an_hdf5_that_netcdf_does_not_load_is_refused(configure, tmp_path):
    other = shutil.copy(CACHE["HDF5_LIBRARY"], tmp_path)
    succeeded, said = configure(HDF5_LIBRARY=other)
    assert not succeeded
    assert f"HDF5_LIBRARY is {other}, but {CACHE['NETCDF_LIBRARY']} loads" in said


def test_the_hdf5_that_netcdf_loads_may_be_named(configure):
    succeeded, said = configure(HDF5_LIBRARY=Path(CACHE["HDF5_LIBRARY"]).resolve())
    assert succeeded, said


def other_release(text):
    return re.sub(r"(#define H5_VERS_RELEASE\s+)\d+", r"\g<1>77", text)


def other_flavour(text):
    parallel = "\n#define H5_HAVE_PARALLEL 1\n"
    return text.replace(parallel, "\n") if parallel in text else text + parallel


@pytest.mark.parametrize(
    "header, change, word",
    [("H5public.h", other_release, ".77"), ("H5pubconf.h", other_flavour, "parallel HDF5")],
)
def test_the_headers_of_another_hdf5_are_refused(configure, tmp_path, header, change, word):
    for name in ("hdf5.h", "H5public.h", "H5pubconf.h"):
        shutil.copy(Path(CACHE["HDF5_INCLUDE_DIR"], name), tmp_path)
    (tmp_path / header).write_text(change((tmp_path / header).read_text()))
    succeeded, said = configure(HDF5_INCLUDE_DIR=tmp_path)
    assert not succeeded
    assert word in said and "-DHDF5_INCLUDE_DIR=" in said


def test_a_netcdf_of_another_mpi_is_refused(configure, tmp_path):
    netcdf = library_of_another_mpi(tmp_path, "libnetcdf.so", CACHE["HDF5_LIBRARY"])
    succeeded, said = configure(NETCDF_LIBRARY=netcdf)
    assert not succeeded
    assert f"loads {tmp_path}/libmpi.so.999, which is not the MPI of" in said


def test_a_pnetcdf_of_another_mpi_is_left_out(configure, tmp_path):
    pnetcdf = library_of_another_mpi(tmp_path, "libpnetcdf.so")
    succeeded, said = configure(PNETCDF_LIBRARY=pnetcdf, PNETCDF_INCLUDE_DIR=tmp_path)
    assert succeeded and "No PnetCDF for this MPI" in said

"""What the system refuses is neither called damage nor a crash, and a cut file gives an error."""

import errno
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

from command import CAIRN, environment
from files import listing, open_raw
from launcher import program

MIB = 2**20
COMMANDS = ["inspect a.nc --stats", "verify a.nc", "convert a.nc b.nc --force"]


def create_mixed(count=40):
    """Cairn's own reads get the numbers, and netCDF-C the strings."""
    with open_raw("a.nc", "w") as file:
        file.createDimension("x", 9)
        for n in range(count):
            file.createVariable(f"v{n}", "f4", "x", zlib=n % 2)[:] = n
        file.createVariable("words", str, "x")[:] = np.array(["word"] * 9, "O")


def attempt(command, limit=None, value=0, env=None):
    return subprocess.run(
        [CAIRN, *command.split()],
        capture_output=True,
        text=True,
        timeout=60,
        env=env or environment(),
        preexec_fn=lambda: limit is None or resource.setrlimit(limit, (value, value)),
    )


def assert_cause(done, *causes):
    said = done.stdout + done.stderr
    assert done.returncode in (0, 2), said
    assert not done.returncode or any(cause in said for cause in causes), said


@pytest.fixture(scope="module")
def least_memory():
    """In which the program starts at all."""
    for size in range(16 * MIB, 1024 * MIB, 2 * MIB):
        if not attempt("--version", resource.RLIMIT_AS, size).returncode:
            return size
    pytest.skip("a sanitizer needs more address space than any limit leaves")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_shortage_of_memory_is_named(command, least_memory):
    create_mixed()
    for more in range(0, 40 * MIB, MIB):
        done = attempt(command, resource.RLIMIT_AS, least_memory + more)
        assert_cause(done, "allocate", "memory", "thread")
    assert set(listing()) <= {"a.nc", "b.nc"}


def test_memory_that_runs_out_among_small_allocations_is_an_error_too(least_memory):
    with open_raw("a.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.setncatts({f"a{n}": "x" * MIB for n in range(24)})
    sizes = range(least_memory, least_memory + 64 * MIB, 4 * MIB)
    for done in (attempt("inspect a.nc", resource.RLIMIT_AS, size) for size in sizes):
        assert_cause(done, "memory")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_shortage_of_descriptors_is_named(command, without_leak_check):
    create_mixed(2)
    for count in range(4, 10):
        assert_cause(attempt(command, resource.RLIMIT_NOFILE, count), "ulimit -n")


def at_read(number, action):
    """An environment in which that read of a.nc goes wrong, and the file that records it."""
    log = Path.cwd().parent / "log"
    log.write_text("")
    log.with_suffix(".count").write_text("")
    fault = dict(ROOT=Path.cwd(), LOG=log, KINDS="read", PATH="*/a.nc", ACTION=action)
    fault.update(FIRST=number, LAST=number)
    variables = {f"FAULT_{name}": str(value) for name, value in fault.items()}
    return environment(LD_PRELOAD=str(program("libfaults.so")), **variables), log


def count_reads(command):
    env, log = at_read(0, "")
    assert not attempt(command, env=env).returncode
    return log.with_suffix(".count").stat().st_size


@pytest.mark.parametrize("plain", [False, True], ids=["netcdf4", "hdf5"])
def test_a_read_that_fails_is_named_wherever_it_comes(plain, without_leak_check):
    create_mixed(1)
    if plain:
        with h5py.File("a.nc", "w") as file:
            file["v"] = np.ones(4)
            file["v"].attrs["units"] = "K"
    command = COMMANDS[-1]
    count, whole = count_reads(command), Path("b.nc").stat().st_size
    for number in range(1, count + 1):
        done = attempt(command, env=at_read(number, f"fail {errno.EIO}")[0])
        assert_cause(done, os.strerror(errno.EIO))
        assert Path("b.nc").stat().st_size == whole


def test_values_that_netcdf_reads_from_a_cut_file_are_not_taken_for_zeros():
    with open_raw("a.nc", "w") as file:
        for n in range(8):
            file.createDimension(f"d{n}", 4)
        file.createVariable("v", "f8", tuple(file.dimensions))[:] = 1
    command = COMMANDS[-1]
    env, _ = at_read(count_reads(command), "stop")
    os.remove("b.nc")
    with subprocess.Popen([CAIRN, *command.split()], env=env, stderr=subprocess.PIPE) as process:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        os.truncate("a.nc", 100000)
        process.send_signal(signal.SIGCONT)
        assert b"cut short" in process.stderr.read()
    assert process.returncode == 1 and listing() == ["a.nc"]


def test_a_file_that_is_cut_as_it_is_sealed_is_said_to_be():
    create_mixed(1)
    env = environment(LD_PRELOAD=str(program("libslow_copy.so")), SLOW_COPY_MS="1500")
    with subprocess.Popen([CAIRN, "seal", "a.nc"], env=env, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not list(Path().glob(".cairn-*/a.nc")):
            time.sleep(0.01)
        os.truncate("a.nc", 100)
        assert b"cut short" in process.stderr.read()
    assert process.returncode == 1

"""The failures of other systems that concern formats and MPI-IO do not happen here."""


import errno
import re
from pathlib import Path

import numpy as np
import pytest

from arrays import grid, make_fields
from faults import ABRUPT, SHIM, Fault
from files import listing
from formats import COMMON, DRIVERS, PLAIN, Storage, each
from harness import Code, Job, run
from launcher import MPICH, SHOW_HINTS
from runs import Model
from small_model import LENGTHS, atmos, weather
from states import State, spoil, the_failure
from timeouts import SHORT, assert_timed_out

PNETCDF = Storage("pnetcdf")
# Open MPI 4 calls ROMIO romio321, and Open MPI 5 romio341.
OPEN_MPI_ONLY = pytest.mark.skipif(MPICH, reason="MPICH's MPI-IO is always ROMIO")
MPI_IO = pytest.mark.parametrize(
    "io", [pytest.param("ompio", marks=OPEN_MPI_ONLY), "^ompio"], ids=["ompio", "romio"]
)


def round_trip(state, fields, path):
    state.add(fields).write(path)
    state.change(spoil(fields))
    state.read(path)
    state.expect(fields)


def check_alone(storages, fields):
    """No lock file, and no partial one."""
    assert listing() == sorted(map(str, storages))
    for storage in storages:
        storage.check(str(storage), fields)


@MPI_IO
def test_pnetcdf_gives_the_same_values_under_both_mpi_ios_on_uneven_nodes(io):
    lengths = {"lev": 9, "lat": 400, "lon": 401}
    fields = weather(lengths=lengths)
    jobs = {
        "dedicated": Job(3, 3, format="pnetcdf", writer_memory="32 MiB"),
        "inline": Job(6, format="pnetcdf"),
    }
    for path, job in jobs.items():
        round_trip(atmos(job, lengths=lengths), fields, path)
    run(*jobs.values(), mca={"io": io}, preload=["nodes"], env={"NODE_OF_RANK": "000012"})
    assert listing() == list(jobs)
    for path in jobs:
        PNETCDF.check(path, fields)
    assert Path("dedicated").read_bytes() == Path("inline").read_bytes()


@MPI_IO
def test_every_format_completes_with_empty_ranks_under_the_hints_that_hung_darshan(io, scratch):
    hints = scratch.parent / "hints"
    hints.write_text("romio_no_indep_rw true\ncb_nodes 4\n")
    given = "romio_no_indep_rw=true;cb_nodes=4"
    tiles = [{"lat": range(0)}, {"lat": range(18)}, {"lat": range(0)}]
    jobs = [Job(3, 4, hints=given, **storage.settings) for storage in COMMON]
    for storage, job in zip(COMMON, jobs):
        round_trip(State(job, "atmos", LENGTHS, tiles), weather(), str(storage))
    run(*jobs, mca={"io": io}, env={"ROMIO_HINTS": hints, "PNETCDF_HINTS": given})
    check_alone(COMMON, weather())


def test_hints_reach_mpi_io():
    job = Job(2, 2, format="pnetcdf", hints="cb_buffer_size=1234567, romio_cb_write=enable")
    atmos(job).add(weather()).write("hinted")
    ended = run(job, **SHOW_HINTS)
    assert re.search(r"cb_buffer_size +value = 1234567", ended.stdout)
    assert re.search(r"romio_cb_write +value = enable", ended.stdout)


@OPEN_MPI_ONLY
def test_no_other_format_needs_mpi_io():
    """With no MPI-IO component, any call of it fails."""
    storages = [storage for storage in COMMON if storage != PNETCDF]
    jobs = [Job(2, 2, **storage.settings) for storage in storages]
    for storage, job in zip(storages, jobs):
        round_trip(atmos(job), weather(), str(storage))
    jobs.append(Job(2, 2, format="pnetcdf"))
    atmos(jobs[-1]).add(weather()).write_fails("needs it", Code.IO)
    run(*jobs, mca={"io": "^ompio,romio321,romio341"})
    check_alone(storages, weather())


@MPI_IO
def test_scalar_and_vector_fields_that_alternate_under_index_maps_round_trip(io):
    lengths, fields = {"node": 1201, "xyz": 3}, {}
    for number in range(6):
        fields |= make_fields(lengths, **{f"scalar{number}": "node", f"vector{number}": "node xyz"})
    nodes = np.array_split(np.random.default_rng(0).permutation(1201), 4)
    storages = COMMON if io == "ompio" else [PNETCDF]
    jobs = [Job(4, 2, **storage.settings) for storage in storages]
    for storage, job in zip(storages, jobs):
        round_trip(State(job, "mesh", lengths, [{"node": n} for n in nodes]), fields, str(storage))
    run(*jobs, mca={"io": io})
    check_alone(storages, fields)


def test_values_that_are_corrupted_below_cairn_are_caught_in_every_format():
    """Each write has a bit changed, but for the header that PnetCDF reads back and would refuse."""
    jobs = [Model(2, 2, directory=storage, **storage.settings) for storage in DRIVERS]
    for storage, job in zip(DRIVERS, jobs):
        fault = Fault(job, "flip", "write", "*/ocean.*", first=1 + (storage == PNETCDF))
        job.checkpoint(1)
        job.call("wait")
        fault.end()
        job.restore(expect=(Code.CHECKSUM, Code.DAMAGED, Code.MISMATCH))
    run(*jobs, preload=["faults"], mca={"io": "^ompio"})


@MPI_IO
def test_a_full_disk_under_mpi_io_reaches_every_rank_and_publishes_nothing(io):
    job = Model(2, 2, format="pnetcdf")
    fault = Fault(job, f"fail {errno.ENOSPC}", "write", "*/ocean.nc")
    calls = job.try_checkpoint(1)
    fault.end()
    run(job.checkpoints(2).resumed(2), preload=["faults"], mca={"io": io})
    assert fault.hits and the_failure(calls)["code"] == Code.IO
    the_failure(calls).mentions("ocean.nc")


@pytest.mark.parametrize(
    "writers, kind", [(2, "write"), pytest.param(0, "sync", marks=pytest.mark.slow)]
)
@each([PNETCDF], DRIVERS)
def test_the_watchdog_names_a_disk_that_hangs_in_every_format(storage, writers, kind):
    job = Model(2, writers, timeout=SHORT, inline_writers=2, **storage.settings)
    job.call("prepare")
    fault = Fault(job, "delay 1000", kind, "*/atmos.*", last=1)
    job.try_checkpoint(1)
    ended = run(job, check=False, **{**SHIM, "mca": SHIM["mca"] | {"io": "^ompio"}})
    assert_timed_out(ended)
    assert fault.hits and any("atmos" in line for line in ended.said)
    assert not list(Path("checkpoints").glob("0*"))


@pytest.mark.slow
@OPEN_MPI_ONLY
def test_an_open_that_fails_on_one_rank_inside_ompio_is_an_error_or_a_timeout():
    """The last open of the file is OMPIO's, which does not tell the other ranks that it failed."""

    def attempt(directory, *action, **which):
        job = Model(2, 2, format="pnetcdf", timeout=2 * SHORT, directory=directory)
        fault = Fault(job, *action, **which)
        calls = job.try_checkpoint(1)
        ended = run(job, check=False, preload=["faults"], mca=ABRUPT | {"io": "ompio"})
        return fault, calls, ended

    opens = [c for c in attempt("sound")[0].calls("open") if c.path.name == "atmos.nc"]
    failing = (f"fail {errno.EIO}", "open", "*/atmos.nc")
    fault, calls, ended = attempt("sets", *failing, first=len(opens), last=len(opens))
    assert fault.hits and not list(Path("sets").glob("0*"))
    if ended.status == 0:
        the_failure(calls).mentions("atmos.nc")
    else:
        assert_timed_out(ended)


@pytest.mark.slow
def test_many_small_tiles_gridded_and_in_tile_space_are_written_in_every_format():
    ranks, lengths = 96, {"lev": 8, "lat": 144, "lon": 24, "tile": 5003}
    fields = make_fields(lengths, temp="lev lat lon", soil="tile", snow="lev tile")
    cells = np.array_split(np.random.default_rng(0).permutation(5003), ranks)
    tiles = [t | {"tile": c} for t, c in zip(grid(lengths, lat=24, lon=4), cells)]
    jobs = [Job(ranks, 2, timeout=300, **storage.settings) for storage in PLAIN]
    for storage, job in zip(PLAIN, jobs):
        round_trip(State(job, "gchp", lengths, tiles), fields, str(storage))
    run(*jobs, timeout=600)
    check_alone(PLAIN, fields)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, io",
    [
        pytest.param("netcdf4", "^ompio,romio321,romio341", id="netcdf4 without MPI-IO"),
        pytest.param("pnetcdf", "ompio", marks=OPEN_MPI_ONLY, id="pnetcdf under ompio"),
        pytest.param("pnetcdf", "^ompio", id="pnetcdf under romio"),
    ],
)
def test_96_ranks_on_uneven_nodes_share_a_file_and_leave_no_lock(name, io):
    nodes = "0" * 40 + "1" * 2 + "2" * 37 + "3" * 6 + "4" * 11
    lengths, storage = {"cell": 96 * 100_000}, Storage(name)
    fields = make_fields(lengths, mass="cell")
    settings = {"timeout": 300, **storage.settings}
    jobs = {"dedicated": Job(91, "1 per node", 96, **settings), "inline": Job(96, **settings)}
    for path, job in jobs.items():
        round_trip(State(job, "shared", lengths, grid(lengths, cell=job.ranks)), fields, path)
    options = {"mca": {"io": io}, "preload": ["nodes"], "env": {"NODE_OF_RANK": nodes}}
    run(*jobs.values(), timeout=600, **options)
    assert jobs["dedicated"].writer_ranks == [39, 41, 78, 84, 95]
    assert listing() == list(jobs)
    for path in jobs:
        storage.check(path, fields)

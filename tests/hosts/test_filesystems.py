"""Stripes and NFS, on a local directory that shims/mount.c disguises."""

import os
from collections import defaultdict, namedtuple
from pathlib import Path

import h5py
import pytest

from arrays import Field, noise
from files import check_file, listing
from harness import Job, run
from runs import Model, check_sets, leftovers
from small_model import atmos, weather
from states import spoil

KIB, MIB, PAGE = 2**10, 2**20, os.sysconf("SC_PAGESIZE")
Write = namedtuple("Write", "process offset size how")


def run_on(*jobs, **mount):
    """Gives the writes to the files, in order."""
    log = Path.cwd().parent / "writes"
    log.write_text("")
    mount.update(root=Path.cwd(), log=log)
    run(*jobs, preload=["mount"], env={f"MOUNT_{k.upper()}": v for k, v in mount.items()})
    lines = map(str.split, log.read_text().splitlines())
    return [Write(*map(int, line[:3]), line[3]) for line in lines]


def large_job(count, **settings):
    """Fields of 5.9 MB, whose chunks are a multiple of no stripe. They share one array."""
    job, lengths = Job(2, 2, **settings), {"lev": 37, "lat": 142, "lon": 141}
    field = Field("lev lat lon", noise(list(lengths.values())))
    state = atmos(job, lengths=lengths)
    kind, [(_, data, _)] = state.place("array", field.dims, field.values)
    fields = {f"v{number}": field for number in range(count)}
    for name in fields:
        state.call("add_field", name=name, type=kind, dims=field.dims, data=data)
    state.write("large.nc")
    state.change(spoil({"array": field}))
    state.read("large.nc")
    state.expect({"array": field})
    return job, fields


def regions(path):
    """Where each band's chunks start and end, by HDF5's own index."""
    extents = defaultdict(list)
    with h5py.File(path) as file:
        for dataset in (item.id for item in file.values() if item.ndim == 3):
            for chunk in map(dataset.get_chunk_info, range(dataset.get_num_chunks())):
                start = chunk.byte_offset
                extents[chunk.chunk_offset[1:]] += start, start + chunk.size
    return sorted((min(ends), max(ends)) for ends in extents.values())


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "count, block, setting, stripe, unit",
    [
        (6, MIB, None, MIB, MIB),
        (6, 4 * KIB, "768 KiB", 768 * KIB, 768 * KIB),
        (3, 16 * MIB, None, 512 * KIB, 512 * KIB),
        slow(24, 4 * MIB, None, 4 * MIB, 4 * MIB),
        slow(48, 4 * MIB, "8 MiB", 8 * MIB, 4 * MIB),
    ],
)
def test_writers_write_whole_stripes_and_share_none(count, block, setting, stripe, unit):
    job, fields = large_job(count, stripe_size=setting)
    writes = run_on(job, block=block)
    check_file("large.nc", fields)
    found = regions("large.nc")
    assert len(found) == 2
    for start, end in found:
        *whole, last = sorted((w for w in writes if start <= w.offset < end), key=lambda w: w[1])
        assert start % stripe == 0 and last.offset % unit == 0
        assert whole and all(w.offset % unit == 0 and w.size % unit == 0 for w in whole)
        assert {w.process for w in whole} == {last.process}
    assert os.path.getsize("large.nc") < 1.07 * count * fields["v0"].values.nbytes


@pytest.mark.parametrize(
    "settings", [{"stripe_size": "none"}, slow({"compression": "fast"}), slow({"format": "cdf5"})]
)
def test_a_file_that_is_not_lined_up_is_not_padded(settings):
    sizes = []
    for block in 4 * KIB, 4 * MIB:
        run_on(large_job(2, **settings)[0], block=block)
        sizes.append(os.path.getsize("large.nc"))
    assert sizes[0] == sizes[1]


def test_a_small_file_does_not_grow_with_the_stripe():
    jobs = Job(2, 2, stripe_size="none"), Job(2, 2), Job(2, 2, stripe_size="64 MiB")
    for number, job in enumerate(jobs):
        atmos(job).add(weather()).write(f"{number}.nc")
    run_on(*jobs, block=4 * MIB)
    assert len({os.path.getsize(name) for name in listing()}) == 1


def test_each_piece_of_a_split_file_is_lined_up():
    run_on(large_job(3, split=True)[0], block=256 * KIB)
    pieces = [regions(piece) for piece in Path("large.nc").iterdir()]
    assert [start % (256 * KIB) for [(start, _)] in pieces] == [0, 0]


@pytest.mark.parametrize("nfs, how", [("direct", "direct"), ("cached", "sync"), ("fuse", "direct")])
@pytest.mark.parametrize("format", ["cdf5", slow("binary")])
def test_on_nfs_no_page_that_writers_share_goes_through_a_cache(format, nfs, how):
    job, fields = large_job(1, format=format)
    by_page = defaultdict(list)
    for write in run_on(job, nfs=nfs):
        for byte in write.offset, write.offset + write.size - 1:
            by_page[byte // PAGE].append(write)
    shared = [page for page in by_page.values() if len({write.process for write in page}) > 1]
    assert {write.how for page in shared for write in page} == {how}
    if format == "cdf5":
        check_file("large.nc", fields, "NETCDF3_64BIT_DATA")


def test_on_nfs_sets_and_files_need_no_lock_reservation_or_rename_flag():
    first = Model(2, 2, keep=2, compression="ocean=fast").checkpoints(1, 2, 3)
    second = Model(3, 0, keep=2).resumed(3).checkpoints(4)
    third = Job(2, 2, split=True)
    state = atmos(third).add(weather(1))
    state.write("split.nc")
    state.change(weather(2))
    state.write("split.nc")
    state.change(weather(3))
    state.read("split.nc")
    state.expect(weather(2))
    run_on(first, second, third, nfs="direct", block=MIB)
    assert check_sets() == [3, 4] and not leftovers()
    assert listing() == ["checkpoints", "split.nc"]

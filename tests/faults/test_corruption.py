"""Damage to a set after it was published: restore falls back or stops, and never misleads."""

import collections
import errno
import json
import os
import random
import shutil
from pathlib import Path

import pytest

from command import cairn
from faults import SHIM, Fault, inline_if_slow
from harness import Code, assert_mentions, run
from runs import Model, check_sets, contents, latest, sets, steps_in, values


def flipped(data, bit):
    copy = bytearray(data)
    copy[bit // 8] ^= 1 << bit % 8
    return copy


def random_place(chance, newest):
    """A third each: in the manifest, in a file's header, and anywhere in a file."""
    manifest = newest / "manifest.json"
    listed = chance.choice(json.loads(manifest.read_text())["files"])
    path = newest / f"{listed['state']}.nc"
    header = len(path.read_bytes()[: listed["data_start"]].rstrip(b"\0"))
    places = [(manifest, manifest.stat().st_size), (path, header), (path, listed["size"])]
    path, size = chance.choice(places)
    return path, chance.randrange(8 * size)


@pytest.mark.parametrize("flips", [100, pytest.param(1000, marks=pytest.mark.slow)])
@inline_if_slow
def test_no_flipped_bit_restores_wrong_values_or_hangs(flips, writers):
    run(Model(2, 2).checkpoints(1, 2))
    os.mkdir("versions")
    chance, job, restores = random.Random(flips + writers), Model(2, writers), []
    for n in range(flips):
        path, bit = random_place(chance, sets()[-1])
        Path(f"versions/{n}").write_bytes(flipped(path.read_bytes(), bit))
        job.call("rename", on=[0], path=path, to="versions/sound")
        job.call("rename", on=[0], path=f"versions/{n}", to=path)
        restores.append(job.restore(1, 2, expect=(Code.OK, Code.CHECKSUM)))
        job.call("rename", on=[0], path="versions/sound", to=path)
    said = run(job.resumed(2), timeout=600).said
    # A fallback moves `latest`, which the restore of the mended set then finds behind.
    said = [line for line in said if "latest leads to" not in line]

    outcomes = collections.Counter(call["clock"][0] for call in restores)
    print(f"{outcomes[0]} stopped, {outcomes[1]} fell back, {outcomes[2]} flips were in padding")
    assert outcomes[0] and len(said) == outcomes[1] > 0
    for line in said:
        assert_mentions(line, "falling back", sets()[-1].name)
    for call in restores:
        if call["code"] == Code.CHECKSUM:
            call.mentions(sets()[-1].name, "cairn seal", "fall back")


def copies(names):
    """For each name, a directory with the sets of steps 1 to 3. Gives the newest of each."""
    run(Model(directory="original").checkpoints(1, 2, 3))
    for name in names:
        shutil.copytree("original", name, symlinks=True)
    return [sets(name)[-1] for name in names]


def overwrite_row(path, field, change):
    row = values("ocean", 3)[field].values.reshape(-1, 20)[-3].tobytes()
    assert path.read_bytes().count(row) == 1
    path.write_bytes(path.read_bytes().replace(row, change(row)))


def test_a_flipped_or_zeroed_value_is_found_by_restore_and_verify_which_name_the_field(writers):
    changes = {"temp": lambda row: flipped(row, 77), "pres": lambda row: bytes(len(row))}
    jobs = [Model(2, writers, directory=f"bad_{field}") for field in changes]
    restores = [job.restore(expect=Code.CHECKSUM) for job in jobs]
    damaged = copies([f"bad_{field}" for field in changes])
    for newest, (field, change) in zip(damaged, changes.items()):
        overwrite_row(newest / "ocean.nc", field, change)
    run(*jobs)
    for restore, newest, field in zip(restores, damaged, changes):
        restore.mentions(newest.name, "ocean.nc", field, "cairn seal", "fall back")
        verdict = cairn("verify", newest, status=1)
        assert_mentions(verdict, "ocean.nc", field)

    damaged[0].rename("set_aside")
    run(Model(2, writers, directory="bad_temp").resumed(2))
    assert latest("bad_temp") == 2


def test_a_file_from_another_set_is_not_taken_for_the_one_it_replaced():
    (newest,) = copies(["mixed"])
    shutil.copy(sets("mixed")[0] / "ocean.nc", newest)
    job = Model(directory="mixed")
    restore = job.restore(expect=Code.CHECKSUM)
    run(job)
    restore.mentions("ocean.nc")


def replace_with(make):
    return lambda path: (path.unlink(), make(path))


DAMAGE = {
    "missing": Path.unlink,
    "empty": lambda path: os.truncate(path, 0),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "nearly_whole": lambda path: os.truncate(path, path.stat().st_size - 2),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
}
# Each of these is the user's doing, and the link may lead to an archive that is not mounted.
STAND_INS = {
    "dangling": replace_with(lambda path: path.symlink_to("archive")),
    "directory": replace_with(Path.mkdir),
    "fifo": replace_with(os.mkfifo),
}


@pytest.mark.parametrize("file", ["ocean.nc", "manifest.json"])
def test_restore_falls_back_past_a_file_that_is_missing_or_cut_short_and_says_so(file):
    for newest, harm in zip(copies(DAMAGE), DAMAGE.values()):
        harm(newest / file)
    said = run(*(Model(2, 1, directory=name).resumed(2) for name in DAMAGE)).said
    assert len(said) == len(DAMAGE)
    for line, name in zip(said, DAMAGE):
        assert_mentions(line, "falling back", name, sets(name)[-1].name, file)
        assert latest(name) == 2


@pytest.mark.parametrize("file", ["ocean.nc", "manifest.json"])
def test_restore_stops_at_something_else_in_the_place_of_a_file(file):
    for newest, harm in zip(copies(STAND_INS), STAND_INS.values()):
        harm(newest / file)
    jobs = [Model(2, 1, directory=name) for name in STAND_INS]
    restores = [job.restore(expect=Code.IO) for job in jobs]
    run(*jobs)
    for restore, name in zip(restores, STAND_INS):
        restore.mentions(sets(name)[-1].name, file, "link" if name == "dangling" else "not a file")
        assert latest(name) == 3


@inline_if_slow
def test_restore_stops_and_does_not_fall_back_whichever_read_of_the_newest_set_fails(writers):
    copies(["sets"])
    rehearsal = Model(2, writers, directory="sets")
    reads = Fault(rehearsal)
    run(rehearsal.resumed(3), **SHIM)
    jobs = [Model(2, writers, directory="sets") for _ in reads.calls("read")]
    restores = []
    for n, job in enumerate(jobs, 1):
        fault = Fault(job, f"fail {errno.EIO}", "read", "*_step3/*", first=n)
        restores.append(job.restore(expect=Code.IO))
        fault.end()
        job.restore(3)
    assert not run(*jobs, **SHIM).said and len(jobs) > 4
    for restore in restores:
        restore.mentions("000003_step3", os.strerror(errno.EIO))


def test_a_run_that_fell_back_goes_on_past_the_damaged_sets_and_leaves_them_alone():
    copies(["sets"])
    damaged = sets("sets")[1:]
    for path in damaged:
        (path / "atmos.nc").unlink()
    before = [contents(path) for path in damaged]
    assert len(run(Model(directory="sets", keep=2).resumed(1).checkpoints(2)).said) == 2
    assert steps_in("sets") == [1, 2, 3, 2], "damaged sets do not count towards keep"
    assert not run(Model(directory="sets").resumed(2)).said
    assert [contents(path) for path in damaged] == before
    for path in damaged:
        shutil.rmtree(path)
    assert check_sets("sets") == [1, 2]


def test_when_every_set_is_damaged_start_from_is_no_way_out():
    copies(["sets"])
    for path, harm in zip(sets("sets"), DAMAGE.values()):
        harm(path / "manifest.json")
    job = Model(directory="sets", start_from="original")
    restore = job.restore(expect=Code.DAMAGED)
    run(job)
    assert not restore.answer
    restore.mentions("sets")

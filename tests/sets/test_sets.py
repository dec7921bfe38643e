"""cairn_checkpoint and cairn_restore, when nothing goes wrong with the machine."""

import json
import os
import zlib
from pathlib import Path

import h5py
import numpy as np

from arrays import TYPES, Field, make_fields
from files import check_file, listing
from harness import ANY_ERROR, OPTIONAL, Code, Job, clock, run
from small_model import LENGTHS, atmos, weather
from states import State, the_failure


def checkpoints(*steps, **settings):
    """A job that checkpoints weather(step) at each step."""
    job = Job(4, **settings)
    state = atmos(job).add(weather())
    for step in steps:
        state.change(weather(step))
        job.call("checkpoint", clock=clock(step))
    return job


def test_a_set_holds_every_state_and_the_newest_is_restored_on_other_ranks(writers):
    first, second = Job(4, writers), Job(3, 2 - writers)
    states = [atmos(first, name).add(weather()) for name in ("atmos", "ocean")]
    clocks = [clock(90), clock(10, 2024, 2, 29, 23, 5, 59)]  # newest is not the highest step
    for number, now in enumerate(clocks):
        states[0].change(weather(number))
        states[1].change(weather(number + 10))
        first.call("checkpoint", clock=now)
    states = [atmos(second, name).add(weather(99)) for name in ("ocean", "atmos")]
    restore = second.call("restore", clock=clock(0))
    states[0].expect(weather(11))
    states[1].expect(weather(1))
    filled = states[0].call("was_read", field="temp")
    run(first, second)

    assert restore.answer and filled.answer and restore["clock"] == clocks[1]
    *sets, latest = listing("checkpoints")
    assert [name.split("_", 1)[1] for name in sets] == ["step90", "step10_20240229T230559"]
    assert latest == "latest" and os.readlink("checkpoints/latest") == sets[1]
    for number, name in enumerate(sets):
        directory = Path("checkpoints", name)
        assert listing(directory) == ["atmos.nc", "manifest.json", "ocean.nc"]
        manifest = json.loads((directory / "manifest.json").read_text())
        assert manifest["clock"]["step"] == clocks[number][0]
        assert [file["state"] for file in manifest["files"]] == ["atmos", "ocean"]
        check_file(directory / "atmos.nc", weather(number))
        check_file(directory / "ocean.nc", weather(number + 10))


def test_without_a_set_restore_leaves_the_clock_and_the_arrays_alone(writers):
    Path("empty").mkdir()
    jobs, calls = [Job(2, writers), Job(2, writers, directory="empty")], []
    for job in jobs:
        state = atmos(job).add(weather())
        length = state.call("ask_length", path=None, dim="lat")
        calls.append((length, job.call("restore", clock=clock(7, 1999, 12, 31))))
        state.expect(weather())
    run(*jobs)
    for length, restore in calls:
        assert (length.answer, restore.answer) == (-1, False)
        assert restore["clock"] == clock(7, 1999, 12, 31)


def test_restore_waits_for_a_pending_checkpoint_and_a_later_job_numbers_on(writers):
    second = Job(2, writers)
    state = atmos(second).add(weather())
    second.call("restore", clock=clock(0))
    state.change(weather(3))
    second.call("checkpoint", clock=clock(3))
    state.change(weather())
    restore = second.call("restore", clock=clock(0))
    state.expect(weather(3))
    run(checkpoints(1, 2, writers=writers), second)
    assert restore["clock"] == clock(3)
    sets = [name.split("_") for name in listing("checkpoints")[:-1]]
    assert [step for _, step in sets] == ["step1", "step2", "step3"]
    assert len({number for number, _ in sets}) == 3


def test_a_model_sizes_itself_from_the_set_that_it_will_restore(writers):
    first, second = Job(2, writers), Job(3, writers)
    atmos(first).add(weather()).set_attribute("temp", "scale", np.float32(2.5))
    first.call("checkpoint", clock=clock(1))
    state, scale = State(second, "atmos"), second.load(np.zeros(1))
    length = state.call("ask_length", path=None, dim="lon")
    arguments = dict(field="temp", name="scale", type=TYPES.index("f8"), capacity=1, values=scale)
    count = state.call("ask_attribute", path=None, **arguments)
    second.expect_memory(scale[0], np.array([2.5]), "the attribute")
    run(first, second)
    assert (length.answer, count.answer) == (20, 1)


def test_a_state_that_the_set_lacks_is_an_error_unless_it_is_optional(writers):
    job = Job(2, writers)
    old, new = atmos(job).add(weather()), atmos(job, "chemistry").add(weather(5))
    refused = job.call("restore", clock=clock(0), expect=Code.MISMATCH)
    old.expect(weather())
    new.call("mark_field", field=None, marks=OPTIONAL)
    job.call("restore", clock=clock(0))
    old.expect(weather(1))
    new.expect(weather(5))
    found = [state.call("was_read", field=None) for state in (old, new)]
    run(checkpoints(1), job)
    refused.mentions("chemistry")
    assert [call.answer for call in found] == [True, False]


def test_a_new_field_or_grid_is_reported_as_that_although_an_older_set_would_fit(writers):
    finer = LENGTHS | {"lon": 40}
    models = {
        "gained": (LENGTHS, weather() | make_fields(LENGTHS, ozone="lat"), ["ozone"]),
        "finer": (finer, weather(lengths=finer), ["temp", (7, 18, 20), (7, 18, 40)]),
    }
    jobs, restores = [], []
    for directory, (lengths, fields, _) in models.items():
        older, job = Job(2, directory=directory), Job(2, writers, directory=directory)
        atmos(older, lengths=lengths).add(fields)
        older.call("checkpoint", clock=clock(1))
        state = atmos(job, lengths=lengths).add(fields)
        restores.append(job.call("restore", clock=clock(0), expect=Code.MISMATCH))
        state.expect(fields)
        jobs += [older, checkpoints(2, directory=directory), job]
    run(*jobs)
    for restore, (_, _, essentials) in zip(restores, models.values()):
        restore.mentions(*essentials)


def test_a_set_whose_second_state_does_not_fit_changes_no_array_of_the_first(writers):
    first, second, finer = Job(2), Job(2, writers), LENGTHS | {"lev": 8}
    for name in ("atmos", "ocean"):
        atmos(first, name).add(weather())
    first.call("checkpoint", clock=clock(1))
    state = atmos(second).add(weather(1))
    atmos(second, "ocean", finer).add(weather(lengths=finer))
    restore = second.call("restore", clock=clock(0), expect=Code.MISMATCH)
    state.expect(weather(1))
    run(first, second)
    restore.mentions("ocean.nc", "temp")


def test_damage_to_every_set_or_a_dangling_link_is_never_a_cold_start(writers):
    run(checkpoints(1, 2, directory="cut"), checkpoints(1, directory="edited"))
    for path in Path("cut").glob("0*/atmos.nc"):
        os.truncate(path, path.stat().st_size // 2)
    edited, value = Path("edited/latest/atmos.nc"), weather(1)["pres"].values[4, 4].tobytes()
    edited.write_bytes(edited.read_bytes().replace(value, bytes(8)))
    Path("purged").mkdir()
    Path("purged/latest").symlink_to("000001_step1")
    Path("dangling").symlink_to("gone")
    cases = [
        ({"directory": "cut"}, Code.DAMAGED, ["cut"]),
        ({"directory": "edited"}, Code.CHECKSUM, ["pres", "cairn seal"]),
        ({"directory": "purged"}, ANY_ERROR, ["purged"]),
        ({"directory": "dangling"}, ANY_ERROR, ["dangling"]),
        ({"start_from": "dangling"}, ANY_ERROR, ["dangling"]),
    ]
    jobs, restores = [Job(2, writers, **settings) for settings, _, _ in cases], []
    for job, (_, code, _) in zip(jobs, cases):
        if code is ANY_ERROR:
            job.init.expect = (Code.OK, *ANY_ERROR)
        atmos(job).add(weather())
        restores.append(job.call("restore", clock=clock(0), expect=code))
    run(*jobs)
    for job, restore, (_, _, essentials) in zip(jobs, restores, cases):
        the_failure([job.init, restore]).mentions(*essentials)


def test_a_binary_set_tells_its_lengths_from_its_manifest():
    job = checkpoints(1, format="binary")
    later = Job(2)
    state = State(later, "atmos")
    lengths = [state.call("ask_length", path=None, dim=dim) for dim in ("lat", "depth")]
    run(job, later)
    assert [call.answer for call in lengths] == [LENGTHS["lat"], -1]


def test_a_set_that_must_not_be_resumed_is_refused_and_not_passed_over():
    run(*(checkpoints(1, 2, directory=name) for name in ("future", "mixed", "other")))
    newest = Path("future/000002_step2/manifest.json")
    listed = json.loads(newest.read_text()) | {"format_version": 2}
    del listed["crc32"]
    canonical = json.dumps(listed, sort_keys=True, separators=(",", ":"))
    newest.write_text(json.dumps(listed | {"crc32": f"{zlib.crc32(canonical.encode()):08x}"}))
    run(checkpoints(2, directory="mixed"))
    Path("mixed/000003_step2/atmos.nc").unlink()
    cases = {
        "future": (Code.MISMATCH, "newer Cairn"),
        "mixed": (Code.CONFLICT, "another run"),
        "other/000001_step1": (Code.SETTING, "start_from"),
    }
    jobs, calls = [Job(2, directory=directory) for directory in cases], []
    for job, (code, _) in zip(jobs, cases.values()):
        state = atmos(job).add(weather())
        calls.append(job.call("restore", clock=clock(0), expect=code))
        state.expect(weather())
    run(*jobs)
    for call, (_, remedy) in zip(calls, cases.values()):
        call.mentions(remedy)


def test_falling_back_never_leaves_a_field_with_the_damaged_sets_values(writers):
    calm = {"wind": Field("lev lat lon", np.zeros(list(LENGTHS.values())))}
    first, second = Job(2, compression="fast"), Job(2, writers)
    state = atmos(first).add(weather())
    first.call("checkpoint", clock=clock(1))
    state.add(calm)
    first.call("checkpoint", clock=clock(2))
    run(first)
    with h5py.File("checkpoints/latest/atmos.nc") as file:
        chunk = file["wind"].id.get_chunk_info(0)
    with open("checkpoints/latest/atmos.nc", "r+b") as file:
        file.seek(chunk.byte_offset)
        file.write(bytes(chunk.size))
    atmos(second).add(weather()).add(calm, marks=OPTIONAL)
    restore = second.call("restore", clock=clock(0), expect=Code.MISMATCH)
    run(second)
    restore.mentions("wind", "move the damaged set away")

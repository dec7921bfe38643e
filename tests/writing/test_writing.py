"""Writers, paths, attributes, and the order in which a model may do things."""


import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from arrays import TYPES, make_fields, type_name
from faults import SHIM, Fault
from files import check_file, listing, open_raw
from harness import ANY_ERROR, Code, Each, Job, assert_mentions, run
from small_model import LENGTHS, atmos, weather
from states import the_failure


def test_a_number_of_writers_takes_the_last_ranks_and_keeps_the_order_of_the_rest():
    job = Job(3, writers=2)
    run(job)
    found = [job.init.results[rank] for rank in range(5)]
    assert [result["model_rank"] for result in found] == [0, 1, 2, -1, -1]
    assert [result["model_size"] for result in found] == [3, 3, 3, 0, 0]


@pytest.mark.skipif(os.cpu_count() > 16, reason="it takes more ranks than cores")
def test_more_ranks_than_cores_run_on_an_mpi_that_cannot_share_memory():
    job = Job(os.cpu_count(), writers=1)
    atmos(job).add(weather()).write("atmos.nc")
    run(job, mca={"osc": "^sm"})
    check_file("atmos.nc", weather())


def test_writers_follow_an_uneven_placement_on_nodes():
    nodes, fields = "00102011222", weather()
    cases = {"1 per node": "012", "2 per node": "001122", "1 node": "2222", "2 nodes": "1112222"}
    jobs = [Job(11 - len(taken), writers, size=11) for writers, taken in cases.items()]
    jobs += [Job(11, inline_writers=share) for share in (None, "2 per node", "1 node")]
    for number, job in enumerate(jobs):
        atmos(job).add(fields).write(f"{number}.nc")
    run(*jobs, preload=["nodes"], env={"NODE_OF_RANK": nodes})
    for job, taken in zip(jobs, cases.values()):
        assert "".join(sorted(nodes[rank] for rank in job.writer_ranks)) == taken
    for number in range(len(jobs)):
        check_file(f"{number}.nc", fields)


def test_writers_that_leave_no_compute_rank_are_refused_with_the_arithmetic():
    cases = {4: [4], 7: [7, 4], "4 per node": [4], "1 node": [4]}
    jobs = [Job(1, writers, size=4) for writers in cases]
    for job in jobs:
        job.init.expect = Code.SETTING
    run(*jobs)
    for job, numbers in zip(jobs, cases.values()):
        job.init.mentions("writers", *numbers)


def test_settings_come_from_the_file_unless_the_environment_has_them():
    Path("cairn.yaml").write_text("writers: 2\n")
    Path("typo.yaml").write_text("log: false\nwritres: 2\n")
    from_file, overridden = Job(2, None, 4, "cairn.yaml"), Job(3, 1, 4, "cairn.yaml")
    typo = Job(4, None, config="typo.yaml")
    typo.init.expect = Code.SETTING
    run(from_file, overridden, typo)
    assert (from_file.writer_ranks, overridden.writer_ranks) == ([2, 3], [3])
    typo.init.mentions("typo.yaml:2", "writres", "writers")


def test_any_legal_path_is_written_and_read(scratch):
    Path("deep/er").mkdir(parents=True)
    Path("link").symlink_to("deep")
    paths = ["two words.nc", "-dash", "ünï 雪.nc", "%s%n$HOME`x`;'\".nc", "a#b?c[0].nc", "n" * 255]
    paths += ["back\\slash.nc", " blank ", "c:d.nc", "deep/er/../up.nc", "link//er/./in.nc"]
    paths.append(str(scratch / "absolute.nc"))
    job, fields = Job(2, writers=2), weather()
    state = atmos(job).add(fields)
    for path in paths:
        state.write(path)
        state.change(weather(1))
        state.read(path)
        state.expect(fields)
    run(job)
    for path in paths:
        os.rename(path, "plain.nc")  # netCDF-C gives some of these names a meaning
        check_file("plain.nc", fields)
    assert listing() == ["deep", "link", "plain.nc"]


def without_privileges():
    """A wrapper under which permissions hold for root too."""
    if os.geteuid() != 0:
        return []
    wrapper = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    if not shutil.which("setpriv") or os.spawnvp(os.P_WAIT, "setpriv", [*wrapper, "true"]):
        pytest.skip("root writes anywhere, and setpriv cannot prevent that here")
    return wrapper


@pytest.mark.parametrize("directory", ["file/sets", "locked"])
def test_an_unwritable_directory_is_found_at_start_up(writers, directory):
    Path("file").touch()
    Path("locked").mkdir(0o555)
    sets, named = Job(2, writers, directory=directory), Job(2, writers)
    atmos(sets).add(weather())
    sets.init.expect = (Code.OK, Code.IO)
    prepare = sets.call("prepare", expect=Code.IO)
    state = atmos(named).add(weather())
    check = named.call("check_path", path=f"{directory}/atmos.nc", expect=Code.IO)
    write = state.write_fails(f"{directory}/atmos.nc", Code.IO)
    state.write("elsewhere.nc")
    run(sets, named, wrapper=without_privileges() if directory == "locked" else [])
    for call in (the_failure([sets.init, prepare]), check, the_failure(write)):
        call.mentions(directory)
    check_file("elsewhere.nc", weather())


def test_check_path_refuses_what_may_not_be_replaced_and_leaves_no_trace(writers):
    Path("old.nc").write_text("precious")
    Path("folder").mkdir()
    careful, usual = Job(2, writers, overwrite=False), Job(2, writers)
    refused = careful.call("check_path", path="old.nc", expect=Code.CONFLICT)
    careful.call("check_path", path="new.nc")
    usual.call("check_path", path="old.nc")
    folder = usual.call("check_path", path="folder", expect=ANY_ERROR)
    run(careful, usual)
    refused.mentions("old.nc", "overwrite")
    folder.mentions("folder")
    assert listing() == ["folder", "old.nc"]
    assert Path("old.nc").read_text() == "precious"


@pytest.mark.parametrize("moment", ["before the write", "before publication"])
def test_both_files_survive_when_one_that_may_not_be_replaced_appears_later(writers, moment):
    job, either = Job(2, writers, overwrite=False), (Code.OK, Code.CONFLICT)
    state = atmos(job).add(weather())
    job.call("check_path", path="atmos.nc")
    calls = []
    if moment == "before publication":
        job.call("begin_group")
        state.write("atmos.nc")
    job.call("create_file", on=[0], path="atmos.nc", text="precious")
    job.call("barrier")
    if moment == "before publication":
        calls.append(job.call("end_group", expect=either))
    else:
        calls.append(state.write("atmos.nc", either))
    calls.append(job.call("wait", expect=either))
    run(job)
    assert Path("atmos.nc").read_text() == "precious"
    (kept,) = set(listing()) - {"atmos.nc"}
    the_failure(calls).mentions("atmos.nc", kept)
    check_file(kept, weather())


def test_the_last_of_several_writes_to_one_path_wins(writers):
    Path("atmos.nc").write_text("an older file")
    job = Job(4, writers)
    state = atmos(job).add(weather())
    for seed in range(1, 6):
        state.change(weather(seed))
        state.write("atmos.nc")
    state.change(weather())
    state.read("atmos.nc")
    state.expect(weather(5))
    run(job)
    assert listing() == ["atmos.nc"]
    check_file("atmos.nc", weather(5))


def test_a_failure_in_the_background_is_printed_and_returned_by_finalize():
    job = Job(2, writers=1)
    state = atmos(job).add(weather())
    state.add_field("seed", "", Each([np.array(1), np.array(2)]))
    write = state.write("atmos.nc", (Code.OK, Code.LAYOUT))
    job.finalize.expect = (Code.OK, Code.LAYOUT)
    ended = run(job)
    if the_failure([write, job.finalize]) is job.finalize:
        (message,) = ended.said
        assert_mentions(message, "seed")
    assert listing() == []


def test_40_states_are_written_back_to_back_twice(writers):
    job = Job(4, writers)
    states = [atmos(job, f"part{n}").add(weather(n)) for n in range(40)]
    for lap in (0, 100):
        for n, state in enumerate(states):
            state.write(f"{lap + n}.nc")
            state.change(weather(lap + n + 100))
    job.call("wait")
    there = job.call("await_file", path="139.nc", seconds=0, poll=False)
    stats = job.call("get_stats")
    run(job)
    assert there.answer
    size = sum(field.values.nbytes for field in weather().values())
    assert (stats["published"], stats["failed"]) == (80, 0)
    assert stats.results[0]["total"]["bytes"] == 80 * size
    assert len(listing()) == 80
    for n in (*range(40), *range(100, 140)):
        check_file(f"{n}.nc", weather(n))


def test_states_and_fields_can_be_added_while_writes_are_pending(writers):
    job, more = Job(4, writers), make_fields(LENGTHS, "i2", cloud="lev lat lon")
    first = atmos(job).add(weather(1))
    first.write("before.nc")
    atmos(job, "later").add(weather(2)).write("later.nc")
    first.add(more).write("after.nc")
    run(job)
    check_file("before.nc", weather(1))
    check_file("later.nc", weather(2))
    check_file("after.nc", weather(1) | more)


def attributes(path, field=None):
    with open_raw(path) as dataset:
        found = (dataset[field] if field else dataset).__dict__
    return {
        key: value if isinstance(value, str) else (value.dtype.name, np.ravel(value).tolist())
        for key, value in found.items()
        if "cairn" not in key
    }


def test_attributes_of_every_type_come_from_the_first_compute_rank(writers):
    job = Job(2, writers)
    state = atmos(job).add(weather())
    wanted = {"units": 'm² "s"\n\\', "empty": "", "history": "long " * 20000, "rank": "first"}
    for field in (None, "temp"):
        for name, text in wanted.items():
            state.set_attribute(field, name, Each([text, "second"]) if name == "rank" else text)
        for dtype in TYPES[:-1]:
            state.set_attribute(field, type_name(dtype), np.array([1, 0, 127], dtype))
    state.write("atmos.nc")
    run(job)
    wanted |= {dtype.name: (dtype.name, [1, 0, 127]) for dtype in TYPES[:-1]}
    assert attributes("atmos.nc") == attributes("atmos.nc", "temp") == wanted
    assert attributes("atmos.nc", "pres") == {}
    check_file("atmos.nc", weather())


def test_each_write_takes_the_attributes_of_its_moment(writers):
    changes = [
        {},
        {"date": "2001-01-01", "steps": np.array([1], "i4")},
        {"date": "2001-01-02", "steps": np.array([2], "i4")},
        {"date": "the third of January", "steps": np.arange(3000, dtype="i4")},
        {"date": np.array([2.5]), "steps": "many", **{f"extra{n}": str(n) for n in range(20)}},
        {"date": "x"},
    ]
    job = Job(2, writers)
    state = atmos(job).add(weather())
    for number, change in enumerate(changes):
        for name, value in change.items():
            state.set_attribute(None, name, value)
            state.set_attribute("pres", name, value)
        state.write(f"{number}.nc")
    run(job)
    wanted = {}
    for number, change in enumerate(changes):
        for name, value in change.items():
            wanted[name] = value if isinstance(value, str) else (value.dtype.name, value.tolist())
        assert attributes(f"{number}.nc") == attributes(f"{number}.nc", "pres") == wanted
        check_file(f"{number}.nc", weather())


def test_a_fill_value_masks_for_readers_and_may_change_between_writes(writers):
    job, fields = Job(2, writers), make_fields(LENGTHS, "i4", ice="lat lon")
    fields["ice"].values[0, :5] = [-1, -2, -2, -1, -2]
    state = atmos(job).add(fields)
    for fill in (-1, -2):
        state.set_attribute("ice", "_FillValue", np.int32(fill))
        state.write(f"fill{fill}.nc")
    run(job)
    for fill, count in ((-1, 2), (-2, 3)):
        check_file(f"fill{fill}.nc", fields)
        with open_raw(f"fill{fill}.nc") as dataset:
            dataset.set_auto_mask(True)
            assert np.ma.count_masked(dataset["ice"][...]) == count


def test_a_file_that_cannot_take_its_name_leaves_the_old_one():
    jobs, calls = [], []
    for split in (False, True):
        Path(f"{split}.nc").write_text("old")
        jobs.append(Job(2, split=split))
        state = atmos(jobs[-1]).add(weather())
        Fault(jobs[-1], f"fail {errno.EIO}", "rename")
        calls.append(state.write(f"{split}.nc", Code.IO))
    run(*jobs, **SHIM)
    for call in calls:
        call.mentions(call.arguments["path"], "rename", os.strerror(errno.EIO))
    assert {name: Path(name).read_text() for name in listing()} == {
        "False.nc": "old",
        "True.nc": "old",
    }

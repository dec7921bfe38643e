"""After a failed call, nothing is published that the call could have made wrong."""

from pathlib import Path

from command import flip_in_chunk
from files import check_file, listing
from harness import Code, run
from runs import Model, check_sets, sets, steps_in, values


def test_after_a_failed_bind_on_one_rank_the_state_is_written_only_once_it_is_bound(writers):
    job = Model(2, writers, keep=1).checkpoints(1)
    atmos, ocean = job.states.values()
    atmos.call("bind", on=[1], field="tmep", first=None, strides=None, expect=Code.USAGE)
    job.call("wait", expect=Code.USAGE)
    refused = [job.checkpoint(2, expect=Code.USAGE), atmos.write("atmos.nc", Code.USAGE)]
    ocean.write("ocean.nc")
    atmos.rebind("temp", values("atmos", 0)["temp"].values)
    run(job.checkpoints(3))
    for call in refused:
        call.mentions("atmos", "rank 1", "cairn_bind")
    assert check_sets() == [3] and listing() == ["checkpoints", "ocean.nc"]


def test_after_a_refused_restore_no_set_of_initial_values_hides_the_others(writers):
    run(Model().checkpoints(1, 2))
    sets()[-1].rename("checkpoints/aside")
    job = Model(2, writers, keep=1)
    job.restore(expect=Code.CONFLICT)
    for name, state in job.states.items():
        state.read(f"checkpoints/000001_step1/{name}.nc")
    refused = job.checkpoint(0, expect=Code.USAGE)
    job.states["atmos"].write("initial.nc")
    job.call("rename", on=[0], path="checkpoints/aside", to="checkpoints/000002_step2")
    run(job.resumed(2).checkpoints(3))
    refused.mentions("cairn_restore failed")
    assert check_sets() == [3]
    check_file("initial.nc", values("atmos", 0))


def test_arrays_that_a_failed_read_has_filled_are_not_written_until_they_are_good(writers):
    first = Model()
    for path in "sound.nc", "damaged.nc":
        first.states["atmos"].write(path)
    run(first)
    flip_in_chunk("damaged.nc", "temp")
    job = Model(2, writers)
    atmos = job.states["atmos"]
    atmos.read("damaged.nc", Code.CHECKSUM)
    refused = [job.checkpoint(1, expect=Code.USAGE), atmos.write("sound.nc", Code.USAGE)]
    atmos.read("sound.nc")
    run(job.checkpoints(2))
    for call in refused:
        call.mentions("atmos", "read failed")
    assert steps_in() == [2]


def test_a_read_that_is_refused_outright_only_guards_the_file_that_it_could_not_read():
    Path("restart.nc").write_text("not yet copied whole")
    job = Model()
    atmos, ocean = job.states.values()
    atmos.read("restart.nc", Code.DAMAGED)
    refused = atmos.write("./restart.nc", Code.USAGE)
    ocean.read("absent.nc", Code.IO)
    for _ in range(2):
        ocean.write("absent.nc")
    run(job.checkpoints(1))
    refused.mentions("restart.nc", "cairn_read")
    assert check_sets() == [1] and Path("restart.nc").read_text() == "not yet copied whole"

"""A setting for one state, when the model has no such state."""

from harness import Job, assert_mentions, run
from runs import Model, check_sets
from small_model import atmos, weather


def test_an_item_for_no_state_gets_one_warning_with_the_nearest_name():
    job = Model(2, 1, compression="ocaen=fast, ATMOS=none").checkpoints(1, 2)
    (warning,) = run(job).said
    assert_mentions(warning, "warning", "compression", '"ocaen"', '"ocean"')
    assert check_sets() == [1, 2]


def test_without_sets_the_warning_waits_for_states_that_are_added_late():
    job = Job(2, format="ice=cdf5, land=binary")
    atmos(job).add(weather()).write("atmos.nc")
    atmos(job, "ice").add(weather()).write("ice.nc")
    (warning,) = run(job).said
    assert_mentions(warning, "format", '"land"')

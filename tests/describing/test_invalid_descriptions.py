"""Descriptions and calls that are wrong get one error, on every rank, that says what and where."""

import re

import numpy as np
import pytest

from arrays import TYPES, grid, noise
from files import check_file, listing
from harness import ANY_CODE, SHARED_EDGES, Code, Each, Job, assert_mentions, clock, run
from small_model import atmos, weather
from states import State, the_failure

F32, F64 = TYPES.index("f4"), TYPES.index("f8")


def ranks(*numbers):
    return re.compile("".join(rf"(?=.*\branks?\b.*\b{number}\b)" for number in numbers))


def test_tiles_that_overlap_or_leave_a_hole_are_named(writers):
    ordered = [range(0, 20), range(20, 37), range(37, 50), range(50, 60)]
    listed = [list(piece)[::-1] for piece in ordered]
    cases = [
        ([ordered[0], range(20, 38), *ordered[2:]], 0, [37, ranks(1, 2)]),
        ([ordered[0], range(20, 39), *ordered[2:]], SHARED_EDGES, [ranks(1, 2)]),
        ([*listed[:3], [*listed[3], 23]], 0, [23, ranks(1, 3)]),
        ([*ordered[:2], range(38, 50), ordered[3]], 0, [37, "cairn_allow_holes"]),
        ([*ordered[:3], range(50, 59)], 0, [59, "cairn_allow_holes"]),
        ([*listed[:2], [i for i in listed[2] if i != 41], listed[3]], 0, [41, "cairn_allow_holes"]),
    ]
    jobs, calls = [Job(4, writers) for _ in cases], []
    for job, (pieces, mark, _) in zip(jobs, cases):
        tiles = [{"cell": piece} for piece in pieces]
        state = State(job, "ocean", {"cell": 60}, tiles, {"cell": mark} if mark else {})
        state.add_field("salt", "cell", noise([60]))
        calls.append(state.write("ocean.nc", Code.LAYOUT))
    run(*jobs)
    for call, (_, _, essentials) in zip(calls, cases):
        call.mentions("salt", *essentials)
    assert listing() == []


def test_a_fill_value_alone_allows_no_hole():
    job, lengths = Job(3, writers=1), {"lat": 26, "lon": 34}
    state = State(job, "ocean", lengths, grid(lengths, lat=2, lon=2)[:3])
    state.add_field("masked", "lat lon", noise([26, 34]), holes=0.0)
    state.add_field("salt", "lat lon", noise([26, 34]))
    state.set_attribute("salt", "_FillValue", -999.0)
    prepare = job.call("prepare", expect=Code.LAYOUT)
    run(job)
    prepare.mentions("salt", 13, 17)


def test_replicas_that_differ_name_the_field_and_two_ranks_and_publish_nothing(writers):
    job, fields = Job(4, writers), weather()
    state = atmos(job).add(fields)
    state.add_field("seed", "", Each(np.array(n) for n in (5, 5, 5, 6)))
    scalar = state.write_fails("scalar.nc", Code.LAYOUT)

    state, zonal = atmos(job, "zonal"), noise([18])
    other = zonal.copy()
    other[17] = 0
    state.add_field("mean", "lat", Each([zonal, zonal, zonal, other]))
    row = state.write_fails("row.nc", Code.LAYOUT)
    state.rebind("mean", zonal)
    state.write("mended.nc")
    run(job)
    the_failure(scalar).mentions("seed", ranks(3, "[012]"))
    the_failure(row).mentions("mean", ranks(2, 3))
    assert listing() == ["mended.nc"]


def describe(job, name="ocean", dim="cell", length=60, field="salt", kind=F64, dims=None):
    """A state that every rank holds whole. An argument may differ by rank."""
    state = job.handle()
    job.call("add_state", name=name, made=state)
    job.call("add_dim", state=state, name="layer", length=1, start=0, count=1)
    job.call("add_dim", state=state, name=dim, length=length, start=0, count=length)
    data = job.load(np.zeros(100))
    job.call("add_field", state=state, name=field, type=kind, dims=dims or dim, data=data)
    return state


def on_rank_2(usual, odd):
    return Each([usual, usual, odd])


def test_ranks_that_describe_different_states_learn_the_first_difference(writers):
    cases = [
        ({"name": on_rank_2("ocean", "sea")}, ["ocean", "sea"]),
        ({"dim": on_rank_2("cell", "node")}, ["cell", "node"]),
        ({"length": on_rank_2(60, 61)}, ["cell", 60, 61]),
        ({"field": on_rank_2("salt", "heat")}, ["salt", "heat"]),
        ({"kind": on_rank_2(F64, F32)}, ["salt", "float64", "float32"]),
        ({"dims": on_rank_2("cell", "layer cell")}, ["salt", "layer"]),
    ]
    jobs = [Job(3, writers) for _ in range(len(cases) + 2)]
    for job, (difference, _) in zip(jobs, cases):
        describe(job, **difference)
    state, data = describe(jobs[-2]), jobs[-2].load(np.zeros(1))
    jobs[-2].call("add_field", on=[2], state=state, name="extra", type=F64, dims="", data=data)
    describe(jobs[-1])
    jobs[-1].call("add_state", on=[2], name="extra", made=jobs[-1].handle())
    codes = [Code.USAGE, *[Code.LAYOUT] * len(cases), Code.USAGE]  # other states are another call
    calls = [job.call("prepare", expect=code) for job, code in zip(jobs, codes)]
    run(*jobs)
    for call, essentials in zip(calls, [*(case[1] for case in cases), ["extra"], ["2 states"]]):
        call.mentions(ranks(2), *essentials)


def test_ranks_that_make_different_collective_calls_get_an_error_and_no_hang(writers):
    cases = [
        ({"op": on_rank_2("write", "read")}, ["cairn_write", "cairn_read"]),
        ({"op": on_rank_2("write", "wait")}, ["cairn_write", "cairn_wait"]),
        ({"op": "write", "path": on_rank_2("a.nc", "b.nc")}, ["a.nc", "b.nc"]),
        ({"op": "write", "state": on_rank_2(0, 1)}, ["ocean", "sea"]),
        ({"op": "checkpoint", "clock": on_rank_2(clock(71), clock(72))}, [71, 72]),
    ]
    jobs, calls = [Job(3, writers) for _ in cases], []
    for job, (difference, _) in zip(jobs, cases):
        states = [describe(job), describe(job, "sea")]
        job.call("prepare")
        chosen = Each(states[i] for i in difference.get("state", [0, 0, 0]))
        arguments = {"path": "a.nc", **difference, "state": chosen}
        calls.append(job.call(expect=Code.USAGE, **arguments))
    run(*jobs)
    for call, (_, essentials) in zip(calls, cases):
        call.mentions(ranks(2), *essentials)


def test_an_index_out_of_range_or_listed_twice_is_named_on_every_rank():
    cases = [([58, 77], 77), ([-13, 59], -13), ([58, 59, 58], 58), (range(58, 61), 60)]
    cases.append((range(2**63 - 2, 2**63 + 2), re.compile(r" 922337203685477580\d")))
    jobs, calls = [Job(3, writers=1) for _ in cases], []
    for job, (owned, _) in zip(jobs, cases):
        state, data = job.handle(), job.load(np.zeros(30))
        job.call("add_state", name="ocean", made=state)
        dim = dict(state=state, name="cell", length=60)
        job.call("add_dim", on=[0, 1], start=Each([0, 29, None]), count=29, **dim)
        dim.update(on=[2], count=len(owned), expect=ANY_CODE)
        if isinstance(owned, range):
            job.call("add_dim", start=owned.start, **dim)
        else:
            job.call("add_indexed_dim", indices=job.load(np.array(owned, "i8")), **dim)
        field = dict(state=state, name="salt", type=F64, dims="cell", data=data)
        job.call("add_field", on=[0, 1], **field)
        job.call("add_field", on=[2], expect=ANY_CODE, **field)
        calls.append(job.call("prepare", expect=(Code.USAGE, Code.LAYOUT)))
    run(*jobs)
    for call, (_, index) in zip(calls, cases):
        call.mentions(re.compile("cell|salt"), index, ranks(2))


FIELD = {"name": "heat", "type": F64, "dims": "cell", "data": None}
DIM = {"name": "edge", "length": 4, "start": 0, "count": 4}
BAD_CALLS = [
    ("add_state", {"name": "ocean", "made": 0}, "ocean"),
    ("add_state", {"name": "../up", "made": 0}, "../up"),
    ("add_state", {"name": None, "made": 0}, "name"),
    ("add_dim", {**DIM, "name": "cell"}, "cell"),
    ("add_dim", {**DIM, "length": -4}, "edge"),
    ("add_dim", {**DIM, "count": -1}, "edge"),
    ("add_indexed_dim", {**DIM, "indices": None}, "edge"),
    ("add_indexed_dim", {"name": "layer cell", "length": 61, "indices": None, "count": 0}, 61),
    ("add_indexed_dim", {"name": "cell edge", "length": 60, "indices": None, "count": 0}, "edge"),
    ("add_field", {**FIELD, "name": "salt"}, "salt"),
    ("add_field", {**FIELD, "name": "a/b"}, "a/b"),
    ("add_field", {**FIELD, "name": ""}, "name"),
    ("add_field", {**FIELD, "dims": "layer depth"}, "depth"),
    ("add_field", {**FIELD, "dims": "layer " * 7 + "cell"}, "heat"),
    ("add_field", {**FIELD, "type": 42}, 42),
    ("bind", {"field": "heat", "first": None, "strides": None}, "heat"),
    ("mark_dim", {"name": "edge", "marks": 1}, "edge"),
    ("mark_field", {"field": "heat", "marks": 1}, "heat"),
    ("allow_holes", {"field": "salt", "value": None}, "salt"),
    ("set_attribute", {**FIELD, "field": "wind", "count": 0, "values": None}, "wind"),
    ("set_attribute", {**FIELD, "field": "salt", "count": -1, "values": None}, "heat"),
]


def test_a_bad_local_call_fails_at_once_and_fails_the_next_collective_call():
    jobs, calls = [Job(2, label=f"{op} {arguments}") for op, arguments, _ in BAD_CALLS], []
    for job, (op, arguments, _) in zip(jobs, BAD_CALLS):
        local = job.call(op, on=[1], expect=Code.USAGE, state=describe(job), **arguments)
        calls.append((local, job.call("prepare", expect=Code.USAGE)))
    run(*jobs)
    for (local, collective), (_, _, essential) in zip(calls, BAD_CALLS):
        local.mentions(essential)
        collective.mentions(essential, ranks(1))


def test_a_field_without_memory_is_refused_until_it_is_bound(writers):
    job, fields = Job(2, writers), weather()
    state = atmos(job).add(fields)
    state.call("bind", on=[1], field="pres", first=None, strides=None, expect=ANY_CODE)
    refused = state.write("never.nc", Code.USAGE)
    state.rebind("pres", fields["pres"].values)
    state.write("atmos.nc")
    run(job)
    refused.mentions("pres", ranks(1))
    assert listing() == ["atmos.nc"]
    check_file("atmos.nc", fields)


def fail_to_agree(job):
    describe(job, length=on_rank_2(60, 61))
    return "cell"


def fail_on_one_rank(job):
    job.call("mark_field", on=[1], state=describe(job), field="heat", marks=1)
    return "heat"


def fail_on_every_rank(job):
    job.call("mark_field", state=describe(job), field="heat", marks=1)
    return "heat"


def fail_to_read(job):
    atmos(job).add(weather()).read("absent.nc")
    return "absent.nc"


def fail_to_write(job):
    atmos(job).add(weather()).write("/dev/null/atmos.nc")
    return "/dev/null"


def fail_to_start(job):
    job.environment["CAIRN_WRITER_MEMORY"] = "plenty"
    return "plenty"


def finalize_early(job):
    atmos(job).add(weather()).call("write", on=[0, 1], path="atmos.nc")
    return "cairn_finalize"


@pytest.mark.parametrize(
    "mistake",
    [
        fail_to_agree,
        fail_on_one_rank,
        fail_on_every_rank,
        fail_to_read,
        fail_to_write,
        fail_to_start,
        finalize_early,
    ],
)
def test_by_default_an_error_prints_one_message_and_aborts(mistake):
    job = Job(3, writers=2, on_error=None)
    essential = mistake(job)
    if mistake is not finalize_early:
        job.call("prepare")
    ended = run(job, check=False, timeout=40)
    assert ended.status not in (0, 124, 137, -9)
    assert len(ended.said) == 1, ended.stderr
    assert_mentions(ended.said[0], essential)
    assert not job.finalize.results

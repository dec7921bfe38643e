"""A model's mistakes in using the calls are named, and cost it nothing that it has saved."""


import numpy as np

from arrays import TYPES, grid, noise
from files import check_file, listing
from harness import Code, Job, run
from small_model import atmos, weather
from states import State

F32, F64 = TYPES.index("f4"), TYPES.index("f8")


def test_a_bad_name_attribute_or_block_is_refused_at_once():
    job = Job(1)
    state = State(job, "ocean", {"lat": 2, "lon": 3})
    state.add_field("salt", "lat lon", noise([2, 3]))
    block, data = job.handle(), job.load(np.zeros(6))
    state.call("add_block", made=block)
    attribute = dict(field="salt", name="units", type=F64, count=1, values=data)
    dim = dict(start=0, count=0)
    cases = [  # the call, its arguments, its code, what it says
        ("set_attribute", attribute | dict(type=99), Code.USAGE, ["units", 99]),
        ("set_attribute", attribute | dict(values=None), Code.USAGE, ["units", "NULL"]),
        ("set_attribute", attribute | dict(name="CLASS"), Code.USAGE, ["CLASS", "netCDF"]),
        ("set_attribute", attribute | dict(name="_FillValue", type=F32), Code.USAGE, ["float64"]),
        ("add_dim", dim | dict(name="n" * 241, length=1), Code.USAGE, [240]),
        ("add_dim", dim | dict(name="lat lon", length=6), Code.USAGE, ["lat lon", "blanks"]),
        ("add_dim", dim | dict(state=block, name="lat", length=5), Code.LAYOUT, ["lat", 2, 5]),
        (
            "add_indexed_dim",
            dict(name="lat lon", length=6, indices=data, count=0),
            Code.USAGE,
            ["salt"],
        ),
        (
            "bind",
            dict(state=block, field="salt", first=data, strides=None),
            Code.USAGE,
            ["salt", "block"],
        ),
        (
            "add_field",
            dict(state=block, name="salt", type=F32, dims="lat lon", data=data),
            Code.LAYOUT,
            ["salt", "float32", "float64"],
        ),
    ]
    calls = [state.call(op, expect=code, **arguments) for op, arguments, code, _ in cases]
    job.finalize.expect = Code.USAGE
    run(job)
    for call, (*_, essentials) in zip(calls, cases):
        call.mentions("ocean", *essentials)


def test_a_block_that_lacks_a_decomposed_dimension_or_field_is_named():
    jobs, calls = [Job(2), Job(2)], []
    for job, lacks in zip(jobs, ("dimension", "field")):
        lengths = {"cell": 6}
        state = State(job, "ocean", lengths, grid(lengths, cell=3)[:2])
        state.add_field("salt", "cell", noise([6]))
        block, data = job.handle(), job.load(np.zeros(2))
        state.call("add_block", on=[1], made=block)
        if lacks == "field":
            job.call("add_dim", on=[1], state=block, name="cell", length=6, start=4, count=2)
        else:
            job.call(
                "add_field", on=[1], state=block, name="salt", type=F64, dims="cell", data=data
            )
        calls.append((job.call("prepare", expect=Code.LAYOUT), lacks))
    run(*jobs)
    for call, lacks in calls:
        call.mentions("salt", "block 1 of rank 1", f"lacks the {lacks}")


def test_a_name_that_netcdf_would_respell_is_refused():
    job = Job(1)
    state = atmos(job)
    state.add_field("cafe\u0301", "", np.array(1.0))
    write = state.write("respelt.nc", Code.USAGE)
    atmos(job, "plain").add(weather()).write("plain.nc")
    run(job)
    write.mentions("NFC")
    check_file("plain.nc", weather())
    assert listing() == ["plain.nc"]

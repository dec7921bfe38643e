"""The Fortran module, compiled with -O3 and with -fcheck=all."""

import re
import subprocess

import numpy as np
import pytest

from arrays import Field, grid
from files import check_file, create, listing, load, open_raw
from harness import Job, assert_mentions, run
from launcher import BUILD, mpirun, program
from states import State

pytestmark = [
    pytest.mark.skipif(
        not program("fortran_fields_checked").exists(), reason="the Fortran module was not built"
    ),
    pytest.mark.usefixtures("without_leak_check"),
]

LENGTHS = dict(x=11, y=4, z=3, a=2, b=2, c=2, d=2, e=3, five=5, eight=8, point=20)


def counting(dims, dtype):
    shape = [LENGTHS[dim] for dim in dims.split()]
    return Field(dims, np.arange(np.prod(shape)).reshape(shape).astype(dtype))


def every_third(dims, dtype):
    return Field(dims, (counting(dims, int).values % 3 == 0).astype(dtype))


def text(dims, string):
    return Field(
        dims, np.frombuffer(string.encode(), "S1").reshape(counting(dims, int).values.shape)
    )


# What fortran_fields.F90 holds, as C and the file order it.
FIELDS = {
    "scalar": Field("", np.array(0.5)),
    "i8": counting("x", "i1"),
    "i16": counting("y x", "i2"),
    "i32": counting("z y x", "i4"),
    "i64": counting("a z y x", "i8"),
    "r5": counting("b a z y x", "f4"),
    "r6": counting("c b a z y x", "f4"),
    "r7": counting("d c b a z y x", "f8"),
    "haloed": counting("z y x", "f8"),
    "strided": counting("z y x", "f8"),
    "shifted": counting("y x", "f8"),
    "dealt": counting("point", "i4"),
    "spanned": counting("y d e", "i4"),
    "c32": counting("x a", "f4"),
    "c64": counting("y x a", "f8"),
    "mask": every_third("y x", "i4"),
    "flags": every_third("x", "i1"),
    "words": text("x five", "".join(f"w{letter}   " for letter in "ABCDEFGHIJK")),
    "letters": text("x", "ABCDEFGHIJK"),
    "title": text("eight", "a title "),
}


@pytest.fixture(params=["optimised", "checked"])
def way(request):
    return request.param


def fortran(ranks, name, *arguments, **settings):
    environment = {f"CAIRN_{key.upper()}": value for key, value in settings.items()}
    ended = mpirun(ranks, name, *arguments, env=environment)
    assert ended.status == 0, ended.stdout + ended.stderr
    return ended


def test_a_file_written_from_fortran_is_read_from_c_on_other_ranks(way):
    fortran(4, f"fortran_fields_{way}", "write", "from fortran.nc", writers=1)
    check_file("from fortran.nc", FIELDS)
    with open_raw("from fortran.nc") as file:
        assert (file["i32"].units, file["i32"].long_name) == ("1", "a count")

    job = Job(2)
    state = State(job, "fields", LENGTHS, grid(LENGTHS, y=2)).add_spoiled(FIELDS)
    state.read("from fortran.nc")
    state.expect(FIELDS)
    run(job)


def test_a_file_written_from_c_is_read_from_fortran_on_other_ranks(way):
    job = Job(2, writers=1)
    State(job, "fields", LENGTHS, grid(LENGTHS, z=2)).add(FIELDS).write("from_c.nc")
    run(job)
    fortran(3, f"fortran_fields_{way}", "read", "from_c.nc")


def test_any_value_but_zero_is_read_as_true(way):
    other = {name: Field(FIELDS[name].dims, -FIELDS[name].values) for name in ("mask", "flags")}
    create("other.nc", LENGTHS, FIELDS | other)
    fortran(2, f"fortran_fields_{way}", "read", "other.nc")


def test_the_reading_program_notices_a_wrong_value():
    wrong = Field("z y x", FIELDS["strided"].values[::-1])
    create("wrong.nc", LENGTHS, FIELDS | {"strided": wrong})
    assert "failed: the values" in mpirun(1, "fortran_fields_checked", "read", "wrong.nc").stdout


def test_attributes_sets_blocks_and_groups_work_through_use_mpi(way):
    fortran(3, f"fortran_calls_{way}", "attributes", "sets", "pieces", writers=1, every="2 steps")
    with open_raw("it's a file.nc") as file:
        assert (file.title, file.empty) == ("a run", "")
        assert file["h"].getncattr("scale").dtype == "f4"
        assert file["h"].range.dtype == "i8"
    assert len(listing("checkpoints")) == 4
    assert list(load("checkpoints/latest/sets.nc")[1]["h"].values) == [50] * 4 + [51] * 4
    assert list(load("ice.nc")[1]["area"].values) == [1, 2, 3, 4, -1, 11, 12, 13, 14, -1]


def test_with_rc_an_error_returns_and_counts_from_one(way):
    lines = fortran(2, f"fortran_calls_{way}", "refusals").stdout.splitlines()
    absent, halo, plane, single, from_zero, listed, mask = lines
    assert_mentions(absent, "absent.nc")
    assert_mentions(halo, "with_halo", 6, 4, "halo")
    assert_mentions(plane, "plane", 2, 1)
    assert_mentions(single, "h", "float32", "float64")
    assert_mentions(from_zero, "from_zero", 0)
    assert_mentions(listed, "listed", 5, "from 1 to 4")
    assert_mentions(mask, "tile 3", "rank 7")


def test_a_failed_init_returns_its_message():
    assert_mentions(fortran(2, "fortran_calls_checked", "bad_settings").stdout, "absent.yaml")


@pytest.mark.parametrize("case", ["fatal", "local"])
def test_without_rc_an_error_is_fatal_whatever_the_settings_say(case):
    ended = mpirun(2, "fortran_calls_optimised", case, env={"CAIRN_ON_ERROR": "return"})
    assert ended.status not in (0, 124)
    assert "went on" not in ended.stdout
    assert len([line for line in ended.said if "absent" in line]) == 1


def test_a_component_of_an_array_is_written_rightly_or_refused(way):
    ended = fortran(1, f"fortran_calls_{way}", "component")
    if listing():
        assert list(load("component.nc")[1]["h"].values) == [2] * 4
    else:
        assert_mentions(ended.stdout, "h", "component")


@pytest.fixture(scope="module")
def cache():
    return dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M))


@pytest.mark.parametrize(
    "actual, accepted",
    [("kept(2:3)", True), ("loose", False), ("kept + 1", False)],
)
def test_the_compiler_refuses_an_array_that_it_might_copy(scratch, cache, actual, accepted):
    (scratch / "model.f90").write_text(
        "use cairn\ntype(cairn_state) :: state\nreal, target :: kept(4)\nreal :: loose(4)\n"
        f'call cairn_add_field(state, "a", "x", {actual})\nend\n'
    )
    modules = BUILD / "modules" / "cairn_fortran"
    command = [cache["CMAKE_Fortran_COMPILER"], f"-I{modules}", "-c", "model.f90"]
    assert (subprocess.run(command, capture_output=True).returncode == 0) == accepted

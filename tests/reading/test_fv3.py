"""Real restarts of the FV3 dynamical core, through Cairn and back."""

import pytest

from arrays import padded, product, split, with_edges
from files import check_file, check_with_h5py, load, open_raw, tool
from harness import SHARED_EDGES, UNLIMITED, Job, run
from states import State

CELLS = 12  # along the side of a face; the winds have one more
RESTARTS = {
    "dynamics": ["fv_core.res.nc", *(f"fv_core.res.tile{face}.nc" for face in range(1, 7))],
    "physics": ["fv_tracer.res.tile1.nc", "phy_data.tile1.nc", "sfc_data.tile1.nc"],
}


def face(job, name, lengths, rows, columns):
    """Decomposed as FV3 is: staggered axes share their edges with the neighbouring rank."""
    tiles, marks = [], {"Time": UNLIMITED}
    for place in product({"y": range(rows), "x": range(columns)}):
        tiles.append({})
        for dim, length in lengths.items():
            if dim[0] in place:
                parts = rows if dim[0] == "y" else columns
                pieces = split(length, parts)
                if length == CELLS + 1:
                    pieces, marks[dim] = with_edges(split(CELLS, parts)), SHARED_EDGES
                tiles[-1][dim] = pieces[place[dim[0]]]
    return State(job, name.removesuffix(".nc").replace(".", "_"), lengths, tiles, marks)


def attributes(path):
    with open_raw(path) as dataset:
        return {
            (field, key): value
            for field, owner in {None: dataset, **dataset.variables}.items()
            for key, value in owner.__dict__.items()
            if "cairn" not in key
        }


@pytest.mark.parametrize("names", RESTARTS.values(), ids=RESTARTS)
def test_restarts_read_on_6_ranks_pass_through_2_writers_to_4_ranks(samples, names):
    first, second = Job(6, writers=2), Job(4)
    for name in names:
        original = samples / "fv3" / name
        lengths, fields = load(original)
        state = face(first, name, lengths, 2, 3).add_spoiled(fields, arrange=padded(3))
        state.read(original)
        state.expect(fields)
        for (field, key), value in attributes(original).items():
            state.set_attribute(field, key, value)
        state.write(name)

        state = face(second, name, lengths, 2, 2).add_spoiled(fields)
        state.read(name)
        state.expect(fields)
    run(first, second)

    for name in names:
        original = samples / "fv3" / name
        lengths, fields = load(original)
        assert load(name)[0] == lengths
        assert attributes(name) == attributes(original)
        check_file(name, fields)
        check_with_h5py(name, fields)
        dumped, wanted = (tool("ncdump", path).split("\ndata:\n") for path in (name, original))
        assert "Time = UNLIMITED ; // (1 currently)" in dumped[0]
        assert dumped[1] == wanted[1]
        tool("ncks", "-O", "-4", "--no_abc", name, "copy.nc")
        check_file("copy.nc", fields)

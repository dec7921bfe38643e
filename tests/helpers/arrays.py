"""Global arrays, the tiles that ranks own of them, and the ways tiles lie in memory.

A tile maps a dimension's name to a range, or to a list of indices; a name such as "lat lon" maps
to flat indices. A dimension that it leaves out is held whole.
"""

import itertools
import math
import zlib
from dataclasses import dataclass

import numpy as np

# In the order of cairn_type.
TYPES = [np.dtype(code) for code in "i1 u1 i2 u2 i4 u4 i8 u8 f4 f8 S1".split()]
HALO_BYTE = 0xA5


def type_name(dtype):
    return "text" if dtype.kind == "S" else dtype.name


@dataclass
class Field:
    dims: str
    values: np.ndarray


def noise(shape, dtype="f8", seed=0):
    """Arbitrary bits, NaNs included, so that only an exact copy compares equal."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    data = np.random.default_rng(seed).bytes(size)[:size]
    return np.frombuffer(data, dtype).reshape(shape).copy()


def make_fields(lengths, dtype="f8", seed=0, **dims):
    """Fields of noise: make_fields({"y": 4, "x": 6}, h="y x", time="")."""
    return {
        name: Field(
            names,
            noise(
                [lengths[dim] for dim in names.split()], dtype, [seed, zlib.crc32(name.encode())]
            ),
        )
        for name, names in dims.items()
    }


def spoiled(values):
    """An array that differs from this one in every bit."""
    return np.asarray(~values.view(f"u{values.itemsize}")).view(values.dtype)


def pattern(first, size):
    """The bytes that the driver's fill_pattern makes."""
    indices = np.arange(first, first + size, dtype="u8")
    indices *= np.uint64(0x9E3779B97F4A7C15)
    return indices.view("u1")[7::8].copy()


def split(length, parts):
    return [range(length * i // parts, length * (i + 1) // parts) for i in range(parts)]


def with_edges(cells):
    """The points of a staggered dimension: each range of cells, and the edge that ends it."""
    return [range(piece.start, piece.stop + bool(piece)) for piece in cells]


def product(pieces):
    """The tiles of a grid, from each dimension's pieces."""
    return [dict(zip(pieces, choice)) for choice in itertools.product(*pieces.values())]


def grid(lengths, **parts):
    """Even tiles: grid(lengths, lat=2, lon=3)."""
    return product({dim: split(lengths[dim], count) for dim, count in parts.items()})


def as_indices(owned):
    return np.arange(owned.start, owned.stop) if isinstance(owned, range) else np.array(owned, int)


def select(values, dims, tile):
    """Gives the array with the tile's flat axes merged, and the index that picks the tile."""
    axes = dict(zip(dims.split(), values.shape))
    for span in (name for name in tile if " " in name and f" {name} " in f" {dims} "):
        merged = {}
        for dim, length in axes.items():
            name = span if dim in span.split() else dim
            merged[name] = merged.get(name, 1) * length
        axes = merged
    picks = [as_indices(tile.get(dim, range(length))) for dim, length in axes.items()]
    return values.reshape(tuple(axes.values())), np.ix_(*picks) if picks else ...


def cut(values, dims, tile):
    merged, index = select(values, dims, tile)
    return merged[index]


def covered(field, tiles):
    """Where some tile owns the field."""
    mask = np.zeros(field.values.shape, bool)
    for tile in tiles:
        merged, index = select(mask, field.dims, tile)
        merged[index] = True
    return mask


# An arrangement takes the shapes of a rank's blocks, and gives one array and a view for each.


def blank(shape, dtype):
    return np.full(math.prod(shape) * dtype.itemsize, HALO_BYTE, "u1").view(dtype).reshape(shape)


def dense(shapes, dtype):
    sizes = [math.prod(shape) for shape in shapes]
    memory = blank([sum(sizes)], dtype)
    parts = np.split(memory, np.cumsum(sizes)[:-1])
    return memory, [part.reshape(shape) for part, shape in zip(parts, shapes)]


def padded(halo=1, order=None, steps=None):
    """Blocks in one array, each padded to the largest and ringed by a halo.

    `halo` is a width or one for each axis, `order` lists the axes from the slowest in memory, and
    `steps` spreads them out or, where negative, reverses them.
    """

    def arrange(shapes, dtype):
        rank = len(shapes[0])
        halos = np.broadcast_to(halo, rank)
        spacing, axes = steps or [1] * rank, order or range(rank)
        room = [max(n) * abs(step) + 2 * h for n, step, h in zip(zip(*shapes), spacing, halos)]
        memory = blank([len(shapes), *(room[axis] for axis in axes)], dtype)
        views = []
        for number, shape in enumerate(shapes):
            block = memory[number, ...].transpose(np.argsort(axes))
            block = block[(*(slice(None, None, np.sign(step)) for step in spacing), ...)]
            inner = (slice(h, h + n * abs(s), abs(s)) for h, n, s in zip(halos, shape, spacing))
            views.append(block[(*inner, ...)])
        return memory, views

    return arrange

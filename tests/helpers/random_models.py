"""Seeded random states, decompositions and jobs, and what they should write, by brute force."""


import math
import random
from dataclasses import dataclass

import numpy as np
import pytest

from arrays import TYPES, Field, covered, dense, noise, padded, product, spoiled, with_edges
from harness import SHARED_EDGES, UNLIMITED, Job
from states import State


def small_lengths(rng):
    rank = rng.randint(0, 7)
    longest = [1, 300, 40, 14, 8, 6, 5, 4][rank]
    return {f"d{i}": 0 if rng.random() < 0.04 else rng.randint(1, longest) for i in range(rank)}


def large_lengths(rng):
    """Millions of elements, so that a field spans chunks and windows, cut anywhere."""
    shares = [rng.random() ** 2 + 0.05 for _ in range(rng.randint(1, 4))]
    elements = rng.uniform(1.5e6, 3e6)
    return {f"d{i}": math.ceil(elements ** (s / sum(shares))) for i, s in enumerate(shares)}


def random_fields(rng, lengths, large):
    """The first has every dimension. Others have some, now and then in another order."""
    fields = {}
    for number in range(rng.randint(2, 3 if large else 6)):
        dims = [dim for dim in lengths if number == 0 or rng.random() < 0.65]
        if number and rng.random() < 0.2:
            rng.shuffle(dims)
        dtype = np.dtype("f8") if large and number == 0 else rng.choice(TYPES)
        values = noise([lengths[dim] for dim in dims], dtype, rng.getrandbits(32))
        fields[f"v{number}"] = Field(" ".join(dims), values)
    return fields


def random_ranges(rng, length, parts):
    cuts = [0, *sorted(rng.randint(0, length) for _ in range(parts - 1)), length]
    return [range(a, b) for a, b in zip(cuts, cuts[1:])]


def random_lists(rng, length, parts):
    """Shuffled, in shuffled runs, reversed, or scattered but ascending."""
    numbers, style = np.random.default_rng(rng.getrandbits(32)), rng.randrange(4)
    indices = numbers.permutation(length)
    if style == 0:
        runs = np.array_split(np.arange(length), rng.randint(1, 12))
        indices = np.concatenate(rng.sample(runs, len(runs)))
    elif style == 1:
        indices = np.arange(length)[::-1]
    pieces = [indices[piece.start : piece.stop] for piece in random_ranges(rng, length, parts)]
    return [np.sort(piece) for piece in pieces] if style == 2 else pieces


def random_arrangement(rng):
    seed = rng.getrandbits(32)

    def arrange(shapes, dtype):
        own, axes = random.Random(seed), range(len(shapes[0]))
        with_halo, spread = [own.randrange(len(axes) or 1) for _ in range(2)], own.randrange(12)
        halo = [own.randint(1, 2) if axis in with_halo else 0 for axis in axes]
        order = own.sample(axes, len(axes)) if own.random() < 0.4 else None
        steps = [own.choice([1, 1, 1, -1]) * (2 if axis == spread else 1) for axis in axes]
        return padded(np.array(halo, int), order, steps)(shapes, dtype)

    return dense if rng.random() < 0.35 else arrange


@dataclass
class Layout:
    lengths: dict
    by_rank: list
    marks: dict

    @property
    def tiles(self):
        return [tile for blocks in self.by_rank for tile in blocks]

    def core(self, tile):
        """The tile less the edges that the next one starts on."""
        return {
            dim: owned[:-1] if self.ends_on_edge(dim, owned) else owned
            for dim, owned in tile.items()
        }

    def ends_on_edge(self, dim, owned):
        return self.marks.get(dim, 0) & SHARED_EDGES and owned.stop < self.lengths[dim]

    def as_held(self, field):
        """The field as tiles hold it: wrong on the edges that belong to another tile."""
        if not any(mark & SHARED_EDGES for mark in self.marks.values()):
            return field.values
        claimed, wrong = covered(field, map(self.core, self.tiles)), spoiled(field.values)
        return lambda tile: np.where(
            claimed & ~covered(field, [self.core(tile)]), wrong, field.values
        )

    def hole_value(self, field):
        return None if covered(field, self.tiles).all() else noise([], field.values.dtype, 7)

    def as_written(self, field):
        hole = self.hole_value(field)
        if hole is None:
            return field
        return Field(field.dims, np.where(covered(field, self.tiles), field.values, hole))


def random_pieces(rng, lengths, marks):
    """How to cut up to three dimensions, of which one may be a run of them with flat indices."""
    names, pieces = list(lengths), {}
    if len(names) >= 2 and rng.random() < 0.25:
        first = rng.randrange(len(names) - 1)
        span = names[first : first + rng.choice([2, 2, 3])]
        length = math.prod(lengths[dim] for dim in span)
        pieces[" ".join(span)] = random_lists(rng, length, rng.randint(1, 6))
        names = [dim for dim in names if dim not in span]
    for dim in rng.sample(names, min(len(names), rng.choice([1, 2, 2, 3]) - len(pieces))):
        style, parts = rng.random(), rng.randint(1, 3 if pieces else 5)
        if style < 0.25:
            pieces[dim] = random_lists(rng, lengths[dim], parts)
        elif style < 0.5 and lengths[dim] >= 2:
            pieces[dim] = with_edges(random_ranges(rng, lengths[dim] - 1, parts))
            marks[dim] = marks.get(dim, 0) | SHARED_EDGES
        else:
            pieces[dim] = random_ranges(rng, lengths[dim], parts)
    return pieces


def random_layout(rng, lengths, ranks):
    marks = {}
    if lengths and rng.random() < 0.3:
        marks[rng.choice(["d0", rng.choice(list(lengths))])] = UNLIMITED
    pieces = random_pieces(rng, lengths, marks)
    tiles = product(pieces)
    if rng.random() < 0.3:
        tiles = [tile for tile in tiles if rng.random() < 0.7] or tiles[:1]
    if rng.random() < 0.3:
        tiles += rng.choices(tiles, k=2)
    rng.shuffle(tiles)

    by_rank, in_turn = [[] for _ in range(ranks)], rng.random() < 0.5
    for number, tile in enumerate(tiles):
        by_rank[number % ranks if in_turn else rng.randrange(ranks)].append(tile)
    nothing = {dim: owned[0][:0] for dim, owned in pieces.items()}
    return Layout(lengths, [blocks or [nothing] for blocks in by_rank], marks)


def random_job(rng, label, large):
    ranks = rng.randint(1, 5)
    writers = rng.choice([0, 0, 1, 2, 3])
    caps = ["1 MiB", "5 MiB"] if large else ["1 KiB", "1 MiB"]
    return Job(
        ranks,
        writers,
        label=label,
        inline_writers=None if writers else rng.choice([None, rng.randint(1, ranks)]),
        writer_memory=rng.choice([None, "32 MiB"]),
        snapshot_memory=rng.choice([None, None, None, *caps]),
    )


def random_state(rng, job, layout, fields):
    state = State(job, "random", layout.lengths, layout.by_rank, layout.marks, rng.random() < 0.5)
    for name, field in fields.items():
        arrange, holes = random_arrangement(rng), layout.hole_value(field)
        state.add_field(name, field.dims, layout.as_held(field), arrange, holes=holes)
    return state


def slow(values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]

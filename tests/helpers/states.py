"""A model's state in a job: its description, and its arrays on every rank."""

import math

import numpy as np

from arrays import TYPES, Field, cut, dense, spoiled
from harness import Code, Each, on_rank


def typed(value):
    return np.frombuffer(value.encode(), "S1") if isinstance(value, str) else np.asarray(value)


class State:
    """`tiles` has, for each rank, a tile or a list of them (its blocks). None: all hold all.

    `marks` maps dimensions to their marks. With `terse`, further blocks leave out the dimensions
    and fields that every rank holds whole.
    """

    def __init__(self, job, name, lengths=None, tiles=None, marks=None, terse=False):
        self.job, self.lengths, self.terse = job, lengths or {}, terse
        self.blocks = [t if isinstance(t, list) else [t] for t in tiles or [{}] * job.ranks]
        assert len(self.blocks) == job.ranks
        self.divided = {d for b in self.blocks for tile in b for key in tile for d in key.split()}
        self.handles = [job.handle() for _ in range(max(map(len, self.blocks)))]
        self.fields = {}
        job.call("add_state", name=name, made=self.handles[0])
        for block, handle in enumerate(self.handles):
            if block:
                self.call("add_block", on=self.holders(block), made=handle)
            for rank in self.holders(block):
                self.add_dims(rank, block)
        for dim, mark in (marks or {}).items():
            self.call("mark_dim", name=dim, marks=mark)

    def call(self, op, **arguments):
        return self.job.call(op, **{"state": self.handles[0], **arguments})

    def holders(self, block):
        return [rank for rank, blocks in enumerate(self.blocks) if block < len(blocks)]

    def leaves_out(self, block, dims):
        return self.terse and block > 0 and not self.divided & set(dims.split())

    def add_dims(self, rank, block):
        whole = {dim: range(length) for dim, length in self.lengths.items()}
        for dim, owned in {**whole, **self.blocks[rank][block]}.items():
            if self.leaves_out(block, dim):
                continue
            length = math.prod(self.lengths[part] for part in dim.split())
            common = dict(on=[rank], state=self.handles[block], name=dim, length=length)
            if isinstance(owned, range):
                self.call("add_dim", start=owned.start, count=len(owned), **common)
            else:
                indices = self.job.load(np.array(owned, "i8"), on=[rank])
                self.call("add_indexed_dim", indices=indices, count=len(owned), **common)
                self.job.call("free", on=[rank], buffer=indices[0])

    def lay_out(self, dims, values, arrange):
        """Each rank's memory and its blocks' views. `values` may be a function of the tile."""
        memories, views = Each(), Each()
        for rank, blocks in enumerate(self.blocks):
            source = on_rank(values, rank)
            tiles = [tile for block, tile in enumerate(blocks) if not self.leaves_out(block, dims)]
            parts = [cut(source(t) if callable(source) else source, dims, t) for t in tiles]
            memory, owned = arrange([part.shape for part in parts], parts[0].dtype)
            for view, part in zip(owned, parts):
                view[...] = part
            memories.append(memory)
            views.append(owned)
        return memories, views

    def place(self, name, dims, values, arrange=dense):
        """Loads a field into new memory. Gives its type and, by block, where each rank has it."""
        memories, views = self.lay_out(dims, values, arrange)
        buffer, _ = self.job.load(memories)
        self.fields[name] = dims, arrange, buffer
        places = []
        for block, handle in enumerate(self.handles):
            if self.leaves_out(block, dims):
                continue
            first, strides = Each([None] * self.job.ranks), Each([()] * self.job.ranks)
            for rank in self.holders(block):
                view = views[rank][block]
                strides[rank] = np.array(view.strides, "i8") // view.itemsize
                if view.size:
                    first[rank] = [buffer, view.ctypes.data - memories[rank].ctypes.data]
            places.append((dict(on=self.holders(block), state=handle), first, strides))
        return TYPES.index(memories[0].dtype), places

    def bind(self, name, where, first, strides):
        listed = None if self.fields[name][1] is dense else self.job.load(strides, where["on"])
        self.call("bind", field=name, first=first, strides=listed, **where)
        if listed:
            self.job.call("free", on=where["on"], buffer=listed[0])

    def add_field(self, name, dims, values, arrange=dense, marks=0, holes=None):
        kind, places = self.place(name, dims, values, arrange)
        for where, first, strides in places:
            data = first if arrange is dense else None
            self.call("add_field", name=name, type=kind, dims=dims, data=data, **where)
            if arrange is not dense:
                self.bind(name, where, first, strides)
        if marks:
            self.call("mark_field", field=name, marks=marks)
        if holes is not None:
            self.call("allow_holes", field=name, value=self.job.load(np.array(holes, TYPES[kind])))

    def add(self, fields, **options):
        for name, field in fields.items():
            self.add_field(name, field.dims, field.values, **options)
        return self

    def add_spoiled(self, fields, **options):
        """Adds the fields with every bit wrong, ready to be read."""
        return self.add(spoil(fields), **options)

    def rebind(self, name, values, arrange=dense):
        """Moves a field to new memory, and frees the old."""
        dims, _, old = self.fields[name]
        for place in self.place(name, dims, values, arrange)[1]:
            self.bind(name, *place)
        self.job.call("free", buffer=old)

    def images(self, fields):
        for name, field in fields.items():
            dims, arrange, buffer = self.fields[name]
            yield name, buffer, self.lay_out(dims, field.values, arrange)[0]

    def change(self, fields):
        """Overwrites the arrays where they lie, as a model step does."""
        for _, buffer, memories in self.images(fields):
            self.job.load(memories, buffer=buffer)

    def expect(self, fields):
        """Has the run check that the arrays hold these values here, and that no halo changed."""
        for name, buffer, memories in self.images(fields):
            self.job.expect_memory(buffer, memories, f"the memory of {name}")

    def set_attribute(self, field, name, value, **options):
        """`value` is text, or numbers as numpy types them."""
        values = Each(typed(on_rank(value, rank)) for rank in range(self.job.ranks))
        address = self.job.load(values)
        kind, count = TYPES.index(values[0].dtype), Each(array.size for array in values)
        call = self.call(
            "set_attribute",
            field=field,
            name=name,
            type=kind,
            count=count,
            values=address,
            **options,
        )
        self.job.call("free", buffer=address[0])
        return call

    def write(self, path, expect=Code.OK):
        return self.call("write", path=path, expect=expect)

    def write_fails(self, path, code):
        """A write that fails at once or in the background. Gives the calls that may report it."""
        either = (Code.OK, code)
        calls = [self.write(path, either), self.job.call("wait", expect=either)]
        self.job.checks.append(lambda: the_failure(calls))
        return calls

    def read(self, path, expect=Code.OK):
        return self.call("read", path=path, expect=expect)


def the_failure(calls):
    failed = [call for call in calls if call.results and call["code"] != Code.OK]
    assert len(failed) == 1, f"{len(failed)} of {calls} failed"
    return failed[0]


def spoil(fields):
    return {name: Field(field.dims, spoiled(field.values)) for name, field in fields.items()}

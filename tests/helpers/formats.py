"""The ways of storing a state, and readers for each that are not Cairn's."""

import itertools
import json
import math
import os
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest

from files import check_file, check_with_h5py, checksum_text, listing, open_raw, tool
from harness import assert_same_bits
from launcher import program

CLASSIC_MODELS = {
    "cdf5": "NETCDF3_64BIT_DATA",
    "cdf2": "NETCDF3_64BIT_OFFSET",
    "cdf1": "NETCDF3_CLASSIC",
    "pnetcdf": "NETCDF3_64BIT_DATA",
}


@dataclass(frozen=True)
class Storage:
    format: str
    compression: str = "none"
    split: bool = False

    def __str__(self):
        return "-".join([self.format, self.compression, "split"][: 2 + self.split])

    @property
    def settings(self):
        return {"format": self.format, "compression": self.compression, "split": self.split}

    @property
    def suffix(self):
        return {"hdf5": ".h5", "binary": ".bin"}.get(self.format, ".nc")

    def holds(self, dtype):
        old = self.format in ("cdf1", "cdf2")
        return not (old and (dtype.kind == "u" or dtype == np.int64))

    def check(self, path, fields):
        """The file holds exactly these fields, bit for bit, and is of this kind."""
        if self.format == "binary":
            return check_records(path, fields)
        if self.format in CLASSIC_MODELS:
            tool("ncvalidator", path)
            return check_file(path, fields, CLASSIC_MODELS[self.format])
        if self.split:
            check_parts(Path(path), fields, self.suffix)
        elif self.format == "hdf5":
            check_with_h5py(path, fields)
        else:
            check_file(path, fields)
            check_with_h5py(path, fields)
        for part in Path(path).iterdir() if self.split else [path]:
            with h5py.File(part) as file:
                for name, field in fields.items():
                    self.check_dataset(file[name], field)

    def check_dataset(self, dataset, field):
        values, label = field.values, dataset.attrs["cairn_crc32"]
        wanted = checksum_text(crc_of(field), values.dtype, values.shape)
        assert label == (wanted if self.format == "hdf5" else wanted.encode())
        if values.ndim and values.size:
            assert dataset.compression == (None if self.compression == "none" else "gzip")
            assert dataset.shuffle == bool(dataset.compression) or values.itemsize == 1
        if self.format == "hdf5":
            assert [axis.label for axis in dataset.dims] == field.dims.split()
            assert h5py.h5ds.is_scale(dataset.id) or all(len(axis) == 1 for axis in dataset.dims)

    def check_set(self, directory, states):
        """`states` has the fields of each. The manifest's checksums are the same in any format."""
        names = {state: f"{state}{self.suffix}" for state in states}
        assert listing(directory) == sorted([*names.values(), "manifest.json"])
        manifest = json.loads(Path(directory, "manifest.json").read_text())
        for state, fields in states.items():
            self.check(Path(directory, names[state]), fields)
            listed = [file["fields"] for file in manifest["files"] if file["state"] == state]
            assert listed[0] == {name: f"{crc_of(field):08x}" for name, field in fields.items()}


PLAIN = [Storage(name) for name in ("netcdf4", "hdf5", *CLASSIC_MODELS, "binary")]
COMPRESSED = [Storage("netcdf4", "fast"), Storage("hdf5", "6")]
SPLIT = [Storage("netcdf4", split=True), Storage("hdf5", "fast", split=True)]
COMMON = [*PLAIN, *COMPRESSED, *SPLIT]
EVERY = PLAIN[2:] + [
    Storage(*choice)
    for choice in itertools.product(["netcdf4", "hdf5"], ["none", "fast", *"169"], [False, True])
]
# One for each way in which bytes reach a file.
DRIVERS = [*map(Storage, ["hdf5", "cdf5", "pnetcdf", "binary"]), COMPRESSED[0], SPLIT[0]]


def each(quick=(), slow=()):
    """Runs a test for each storage, of which only the first kind are in the short suite."""
    later = [pytest.param(one, marks=pytest.mark.slow) for one in slow if one not in quick]
    return pytest.mark.parametrize("storage", [*quick, *later], ids=str)


def crc_of(field):
    return zlib.crc32(field.values.tobytes())


def check_parts(directory, fields, suffix):
    """Each value is in some part, and the other parts have the fill value there."""
    names = listing(directory)
    assert names and set(names) == {f"{number}{suffix}" for number in range(len(names))}
    seen = {name: np.zeros(field.values.shape, bool) for name, field in fields.items()}
    for part in directory.iterdir():
        if suffix == ".nc":
            with open_raw(part) as dataset:
                assert list(dataset.variables) == list(fields)
        with h5py.File(part) as file:
            for name, field in fields.items():
                dataset, dtype = file[name], field.values.dtype
                assert (dataset.dtype, dataset.shape) == (dtype, field.values.shape)
                found, fill, wanted = (
                    np.asarray(array, dtype).view(f"u{dtype.itemsize}")
                    for array in (dataset[...], dataset.fillvalue, field.values)
                )
                assert ((found == wanted) | (found == fill)).all(), f"{name} in {part}"
                seen[name] |= found == wanted
    assert [name for name, mask in seen.items() if not mask.all()] == []


def records_of(fields):
    """As GEOS cuts its fields up."""
    records = []
    for field in (field for field in fields.values() if field.values.size):
        dims, values = field.dims.split(), field.values
        inner = 1 if dims[-1:] == ["tile"] and dims[-2:-1] != ["subtile"] else min(len(dims), 2)
        if inner == 1 and len(dims) == 3:
            values = values.transpose(1, 0, 2)
        outer = values.shape[: values.ndim - inner]
        records += list(values.reshape(math.prod(outer), math.prod(values.shape[len(outer) :])))
    return records


def run_fortran(action, path, records, order="little"):
    """Has records.F90 read or write the file, and gives the bytes of the records' values."""
    if not program("records").exists():
        pytest.skip("this build has no Fortran")
    with tempfile.TemporaryDirectory() as directory:
        values, sizes = Path(directory, "values"), Path(directory, "list")
        sizes.write_text("".join(f"{record.itemsize} {record.size}\n" for record in records))
        if action == "write":  # the byte order below holds for both of the program's files
            ordered = (r.byteswap() if order == "big" else r for r in records)
            values.write_bytes(b"".join(record.tobytes() for record in ordered))
        environment = os.environ | {"GFORTRAN_CONVERT_UNIT": f"{order}_endian"}
        command = [program("records"), action, path, values, sizes]
        subprocess.run(command, env=environment, check=True, timeout=120)
        return values.read_bytes()


def write_records(path, records, order="little"):
    run_fortran("write", path, records, order)
    assert int.from_bytes(Path(path).read_bytes()[:4], order) == records[0].nbytes


def check_records(path, fields):
    """Fortran refuses a record that is too short, so the file's size rules out one too long."""
    records = records_of(fields)
    assert os.path.getsize(path) == sum(record.nbytes + 8 for record in records)
    found, start = run_fortran("read", path, records), 0
    for number, wanted in enumerate(records, 1):
        record = np.frombuffer(found, wanted.dtype, wanted.size, start)
        assert_same_bits(record, wanted, f"record {number} of {path}")
        start += wanted.nbytes

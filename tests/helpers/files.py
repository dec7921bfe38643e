"""Reads and writes netCDF files without Cairn."""

import subprocess
import zlib
from pathlib import Path

import h5py
import netCDF4
import numpy as np

from arrays import Field, type_name
from harness import assert_same_bits


def open_raw(path, mode="r", **options):
    """Without netCDF4-python's masking, scaling and joining of characters."""
    dataset = netCDF4.Dataset(path, mode, **options)
    dataset.set_auto_maskandscale(False)
    dataset.set_auto_chartostring(False)
    return dataset


def values_of(variable):
    values = np.asarray(variable[...], variable.dtype)
    return values.astype(values.dtype.newbyteorder("="))


def checksum_text(crc, dtype, shape):
    return f"{crc:08x} {type_name(dtype)} {'x'.join(map(str, shape)) or 'scalar'}"


def check_file(path, fields, model="NETCDF4"):
    """The file holds exactly these fields, in order and bit for bit, with their checksums."""
    with open_raw(path) as dataset:
        assert dataset.data_model == model
        assert list(dataset.variables) == list(fields)
        for name, field in fields.items():
            variable, wanted = dataset[name], field.values
            assert variable.dimensions == tuple(field.dims.split())
            assert_same_bits(values_of(variable), wanted, f"{name} in {path}")
            crc = zlib.crc32(wanted.astype(wanted.dtype.newbyteorder("<")).tobytes())
            assert variable.cairn_crc32 == checksum_text(crc, wanted.dtype, wanted.shape)


def check_with_h5py(path, fields):
    with h5py.File(path, "r") as file:
        for name, field in fields.items():
            stored = file.get(f"_nc4_non_coord_{name}") or file[name]
            if field.values.dtype.kind == "S":  # h5py ends each one-character string itself
                assert stored.shape == field.values.shape
            else:
                assert_same_bits(stored[...], field.values, f"{name} in {path}, by h5py")


def tool(*command):
    """Runs ncdump, ncks or the like, which must succeed, and gives its output."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def load(path):
    """A file's lengths, and the fields of its root group that have one of Cairn's types."""
    with open_raw(path) as dataset:
        lengths = {name: len(dim) for name, dim in dataset.dimensions.items()}
        return lengths, {
            name: Field(" ".join(variable.dimensions), values_of(variable))
            for name, variable in dataset.variables.items()
            if isinstance(variable.datatype, np.dtype)
        }


def create(path, lengths, fields, format="NETCDF4", unlimited=None, **storage):
    """Writes a file as another program would. `storage` goes to createVariable."""
    with open_raw(path, "w", format=format) as dataset:
        for dim, length in lengths.items():
            dataset.createDimension(dim, None if dim == unlimited else length)
        for name, field in fields.items():
            dims, options = field.dims.split(), dict(storage)
            if "chunksizes" in options:
                options["chunksizes"] = [options["chunksizes"][dim] for dim in dims] or None
            if field.values.dtype.kind == "S":  # netCDF-C refuses a byte order for text
                options.pop("endian", None)
            dtype = field.values.dtype.newbyteorder(">" if options.get("endian") == "big" else "=")
            variable = dataset.createVariable(name, dtype, dims, **options)
            variable.set_auto_maskandscale(False)
            variable[...] = field.values


def listing(directory="."):
    """Hidden names included, so that unpublished work shows."""
    return sorted(path.name for path in Path(directory).iterdir())

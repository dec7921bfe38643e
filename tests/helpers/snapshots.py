"""All that netCDF4-python finds in a file, in a form that can be compared."""

import zlib

import netCDF4
import numpy as np

from files import checksum_text, open_raw


def frozen(value):
    if isinstance(value, (str, list)):
        return value
    array = np.asarray(value)
    if array.dtype.names:  # the padding between members means nothing
        return {name: frozen(array[name]) for name in array.dtype.names}
    if array.dtype.kind == "O":
        return array.shape, [frozen(item) for item in array.flat]
    array = array.astype(array.dtype.newbyteorder("<"))
    return array.dtype.str, array.shape, array.tobytes()


def attributes_of(owner):
    names = [name for name in owner.ncattrs() if not name.startswith("cairn_")]
    return [(name, frozen(owner.getncattr(name, encoding="latin-1"))) for name in names]


def type_of(datatype):
    if isinstance(datatype, np.dtype):
        return datatype.name
    members = getattr(datatype, "enum_dict", None)
    return type(datatype).__name__, datatype.name, str(datatype.dtype), members


def check_checksum(variable):
    if isinstance(variable.datatype, np.dtype) and variable.ndim <= 7:
        values = np.asarray(variable[...], variable.dtype.newbyteorder("<"))
        text = checksum_text(zlib.crc32(values.tobytes()), values.dtype, variable.shape)
        assert variable.cairn_crc32 == text, variable.name


def describe(group, sealed):
    for variable in group.variables.values() if sealed else ():
        check_checksum(variable)
    types = {**group.cmptypes, **group.vltypes, **group.enumtypes}
    return {
        "dimensions": [(d.name, len(d), d.isunlimited()) for d in group.dimensions.values()],
        "types": {name: type_of(datatype) for name, datatype in types.items()},
        "attributes": attributes_of(group),
        "order": list(group.variables),
        "variables": {
            name: (v.dimensions, type_of(v.datatype), attributes_of(v), frozen(v[...]))
            for name, v in group.variables.items()
        },
        "groups": {name: describe(child, sealed) for name, child in group.groups.items()},
    }


def snapshot(path, sealed=False):
    """Without Cairn's own attributes. With `sealed`, every checksum must be there and right."""
    with open_raw(path) as file:
        return describe(file, sealed)


def assert_kept(copy, original):
    assert snapshot(copy, sealed=True) == snapshot(original)


def model_of(path):
    with netCDF4.Dataset(path) as file:
        return file.data_model


def values_in(path):
    """Also checks the checksums."""
    with open_raw(path) as file:
        for variable in file.variables.values():
            check_checksum(variable)
        return {name: variable[...] for name, variable in file.variables.items()}


def assert_values(path, wanted):
    found = values_in(path)
    for name, values in wanted.items():
        assert (found[name].dtype, found[name].shape) == (values.dtype, values.shape), name
        assert found[name].tobytes() == values.tobytes(), name

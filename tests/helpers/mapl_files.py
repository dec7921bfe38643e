"""MAPL's files as its source lays them out, and the fields of fortran_mapl.F90."""

import json
from pathlib import Path

import numpy as np

from files import open_raw

VERTICAL = {
    "standard_name": "atmosphere_hybrid_sigma_pressure_coordinate",
    "positive": "down",
    "coordinate": "eta",
    "formulaTerms": "ap: ak b: bk ps: ps p0: p00",
}
COORDINATES = {
    "lon": {"units": "degrees_east", "long_name": "Longitude"},
    "lat": {"units": "degrees_north", "long_name": "Latitude"},
    "lev": {"units": "layer", "long_name": "sigma at layer midpoints", **VERTICAL},
    "edge": {"units": "level", "long_name": "sigma at layer edges", **VERTICAL},
}

SURFACE = {"PS": ("lat lon", "f4", "Pa", "pressure")}
CHEMISTRY = {
    **SURFACE,
    "SPC_O3": ("lev lat lon", "f8", "mol mol-1", "ozone"),
    "PLE": ("edge lat lon", "f8", "Pa", "edge pressure"),
    "AK": ("edge", "f8", "Pa", "hybrid a"),
    "DUST": ("unknown_dim2 lat lon", "f8", "1", "dust"),
    "SIZE": ("unknown_dim1 lev lat lon", "f8", "m", "size"),
    "TAU": ("unknown_dim2 unknown_dim2 lat lon", "f8", "1", "optical depth"),
}
LAND = {
    "CATDEF": ("tile", "f4", "kg m-2", "deficit"),
    "TC": ("subtile tile", "f4", "K", "canopy"),
    "SNOW": ("unknown_dim1 tile", "f4", "m", "snow"),
}
LAND_LENGTHS = {"tile": 50, "subtile": 4, "unknown_dim1": 3}


def cube_lengths(n=4, levels=3):
    lengths = {"lon": n, "lat": 6 * n, "lev": levels, "edge": levels + 1}
    return lengths | {"unknown_dim1": 2, "unknown_dim2": 5}


def counting(fields, lengths, plus=0):
    """The model's values after so many hours."""
    shapes = {name: [lengths[dim] for dim in fields[name][0].split()] for name in fields}
    return {
        name: (np.arange(np.prod(shape)).reshape(shape) + plus).astype(fields[name][1])
        for name, shape in shapes.items()
    }


def upside_down(values):
    """MAPL reverses the levels of three-dimensional fields alone."""
    return values | {name: values[name][::-1] for name in ("SPC_O3", "PLE")}


def band(values, number, count):
    """One of several equal bands of rows. A field without rows is whole in each."""
    return {
        name: np.split(array, count, axis=-2)[number] if array.ndim > 1 else array
        for name, array in values.items()
    }


def own_attributes(owner):
    return {key: value for key, value in owner.__dict__.items() if not key.startswith("cairn")}


def check_layout(path, fields, values, time, attributes=None, positive="down", first_row=1):
    """Everything in the file is as MAPL would write it, apart from Cairn's own attributes."""
    lengths = {}
    for name, (dims, *_) in fields.items():
        lengths |= dict(zip(dims.split(), values[name].shape))
    order = ["lon", "lat", "lev", "edge", "tile", "subtile", "unknown_dim1", "unknown_dim2"]
    lengths = {dim: lengths[dim] for dim in order if dim in lengths} | {"time": 1}
    coordinates = [dim for dim in lengths if dim in COORDINATES]

    assert Path(path).read_bytes()[:8] == b"\x89HDF\r\n\x1a\n"
    with open_raw(path) as file:
        assert (file.data_model, file.groups) == ("NETCDF4", {})
        assert [(name, len(dim)) for name, dim in file.dimensions.items()] == list(lengths.items())
        assert not any(dim.isunlimited() for dim in file.dimensions.values())
        assert list(file.variables) == [*coordinates, "time", *fields]
        found = {key: (value, value.dtype) for key, value in own_attributes(file).items()}
        assert found == {key: (value, value.dtype) for key, value in (attributes or {}).items()}
        for dim in coordinates:
            first = first_row if dim == "lat" else 1
            assert (file[dim].dtype, file[dim].dimensions) == ("f8", (dim,))
            assert list(file[dim][:]) == list(range(first, first + lengths[dim]))
            direction = {"positive": positive} if dim in ("lev", "edge") else {}
            assert own_attributes(file[dim]) == COORDINATES[dim] | direction
        assert (file["time"].dtype, list(file["time"][:])) == ("f8", [0])
        assert own_attributes(file["time"]) == {"units": f"minutes since {time}"}
        for name, (dims, dtype, units, long_name) in fields.items():
            assert (file[name].dimensions, file[name].dtype) == (tuple(dims.split()), dtype)
            assert own_attributes(file[name]) == {"long_name": long_name, "units": units}
            np.testing.assert_array_equal(file[name][...], values[name], f"{name} in {path}")


def create_restart(path, fields, values, attributes=None, positive="down"):
    """A restart as MAPL writes it, as far as a reader looks."""
    with open_raw(path, "w") as file:
        for name, array in values.items():
            dims = fields[name][0].split()
            for dim, length in zip(dims, array.shape):
                if dim not in file.dimensions:
                    file.createDimension(dim, length)
            file.createVariable(name, array.dtype, dims)[...] = array
        for dim in {"lev", "edge"} & set(file.dimensions):
            file.createVariable(dim, "f8", dim).positive = positive
        file.setncatts(attributes or {})


def create_initial_restart(path, values):
    """A restart as GCHP's regridding tools leave it: deflated, with a time axis and no `lon`."""
    with open_raw(path, "w", format="NETCDF4_CLASSIC") as file:
        levels, rows, columns = next(iter(values.values())).shape
        for dim, length in {"time": 1, "lev": levels, "lat": rows, "lon": columns}.items():
            file.createDimension(dim, length)
        file.createVariable("lat", "f8", "lat")[:] = np.arange(rows) + 1
        file.createVariable("lev", "f4", "lev")[:] = np.linspace(0.01, 0.99, levels)
        file.createVariable("time", "f4", "time")[:] = 276048
        file["time"].units = "hours since 1985-1-1 00:00:0.0"
        for name, array in values.items():
            storage = dict(zlib=True, complevel=9, chunksizes=(1, *array.shape), fill_value=np.nan)
            file.createVariable(name, "f8", tuple(file.dimensions), **storage)[0] = array


def contents(path):
    with open_raw(path) as file:
        return {name: variable[...] for name, variable in file.variables.items()}


def summary(stats_file):
    return json.loads(Path(stats_file).read_text().splitlines()[-1])

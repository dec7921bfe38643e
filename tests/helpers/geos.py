"""Restarts as MAPL writes them, for the tests of convert, split and join."""

import numpy as np

from files import open_raw
from mapl_files import CHEMISTRY, COORDINATES, counting, cube_lengths

TIME = "2019-07-01 06:00:00"


def create_checkpoint(path, values, first_row=1, time=TIME, **attributes):
    lengths = {}
    for name, array in values.items():
        lengths |= dict(zip(CHEMISTRY[name][0].split(), array.shape))
    with open_raw(path, "w") as file:
        for dim in cube_lengths():
            if dim in lengths:
                file.createDimension(dim, lengths[dim])
        file.createDimension("time", 1)
        for dim in (dim for dim in COORDINATES if dim in lengths):
            first = first_row if dim == "lat" else 1
            file.createVariable(dim, "f8", dim)[:] = np.arange(lengths[dim]) + first
            file[dim].setncatts(COORDINATES[dim])
        file.createVariable("time", "f8", "time")[:] = 0
        file["time"].units = f"minutes since {time}"
        for name, array in values.items():
            dims, dtype, units, long_name = CHEMISTRY[name]
            file.createVariable(name, dtype, dims.split())[...] = array
            file[name].setncatts({"long_name": long_name, "units": units})
        file.setncatts({name: np.int32(value) for name, value in attributes.items()})


def chemistry(n=4, levels=3, plus=0):
    return counting(CHEMISTRY, cube_lengths(n, levels), plus)

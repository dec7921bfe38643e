"""The cells of FV3's cubed sphere. Run with a path, it writes the field of docs/plot.png."""

import sys

import netCDF4
import numpy as np

# Each face's centre, and the directions of its x and y. The z axis points north.
FACES = "x y z", "y -x z", "z -x -y", "-x -z -y", "-y -z x", "-z y x"


def axis(name):
    return np.eye(3)["xyz".index(name[-1])] * (-1 if name[0] == "-" else 1)


def centres(side):
    """Unit vectors, as x, y and z, each of the shape (6 * side, side)."""
    across = np.tan((np.arange(side) + 0.5 - side / 2) * np.pi / 2 / side)
    y, x = across[:, None, None], across[None, :, None]
    points = np.concatenate(
        [c + x * i + y * j for c, i, j in (map(axis, f.split()) for f in FACES)]
    )
    return np.moveaxis(points / np.linalg.norm(points, axis=-1, keepdims=True), -1, 0)


def write_waves(path, side=48):
    """A made-up temperature: warm at the equator, with waves on both jets."""
    x, y, z = centres(side)
    lon, lat = np.arctan2(y, x), np.arcsin(z)
    waves = np.sin(np.where(z > 0, 5, 4) * lon + 5 * abs(lat)) + 0.5 * np.sin(2 * lon + 1)
    bent = lat + 0.17 * waves * np.sin(2 * lat) ** 2
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("lat", 6 * side)
        file.createDimension("lon", side)
        file.createVariable("T", "f8", ("lat", "lon"))[:] = 274 - 26 * np.tanh(
            2.5 * (abs(bent) - 0.55)
        )
        file["T"].setncatts({"long_name": "air temperature", "units": "K"})


if __name__ == "__main__":
    write_waves(sys.argv[1])

"""The small state that tests use when its shape is beside the point."""

from arrays import grid, make_fields
from states import State

LENGTHS = {"lev": 7, "lat": 18, "lon": 20}


def weather(seed=0, lengths=LENGTHS):
    return make_fields(lengths, seed=seed, temp="lev lat lon", pres="lat lon", time="")


def atmos(job, name="atmos", lengths=LENGTHS, **options):
    """Without fields, in two columns of tiles if the ranks allow."""
    columns = 2 - job.ranks % 2
    tiles = grid(lengths, lat=job.ranks // columns, lon=columns)
    return State(job, name, lengths, tiles, **options)

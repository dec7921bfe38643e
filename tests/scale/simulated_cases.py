"""The jobs that ./dev scale and the tests simulate."""

from dataclasses import replace

from simulation import Case

# Where GCHP's checkpoints died.
LAYOUTS = {"C180": Case(180, 16, 90, fields=1), "C360": Case(360, 10, 120, fields=1)}
WRITERS = 8

# From 360 to 5,760 ranks, each with some 135 columns, and a writer for every 180.
GROWTH = [
    Case(side, nx, ny, fields=100, writers=nx * ny // 180, method="start", layers=1)
    for side, nx, ny in [(90, 6, 60), (128, 8, 90), (180, 16, 90), (256, 16, 180), (360, 32, 180)]
]


def on_tiles(case: Case, fields: int) -> Case:
    """A land model's state: as many tiles as the cube has columns, with four subtiles each."""
    return replace(case, kind="tiles", fields=fields, layers=4)


def sample(layout: str, kind: str, storage: str, writers: int) -> Case:
    """A state that is small enough to try in every format."""
    case = replace(LAYOUTS[layout], fields=4, layers=6, storage=storage, writers=writers)
    return case if kind == "cube" else on_tiles(case, fields=4)


def filling(case: Case, memory: float) -> Case:
    """With as many fields as fit. Dedicated writers need a snapshot, and inline ones are many."""
    spare = memory - 1.3e6 * case.ranks
    room = min((spare - 200e6 * WRITERS) / 2, spare - 120e6 * len(case.nodes))
    return replace(case, fields=max(int(room / (case.size / case.fields)), 1))

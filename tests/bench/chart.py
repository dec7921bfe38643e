"""An SVG chart of a run: for each case, how many times faster Cairn is than its best peer."""

import math
from collections.abc import Sequence
from html import escape

from figures import NAMES, Comparison, Figures
from jobs import Run

WRITES_AND_RESTORES = ("stall", "durable", "cold", "warm")
# Told apart by the bar's direction too, and by readers who confuse red and green.
WON, LOST, INK, FAINT = "#2a6fb0", "#d9730d", "#1f2328", "#656d76"
LABELS, PANEL, ROW, MARGIN = 180, 196, 20, 16  # pixels
# A panel spans these powers of two; a longer bar is cut off, and its label still holds.
LEAST, MOST = -5, 5


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {place} fill="{colour}"/>'


def position(left: float, lead: float) -> float:
    power = min(max(math.log2(lead), LEAST), MOST)
    return left + (PANEL - MARGIN) * (power - LEAST) / (MOST - LEAST)


def bar(left: float, top: float, row: Comparison) -> list[str]:
    """The label stands on the side of the axis that the bar leaves free."""
    lead = row.lead or 1
    axis, end = position(left, 1), position(left, lead)
    words = f"{float(f'{lead:.2g}'):g}× {row.best_peer}"
    x, anchor = (axis - 4, "end") if lead >= 1 else (axis + 4, "start")
    return [
        box(min(axis, end), top + 4, max(abs(end - axis), 1), ROW - 8, WON if lead >= 1 else LOST),
        text(x, top + 14, words, f'font-size="10" text-anchor="{anchor}"'),
    ]


def axes(left: float, top: float, rows: int, title: str) -> list[str]:
    parts = [text(position(left, 1), top - 20, title, 'font-weight="bold" text-anchor="middle"')]
    for lead, name in ((1 / 16, "1/16"), (1 / 4, "1/4"), (1, "1"), (4, "4"), (16, "16")):
        x = position(left, lead)
        parts.append(text(x, top - 5, name, f'font-size="10" fill="{FAINT}" text-anchor="middle"'))
        parts.append(
            box(x, top, 1, rows * ROW, FAINT) if lead == 1 else box(x, top - 3, 1, 3, FAINT)
        )
    return parts


def block(top: float, rows: list[Comparison], figures: Sequence[str]) -> tuple[list[str], float]:
    """A row for each case and a panel for each figure. Also gives where the block ends."""
    rows = [row for row in rows if row.figure in figures]
    cases = list(dict.fromkeys(row.job.case for row in rows))
    if not cases:
        return [], top
    top += 2 * ROW + 8
    lefts = {figure: LABELS + panel * PANEL for panel, figure in enumerate(figures)}
    parts = []
    for line, case in enumerate(cases):
        if line % 2 == 0:
            width = LABELS + len(figures) * PANEL - MARGIN
            parts.append(box(MARGIN / 2, top + line * ROW, width, ROW, "#f3f5f7"))
        parts.append(text(MARGIN, top + line * ROW + 14, case))
    for figure, left in lefts.items():
        parts += axes(left, top, len(cases), NAMES[figure].capitalize())
    for row in rows:
        parts += bar(lefts[row.figure], top + cases.index(row.job.case) * ROW, row)
    return parts, top + len(cases) * ROW


def svg(run: Run) -> str:
    rows = [row for row in Figures(run.results).alike() if row.job.system == "cairn" and row.peers]
    title = "How many times faster Cairn is than the best peer in each case"
    key = (
        "The best peer's time over Cairn's, on a log scale. Blue: Cairn is faster. Orange: slower."
    )
    parts = [
        text(MARGIN, 28, title, 'font-size="16" font-weight="bold"'),
        text(MARGIN, 46, f"{key} {run.cores} cores, seed {run.seed}.", f'fill="{FAINT}"'),
    ]
    width = LABELS + len(WRITES_AND_RESTORES) * PANEL
    library, middle = block(52, rows, WRITES_AND_RESTORES)
    added, left_end = block(middle, rows, ["added"])
    ends, left_end = block(left_end, rows, ["ends"])
    commands, right_end = block(middle, rows, ["time"])
    parts += [*library, *added, *ends, f'<g transform="translate({2 * PANEL})">', *commands, "</g>"]
    height = max(left_end, right_end) + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}"'
            f' font-family="sans-serif" font-size="12" fill="{INK}">',
            f"<title>{title}</title>",
            box(0, 0, width, height, "white"),
            *parts,
            "</svg>\n",
        ]
    )

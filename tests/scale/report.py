"""Runs Cairn on thousands of simulated ranks, prints tables, and fails if a bound is broken."""

import argparse
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from simulated_cases import GROWTH, LAYOUTS, WRITERS, filling, on_tiles, sample
from simulation import STORAGES, Case, Figures, broken_bounds, build_model, obstacle, output_of
from simulation import simulate

ROOT = Path(__file__).resolve().parents[2]
KINDS = {"cube": "gridded", "tiles": "tile space"}
TRAFFIC = ("Peers", "Field peers", "Receives open", "Messages", "MB", "Simulated ms")


def row(*cells: object) -> None:
    texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def table(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def traffic(figures: Figures, times: int = 1) -> list[str]:
    """The write's figure and the restore's, or one where they read alike."""

    def cells(phase: Figures, field_peers: str) -> list[str]:
        return [
            f"{phase['peers']:,}",
            f"{phase[field_peers]:,}",
            str(phase["receives"] or "-"),
            f"{phase['messages'] * times:,}",
            f"{phase['bytes'] * times / 1e6:,.0f}",
            f"{phase['seconds'] * times * 1e3:,.0f}",
        ]

    pairs = zip(cells(figures["write"], "sources"), cells(figures["restore"], "targets"))
    return [write if write == restore else f"{write} / {restore}" for write, restore in pairs]


def mode_of(case: Case) -> str:
    return f"{case.writers} writers" if case.writers else f"inline ({case.writing_ranks})"


class Report:
    def __init__(self, model: Path, options: argparse.Namespace) -> None:
        self.model, self.options, self.broken = model, options, 0

    def run(self, case: Case) -> Figures:
        with tempfile.TemporaryDirectory(prefix="scale-", dir=self.options.directory) as scratch:
            figures = simulate(self.model, case, Path(scratch))
        for problem in broken_bounds(case, figures):
            print(f"BROKEN: {problem}, in {case}", file=sys.stderr)
            self.broken += 1
        return figures

    def layouts(self) -> None:
        """SimGrid is slow at gathers, and the baseline repeats the same ones for every field."""
        for name in self.options.layout or LAYOUTS:
            layout = LAYOUTS[name]
            title = f"{name} on {layout.nx} x {layout.ny} ranks, netCDF-4: the busiest rank"
            table(f"{title}, write / restore", "State", "Through", *TRAFFIC)
            cube = filling(layout, self.options.memory * 1e9)
            for kind in self.options.kind or KINDS:
                state = cube if kind == "cube" else on_tiles(cube, fields=12)
                label = f"{KINDS[kind]}, {state.fields} fields, {state.size / 1e9:.2f} GB"
                for case in replace(state, writers=WRITERS), state:
                    row(label, mode_of(case), *traffic(self.run(case)))
                one = self.run(replace(state, fields=1, method="gatherv"))
                row(label, f"Gatherv, 1 field x {state.fields}", *traffic(one, state.fields))

    def formats(self) -> None:
        writers = 0 if self.options.inline else WRITERS
        for name in self.options.layout or LAYOUTS:
            title = f"{name}, {mode_of(replace(LAYOUTS[name], writers=writers))}, 4 small fields"
            table(f"{title}: the busiest rank, write / restore", "State", "Format", *TRAFFIC)
            for kind in self.options.kind or KINDS:
                for storage in self.options.format or STORAGES:
                    figures = self.run(sample(name, kind, storage, writers))
                    row(KINDS[kind], storage, *traffic(figures))

    def start_up(self) -> None:
        table(
            "Start-up: cairn_init and cairn_prepare of 100 fields",
            *("Ranks", "Writers", "Most peers", "Simulated ms", "Cairn's MB: mean", "root"),
            *("writer", "Simulator's CPU s", "Simulator's MB"),
        )
        for case in GROWTH:
            start = self.run(case)["start"]
            mean = start["all_memory"] / (case.ranks + case.writers)
            row(
                *(case.ranks, case.writers, start["peers"], f"{start['seconds'] * 1e3:.1f}"),
                *(f"{size / 1e6:.2f}" for size in (mean, start["compute_memory"], start["memory"])),
                *(f"{start['cpu']:.1f}", round(start["resident"] / 1e6)),
            )


TABLES = {"layouts": Report.layouts, "formats": Report.formats, "start-up": Report.start_up}


def parse_options() -> argparse.Namespace:
    half = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / 2e9
    parser = argparse.ArgumentParser(prog="./dev scale", description=__doc__)
    add = parser.add_argument
    add("--table", choices=TABLES, action="append", help="only this one; may be repeated")
    add("--layout", choices=LAYOUTS, action="append", help="likewise")
    add("--format", choices=STORAGES, action="append", help="likewise, in the table of formats")
    add("--kind", choices=KINDS, action="append", help="likewise: gridded, or tile space")
    add("--inline", action="store_true", help="no writer ranks in the table of formats")
    add("--memory", type=float, default=min(half, 11), help="GB to fill (default: %(default).0f)")
    add("--build", type=Path, default=ROOT / "build-scale", help="the build directory")
    add("--directory", type=Path, help="for the files (default: the build directory)")
    options = parser.parse_args()
    options.build = options.build.resolve()
    options.directory = options.directory or options.build
    return options


def main() -> str | None:
    options = parse_options()
    try:
        output_of("cmake", "-S", ROOT, "-B", options.build)
        if reason := obstacle(options.build):
            return reason
        report = Report(build_model(options.build), options)
        print("Times are simulated, of the network and of waiting alone; see docs/scaling.md.")
        for name in options.table or TABLES:
            TABLES[name](report)
    except (OSError, RuntimeError) as error:
        return str(error)
    if report.broken:
        return f"{report.broken} bounds are broken"
    print("\nEvery restored value was right, and every bound held.")
    return None


if __name__ == "__main__":
    sys.exit(main())

"""A run's results as Markdown, which is also aligned for a terminal."""

from collections.abc import Iterable, Iterator

from cases import jobs_of
from figures import NAMES, Comparison, Figures
from jobs import Job, Run

from targets import Check, judge

Rows = Iterable[list[str]]

TIMES = ("stall", "durable", "cold", "warm")
RANKED = 25


def table(title: str, head: list[str], body: Rows) -> str:
    """Columns with nothing in them are left out, and so is a table with no rows."""
    columns = [column for column in zip(head, *body) if any(column[1:])]
    if not columns:
        return ""
    widths = [max(3, *map(len, column)) for column in columns]
    rows = [list(map(str.ljust, row, widths)) for row in zip(*columns)]
    rows.insert(1, ["-" * width for width in widths])
    return f"## {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def number(value: float | None, unit: str = "") -> str:
    if value is None:
        return ""
    return (f"{value:,.0f}" if value >= 99.5 else f"{float(f'{value:.3g}'):g}") + unit


def ms(seconds: float | None) -> str:
    return number(seconds and 1000 * seconds)


def shape(job: Job) -> str:
    options = job.options
    text = f"{options['fields']} x {options['levels']} x {6 * options['n']} x {options['n']}"
    return f"{number(job.bytes / 1e6)} MB, {text}, cut {options['nx']} x {options['ny']}"


def listing(jobs: list[Job]) -> str:
    cases: dict[tuple[str, str], list[Job]] = {}
    for job in jobs:
        cases.setdefault((job.group, job.case), []).append(job)
    rows = (
        [*key, shape(own[0]), str(own[0].ranks), ", ".join(job.system for job in own)]
        for key, own in cases.items()
    )
    return table("Cases", ["Group", "Case", "Fields x levels x grid", "Ranks", "Systems"], rows)


def verdicts(judged: dict[str, list[Check]]) -> Rows:
    for target, checks in judged.items():
        met = sum(check.met for check in checks)
        verdict = "met" if met == len(checks) else "**missed**"
        yield [target, verdict if checks else "not measured", f"{met} of {len(checks)}"]


def checks(judged: dict[str, list[Check]], met: bool) -> Rows:
    for check in (check for own in judged.values() for check in own if check.met == met):
        yield [check.what, number(check.value), check.wanted, check.note]


def compared(title: str, comparisons: Iterable[Comparison]) -> str:
    head = ["Case", "Cairn, ms", "Limit, ms", "Cairn / limit", "Best peer", "ms", "Peer / Cairn"]
    rows = (
        [row.name, ms(row.seconds), ms(row.limit), number(row.distance, "x")]
        + [row.best_peer, ms(row.peers.get(row.best_peer)), number(row.lead, "x")]
        for row in comparisons
    )
    return table(title, head, rows)


def overview(figures: Figures) -> Rows:
    """Each cell is Cairn's time, the limit and the best peer's time."""
    for case, system in figures.results:
        cells = {
            row.figure: f"**{ms(row.seconds)}** / {ms(row.limit) or '-'} / "
            + (f"{ms(row.peers[row.best_peer])} {row.best_peer[0]}" if row.peers else "-")
            for figure in TIMES
            for row in figures.find(case, figure, system)
        }
        if cells and system == "cairn":
            yield [case, *(cells.get(figure, "") for figure in TIMES)]


def label(figures: Figures, case: str, system: str) -> str:
    samples = figures.results[case, system].samples
    count = max(len(samples.get(figure, [])) for figure in (*TIMES, "time", "wall", "percent"))
    return system + {1: " (once)", 2: " (twice)", 3: " (3 times)"}.get(count, "")


def medians(figures: Figures, title: str, columns: dict[str, str]) -> str:
    """A row for each job that has the first of these figures, or a restore's."""
    units = {"peak_mib": 1, "file_mb": 1, "percent": 1}
    key, rows = next(iter(columns)), []
    order = list(dict.fromkeys(case for case, _ in figures.results))
    for case, system in sorted(figures.results, key=lambda job: order.index(job[0])):
        values = {figure: figures.of(case, system, figure) for figure in columns}
        if values[key] or key == "stall" and values["durable"] or values.get("cold"):
            cells = [number(value and value * units.get(f, 1000)) for f, value in values.items()]
            rows.append([case, label(figures, case, system), *cells])
    return table(title, ["Case", "System", *columns.values()], rows)


def all_medians(figures: Figures) -> Iterator[str]:
    sizes = {"peak_mib": "Peak, MiB", "file_mb": "File, MB"}
    times = {figure: NAMES[figure].capitalize() for figure in TIMES}
    times |= {"first_stall": "First stall", "startup": "Start-up", "finalize": "Finalize"}
    yield medians(figures, "Ten checkpoints, ms", {"wall": "Wall time", "added": "Added"})
    yield medians(figures, "Commands, ms", {"time": "Time"} | sizes)
    yield medians(figures, "Between checkpoints", {"percent": "% of a core, or of a 1 ms step"})
    yield medians(figures, "Every system, ms", times | sizes)


def omissions(run: Run) -> Rows:
    for result in run.results:
        if why := result.skipped or (result.failure and "**failed**"):
            yield [result.job.case, result.job.system, why]


def preamble(run: Run) -> str:
    done = {(result.job.case, result.job.system) for result in run.results if not result.failure}
    absent = sum((job.case, job.system) not in done for job in jobs_of(None, run.seed))
    took = sum(result.seconds for result in run.results)
    text = f"Seed {run.seed}, {run.cores} cores, {run.mpi}: {len(done)} jobs in {took:.0f} s."
    if absent:
        text += f" {absent} of the usual jobs failed or did not run, so the verdicts are partial."
    if run.shrink > 1:
        text += f" The sizes are shrunk {run.shrink} times, so the verdicts mean nothing."
    return text + "\n"


def markdown(run: Run, met_too: bool = False) -> str:
    figures = Figures(run.results)
    judged = judge(figures)
    limited = (row for row in figures.comparisons if row.distance)
    farthest = sorted(limited, key=lambda row: -(row.distance or 0))[:RANKED]
    lost = (row for row in figures.alike() if row.lead and row.lead < 1)
    check_head = ["Check", "Measured", "Wanted", "Note"]
    sections = [
        preamble(run),
        listing([result.job for result in run.results]),
        *all_medians(figures),
        table(
            "Cairn / the limit / the best of ParallelIO (P), ADIOS2 (A) and Gatherv (G), ms",
            ["Case", *(NAMES[figure].capitalize() for figure in TIMES)],
            overview(figures),
        ),
        compared("The command", (row for row in figures.comparisons if row.job.command)),
        table("Not measured", ["Case", "System", "Why"], omissions(run)),
        compared("Farthest from the limit", farthest),
        compared("Where a peer is faster", sorted(lost, key=lambda row: row.lead or 0)),
        table("Checks met", check_head, checks(judged, True) if met_too else []),
        table("Checks missed", check_head, checks(judged, False)),
        table("Targets", ["Target", "Verdict", "Checks met"], verdicts(judged)),
    ]
    return "\n".join(filter(None, sections))

"""The tables of a run, as plain text or Markdown."""

from dataclasses import dataclass
from itertools import groupby

from .figures import format_cost, format_ratio
from .measure import CONTROL, Result
from .programs import COLUMNS, LIBEVENT
from .targets import Results, Targets

Row = list[str]


@dataclass(frozen=True)
class Table:
    title: str
    head: Row
    rows: list[Row]

    def text(self) -> str:
        rows = [self.head, *self.rows]
        widths = [max(len(row[i]) for row in rows) for i in range(len(self.head))]
        rows.insert(1, ["-" * width for width in widths])
        lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
                 for row in rows]
        return "\n".join([self.title, "", *map(str.rstrip, lines)])

    def markdown(self) -> str:
        rule = ["---"] + ["--:"] * (len(self.head) - 1)
        lines = [f"| {' | '.join(row)} |" for row in [self.head, rule, *self.rows] if any(row)]
        return "\n".join([f"## {self.title}", "", *lines])


def _cell(result: Result, column: str) -> str:
    if column in result.failed:
        return "FAILED"
    return "n/a" if column in result.skipped else format_cost(result.cost(column), result.unit)


def costs(results: Results, targets: Targets) -> Table:
    """Each group's listed workloads, then their mean, then its further workloads."""
    def is_used(column: str) -> bool:
        return any(column in result.samples or column in result.failed
                   for result in results.values())

    columns = [column for column in COLUMNS if is_used(column)]
    head = ["workload", *columns, "ratio"] + [CONTROL] * is_used(CONTROL)

    def row(title: str, cells: Row, ratio: float | None, control: float | None = None) -> Row:
        cells = cells or [""] * len(columns)
        return [title, *cells, format_ratio(ratio), format_ratio(control)][:len(head)]

    rows: list[Row] = []
    for group, members in groupby(results.values(), lambda result: result.workload.group):
        mean = targets.group_mean(group, results)
        for result in members:
            name = result.workload.name
            rows.append(row(name, [_cell(result, column) for column in columns], result.ratio(),
                            result.ratio(CONTROL)))
            if result.is_unsure:
                rows[-1][0] += " (unsure)"
            if mean and group in targets.least_means() and name == targets.listed(group)[-1]:
                rows.append(row(f"= {group}, geometric mean", [], mean))
        rows.append(row("", [], None))
    overall = targets.overall_mean(results)
    if overall is None:
        rows.pop()
    else:
        rows.append(row("= overall, geometric mean", [], overall))
    return Table("Cost per operation (a ratio above 1 is in Eventail's favour)", head, rows)


def summary(results: Results, targets: Targets) -> Table:
    """A line for each group that was measured whole."""
    rows = []
    for group, least in targets.least_means().items():
        if (mean := targets.group_mean(group, results)) is None:
            continue
        members = [results[name] for name in targets.listed(group)]
        ratios = sorted(result.ratio() or 0 for result in members)
        rows.append([group, members[0].workload.reference, format_ratio(mean), f"{least}x",
                     format_ratio(ratios[0]), format_ratio(ratios[-1]),
                     f"{sum(result.is_unsure for result in members)} of {len(members)}"])
    if (overall := targets.overall_mean(results)) is not None:
        rows.append(["overall", LIBEVENT, format_ratio(overall), "", "", "", ""])
    return Table("Summary", ["group", "beside", "mean", "target", "lowest", "highest", "unsure"],
                 rows)


def worst_first(results: Results, count: int) -> Table:
    ratios = sorted((ratio, name) for name, result in results.items()
                    if result.is_timed and (ratio := result.ratio()) is not None)
    return Table("Worst first", ["workload", "ratio"],
                 [[name, format_ratio(ratio)] for ratio, name in ratios[:count]])


def verdicts(results: Results, targets: Targets) -> Table:
    return Table("Targets", ["target", "measured", "verdict"],
                 [[v.target, v.measured, v.outcome] for v in targets.judge(results)])

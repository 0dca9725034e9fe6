"""The page's tables of who used what. A row opens to its parts, and links to its statement."""

from collections.abc import Sequence
from operator import itemgetter

from ..._common.grouping import grouped
from ..._jobs.database import Row
from ..._report import table as kit
from ..._report.table import Cell, Figure, FileLink, Link, Table
from ..._totals.views import tables
from ..analysis import Analysis
from ..charges.departments import LEVELS
from ..ledger.papers import STATEMENTS, path_of_statement

USE = ("jobs", "core_seconds", "gpu_seconds", "cpu_efficiency", "memory_efficiency", "gpu_efficiency")
_OPENS_TO = {
    "department": ("project", "queue", "month"),
    "project": ("user", "queue", "month"),
    "user": ("project", "queue"),  # A user's months are on the statement. For thousands, they would bloat the page.
}


def by(analysis: Analysis, column: str) -> Table:
    """Make the table of a level, of the queues or of the months, with its total."""
    rows, overall = analysis.by[column], analysis.overall
    wanted = [*USE, *["billing_seconds"] * charges_billing(analysis), "usd", *["wasted_usd"] * (column == "month")]
    if analysis.adjustments and column in LEVELS:
        wanted.append("billed")
    keys = tables.known_keys(rows, wanted)
    header = [column.capitalize(), *_second_heading(analysis, column)]
    names = len(header)
    header += [tables.COLUMNS[key].title for key in keys]
    shows_change = any(row["before"] is not None for row in rows)
    parts = {part: grouped(analysis.parts[column, part], itemgetter(column)) for part in _OPENS_TO.get(column, ())}

    def figures(row: Row) -> list[Cell]:
        return [*tables.cells(row, keys), *[_change(analysis, row)] * shows_change]

    body = []
    for row in rows:
        cells = [*_names(analysis, column, row)[:names], *figures(row)]
        if column in LEVELS:
            path = path_of_statement(column, row[column] or tables.NOT_GIVEN)
            cells.append(FileLink("Open", f"{STATEMENTS}/{path}.html"))
        opened = [_part(analysis, part, own[row[column]]) for part, own in parts.items() if row[column] in own]
        body.append(kit.Row(cells, parts=opened))
    header += ["Change"] * shows_change + ["Statement"] * (column in LEVELS)
    total = ["Total", *[""] * (names - 1), *figures(overall), *[""] * (column in LEVELS)] if len(rows) > 1 else []
    link = column if column in LEVELS else ""
    return Table(header, body, names, f"By {column}", main_columns(keys, names), link, total=total)


def charges_billing(analysis: Analysis) -> bool:
    """Say whether any tariff charges Slurm's billing units."""
    return bool(analysis.schedule and any(tariff.rates.billing_hour for tariff in analysis.schedule.tariffs))


def main_columns(keys: Sequence[str], name_columns: int = 1) -> list[int]:
    """Pick the column that a phone shows: the money, or else the first hours."""
    for key in ("billed", "usd", "wasted_usd", "core_seconds", "idle_core_seconds", "kwh"):
        if key in keys:
            return [name_columns + keys.index(key)]
    return [-1]


def _second_heading(analysis: Analysis, column: str) -> list[str]:
    if column == "project" and analysis.has_departments:
        return ["Department"]
    return ["Part of"] if column == "department" and analysis.departments.parents else []


def _names(analysis: Analysis, column: str, row: Row) -> list[Cell]:
    """Return the row's own name, and what it is a part of."""
    name = row[column] or tables.NOT_GIVEN
    if column == "project":
        return [name, Link(row["department"], "department")]
    return [name, ", ".join(analysis.departments.parents.get(name, ()))]


def _part(analysis: Analysis, column: str, rows: list[Row]) -> Table:
    first, *others = tables.known_keys(rows, ("usd", "core_seconds", "gpu_seconds"))
    shows_change = any(row["before"] is not None for row in rows)
    body = []
    for row in rows:
        name = row[column] or tables.NOT_GIVEN
        change = [_change(analysis, row)] * shows_change
        name_cell = Link(name, column) if column in LEVELS else name
        body.append([name_cell, *tables.cells(row, [first]), *change, *tables.cells(row, others)])
    titles = [tables.COLUMNS[key].title for key in (first, *others)]
    return Table([column.capitalize(), titles[0], *["Change"] * shows_change, *titles[1:]], body)


def _change(analysis: Analysis, row: Row) -> Figure:
    now, before = row[analysis.compared], row["before"]
    if not before:
        return Figure("new" if now and before is not None else "-", None)
    change = round(now / before - 1, 4)
    return Figure(f"{change:+,.0%}" if abs(change) >= 0.005 else "0%", change)

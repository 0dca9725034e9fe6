"""charges.xlsx: a sheet for each level, and the lines that they all add up from."""

from collections.abc import Iterator
from pathlib import Path

from ..._jobs.database import Row
from ..._report.workbook import COUNT, DECIMAL, SHARE, USD, Cell, Formula, SummaryLine, Workbook, open_workbook
from ..._totals.views import tables
from ..analysis import LEVELS, Analysis
from . import wording

_FORMATS = {
    "usd": USD,
    "jobs": COUNT,
    "core_seconds": DECIMAL,
    "gpu_seconds": DECIMAL,
    "gib_seconds": DECIMAL,
    "cpu_efficiency": SHARE,
    "memory_efficiency": SHARE,
    "gpu_efficiency": SHARE,
    "idle_core_seconds": DECIMAL,
    "idle_gib_seconds": DECIMAL,
    "idle_gpu_seconds": DECIMAL,
    "wasted_usd": USD,
    "failed_core_seconds": DECIMAL,
    "failed_usd": USD,
}
_RATE = "$0.000000"
_ROWS_IN_A_SHEET = 1_000_000


def write(analysis: Analysis, path: Path) -> None:
    """Write the workbook."""
    with open_workbook(path) as book:
        notes = [*wording.left_out(analysis.overall, analysis.filters), wording.WASTE_RULES, *analysis.notices]
        summary = _summary_lines(analysis)
        book.add_summary("Charges", wording.subtitle(analysis), wording.answer(analysis), summary, notes)
        for column in (*analysis.levels, "month"):
            _add_sums(analysis, book, column)
        _add_lines(analysis, book)


def _summary_lines(analysis: Analysis) -> Iterator[SummaryLine]:
    overall = analysis.overall
    if analysis.rates:
        yield SummaryLine("Charges")
        for column in (*analysis.levels, "month"):
            total = Formula(f"=ROUND(SUM({_sheet_name(column)}!B:B),2)", overall["usd"])
            yield SummaryLine(f"Total of the {column}s", total, USD)
        yield SummaryLine("Rates")
        for resource, name in wording.HOUR_NAMES.items():
            yield SummaryLine(f"For each {name}", analysis.rates[resource], _RATE)
    yield SummaryLine("Use")
    yield SummaryLine("Jobs", overall["jobs"], COUNT)
    yield SummaryLine("Core-hours", overall["core_seconds"] / 3600, DECIMAL)
    yield SummaryLine("GPU-hours", overall["gpu_seconds"] / 3600, DECIMAL)
    yield SummaryLine("Core-hours lost to node failures", overall["lost_core_seconds"] / 3600, DECIMAL)


def _sheet_name(column: str) -> str:
    return f"{column.capitalize()}s"


def _add_sums(analysis: Analysis, book: Workbook, column: str) -> None:
    header = [column.capitalize(), *(tables.COLUMNS[key].title for key in _FORMATS)]
    if column in ("project", "department"):
        header.append("Part of")
    rows = []
    for row in analysis.by[column]:
        cells: list[Cell] = [row[column] or tables.NOT_GIVEN]
        cells += [tables.COLUMNS[key].cell(row[key]).value for key in _FORMATS]
        if column == "project":
            cells.append(row["department"])
        if column == "department":
            cells.append(", ".join(analysis.parents.get(row[column], ())) or None)
        rows.append(cells)
    book.add_table(_sheet_name(column), header, rows, ["", *_FORMATS.values()])


def _add_lines(analysis: Analysis, book: Workbook) -> None:
    header = ["Month", *map(str.capitalize, LEVELS), "Charge"]
    header += [f"Charged {name}s" for name in wording.HOUR_NAMES.values()]
    formats = ["", "", "", "", USD, DECIMAL, DECIMAL, DECIMAL]
    for first in range(0, len(analysis.lines), _ROWS_IN_A_SHEET):
        lines = analysis.lines[first : first + _ROWS_IN_A_SHEET]
        name = f"Lines from {first + 1}" if first else "Lines"
        sheet = book.add_table(name, header, map(_line_cells, lines), formats)
        sheet.autofilter(0, 0, len(lines), len(header) - 1)


def _line_cells(line: Row) -> list[Cell]:
    cells: list[Cell] = [line[column] or tables.NOT_GIVEN for column in ("month", *LEVELS)]
    cells.append(line["usd"])
    for resource in wording.HOUR_NAMES:
        seconds = line[f"charged_{resource}_seconds"]
        cells.append(seconds and seconds / 3600)
    return cells

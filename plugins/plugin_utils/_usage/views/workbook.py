"""charges.xlsx: a sheet for each level, and the lines that they all add up from."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ..._jobs.database import Row
from ..._report.workbook import COUNT, DECIMAL, MONEY, SHARE, Cell, Formula, SummaryLine, Workbook, open_workbook
from ..._totals.views import tables
from ..analysis import Analysis
from ..charges.departments import LEVELS
from . import allocations, breakdowns, wording

_FORMATS = {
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
    "wasted_usd": MONEY,
    "failed_core_seconds": DECIMAL,
    "failed_usd": MONEY,
}
_IF_KNOWN = {"billing_seconds": DECIMAL, "kwh": DECIMAL, "kg_co2e": DECIMAL, "measured_energy_share": SHARE}
_RATE = "$#,##0.00######"
_ROWS_IN_A_SHEET = 1_000_000


def write(analysis: Analysis, path: Path) -> None:
    """Write the workbook."""
    with open_workbook(path) as book:
        notes = [*wording.left_out(analysis.overall, analysis.filters), wording.WASTE_RULES, *analysis.notices]
        notes += filter(None, [wording.energy(analysis.overall, analysis.power)])
        summary = _summary_lines(analysis)
        book.add_summary("Charges", wording.subtitle(analysis), wording.answer(analysis), summary, notes)
        for column in (*analysis.levels, "queue", "month"):
            _add_sums(analysis, book, column)
        _add_lines(analysis, book)
        if analysis.adjustments:
            _add_adjustments(analysis, book)
        if analysis.allocations:
            _add_allocations(analysis, book)


def _summary_lines(analysis: Analysis) -> Iterator[SummaryLine]:
    overall = analysis.overall
    schedule = analysis.schedule
    if overall["usd"] is not None:
        yield SummaryLine("Charges")
        for column in (*analysis.levels, "month"):
            total = Formula(f"=ROUND(SUM({_sheet_name(column)}!B:B),4)", overall["usd"])
            yield SummaryLine(f"Total of the {column}s", total, MONEY)
    if analysis.adjustments:
        total = Formula("=ROUND(SUM(Adjustments!E:E),4)", overall["adjustments_usd"])
        yield SummaryLine("Adjustments for earlier periods", total, MONEY, wording.ADJUSTMENT_RULES)
        yield SummaryLine("Billed", Formula("=ROUND(SUM(Projects!C:C),4)", overall["billed"]), MONEY)
    for number, tariff in enumerate(schedule.tariffs if schedule else ()):
        yield SummaryLine(
            f"Rates: {wording.tariff_name(schedule, number)}" if schedule and len(schedule.tariffs) > 1 else "Rates"
        )
        for resource, rate in tariff.rates.by_resource.items():
            remark = "Only the dearest of these is charged." * (tariff.rates.combine == "max" and resource != "billing")
            if rate or resource != "billing":
                yield SummaryLine(f"For each {wording.HOUR_NAMES[resource]}", rate, _RATE, remark)
    yield SummaryLine("Use")
    yield SummaryLine("Jobs", overall["jobs"], COUNT)
    yield SummaryLine("Core-hours", overall["core_seconds"] / 3600, DECIMAL)
    yield SummaryLine("GPU-hours", overall["gpu_seconds"] / 3600, DECIMAL)
    yield SummaryLine("Core-hours lost to node failures", overall["lost_core_seconds"] / 3600, DECIMAL)


def _sheet_name(column: str) -> str:
    return f"{column.capitalize()}s"


def _add_sums(analysis: Analysis, book: Workbook, column: str) -> None:
    formats = {"usd": MONEY}
    if analysis.adjustments and column in LEVELS:
        formats |= {"billed": MONEY, "adjustments_usd": MONEY}
    formats |= _FORMATS
    later = {key: _IF_KNOWN[key] for key in tables.known_keys(analysis.by[column], list(_IF_KNOWN))}
    part_of = ["Part of"] * (column in ("project", "department"))
    titles = [[tables.COLUMNS[key].title for key in keys] for keys in (formats, later)]
    rows = []
    for row in analysis.by[column]:
        cells: list[Cell] = [row[column] or tables.NOT_GIVEN]
        cells += [tables.COLUMNS[key].cell(row[key]).value for key in formats]
        if column == "project":
            cells.append(row["department"])
        if column == "department":
            cells.append(", ".join(analysis.departments.parents.get(row[column], ())) or None)
        rows.append(cells + [tables.COLUMNS[key].cell(row[key]).value for key in later])
    header = [column.capitalize(), *titles[0], *part_of, *titles[1]]
    book.add_table(_sheet_name(column), header, rows, ["", *formats.values(), *[""] * len(part_of), *later.values()])


def _add_lines(analysis: Analysis, book: Workbook) -> None:
    schedule = analysis.schedule
    resources = [name for name in wording.HOUR_NAMES if name != "billing" or breakdowns.charges_billing(analysis)]
    tariffs = [wording.tariff_name(schedule, number) for number in range(len(schedule.tariffs))] if schedule else [None]

    def cells(line: Row) -> list[Cell]:
        names = [line[column] or tables.NOT_GIVEN for column in ("month", *LEVELS)]
        seconds = [line[f"charged_{resource}_seconds"] for resource in resources]
        hours = [each and each / 3600 for each in seconds]
        return [*names, line["usd"], *hours, line["queue"] or tables.NOT_GIVEN, tariffs[line["tariff"]]]

    header = ["Month", *map(str.capitalize, LEVELS), "Charge"]
    header += [*(f"Charged {wording.HOUR_NAMES[resource]}s" for resource in resources), "Queue", "Tariff"]
    count = len(analysis.lines)
    for first in range(0, count, _ROWS_IN_A_SHEET):
        name, length = f"Lines from {first + 1}" if first else "Lines", min(count - first, _ROWS_IN_A_SHEET)
        rows = map(cells, islice(analysis.lines, first, first + length))
        sheet = book.add_long_table(name, header, rows, length, ["", "", "", "", MONEY, *[DECIMAL] * len(resources)])
        sheet.autofilter(0, 0, length, len(header) - 1)


def _add_adjustments(analysis: Analysis, book: Workbook) -> None:
    rows: list[list[Cell]] = []
    for each in analysis.adjustments:
        names = [name or tables.NOT_GIVEN for name in (each.project, each.user)]
        rows.append([each.period, each.department, *names, each.amount, wording.jobs_of(each)])
    header = ["Period", *map(str.capitalize, LEVELS), "Adjustment", "Jobs"]
    book.add_table("Adjustments", header, rows, ["", "", "", "", MONEY])


def _add_allocations(analysis: Analysis, book: Workbook) -> None:
    site, rows = analysis.site, []
    for each in analysis.allocations:
        unit = site.currency.code if each.unit == "amount" else allocations.UNIT_NAMES[each.unit]
        cells: list[Cell] = [each.project, unit, site.day_of(each.start), site.day_of(each.end - 1)]
        rows.append([*cells, each.granted, each.used, each.left, allocations.outlook(each, site)])
    header = ["Project", "Unit", "First day", "Last day", "Granted", "Used", "Left", "Outlook"]
    book.add_table("Allocations", header, rows, ["", "", "", "", DECIMAL, DECIMAL, DECIMAL])

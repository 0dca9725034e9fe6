"""Reads the table of allocations, as an office keeps it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

from ..._common.errors import InsightError
from ..._common.grouping import grouped
from ..._common.option_values import amount_in
from ..._common.sheets import ROWS_ABOVE_HEADER, Sheet, SheetRow, column_of, read_sheets
from ..._jobs.readers.times import date_orders, plain_instant
from ..charges.departments import project_column

_STARTS = ("start", "begin", "from", "valid from", "first day")
_ENDS = ("end", "expiry", "expire", "expiration", "until", "to", "valid until", "valid to", "last day")
_DATE_FORMS = ("{}", "{} date", "{} on", "date {}", "allocation {}", "award {}")
_UNITS = {
    "core_hours": ("core hour", "corehour", "core hr", "core h", "cpu hour", "cpu core hour", "cpu hr"),
    "gpu_hours": ("gpu hour", "gpuhour", "gpu hr", "gpu h"),
    "amount": ("amount", "budget"),
}
_UNIT_FORMS = (
    "{}",
    "{}s granted",
    "{} granted",
    "granted {}",
    "{}s allocated",
    "allocated {}",
    "{}s awarded",
    "total {}",
)
_CURE = "Give it a header with the columns project, start and end, and one of core hours, GPU hours and amount."
_NOTHING = ("", "-", "\u2013", "\u2014", "n/a")
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Grant:
    """So much of one unit, for the days from `first` to `last`."""

    project: str
    unit: str
    granted: float
    first: date
    last: date
    location: str
    currency: str | None = None  # if the table names one


def read_grants(paths: Sequence[str], encoding: str | None, date_order: str | None) -> list[Grant]:
    """Read the files of the option `allocations`."""
    grants: list[Grant] = []
    for path in dict.fromkeys(paths):
        sheets = read_sheets(Path(path).expanduser(), encoding, "allocations")
        tables = [table for table in map(_Table.below_header, sheets) if table]
        if not tables:
            first = next((sheet[0].location for sheet in sheets if sheet), path)
            raise InsightError(f"{first}: this is no table of allocations. {_CURE}")
        for table in tables:
            grants += table.grants(date_order)
    by_owner = grouped(grants, lambda grant: (grant.project.casefold(), grant.unit))
    return [grant for own in by_owner.values() for grant in _joined(own)]


@dataclass(frozen=True)
class _Table:
    header: SheetRow
    rows: Sheet
    project: int
    start: int
    end: int
    units: dict[str, int]
    currency: str | None

    @classmethod
    def below_header(cls, sheet: Sheet) -> "_Table | None":
        for number, given in enumerate(sheet[:ROWS_ABOVE_HEADER]):
            # A heading may say more in brackets, as in "Amount (EUR)".
            header = replace(
                given, cells=[re.sub(r"\(.*\)|(?<=[ _])(?!GPU|CPU|END)[A-Z]{3}$", "", cell) for cell in given.cells]
            )
            project = project_column(header)
            start, end = (column_of(header, names, _DATE_FORMS) for names in (_STARTS, _ENDS))
            found = {unit: column_of(header, names, _UNIT_FORMS) for unit, names in _UNITS.items()}
            units = {unit: column for unit, column in found.items() if column is not None}
            if project is None or start is None or end is None or not units:
                continue
            for column in units.values():
                if re.search(r"\(.*(\b[km]\b|000|thousand|million).*\)", given.cell(column), re.IGNORECASE):
                    raise InsightError(f"{given.location}: {given.cell(column)!r} is scaled. Give the figures in full.")
            code = "amount" in units and re.search(r"(?<=[ _(])[A-Z]{3}(?=\)?$)", given.cell(units["amount"]))
            return cls(given, sheet[number + 1 :], project, start, end, units, code[0] if code else None)
        return None

    def grants(self, date_order: str | None) -> Iterator[Grant]:
        rows = [row for row in self.rows if row.cells != self.header.cells and not self._is_remark(row)]
        settled = (
            orders
            for row in rows
            for column in (self.start, self.end)
            if len(orders := date_orders(row.cell(column))) == 1
        )
        date_order = min(next(settled, [date_order or ""])) or None
        for row in rows:
            if len(row.cells) > len(self.header.cells):
                raise InsightError(
                    f"{row.location}: it has more cells than the header. Put quotes around a figure such as 10,000."
                )
            if not row.cell(self.project):
                raise InsightError(f"{row.location}: it names no project. Name one, or remove the row.")
            first, last = _day(row, self.start, date_order), _day(row, self.end, date_order, is_end=True)
            if last < first:
                raise InsightError(
                    f"{row.location}: it ends on {last}, before it starts on {first}. Correct the dates."
                )
            texts = {unit: row.cell(column) for unit, column in self.units.items()}
            amounts = {unit: _amount(text, row) for unit, text in texts.items() if text.casefold() not in _NOTHING}
            if not amounts:
                raise InsightError(f"{row.location}: it grants nothing. Fill in a figure, or remove the row.")
            for unit, amount in amounts.items():
                if amount or not any(amounts.values()):  # A 0 beside another figure is an unused column.
                    yield Grant(row.cell(self.project), unit, amount, first, last, row.location, self.currency)

    def _is_remark(self, row: SheetRow) -> bool:
        """Say whether a row is a sum or a note, which has no dates."""
        if re.search(r"\d", row.cell(self.start) + row.cell(self.end)):
            return False
        has_figure = any(row.cell(column) for column in self.units.values())
        is_sum = not row.cell(self.project) or re.search(r"(?i)\b(sub)?(total|sum)s?\b", " ".join(row.cells))
        return bool(is_sum) or (not has_figure and " " in row.cell(self.project))


def _day(row: SheetRow, column: int, date_order: str | None, is_end: bool = False) -> date:
    text = row.cell(column)
    if re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", text):
        first = date.fromisoformat(f"{text}-01")
        return (first + 31 * _DAY).replace(day=1) - _DAY if is_end else first
    if not date_order and len(date_orders(text)) > 1:
        raise InsightError(
            f"{row.location}: {text!r} could have the day or the month first, and no date in the table settles it. "
            "Write dates as 2026-01-31, or set date_order."
        )
    try:
        day = date.fromisoformat(plain_instant(text, date_order)[:10])
    except ValueError:
        day = date.min
    if not 1990 <= day.year <= 2200:
        raise InsightError(f"{row.location}: {text!r} is not a date from 1990 to 2200. Write it as 2026-01-31.")
    return day


def _amount(text: str, row: SheetRow) -> float:
    amount = amount_in(text, f"{row.location}: the allocation")
    if not 0 <= amount <= 1e15:
        raise InsightError(f"{row.location}: {text!r} is not a figure of 0 or more. Write it as 250000.")
    return amount


def _joined(grants: list[Grant]) -> list[Grant]:
    """Add each top-up to the grant that it ends with. A grant whose last day is the next one's first ends before it."""
    grants = sorted(grants, key=lambda grant: (grant.first, grant.last, grant.granted))
    for earlier, later in pairwise(grants):
        if (earlier.first, earlier.last, earlier.granted) == (later.first, later.last, later.granted):
            raise InsightError(f"{later.location}: it repeats {earlier.location}. Remove one, or add them up.")
    joined = grants[:1]
    for grant in grants[1:]:
        earlier = joined[-1]
        if grant.last == earlier.last:
            joined[-1] = replace(earlier, granted=earlier.granted + grant.granted)
        elif grant.first >= earlier.last:
            joined[-1:] = [replace(earlier, last=min(earlier.last, grant.first - _DAY)), grant]
        else:
            raise InsightError(
                f"{grant.location}: this allocation of {grant.project} overlaps that at {earlier.location}, so it is "
                "not clear which one a job uses. Give both the same end to add them up, or let one follow the other."
            )
    return joined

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
_CURRENCY = r"(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])|[$€£¥₹]"
# A heading may say more, as in "Amount (EUR)".
_REMARK = re.compile(r"\(.*\)|(?<=[ _])(?!GPU|CPU|END)[A-Z]{3}$")
_PLAIN_REMARK = re.compile(rf"(?:in )?(?:{_CURRENCY})|(?i:granted|awarded|allocated|total|h|hours)")
_NO_GRANT = re.compile(r"(?i)\b(used|spent|left|remaining|requested)\b")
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
    currency: int | None

    @classmethod
    def below_header(cls, sheet: Sheet) -> "_Table | None":
        for number, given in enumerate(sheet[:ROWS_ABOVE_HEADER]):
            header = replace(
                given, cells=["" if _NO_GRANT.search(cell) else _REMARK.sub("", cell) for cell in given.cells]
            )
            project = project_column(header)
            start, end = (column_of(header, names, _DATE_FORMS) for names in (_STARTS, _ENDS))
            found = {unit: column_of(header, names, _UNIT_FORMS) for unit, names in _UNITS.items()}
            units = {unit: column for unit, column in found.items() if column is not None}
            if project is None or start is None or end is None or not units:
                continue
            for heading in map(given.cell, units.values()):
                if (remark := _REMARK.search(heading)) and not _PLAIN_REMARK.fullmatch(remark[0].strip("() ")):
                    raise InsightError(
                        f"{given.location}: it is not clear what {heading!r} counts. Give the figures in full, and "
                        f"remove {remark[0]}."
                    )
            return cls(given, sheet[number + 1 :], project, start, end, units, column_of(header, ["currency"], ["{}"]))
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
            if len(row.cells) > len(self.header.cells) or any(
                self._is_split(row, column) for column in self.units.values()
            ):
                raise InsightError(
                    f"{row.location}: it has more cells than it should. Put quotes around a figure such as 10,000."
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
                    yield Grant(row.cell(self.project), unit, amount, first, last, row.location, self._currency_of(row))

    def _is_split(self, row: SheetRow, column: int) -> bool:
        """Say whether a comma seems to have cut a figure in two."""
        takes_figures = column + 1 in self.units.values() or _NO_GRANT.search(self.header.cell(column + 1))
        rest = re.fullmatch(r"0\d\d" if takes_figures else r"\d{3}", row.cell(column + 1))
        return bool(rest and re.fullmatch(r"\d{1,3}", row.cell(column)))

    def _currency_of(self, row: SheetRow) -> str | None:
        if "amount" not in self.units:
            return None
        texts = [each.cell(self.units["amount"]) for each in (row, self.header)]
        texts += [row.cell(self.currency).upper()] if self.currency is not None else []
        return next(iter(re.findall(_CURRENCY, " ".join(texts))), None)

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

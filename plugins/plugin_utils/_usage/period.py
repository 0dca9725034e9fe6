"""The period that a report covers, and its calendar months in the site's time zone."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from .._common.errors import InsightError
from .._jobs.database import Database, quoted
from .._jobs.selection import Runs


@dataclass(frozen=True)
class Month:
    """The part of a calendar month that lies in the period. The end is exclusive."""

    name: str  # such as 2026-03
    start: int
    end: int


@dataclass(frozen=True)
class Period:
    """The window that was asked for. Where that is open, it reaches as far as the runs do."""

    start: int | None
    end: int | None
    months: list[Month]
    name: str  # for a folder
    label: str  # in words


def with_month_as_window(db: Database, options: dict[str, Any]) -> dict[str, Any]:
    """Turn the option `month` into a `start` and an `end`."""
    month = options["month"]
    if month is None:
        return options
    if options["start"] or options["end"]:
        raise InsightError("month is given together with start or end. Give either the month or the other two.")
    if month == "last":
        zone = db.known_zone(options["timezone"])
        month = db.value(f"select strftime(timezone({quoted(zone)}, now()) - interval 1 month, '%Y-%m')")
    if not re.fullmatch(r"(19|20)[0-9][0-9]-(0[1-9]|1[0-2])", month):
        raise InsightError(f"month: {month!r} is not a month. Write it as 2026-03, or as last.")
    first_day = date.fromisoformat(f"{month}-01")
    next_first_day = (first_day + timedelta(days=31)).replace(day=1)
    return options | {"start": str(first_day), "end": str(next_first_day)}


def period_of(runs: Runs, timezone: str) -> Period:
    """Find the period of the runs, which no filter changes."""
    db = runs.db
    ((start, end),) = db.rows(
        f"select min(since), max(since + greatest(ceil(seconds), 1))::bigint from {runs.unfiltered}"
    )
    if runs.selection.start is not None:
        start = runs.selection.start
    if runs.selection.end is not None:
        end = runs.selection.end
    if start is None or end is None:
        return Period(start, end, [], "none", "no period")
    zone = quoted(timezone)
    first, last = db.rows(f"select {_local(start, zone)}, {_local(end - 1, zone)}")[0]
    months = db.rows(f"""
        select strftime(month, '%Y-%m'),
            greatest(epoch(timezone({zone}, month))::bigint, {start}),
            least(epoch(timezone({zone}, month + interval 1 month))::bigint, {end})
        from generate_series(date_trunc('month', timestamp '{first}'), timestamp '{last}', interval 1 month) _(month)
        order by month
    """)
    name = f"{first:%Y-%m-%d}_{last:%Y-%m-%d}"
    label = name.replace("_", " to ")
    if len(months) == 1 and f"{first:%d %T}" == "01 00:00:00" and (last + timedelta(seconds=1)).month != last.month:
        name = f"{first:%Y-%m}"
        label = f"{first:%B %Y}"
    return Period(start, end, [Month(*month) for month in months], name, label)


def _local(epoch: int, zone: str) -> str:
    return f"timezone({zone}, to_timestamp({epoch}))"


def months_table(db: Database, period: Period) -> str:
    """Make a table of `month`, `month_start` and `month_end`, and return its name."""
    columns = {"month": "varchar", "month_start": "bigint", "month_end": "bigint"}
    return db.load("months", columns, [(month.name, month.start, month.end) for month in period.months])

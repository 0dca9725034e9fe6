"""The period that a report covers, and its calendar months in the site's time zone."""

from dataclasses import dataclass
from datetime import timedelta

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
    """The period that was asked for. Where that is open, it reaches as far as the runs do."""

    start: int | None
    end: int | None
    months: list[Month]
    name: str  # for a folder
    label: str  # in words


def period_of(runs: Runs, timezone: str) -> Period:
    """Find the period of the runs, which no filter changes."""
    db = runs.db
    ((start, end),) = db.rows(
        f"select min(since), max(since + greatest(ceil(round(seconds / pace, 3)), 1))::bigint from {runs.unfiltered}"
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


def split_at_months(runs: str, months: str) -> str:
    """Make a query with a row for each month of each run. Its time is split, and it is counted where it started."""
    return f"""
        select * replace (
                least(seconds, (month_end - since) * pace) - greatest(month_start - since, 0) * pace as seconds,
                is_counted and since >= month_start as is_counted
            ),
            seconds as seconds_in_period
        from {runs} join {months} on since < month_end and since + greatest(seconds / pace, 0.001) > month_start
    """

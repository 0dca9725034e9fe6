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

    @property
    def bounds(self) -> tuple[int, int]:
        """The start and the end. A period with no runs and no dates is empty."""
        return self.start or 0, self.end or 0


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
    return period_between(db, start, end, timezone)


def period_between(db: Database, start: int, end: int, timezone: str) -> Period:
    """Name a period, and split it into months."""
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


def period_before(db: Database, period: Period, timezone: str) -> Period:
    """Return the period that ends where this one starts, and has as many whole months or else as many days."""
    start, end = period.bounds
    zone = quoted(timezone)
    first, after_last = db.rows(f"select {_local(start, zone)}, {_local(end, zone)}")[0]
    length = f"{(after_last - first).total_seconds():.0f} second"
    if f"{first:%d %T}" == f"{after_last:%d %T}" == "01 00:00:00":
        length = f"{len(period.months)} month"
    earlier = db.value(f"select epoch(timezone({zone}, timestamp '{first}' - interval {length}))::bigint")
    return period_between(db, earlier, start, timezone)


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

"""Finds days with no records inside a busy history, which most often were never exported."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from .._common.formatting import counted, instant
from .._common.units import DAY
from .database import Database
from .selection import Selection

_DAYS_AROUND = 14  # on each side of a gap, which show how busy it should have been
_LEAST_BUSY_DAYS = 3  # of those, so that a stray date is not taken for the edge of a gap
_LEAST_MISSING_RUNS = 4
_GAPS_NAMED = 3


@dataclass(frozen=True)
class Gap:
    """Whole UTC days in which no run of a cluster ended. The end is exclusive."""

    cluster: str | None
    start: int
    end: int

    @property
    def days(self) -> int:
        """Count the days that the gap touches."""
        return (self.end - 1) // DAY - self.start // DAY + 1


def find_gaps(db: Database, selection: Selection) -> list[Gap]:
    """Find the gaps inside the window, going by all runs and not only the selected ones."""
    ends_by_cluster: dict[str | None, dict[int, int]] = defaultdict(dict)
    for cluster, day, count in db.rows(
        f"select cluster, (ended - 1) // {DAY}, count(*) from runs group by all order by all"
    ):
        ends_by_cluster[cluster][day] = count
    start, end = selection.bounds
    gaps = []
    for cluster, ends_by_day in ends_by_cluster.items():
        for day_before, day_after in pairwise(ends_by_day):
            gap = Gap(cluster, max((day_before + 1) * DAY, start), min(day_after * DAY, end))
            if gap.start < gap.end and _missing_runs(ends_by_day, day_before, day_after) >= _LEAST_MISSING_RUNS:
                gaps.append(gap)
    return gaps


def _missing_runs(ends_by_day: Mapping[int, int], day_before: int, day_after: int) -> float:
    """Estimate how many runs would have ended between two days, going by the quieter side."""
    first_day, last_day = min(ends_by_day), max(ends_by_day)
    before = range(max(day_before + 1 - _DAYS_AROUND, first_day), day_before + 1)
    after = range(day_after, min(day_after + _DAYS_AROUND, last_day + 1))
    if min(len(ends_by_day.keys() & side) for side in (before, after)) < _LEAST_BUSY_DAYS:
        return 0
    empty_days = range(day_before + 1, day_after)
    return min(_usual_ends(ends_by_day, empty_days, side) for side in (before, after))


def _usual_ends(ends_by_day: Mapping[int, int], empty_days: range, side: range) -> float:
    if min(len(empty_days), len(side)) >= 7:
        return len(empty_days) * fmean(ends_by_day.get(day, 0) for day in side)
    # The fewest on each weekday, so that a site whose weekends are often quiet gets no notice of one.
    ends = 0
    for empty_day in empty_days:
        ends += min((ends_by_day.get(day, 0) for day in side if day % 7 == empty_day % 7), default=0)
    return ends


def gap_notice(gaps: list[Gap]) -> str:
    """Say how many days have no records, and name the longest gaps."""
    periods = []
    for gap in sorted(gaps, key=lambda gap: -gap.days)[:_GAPS_NAMED]:
        period = instant(gap.start)[:10]
        if gap.days > 1:
            period += f" to {instant(gap.end - 1)[:10]}"
        if gap.cluster:
            period += f" on {gap.cluster}"
        periods.append(period)
    if len(gaps) > _GAPS_NAMED:
        periods.append(f"and {len(gaps) - _GAPS_NAMED:,} more")
    return (
        f"The history is busy, yet has no records for {counted(sum(gap.days for gap in gaps), 'day')}: "
        f"{', '.join(periods)}. Unless the cluster stood still then, export those days and add them."
    )

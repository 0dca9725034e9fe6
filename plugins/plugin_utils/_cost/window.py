"""The window, which is the complete part of a log, on which yearly figures rest.

An export holds the jobs that finished in some period. So it starts with a few long jobs and none of the short ones that
ran beside them, and it ends without the jobs that were still running. It may also have a stray date, or a hole.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._common.units import DAY
from .._jobs.database import Column
from .._jobs.gaps import Gap
from .._jobs.history import History
from .._jobs.selection import Runs

_LEAST_GAP_DAYS = 2  # One quiet day is more likely maintenance, which every year has.
_LEAST_BREAK_DAYS = 14  # With nothing running for so long, two exports lie apart.
LEAST_DAYS = 90  # to commit on
_LEAST_SHARE_OF_WORK = 0.01  # A stretch on its own with less is a stray date.
_FULL_LOAD = 0.9  # of the usual load
_LONG_RUN = 0.9  # This share of the work is in runs that are no longer.


@dataclass(frozen=True)
class Window:
    """Stretches of whole hours since the epoch, each as its first hour and the one after its last."""

    stretches: Sequence[tuple[int, int]]
    counts_nodes: bool = False  # as in History

    @property
    def may_be_committed_on(self) -> bool:
        """Whether it shows enough to advise a purchase."""
        return self.days >= LEAST_DAYS and not self.counts_nodes

    @property
    def hours(self) -> Column:
        """Every hour of it, since the epoch."""
        return np.concatenate([np.arange(0), *(np.arange(first, end) for first, end in self.stretches)])

    @property
    def days(self) -> float:
        """Its length without its holes."""
        return sum(end - first for first, end in self.stretches) / 24

    def left_out_of(self, first_hour: int, end_hour: int) -> list[tuple[int, int]]:
        """List the stretches of a longer period that it lacks."""
        edges = [first_hour, *np.clip(np.ravel(self.stretches), first_hour, end_hour).tolist(), end_hour]
        return [(first, end) for first, end in zip(edges[::2], edges[1::2], strict=True) if first < end]

    def as_result(self) -> dict[str, float | None]:
        """Return `start` and `end` in epoch seconds, and the `days` that count."""
        if not self.stretches:
            return {"start": None, "end": None, "days": 0}
        return {"start": self.stretches[0][0] * 3600, "end": self.stretches[-1][1] * 3600, "days": self.days}


def complete_window(history: History) -> Window:
    """Find the complete part of the log. A `start` or `end` that is given stands.

    It goes by the whole log, since one user's quiet month is no hole.
    """
    runs = history.runs
    first_hour, load, starts, ends = _load_by_hour(runs)
    if not load.any():
        return Window([])
    is_known = _is_in_an_export(load, first_hour, history.gaps)
    (long_hours,) = runs.db.rows(_LONG_RUN_HOURS)[0]
    stretches = []
    for first, end in _true_stretches(is_known):
        if load[first:end].sum() >= _LEAST_SHARE_OF_WORK * load.sum():
            start, stop = _without_ramps(load[first:end], starts[first:end], ends[first:end], int(long_hours))
            stretches.append((first_hour + first + start, first_hour + first + stop))
    return Window(_within_selection(stretches, runs), history.counts_nodes)


_LONG_RUN_HOURS = f"""
    with work as (select ceil(run_seconds / 3600) as hours, sum(cores * run_seconds) as amount from runs group by 1)
    select min(hours) from (
        select hours, sum(amount) over (order by hours) / sum(amount) over () as share from work
    ) where share >= {_LONG_RUN}
"""


def _load_by_hour(runs: Runs) -> tuple[int, Column, Column, Column]:
    """Return the first hour, and from there on each hour's mean busy cores and its counts of starts and ends."""
    columns = runs.db.run("""
        select moment // 3600 as hour, sum(change)::double, sum(change * (moment % 3600))::double,
            count(*) filter (change > 0), count(*) filter (change < 0)
        from (
            select started as moment, cores::bigint as change from runs
            union all select started + ceil(run_seconds)::bigint, -cores from runs
        )
        group by hour
    """).fetchnumpy()
    hour, change, lateness, starts, ends = map(np.asarray, columns.values())
    if not len(hour):
        return 0, np.zeros(0), np.zeros(0), np.zeros(0)
    index = hour - hour.min()
    load = np.bincount(index, change).cumsum() - np.bincount(index, lateness) / 3600
    return int(hour.min()), load, np.bincount(index, starts), np.bincount(index, ends)


def _is_in_an_export(load: Column, first_hour: int, gaps: Sequence[Gap]) -> Column:
    is_known = np.ones(len(load), dtype=bool)
    for first, end in _true_stretches(load == 0):
        if end - first >= _LEAST_BREAK_DAYS * 24 or first == 0 or end == len(load):
            is_known[first:end] = False
    for gap in gaps:
        if gap.end - gap.start >= _LEAST_GAP_DAYS * DAY:
            is_known[max(gap.start // 3600 - first_hour, 0) : max(gap.end // 3600 - first_hour, 0)] = False
    return is_known


def _true_stretches(flags: Column) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(pairwise(edges))[::2]


def _without_ramps(load: Column, starts: Column, ends: Column, long_hours: int) -> tuple[int, int]:
    """Cut each side up to where the load is full, but no further than missing jobs can explain."""
    first_end = int(np.argmax(ends > 0))
    after_last_start = len(load) - int(np.argmax(starts[::-1] > 0))
    # The first limits that leave a day to judge the usual load by. Where jobs are as long as the log, only the last do.
    for latest_start, earliest_end in (
        (max(first_end, long_hours), min(after_last_start, len(load) - long_hours)),
        (first_end, after_last_start),
        (first_end, len(load)),
    ):
        if earliest_end - latest_start >= 24:
            full = np.flatnonzero(load >= _FULL_LOAD * load[latest_start:earliest_end].mean())
            return min(int(full[0]), latest_start), max(int(full[-1]) + 1, earliest_end)
    return 0, len(load)


def _within_selection(stretches: list[tuple[int, int]], runs: Runs) -> list[tuple[int, int]]:
    selection = runs.selection
    start, end = selection.bounds
    first_hour, end_hour = start // 3600, -(-end // 3600)
    inside = [[max(first, first_hour), min(stop, end_hour)] for first, stop in stretches]
    inside = [stretch for stretch in inside if stretch[0] < stretch[1]]
    if not inside and selection.start is not None and selection.end is not None:
        inside = [[first_hour, end_hour]]
    if inside and selection.start is not None:
        inside[0][0] = first_hour
    if inside and selection.end is not None:
        inside[-1][1] = end_hour
    return [(first, stop) for first, stop in inside]

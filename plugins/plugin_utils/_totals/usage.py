"""Defines what is counted and what a wait is, and adds up all the selected runs.

A run, with its state and its wait, is counted once: in the month in which it started. Its time is split.
Percentiles of the wait start when a job became eligible, since no scheduler can shorten a job's own hold.
"""

from typing import Any

from .._jobs.selection import Runs
from .efficiency import IS_FAILED, IS_LOST

_CONDITIONS = {
    "jobs": "ends_job",
    "runs": "true",
    "failed_runs": IS_FAILED,
    "timed_out_runs": "state = 'TIMEOUT'",
    "lost_runs": IS_LOST,
}
COUNTS = tuple(_CONDITIONS)
COUNTS_OF_RUNS = ", ".join(f"count(*) filter (is_counted and {sql}) as {name}" for name, sql in _CONDITIONS.items())
WAIT_OF_RUNS = "sum(wait) filter (is_counted) as wait_seconds"
_PERCENTILES = {"p50": 0.5, "p90": 0.9, "p95": 0.95, "p99": 0.99}


def wait_percentile(share: float | list[float]) -> str:
    """Make the SQL for the wait within which this share of the runs started."""
    return f"quantile_disc(wait_from_eligible, {share}) filter (is_counted)"


def whole(figure: float | None) -> float | None:
    """Return an int if the figure is a whole number, so that JSON shows it as one."""
    if figure is not None and figure == int(figure):
        return int(figure)
    return figure


def usage_of(runs: Runs) -> dict[str, Any]:
    """Work out the counts, times and waits that the result's `usage` has in every report."""
    (usage,) = runs.db.records(f"""
        select {COUNTS_OF_RUNS}, {WAIT_OF_RUNS},
            failed_runs / nullif(count(state) filter (is_counted), 0) as failed_share,
            timed_out_runs / nullif(count(state) filter (is_counted), 0) as timed_out_share,
            coalesce(total(cores * seconds), 0) as core_seconds,
            coalesce(total(gpus * seconds), 0) as gpu_seconds,
            min(started) as first_start,
            max(ended) as last_end,
            sum(wait_from_eligible) filter (is_counted) as wait_seconds_from_eligible,
            {wait_percentile(list(_PERCENTILES.values()))} as wait_percentiles
        from {runs.table}
    """)
    waits = usage["wait_percentiles"] or [None] * len(_PERCENTILES)
    usage["wait_percentiles"] = dict(zip(_PERCENTILES, waits, strict=True))
    usage["core_seconds"] = whole(usage["core_seconds"])
    usage["gpu_seconds"] = whole(usage["gpu_seconds"])
    return usage

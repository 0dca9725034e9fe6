"""What the runs used and how long they waited, in all."""

from typing import Any

from .._jobs.selection import Runs

_PERCENTILES = {"p50": 0.5, "p90": 0.9, "p99": 0.99}


def whole(figure: float | None) -> float | None:
    """An int where the figure is a whole number, so that JSON shows it as one."""
    if figure is not None and figure == int(figure):
        return int(figure)
    return figure


def usage_of(runs: Runs) -> dict[str, Any]:
    """The counts, times and waits of the result's `usage`."""
    (usage,) = runs.db.records(f"""
        select count(*) filter (ends_job) as jobs,
            count(*) as runs,
            coalesce(total(cores * seconds), 0) as core_seconds,
            sum(wait) as wait_seconds,
            min(started) as first_start,
            max(ended) as last_end,
            coalesce(total(gpus * seconds), 0) as gpu_seconds,
            sum(wait_from_eligible) as wait_seconds_from_eligible,
            quantile_disc(wait, {list(_PERCENTILES.values())}) as wait_percentiles
        from {runs.table}
    """)
    waits = usage["wait_percentiles"] or [None] * len(_PERCENTILES)
    usage["wait_percentiles"] = dict(zip(_PERCENTILES, waits, strict=True))
    usage["core_seconds"] = whole(usage["core_seconds"])
    usage["gpu_seconds"] = whole(usage["gpu_seconds"])
    return usage

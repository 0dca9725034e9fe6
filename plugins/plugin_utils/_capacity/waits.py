"""How long the selected jobs waited, in the log or in a replay."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._jobs.database import Column
from .demand import Demand
from .replay import Schedule

_LEAST_RUN_SECONDS = 10  # for the slowdown, so that the shortest jobs do not decide it


@dataclass(frozen=True)
class Waits:
    """Some jobs' waits in seconds. Each figure is None if no job's wait is known."""

    mean: float | None = None
    median: float | None = None
    p95: float | None = None
    bounded_slowdown: float | None = None
    p95_by_queue: Mapping[str, float] = field(default_factory=dict, hash=False)  # for those that matter

    def as_result(self) -> dict[str, Any]:
        """Give the waits as an action returns them."""
        seconds = {"mean": self.mean, "median": self.median, "p95": self.p95}
        return {"wait_seconds": seconds, "bounded_slowdown": self.bounded_slowdown}


@dataclass(frozen=True)
class Replayed:
    """What came of a replay."""

    waits: Waits
    utilization: float | None
    burst_share: float  # of the core time
    too_large_jobs: int  # They ran nowhere.
    backlog_seconds: float  # from the last arrival to the last start

    def as_result(self) -> dict[str, Any]:
        """Give the figures as an action returns them."""
        shares = {"utilization": self.utilization, "burst_share": self.burst_share}
        return self.waits.as_result() | shares | {"too_large_jobs": self.too_large_jobs}


def waits_of(wait: Column, run_seconds: Column) -> Waits:
    """Sum up waits, with percentiles as _totals takes them. A wait that is not a number is left out."""
    is_known = ~np.isnan(wait)
    if not is_known.any():
        return Waits()
    wait, run_seconds = wait[is_known], run_seconds[is_known]
    median, p95 = np.percentile(wait, [50, 95], method="inverted_cdf").tolist()
    slowdown = np.maximum((wait + run_seconds) / np.maximum(run_seconds, _LEAST_RUN_SECONDS), 1)
    return Waits(float(wait.mean()), median, p95, float(slowdown.mean()))


def counted_waits(demand: Demand, wait: Column, run_seconds: Column) -> Waits:
    """Sum up the waits of the counted jobs, and of each queue that matters."""
    by_queue = {}
    for queue, jobs in demand.main_queues.items():
        known = wait[jobs][~np.isnan(wait[jobs])]
        if len(known):
            by_queue[queue] = float(np.percentile(known, 95, method="inverted_cdf"))
    return replace(waits_of(wait[demand.is_counted], run_seconds[demand.is_counted]), p95_by_queue=by_queue)


def logged_waits(demand: Demand) -> Waits:
    """Sum up the log's own waits, from when each job became eligible."""
    return counted_waits(demand, demand.logged_wait, demand.run_seconds)


def summarise(schedule: Schedule) -> Replayed:
    """Sum up the replay of the selected jobs. The other jobs add only to the utilization."""
    demand = schedule.demand
    selected = demand.is_selected
    run_seconds = np.where(np.isnan(schedule.run_seconds), demand.run_seconds, schedule.run_seconds)
    first, last_arrival = demand.first_arrival, demand.arrival[selected][-1]
    last = np.nanmax((schedule.start + run_seconds)[selected], initial=first)
    busy_seconds = np.minimum(schedule.start + schedule.run_seconds, last) - np.maximum(schedule.start, first)
    capacity = schedule.cores * (last - first)
    work = demand.core_seconds[selected]
    return Replayed(
        waits=counted_waits(demand, schedule.wait, run_seconds),
        utilization=float(np.fmax(busy_seconds, 0) @ demand.all_cores / capacity) if capacity else None,
        burst_share=float(work[schedule.bursts[selected]].sum() / (work.sum() or 1)),
        too_large_jobs=int(schedule.is_too_large[selected].sum()),
        backlog_seconds=float(np.nanmax(schedule.start[selected], initial=last_arrival) - last_arrival),
    )

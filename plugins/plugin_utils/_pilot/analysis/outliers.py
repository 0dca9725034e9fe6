"""Finds the tasks that failed, and those that took far longer than their peers."""

from typing import Any

import numpy as np

from ..._common.grouping import grouped
from ..model import Session, Task

_FEWEST_PEERS = 5

Outlier = dict[str, Any]


def failed_tasks(session: Session) -> list[Outlier]:
    """List the failed tasks, those that used most core time first."""
    failed = [outline_of(session, task) for task in session.tasks.values() if task.state == "FAILED"]
    return sorted(failed, key=_core_seconds_of, reverse=True)


def _core_seconds_of(outlier: Outlier) -> float:
    """The core time of a failed task, or 0 if it is unknown."""
    return float((outlier["seconds"] or 0) * (outlier["cores"] or 0))


def stragglers(session: Session) -> list[Outlier]:
    """List the tasks that were slow among those with the same program and cores, the furthest behind first."""
    started = [task for task in session.tasks.values() if task.started]
    found = []
    for peers in grouped(started, lambda task: (task.program, task.cores)).values():
        found += _stragglers_among(session, peers)
    return sorted(found, key=lambda outlier: outlier["median_seconds"] - outlier["seconds"])


def _stragglers_among(session: Session, peers: list[Task]) -> list[Outlier]:
    finished_seconds = [_run_seconds(session, task) for task in peers if task.state == "DONE"]
    if len(finished_seconds) < _FEWEST_PEERS:
        return []
    lower_quartile, median, upper_quartile = np.percentile(finished_seconds, [25, 50, 75]).tolist()
    outer_fence = upper_quartile + 3 * (upper_quartile - lower_quartile)  # This is Tukey's rule.
    limit = max(outer_fence, 2 * median, median + 1)
    found = []
    for task in peers:
        if _run_seconds(session, task) > limit:
            found.append(outline_of(session, task) | {"median_seconds": median})
    return found


def _run_seconds(session: Session, task: Task) -> float:
    return session.end_of(task) - (task.started or 0)


def outline_of(session: Session, task: Task) -> Outlier:
    """Say what a task ran, where, for how long, and how it ended."""
    host = seconds = None
    if task.locations:
        host = task.locations[0].rpartition(":")[0] or task.locations[0]
    if task.started:
        seconds = _run_seconds(session, task)
    return {
        "id": task.id,
        "program": task.program or None,
        "state": task.state,
        "exit_code": task.exit_code,
        "cores": task.cores,
        "host": host,
        "seconds": seconds,
    }

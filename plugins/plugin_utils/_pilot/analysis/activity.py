"""How long tasks stayed in each state, and how many ran, waited and finished over time."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ..model import FINAL_STATES, Session
from .intervals import Floats, Intervals, Steps
from .utilization import CHARTED, Split, split_pilot, sum_splits, waiting_intervals

TIME_BINS = 400


def state_times(session: Session) -> list[dict[str, Any]]:
    """Sum up the stays in each state that have ended."""
    stays = defaultdict(list)
    for task in session.tasks.values():
        for (state, entered), (_, left) in pairwise(task.states.items()):
            stays[state].append(left - entered)
    rows = []
    for state in _states_in_order(session):
        if state in stays and state not in FINAL_STATES:
            seconds = np.array(stays[state])
            rows.append(
                {
                    "state": state,
                    "tasks": len(seconds),
                    "total_seconds": float(seconds.sum()),
                    "mean_seconds": float(seconds.mean()),
                    "median_seconds": float(np.median(seconds)),
                    "max_seconds": float(seconds.max()),
                }
            )
    return rows


def _states_in_order(session: Session) -> list[str]:
    """The order is that of the longest path that tasks took, and among those of the most usual one."""
    tasks_on_path = Counter(tuple(task.states) for task in session.tasks.values())
    paths = sorted(tasks_on_path, key=lambda path: (-len(path), -tasks_on_path[path]))
    return list(dict.fromkeys(chain(*paths)))


@dataclass(frozen=True)
class Activity:
    """What a session's tasks and cores did over time."""

    running: Steps
    waiting: Steps
    finish_times: list[float]
    total: Split
    split_of_pilot: dict[str, Split]  # A pilot that never left the queue has none.

    @classmethod
    def of(cls, session: Session) -> "Activity":
        """Follow every task, and split every pilot's allocation."""
        runs, finish_times = [], []
        for task in session.tasks.values():
            if task.started:
                end = session.end_of(task)
                runs.append((task.started, end, 1))
                if task.state == "DONE":
                    finish_times.append(end)

        waiting = waiting_intervals(session)
        any_waiting = waiting.union()
        tasks_of_pilot = session.tasks_by_pilot()
        split_of_pilot = {}
        for pilot in session.pilots.values():
            split = split_pilot(session, pilot, tasks_of_pilot[pilot.id], any_waiting)
            if split:
                split_of_pilot[pilot.id] = split
        has_tasks_without_pilot = any(task.started for task in tasks_of_pilot[None])
        total = sum_splits(list(split_of_pilot.values()), has_tasks_without_pilot)
        return cls(Intervals.of(runs).steps(), waiting.steps(), finish_times, total, split_of_pilot)

    def figures(self, start: float, end: float) -> dict[str, Any]:
        """Work out the summary's `concurrency`, `tasks_per_second` and `over_time`."""
        grid, running_tasks = self.running.grid, self.running.levels
        if not len(grid):
            return {"concurrency": {"peak": None, "mean": None}, "tasks_per_second": None, "over_time": None}
        busy_seconds = float(grid[-1] - grid[0])
        mean_tasks = tasks_per_second = None
        if busy_seconds:
            mean_tasks = float(running_tasks @ np.diff(grid)) / busy_seconds
            tasks_per_second = len(self.finish_times) / busy_seconds
        return {
            "concurrency": {"peak": int(running_tasks.max(initial=0)), "mean": mean_tasks},
            "tasks_per_second": tasks_per_second,
            "over_time": self.over_time(start, end),
        }

    def over_time(self, start: float, end: float) -> dict[str, Any]:
        """Cut a period into equal bins, and give the mean cores and tasks in each."""
        bin_edges = np.linspace(start, max(end, start + 1), TIME_BINS + 1)
        tasks_done, _ = np.histogram(self.finish_times, bin_edges)
        series: dict[str, Any] = {
            "start": float(bin_edges[0]),
            "step_seconds": float(bin_edges[1] - bin_edges[0]),
            "tasks_done": tasks_done.tolist(),
        }
        for part in CHARTED:
            series[f"{part}_cores"] = None
            if part in self.total.cores_over_time:
                means_of_pilots = [steps.bin_means(bin_edges) for steps in self.total.cores_over_time[part]]
                series[f"{part}_cores"] = _rounded(np.sum(means_of_pilots, axis=0))
        series["running_tasks"] = _rounded(self.running.bin_means(bin_edges))
        series["waiting_tasks"] = _rounded(self.waiting.bin_means(bin_edges))
        return series


def _rounded(means: Floats) -> list[float]:
    """Rounding errors can put a mean just below 0."""
    return list(np.maximum(means, 0).round(4).tolist())

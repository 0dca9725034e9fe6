"""Splits each pilot's cores, at every instant, into bootstrap, running, overhead and idle."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..model import FINAL_STATES, Pilot, Session, Task, final_state_time
from .intervals import Floats, Intervals, Steps

PARTS = ("bootstrap", "running", "overhead", "idle")
CHARTED = (*PARTS, "failed")  # The time of failed tasks is a part of running.
IDLE_CAUSES = ("tasks_waiting", "no_tasks_waiting", "after_last_task")


@dataclass
class Split:
    """How an allocation was used. What is unknown is left out."""

    core_seconds: dict[str, float] = field(default_factory=dict)  # By part, and by cause of idleness.
    cores_over_time: dict[str, list[Steps]] = field(default_factory=dict)  # Each part's cores, for each pilot.
    beyond_allocation: float = 0  # Core-seconds of tasks for which the pilot had no room.


@dataclass(frozen=True)
class _Allocation:
    """A pilot's cores, and the instants at which its phases begin and end."""

    cores: int
    agent_cores: int
    start: float
    active: float
    closing: float
    end: float


@dataclass(frozen=True)
class _TaskIntervals:
    """When a pilot's tasks used cores, with the cores as weights."""

    running: Intervals
    failed: Intervals
    canceled: Intervals
    holding: Intervals


def waiting_intervals(session: Session) -> Intervals:
    """The time from each task's submission until it got its cores."""
    rows = []
    for task in session.tasks.values():
        if task.submitted and not task.is_untimed:
            end = task.scheduled or task.started or final_state_time(task.states) or session.end or 0
            rows.append((task.submitted, end, 1))
    return Intervals.of(rows)


def holding_interval(session: Session, task: Task) -> tuple[float, float] | None:
    """From when to when a task held its cores, or None if it never got any."""
    if task.started:
        start = min(task.scheduled or task.started, task.started)
        return start, max(task.released or 0, session.end_of(task))
    if task.scheduled and not task.is_untimed:
        return task.scheduled, task.released or final_state_time(task.states) or session.end or 0
    return None


def split_pilot(session: Session, pilot: Pilot, tasks: Sequence[Task], waits: Intervals) -> Split | None:
    """Split one pilot's allocation, or return None if it never left the queue.

    `waits` are the times at which any task of the session was waiting.
    """
    if _never_left_queue(pilot, tasks):
        return None
    allocation = _allocation(pilot, tasks)
    if allocation is None:
        return Split()
    intervals = _task_intervals(session, tasks)
    grid = _grid(allocation, intervals, waits)
    levels = _core_levels(allocation, intervals, waits, grid)

    split = Split()
    split.core_seconds["allocated"] = allocation.cores * (allocation.end - allocation.start)
    for name in _known_levels(session, pilot, tasks, levels):
        split.core_seconds[name] = float(levels[name] @ np.diff(grid))
        if name in CHARTED:
            split.cores_over_time[name] = [Steps(grid, levels[name])]
    if "running" in split.core_seconds:
        split.beyond_allocation = intervals.running.weighted_seconds - split.core_seconds["running"]
    return split


def _never_left_queue(pilot: Pilot, tasks: Sequence[Task]) -> bool:
    if pilot.started is not None or any(task.started or task.is_untimed for task in tasks):
        return False
    # A pilot that has ended, and of which no time is recorded, may well have run.
    return bool(pilot.states) or pilot.state not in FINAL_STATES


def _allocation(pilot: Pilot, tasks: Sequence[Task]) -> _Allocation | None:
    if pilot.started is None or pilot.cores is None or pilot.end is None:
        return None
    end = max(pilot.started, pilot.end)
    active = pilot.active or min((task.scheduled or task.started or end for task in tasks), default=end)
    closing = final_state_time(pilot.states) or end
    return _Allocation(pilot.cores, pilot.agent_cores, pilot.started, active, closing, end)


def _task_intervals(session: Session, tasks: Sequence[Task]) -> _TaskIntervals:
    running, failed, canceled, holding = [], [], [], []
    for task in tasks:
        cores = task.cores or 0
        # A canceled program never reached its end, so its time is lost: a part of overhead, and not of running.
        if task.started and task.state == "CANCELED":
            canceled.append((task.started, session.end_of(task), cores))
        elif task.started:
            running.append((task.started, session.end_of(task), cores))
            if task.state == "FAILED":
                failed.append(running[-1])
        held = holding_interval(session, task)
        if held:
            holding.append((*held, cores))
    return _TaskIntervals(Intervals.of(running), Intervals.of(failed), Intervals.of(canceled), Intervals.of(holding))


def _grid(allocation: _Allocation, intervals: _TaskIntervals, waits: Intervals) -> Floats:
    """Every instant of the pilot's life at which anything changes."""
    phases = np.array([allocation.start, allocation.active, allocation.closing, allocation.end])
    instants = np.concatenate(
        [intervals.running.bounds, intervals.canceled.bounds, intervals.holding.bounds, waits.bounds, phases]
    )
    return np.unique(np.clip(instants, allocation.start, allocation.end))


def _core_levels(
    allocation: _Allocation, intervals: _TaskIntervals, waits: Intervals, grid: Floats
) -> dict[str, Floats]:
    """The cores in each part, and those idle for each cause, in each gap of the grid."""
    time = grid[:-1]
    running = np.minimum(intervals.running.levels(grid), allocation.cores)
    not_running = allocation.cores - running
    bootstrap = not_running * (time < allocation.active)

    held = np.minimum(intervals.holding.levels(grid) + allocation.agent_cores, allocation.cores)
    # A pilot that is closing takes no more tasks, so none of its cores is free.
    overhead = np.where(time >= allocation.closing, not_running, held - running) * (time >= allocation.active)
    idle = not_running - bootstrap - overhead

    task_ends = np.concatenate([intervals.running.ends, intervals.canceled.ends])
    last_task_end = task_ends.max(initial=allocation.start)
    tasks_waiting = idle * (waits.levels(grid) > 0)
    after_last_task = (idle - tasks_waiting) * (time >= last_task_end)
    no_tasks_waiting = idle - tasks_waiting - after_last_task
    return {
        "bootstrap": bootstrap,
        "running": running,
        "overhead": overhead,
        "idle": idle,
        "failed": np.minimum(intervals.failed.levels(grid), running),
        "canceled": np.minimum(intervals.canceled.levels(grid), overhead),
        "tasks_waiting": tasks_waiting,
        "after_last_task": after_last_task,
        "no_tasks_waiting": no_tasks_waiting,
        "tail": no_tasks_waiting * (time >= waits.ends.max(initial=-np.inf)),  # No task was still to come.
    }


def _known_levels(session: Session, pilot: Pilot, tasks: Sequence[Task], levels: dict[str, Floats]) -> set[str]:
    """The names of those levels for which the source holds enough."""
    known = set(levels)
    if pilot.started == pilot.active:
        known.remove("bootstrap")
    started_tasks = [task for task in tasks if task.started]
    lacks_sizes = any(task.cores is None for task in started_tasks)
    lacks_times = not started_tasks and any(task.is_untimed for task in tasks)
    if lacks_sizes or lacks_times:
        known &= {"bootstrap"}
    elif session.layout == "nested" and not levels["overhead"].any():
        known.remove("overhead")
    return known


def sum_splits(splits: Sequence[Split], has_tasks_without_pilot: bool = False) -> Split:
    """Add up the pilots' splits."""
    total = Split()
    for name in _known_for_all(splits, has_tasks_without_pilot):
        total.core_seconds[name] = 0
    for split in splits:
        total.beyond_allocation += split.beyond_allocation
        for name in total.core_seconds:
            total.core_seconds[name] += split.core_seconds.get(name, 0.0)
            if name in split.cores_over_time:
                total.cores_over_time.setdefault(name, []).extend(split.cores_over_time[name])
    return total


def _known_for_all(splits: Sequence[Split], has_tasks_without_pilot: bool) -> set[str]:
    """What is unknown for one pilot is unknown for all, unless that pilot's allocation leaves it out as well."""
    names: set[str] = set()
    if not splits:
        names = {"allocated", *CHARTED}
    for split in splits:
        if not split.core_seconds:
            return set()
        names.update(split.core_seconds)
    if has_tasks_without_pilot or any("running" not in split.core_seconds for split in splits):
        names &= {"allocated", "bootstrap"}
    return names

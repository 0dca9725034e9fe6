"""Splits each pilot's cores, at every instant, into bootstrap, running, overhead and idle."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..model import FINAL_STATES, Pilot, Session, Task, ended
from .steps import Floats, Intervals, means

PARTS = ("bootstrap", "running", "overhead", "idle")
IDLE_CAUSES = ("tasks_waiting", "no_tasks_waiting", "after_last_task")


@dataclass
class Split:
    """Core-seconds by part and by cause of idleness, and each part's mean cores over time. The unknown is left out."""

    core_seconds: dict[str, float] = field(default_factory=dict)
    cores: dict[str, Floats] = field(default_factory=dict)
    beyond_allocation: float = 0


def waiting_tasks(session: Session) -> Intervals:
    """From each task's submission until it got its cores."""
    return Intervals.of(
        [
            (task.submitted, task.scheduled or task.started or ended(task.states) or session.end or 0, 1)
            for task in session.tasks.values()
            if task.submitted and not task.is_untimed
        ]
    )


def held_interval(session: Session, task: Task) -> tuple[float, float] | None:
    if task.started:
        return min(task.scheduled or task.started, task.started), max(task.released or 0, session.end_of(task))
    if task.scheduled and not task.is_untimed:
        return task.scheduled, task.released or ended(task.states) or session.end or 0
    return None


def split_pilot(session: Session, pilot: Pilot, tasks: Sequence[Task], waits: Intervals, edges: Floats) -> Split | None:
    """None for a pilot that never left the queue. `waits` are the times at which any task was waiting."""
    if pilot.started is None:
        never_ran = not any(task.started or task.is_untimed for task in tasks)
        return None if never_ran and (pilot.states or pilot.state not in FINAL_STATES) else Split()
    if pilot.cores is None or pilot.end is None:
        return Split()
    start, end = pilot.started, max(pilot.started, pilot.end)
    active = pilot.active or min((task.scheduled or task.started or end for task in tasks), default=end)
    closing = ended(pilot.states) or end
    ran = [task for task in tasks if task.started]
    # A cancelled program never reached its end, so its time is lost: a part of overhead, and not of running.
    running, canceled = (
        Intervals.of([(task.started or 0, session.end_of(task), task.cores or 0) for task in tasks_of_kind])
        for tasks_of_kind in ([t for t in ran if t.state != "CANCELED"], [t for t in ran if t.state == "CANCELED"])
    )
    last_task = max(running.ends.max(initial=start), canceled.ends.max(initial=start))
    held = Intervals.of([(*span, task.cores or 0) for task in tasks if (span := held_interval(session, task))])
    corners = [running.corners, canceled.corners, held.corners, waits.corners, np.array([start, active, closing, end])]
    grid = np.unique(np.clip(np.concatenate(corners), start, end))
    at = grid[:-1]

    levels = {"running": np.minimum(running.levels(grid), pilot.cores)}
    rest = pilot.cores - levels["running"]
    levels["bootstrap"] = rest * (at < active)
    kept = np.minimum(held.levels(grid) + pilot.agent_cores, pilot.cores) - levels["running"]
    levels["overhead"] = np.where(at >= closing, rest, kept) * (at >= active)
    levels["canceled"] = np.minimum(canceled.levels(grid), levels["overhead"])
    levels["idle"] = idle = rest - levels["bootstrap"] - levels["overhead"]
    levels["tasks_waiting"] = idle * (waits.levels(grid) > 0)
    levels["after_last_task"] = (idle - levels["tasks_waiting"]) * (at >= last_task)
    levels["no_tasks_waiting"] = idle - levels["tasks_waiting"] - levels["after_last_task"]

    known = set(levels)
    if pilot.started == pilot.active:
        known.remove("bootstrap")
    if any(task.cores is None for task in ran) or (not ran and any(task.is_untimed for task in tasks)):
        known &= {"bootstrap"}
    elif session.layout == "nested" and not levels["overhead"].any():
        known.remove("overhead")
    seconds = {name: float(levels[name] @ np.diff(grid)) for name in known}
    claimed = float((running.ends - running.starts) @ running.weights)
    return Split(
        seconds | {"allocated": pilot.cores * (end - start)},
        {name: means(grid, levels[name], edges) for name in PARTS if name in known},
        claimed - seconds.get("running", claimed),
    )


def total(splits: Sequence[Split], has_strays: bool) -> Split:
    """What is unknown for one pilot is unknown for all, unless the pilot's allocation leaves it out as well."""
    names = {name for split in splits for name in split.core_seconds} if splits else {"allocated", *PARTS}
    if not all(split.core_seconds for split in splits):
        names = set()
    elif has_strays or not all("running" in split.core_seconds for split in splits):
        names &= {"allocated", "bootstrap"}
    return Split(
        {name: sum(split.core_seconds.get(name, 0.0) for split in splits) for name in names},
        {
            name: np.sum([split.cores[name] for split in splits if name in split.cores], axis=0)
            for name in PARTS
            if name in names and splits
        },
        sum(split.beyond_allocation for split in splits),
    )

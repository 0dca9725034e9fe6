"""A session's figures, as the plain data that the result, the JSON file and the views share."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from ..._common.formatting import duration, number, percent
from ..._common.grouping import grouped
from ..model import FINAL_STATES, Pilot, Session, Task
from .activity import Activity, state_times
from .utilization import IDLE_CAUSES, PARTS, Split, sum_splits

FORMAT_VERSION = 1
_TASK_KEYS = [field.name for field in fields(Task)]

Summary = dict[str, Any]
_CAUSES_AND_CURES = {
    "bootstrap": "bootstrap, before the agent could take tasks; reuse a ready environment, or run longer pilots",
    "overhead": "overhead: cores kept for launching, clean-up and the agent; give each task more work",
    "tasks_waiting": "cores left idle while tasks waited; see in which state they waited, and if they fit a node",
    "no_tasks_waiting": "cores left idle with no task waiting; submit more tasks at once, or ask for fewer cores",
    "tail": "cores left idle while the last tasks ran; start the longest tasks first, or ask for fewer cores",
    "after_last_task": "cores left idle after the last task; close the pilot when its work is done",
    "canceled": "tasks that were canceled before their end; give the pilot time to finish them",
    "failed": "tasks that failed; fix their cause before the next run",
}
_FEWEST_PEERS = 5

Outlier = dict[str, Any]


def task_record(task: Task) -> dict[str, Any]:
    """A task as the result and profile.json list it."""
    return {key: getattr(task, key) for key in _TASK_KEYS}


def summarise(session: Session, activity: Activity) -> Summary:
    """Work out every key of the result but the list of tasks."""
    start, end = session.start or 0, session.end or 0
    elapsed = (end - start) or None
    is_complete = session.is_complete
    total = activity.total
    tasks_of_pilot = session.tasks_by_pilot()
    pilot_records = []
    for pilot in session.pilots.values():
        split = activity.split_of_pilot.get(pilot.id)
        pilot_records.append(_pilot_record(pilot, split, len(tasks_of_pilot[pilot.id])))

    failed_tasks = _failed_tasks(session)
    stragglers = _stragglers(session)
    summary: Summary = {
        "format_version": FORMAT_VERSION,
        "session": {"id": session.id, "layout": session.layout, "start": session.start, "end": session.end},
        "complete": is_complete,
        "time_to_completion": elapsed if is_complete else None,
        "elapsed_seconds": elapsed,
        "totals": _counts(session) | {"stragglers": len(stragglers)},
        "utilization": _utilization(total),
        "idle_causes": {cause: total.core_seconds.get(cause) for cause in IDLE_CAUSES},
        "failed_core_seconds": total.core_seconds.get("failed"),
        "canceled_core_seconds": total.core_seconds.get("canceled"),
        "state_times": state_times(session),
        **activity.figures(start, end),
        "stragglers": stragglers,
        "failed_tasks": failed_tasks,
        "pilots": pilot_records,
        "left_out": {reason: session.skipped[reason] for reason in ("cut_off", "malformed", "unreadable_files")},
        "notes": session.notes + _notes_on_excess(total),
    }
    summary["largest_loss"] = _largest_loss(
        summary, total.core_seconds.get("tail", 0), _holding_up(session, stragglers)
    )
    return summary


def _counts(session: Session) -> dict[str, int]:
    tasks_in_state = Counter(task.state for task in session.tasks.values())
    counts = {"pilots": len(session.pilots), "tasks": len(session.tasks)}
    for state in FINAL_STATES:
        counts[state.lower()] = tasks_in_state.pop(state, 0)
    counts["unfinished"] = tasks_in_state.total()
    return counts


def _utilization(split: Split) -> dict[str, float | None]:
    return {name: split.core_seconds.get(name) for name in ("allocated", *PARTS)}


def _pilot_record(pilot: Pilot, split: Split | None, task_count: int) -> dict[str, Any]:
    record = asdict(pilot)
    del record["last_seen"]
    record["tasks"] = task_count
    split = split or sum_splits([])  # A pilot that never left the queue has zeros.
    record["utilization"] = _utilization(split)
    record["failed_core_seconds"] = split.core_seconds.get("failed")
    return record


def _notes_on_excess(total: Split) -> list[str]:
    rounding_error = 0.001 * total.core_seconds.get("running", np.inf) + 0.001
    if total.beyond_allocation <= rounding_error:
        return []
    return [
        f"Tasks ran for {number(total.beyond_allocation, 1)} core-seconds beyond their pilots' cores or lifetime, "
        "which running leaves out. Cores were shared, the pilots were larger than recorded, or clocks differ."
    ]


def _holding_up(session: Session, stragglers: list[Outlier]) -> Outlier | None:
    """Return the task that ended last, if it is a straggler."""
    last = max((task for task in session.tasks.values() if task.started), key=session.end_of, default=None)
    return next((straggler for straggler in stragglers if last and straggler["id"] == last.id), None)


def _largest_loss(summary: Mapping[str, Any], tail: float, straggler: Outlier | None) -> str:
    """Say in a sentence where most of the lost core time went."""
    utilization = summary["utilization"]
    if utilization["running"] is None:
        return "The largest loss is unknown, because the source lacks times or sizes."
    if not utilization["allocated"]:
        return "No core time was allocated, so none was lost."

    canceled = summary["canceled_core_seconds"] or 0
    losses = {
        "bootstrap": utilization["bootstrap"],
        "overhead": (utilization["overhead"] or 0) - canceled,
        **summary["idle_causes"],
        "canceled": canceled,
        "failed": summary["failed_core_seconds"],
    }
    largest = max(losses, key=lambda name: losses[name] or 0)
    core_seconds = losses[largest]
    if not core_seconds:
        return "No core time was lost."
    share = percent(core_seconds / utilization["allocated"], 1)
    cause = _CAUSES_AND_CURES[largest]
    if largest == "no_tasks_waiting" and 2 * tail > core_seconds:
        cause = _CAUSES_AND_CURES["tail"]
        if straggler:
            cause = (
                f"cores left idle while the straggler {straggler['id']} ran for {duration(straggler['seconds'])}, "
                f"where similar tasks took {duration(straggler['median_seconds'])}; find out why it was slow, or limit "
                "its "
                "time"
            )
    return f"The largest loss, {share} of the allocation ({_core_time(core_seconds)}), was {cause}."


def _core_time(core_seconds: float) -> str:
    if core_seconds >= 7200:
        return f"{number(core_seconds / 3600, 1)} core-hours"
    return f"{number(core_seconds, 1)} core-seconds"


def _failed_tasks(session: Session) -> list[Outlier]:
    """List the failed tasks, those that used most core time first."""
    failed = [outline_of(session, task) for task in session.tasks.values() if task.state == "FAILED"]
    return sorted(failed, key=lambda task: (task["seconds"] or 0) * (task["cores"] or 0), reverse=True)


def _stragglers(session: Session) -> list[Outlier]:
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

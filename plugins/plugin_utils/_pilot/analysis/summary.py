"""A session's figures, as the plain data that the result, the JSON file and the views share."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields
from operator import attrgetter
from typing import Any

import numpy as np

from ..._common.formatting import number
from ..model import FINAL_STATES, Pilot, Session, Task
from ..readers.loading import is_complete
from ..views.wording import largest_loss
from .steps import Floats, Intervals, means
from .utilization import IDLE_CAUSES, PARTS, Split, split_pilot, total, waiting_tasks

FORMAT_VERSION = 1
TIME_BINS = 400
_FEWEST_PEERS = 5
_TASK_KEYS = [each.name for each in fields(Task)]
_task_values = attrgetter(*_TASK_KEYS)

Summary = dict[str, Any]


def task_record(task: Task) -> dict[str, Any]:
    return dict(zip(_TASK_KEYS, _task_values(task), strict=True))


def summarise(session: Session) -> Summary:
    """All but the list of tasks."""
    start, end = session.start or 0, session.end or 0
    edges = np.linspace(start, max(end, start + 1), TIME_BINS + 1)
    waiting, groups = waiting_tasks(session), session.tasks_by_pilot()
    waits = waiting.union()
    splits = {name: split_pilot(session, pilot, groups[name], waits, edges) for name, pilot in session.pilots.items()}
    has_strays = any(task.started for task in groups[None])
    whole = total([split for split in splits.values() if split], has_strays)
    ran = [task for task in session.tasks.values() if task.started]
    complete, elapsed = is_complete(session), (end - start if end > start else None)
    failed = [_outlier(session, task) for task in session.tasks.values() if task.state == "FAILED"]
    stragglers = list(_stragglers(session, ran))
    summary: Summary = {
        "format_version": FORMAT_VERSION,
        "session": {"id": session.id, "layout": session.layout, "start": session.start, "end": session.end},
        "complete": complete,
        "time_to_completion": elapsed if complete else None,
        "elapsed_seconds": elapsed,
        "totals": {
            "pilots": len(session.pilots),
            "tasks": len(session.tasks),
            **{state.lower(): sum(task.state == state for task in session.tasks.values()) for state in FINAL_STATES},
            "unfinished": sum(task.state not in FINAL_STATES for task in session.tasks.values()),
            "stragglers": len(stragglers),
        },
        "utilization": _utilization(whole),
        "idle_causes": {name: whole.core_seconds.get(name) for name in IDLE_CAUSES},
        "failed_core_seconds": _core_seconds(failed) if "running" in whole.core_seconds else None,
        "canceled_core_seconds": whole.core_seconds.get("canceled"),
        "state_times": _state_times(session),
        **_activity(session, ran, waiting, whole, edges),
        "stragglers": sorted(stragglers, key=lambda each: each["median_seconds"] - each["seconds"]),
        "failed_tasks": sorted(failed, key=lambda each: -_core_seconds([each])),
        "pilots": [_pilot_record(pilot, splits[name], len(groups[name])) for name, pilot in session.pilots.items()],
        "left_out": {reason: session.skipped[reason] for reason in ("cut_off", "malformed", "unreadable_files")},
        "notes": list(session.notes),
    }
    if whole.beyond_allocation > 0.001 * whole.core_seconds.get("running", np.inf) + 0.001:
        summary["notes"].append(
            f"Tasks ran for {number(whole.beyond_allocation, 1)} core-seconds beyond their pilots' cores or lifetime, "
            "which running leaves out. Cores were shared, the pilots were larger than recorded, or clocks differ."
        )
    return summary | {"largest_loss": largest_loss(summary)}


def _utilization(split: Split) -> dict[str, float | None]:
    return {name: split.core_seconds.get(name) for name in ("allocated", *PARTS)}


def _pilot_record(pilot: Pilot, split: Split | None, tasks: int) -> dict[str, Any]:
    record = {each.name: getattr(pilot, each.name) for each in fields(Pilot) if each.name != "last_seen"}
    return record | {"tasks": tasks, "utilization": _utilization(split or total([], has_strays=False))}


def _core_seconds(outliers: list[dict[str, Any]]) -> float:
    return float(sum((each["seconds"] or 0) * (each["cores"] or 0) for each in outliers))


def _outlier(session: Session, task: Task) -> dict[str, Any]:
    return {
        "id": task.id,
        "program": task.program or None,
        "state": task.state,
        "exit_code": task.exit_code,
        "cores": task.cores,
        "host": task.locations[0].rpartition(":")[0] or task.locations[0] if task.locations else None,
        "seconds": session.end_of(task) - task.started if task.started else None,
    }


def _stragglers(session: Session, ran: list[Task]) -> Iterator[dict[str, Any]]:
    """Tasks beyond Tukey's outer fence among the finished ones of their kind, and twice as slow as their median."""
    kinds = defaultdict(list)
    for task in ran:
        kinds[task.program, task.cores].append((session.end_of(task) - (task.started or 0), task))
    for timed in kinds.values():
        peers = [seconds for seconds, task in timed if task.state == "DONE"]
        if len(peers) >= _FEWEST_PEERS:
            low, median, high = map(float, np.percentile(peers, [25, 50, 75]))
            limit = max(high + 3 * (high - low), 2 * median, median + 1)
            yield from (_outlier(session, task) | {"median_seconds": median} for time, task in timed if time > limit)


def _state_times(session: Session) -> list[dict[str, Any]]:
    """The stays that ended, in the order in which tasks pass through the states."""
    times_on: defaultdict[tuple[str, ...], list[float]] = defaultdict(list)
    for task in session.tasks.values():
        times_on[tuple(task.states)] += task.states.values()
    stays: defaultdict[str, list[Floats]] = defaultdict(list)
    for path in filter(None, times_on):
        for state, lengths in zip(path, np.diff(np.reshape(times_on[path], (-1, len(path)))).T, strict=False):
            stays[state].append(lengths)
    longest_first = sorted(times_on, key=lambda path: (-len(path), -len(times_on[path])))
    rows = []
    for state in dict.fromkeys(state for path in longest_first for state in path):
        if state in stays and state not in FINAL_STATES:
            seconds = np.concatenate(stays[state])
            figures = {"total": np.sum, "mean": np.mean, "median": np.median, "max": np.max}
            row = {f"{name}_seconds": float(figure(seconds)) for name, figure in figures.items()}  # type: ignore[operator]
            rows.append({"state": state, "tasks": len(seconds), **row})
    return rows


def _activity(session: Session, ran: list[Task], waiting: Intervals, whole: Split, edges: Floats) -> Summary:
    if not ran:
        return {"concurrency": {"peak": None, "mean": None}, "tasks_per_second": None, "over_time": None}
    running = Intervals.of([(task.started or 0, session.end_of(task), 1) for task in ran])
    grid, wait_grid = np.unique(running.corners), np.unique(waiting.corners)
    levels, span, step = running.levels(grid), float(grid[-1] - grid[0]), float(edges[1] - edges[0])
    finishes = [session.end_of(task) for task in ran if task.state == "DONE"]
    series = {
        "running_tasks": means(grid, levels, edges),
        "waiting_tasks": means(wait_grid, waiting.levels(wait_grid), edges),
        **{f"{name}_cores": cores for name, cores in whole.cores.items()},
    }
    return {
        "concurrency": {
            "peak": int(levels.max(initial=0)),
            "mean": float(levels @ np.diff(grid)) / span if span else None,
        },
        "tasks_per_second": len(finishes) / span if span else None,
        "over_time": {
            "start": float(edges[0]),
            "step_seconds": step,
            "tasks_done": np.histogram(finishes, edges)[0].tolist(),
            **{f"{name}_cores": None for name in PARTS},
            **{name: np.maximum(values, 0).round(4).tolist() for name, values in series.items()},
        },
    }

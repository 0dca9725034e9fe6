"""The phrases and tables that the terminal and the page share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._common.formatting import UNKNOWN, counted, duration, number, percent

_Record = Mapping[str, Any]  # The summary, or one of its entries.
_LONGEST_PROGRAM = 40
_IDLE_LABELS = {
    "tasks_waiting": "… while tasks waited",
    "no_tasks_waiting": "… with no task waiting",
    "after_last_task": "… after the last task",
}


@dataclass(frozen=True)
class TextTable:
    """The cells of a table. The first `text_columns` hold text, and the rest figures."""

    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1


def share_of_allocation(core_seconds: float | None, utilization: _Record) -> str:
    """Core time as a percentage of what was allocated."""
    if core_seconds is None or not utilization["allocated"]:
        return UNKNOWN
    return percent(core_seconds / utilization["allocated"], 1)


def counts(summary: _Record) -> str:
    """Count the pilots and tasks, as in "1 pilot, 31 tasks (28 done, 3 failed)"."""
    totals = summary["totals"]
    text = f"{counted(totals['pilots'], 'pilot')}, {counted(totals['tasks'], 'task')}"
    outcomes = []
    for outcome in ("done", "failed", "canceled", "unfinished"):
        if totals[outcome]:
            outcomes.append(f"{totals[outcome]:,} {outcome}")
    if outcomes:
        text += f" ({', '.join(outcomes)})"
    return text


def elapsed(summary: _Record) -> tuple[str, str]:
    """The session's length, and the words that say up to where it counts."""
    if summary["complete"]:
        return duration(summary["elapsed_seconds"]), "to completion"
    return duration(summary["elapsed_seconds"]), "until the last record"


def rate(per_second: float | None) -> str:
    """A rate per second, minute or hour, whichever first makes it at least 1."""
    if per_second is None:
        return UNKNOWN
    if per_second >= 1:
        return f"{per_second:,.1f} per second"
    if per_second * 60 >= 1:
        return f"{per_second * 60:,.1f} per minute"
    return f"{per_second * 3600:,.1f} per hour"


def allocation_table(summary: _Record) -> TextTable:
    """List the parts of the allocation, or none if its size is unknown."""
    utilization = summary["utilization"]
    unit, unit_seconds = "Core-seconds", 1
    if (utilization["allocated"] or 0) >= 10 * 3600:
        unit, unit_seconds = "Core-hours", 3600
    rows = []
    if utilization["allocated"]:
        for label, core_seconds in _allocation_parts(summary).items():
            amount = UNKNOWN if core_seconds is None else number(core_seconds / unit_seconds, 1)
            rows.append([label, amount, share_of_allocation(core_seconds, utilization)])
    return TextTable(["Allocation", unit, "Share"], rows)


def _allocation_parts(summary: _Record) -> dict[str, float | None]:
    utilization = summary["utilization"]
    parts = {
        "Bootstrap": utilization["bootstrap"],
        "Running tasks": utilization["running"],
        "Overhead": utilization["overhead"],
    }
    if summary["canceled_core_seconds"]:
        parts["… in canceled tasks"] = summary["canceled_core_seconds"]
    parts["Idle"] = utilization["idle"]
    for cause, label in _IDLE_LABELS.items():
        if summary["idle_causes"][cause]:
            parts[label] = summary["idle_causes"][cause]
    parts["Allocated"] = utilization["allocated"]
    return parts


def pilot_table(summary: _Record) -> TextTable:
    """List each pilot's size, times and share of running tasks."""
    rows = []
    for pilot in summary["pilots"]:
        rows.append(
            [
                pilot["id"],
                str(pilot["description"].get("resource") or UNKNOWN),
                pilot["state"] or UNKNOWN,
                number(pilot["nodes"]),
                number(pilot["cores"]),
                number(pilot["tasks"]),
                _time_between(pilot["submitted"], pilot["started"]),
                _time_between(pilot["started"], pilot["stopped"]),
                share_of_allocation(pilot["utilization"]["running"], pilot["utilization"]),
            ]
        )
    return TextTable(["Pilot", "Resource", "State", "Nodes", "Cores", "Tasks", "Queued", "Held", "Running"], rows, 3)


def state_table(state_times: list[_Record]) -> TextTable:
    """List how long tasks stayed in each of these states."""
    rows = []
    for state in state_times:
        seconds = [state["median_seconds"], state["mean_seconds"], state["max_seconds"], state["total_seconds"]]
        rows.append([state["state"], number(state["tasks"]), *map(_short_duration, seconds)])
    return TextTable(["Time in state", "Tasks", "Median", "Mean", "Longest", "Total"], rows)


def straggler_table(summary: _Record, max_rows: int) -> TextTable:
    """List the worst stragglers."""
    rows = []
    for task in summary["stragglers"][:max_rows]:
        rows.append([*_task_cells(task), duration(task["median_seconds"])])
    return TextTable(["Straggler", "Program", "Host", "Cores", "Ran", "Its peers"], rows, 3)


def failure_table(summary: _Record, max_rows: int) -> TextTable:
    """List the failed tasks that used most core time."""
    rows = []
    for task in summary["failed_tasks"][:max_rows]:
        rows.append([*_task_cells(task), number(task["exit_code"])])
    return TextTable(["Failed task", "Program", "Host", "Cores", "Ran", "Exit code"], rows, 3)


def _task_cells(task: _Record) -> list[str]:
    program = task["program"] or UNKNOWN
    if len(program) > _LONGEST_PROGRAM:
        program = "…" + program[1 - _LONGEST_PROGRAM :]
    return [task["id"], program, task["host"] or UNKNOWN, number(task["cores"]), duration(task["seconds"])]


def _time_between(start: float | None, end: float | None) -> str:
    if start and end:
        return duration(end - start)
    return UNKNOWN


def _short_duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.1f} ms"
    return duration(seconds)

"""The phrases and the tables that the terminal and the page share."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..._common.formatting import UNKNOWN, counted, duration, number, percent
from ..._report.table import Badge, Cell, Figure, Level, Row, Table, figure
from ..analysis.summary import Outlier, outline_of
from ..model import Session

Record = Mapping[str, Any]  # The summary, or one of its entries.
_LONGEST_PROGRAM = 40
_IDLE_LABELS = {
    "tasks_waiting": "… while tasks waited",
    "no_tasks_waiting": "… with no task waiting",
    "after_last_task": "… after the last task",
}
_LEVEL_OF_STATE: dict[str, Level] = {"DONE": "ok", "FAILED": "critical", "CANCELED": "info"}


def answer(summary: Record) -> str:
    """Say how much of the allocation was put to use, how many tasks failed, and where most was lost."""
    totals = summary["totals"]
    sentences = []
    share = useful_share(summary)
    if share is not None:
        tasks = "Tasks that did not fail" if totals["failed"] else "Tasks"
        sentences.append(f"{tasks} ran for {percent(share, 1)} of the allocation.")
    if totals["failed"]:
        sentences.append(f"{totals['failed']:,} of {counted(totals['tasks'], 'task')} failed.")
    return " ".join([*sentences, summary["largest_loss"]])


def useful_core_seconds(record: Record) -> float | None:
    """The core time of the session's or a pilot's tasks, without that of the failed ones."""
    running = record["utilization"]["running"]
    if running is None:
        return None
    return float(max(0, running - record["failed_core_seconds"]))


def useful_share(record: Record) -> float | None:
    """The share of the session's or a pilot's allocation that was no loss."""
    return share_of_allocation(useful_core_seconds(record), record["utilization"])


def share_of_allocation(core_seconds: float | None, utilization: Record) -> float | None:
    """Core time as a share of what was allocated, if both are known."""
    if core_seconds is None or not utilization["allocated"]:
        return None
    return float(core_seconds / utilization["allocated"])


def counts(summary: Record) -> str:
    """Count the pilots and tasks, as in "1 pilot, 31 tasks (28 done, 3 failed)"."""
    totals = summary["totals"]
    text = f"{counted(totals['pilots'], 'pilot')}, {counted(totals['tasks'], 'task')}"
    outcomes = [f"{totals[name]:,} {name}" for name in ("done", "failed", "canceled", "unfinished") if totals[name]]
    if outcomes:
        text += f" ({', '.join(outcomes)})"
    return text


def elapsed(summary: Record) -> tuple[str, str]:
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


def allocation_table(summary: Record) -> Table:
    """List the parts of the allocation, or none if its size is unknown."""
    utilization = summary["utilization"]
    unit, unit_seconds = "Core-seconds", 1
    if (utilization["allocated"] or 0) >= 10 * 3600:
        unit, unit_seconds = "Core-hours", 3600
    rows: list[list[Cell]] = []
    if utilization["allocated"]:
        for label, core_seconds in _allocation_parts(summary).items():
            amount = None if core_seconds is None else core_seconds / unit_seconds
            rows.append([label, Figure(number(amount, 1), amount), _share(core_seconds, utilization)])
    return Table(["Allocation", unit, "Share"], rows, main_columns=(1, 2))


def _allocation_parts(summary: Record) -> dict[str, float | None]:
    utilization = summary["utilization"]
    parts = {"Useful tasks": useful_core_seconds(summary)}
    if summary["failed_core_seconds"]:
        parts["Failed tasks"] = summary["failed_core_seconds"]
    parts["Bootstrap"] = utilization["bootstrap"]
    parts["Overhead"] = utilization["overhead"]
    if summary["canceled_core_seconds"]:
        parts["… in canceled tasks"] = summary["canceled_core_seconds"]
    parts["Idle"] = utilization["idle"]
    for cause, label in _IDLE_LABELS.items():
        if summary["idle_causes"][cause]:
            parts[label] = summary["idle_causes"][cause]
    parts["Allocated"] = utilization["allocated"]
    return parts


def pilot_table(summary: Record) -> Table:
    """List each pilot's size, times and useful share."""
    rows = []
    for pilot in summary["pilots"]:
        rows.append(
            [
                pilot["id"],
                str(pilot["description"].get("resource") or UNKNOWN),
                pilot["state"] or UNKNOWN,
                figure(pilot["nodes"], number),
                figure(pilot["cores"], number),
                figure(pilot["tasks"], number),
                _time_between(pilot["submitted"], pilot["started"]),
                _time_between(pilot["started"], pilot["stopped"]),
                _share(useful_core_seconds(pilot), pilot["utilization"]),
            ]
        )
    header = ["Pilot", "Resource", "State", "Nodes", "Cores", "Tasks", "Queued", "Held", "Useful"]
    return Table(header, rows, text_columns=3, link="pilot")


def state_table(state_times: list[Record]) -> Table:
    """List how long tasks stayed in each of these states."""
    rows = []
    for state in state_times:
        row = [state["state"], figure(state["tasks"], number)]
        for key in ("median_seconds", "mean_seconds", "max_seconds", "total_seconds"):
            row.append(figure(state[key], _short_duration))
        rows.append(row)
    return Table(["Time in state", "Tasks", "Median", "Mean", "Longest", "Total"], rows)


def straggler_table(stragglers: Iterable[Outlier]) -> Table:
    """List these stragglers beside the usual time of their peers."""
    rows = [_task_row(task, figure(task["median_seconds"], duration)) for task in stragglers]
    header = ["Straggler", "Program", "Host", "Cores", "Ran", "Its peers"]
    return Table(header, rows, text_columns=3, main_columns=(4, 5))


def failure_table(failed_tasks: Iterable[Outlier]) -> Table:
    """List these failed tasks with their exit codes."""
    rows = [_task_row(task, figure(task["exit_code"], number)) for task in failed_tasks]
    header = ["Failed task", "Program", "Host", "Cores", "Ran", "Exit code"]
    return Table(header, rows, text_columns=3, main_columns=(4, 5))


def task_table(session: Session) -> Table:
    """List every task."""
    badges = {}
    rows = []
    for task in session.tasks.values():
        if task.state not in badges:
            badges[task.state] = _state_badge(task.state)
        rows.append(_task_row(outline_of(session, task), badges[task.state]))
    header = ["Task", "Program", "Host", "Cores", "Ran", "State"]
    return Table(header, rows, text_columns=3, main_columns=(4, 5), link="task")


def _state_badge(state: str | None) -> Badge:
    if state in _LEVEL_OF_STATE:
        return Badge(state.lower(), _LEVEL_OF_STATE[state])
    return Badge("unfinished", "warning")


def _task_row(task: Outlier, last_cell: Cell) -> Row:
    program = task["program"] or UNKNOWN
    details = []
    if len(program) > _LONGEST_PROGRAM:
        details.append(("Whole program", program))
        program = "…" + program[1 - _LONGEST_PROGRAM :]
    figures = [figure(task["cores"], number), figure(task["seconds"], duration)]
    return Row([task["id"], program, task["host"] or UNKNOWN, *figures, last_cell], tuple(details))


def _share(core_seconds: float | None, utilization: Record) -> Figure:
    share = share_of_allocation(core_seconds, utilization)
    return Figure(percent(share, 1), share)


def _time_between(start: float | None, end: float | None) -> Figure:
    if start and end:
        return figure(end - start, duration)
    return figure(None, duration)


def _short_duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.1f} ms"
    return duration(seconds)

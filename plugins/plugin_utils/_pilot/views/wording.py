"""The sentences and tables that the terminal and the page share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._common.formatting import UNKNOWN, counted, duration, number, percent

Summary = Mapping[str, Any]
_LOSSES = {
    "bootstrap": "bootstrap, before the agent could take tasks. Reuse a ready environment, or run longer pilots",
    "overhead": "overhead: cores kept for launching, clean-up and the agent. Give each task more work",
    "tasks_waiting": "cores left idle while tasks waited. See in which state they waited, and if they fit a node",
    "no_tasks_waiting": "cores left idle with no task waiting. Submit more tasks at once, or ask for fewer cores",
    "after_last_task": "cores left idle after the last task. Close the pilot when its work is done",
    "canceled": "tasks that were canceled before their end. Give the pilot time to finish them",
    "failed": "tasks that failed. Mend their cause before the next run",
}
_PARTS = {"bootstrap": "Bootstrap", "running": "Running tasks", "overhead": "Overhead", "idle": "Idle"}
_IDLE = {
    "tasks_waiting": "while tasks waited",
    "no_tasks_waiting": "with no task waiting",
    "after_last_task": "after the last task",
}


class Rows(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1


def core_time(core_seconds: float | None) -> str:
    if core_seconds is None:
        return UNKNOWN
    return (
        f"{number(core_seconds / 3600, 1)} core-hours" if core_seconds >= 7200 else f"{core_seconds:,.1f} core-seconds"
    )


def share(summary: Summary, core_seconds: float | None) -> str:
    allocated = summary["utilization"]["allocated"]
    return percent(core_seconds / allocated if allocated and core_seconds is not None else None, 1)


def largest_loss(summary: Summary) -> str:
    used = summary["utilization"]
    if used["running"] is None:
        return "The largest loss is unknown, because the source lacks times or sizes."
    if not used["allocated"]:
        return "No core time was allocated, so none was lost."
    losses = {"failed": summary["failed_core_seconds"], **used, **summary["idle_causes"]}
    losses["canceled"] = summary["canceled_core_seconds"] or 0
    losses["overhead"] = (used["overhead"] or 0) - losses["canceled"]
    name = max(_LOSSES, key=lambda name: losses[name] or 0)
    if not losses[name]:
        return "No core time was lost."
    cause, _, cure = _LOSSES[name].partition(". ")
    return (
        f"The largest loss, {share(summary, losses[name])} of the allocation ({core_time(losses[name])}), "
        f"was {cause}; {cure[0].lower()}{cure[1:]}."
    )


def census(summary: Summary) -> str:
    totals = summary["totals"]
    states = [f"{totals[name]:,} {name}" for name in ("done", "failed", "canceled", "unfinished") if totals[name]]
    tasks = counted(totals["tasks"], "task") + (f" ({', '.join(states)})" if states else "")
    return f"{counted(totals['pilots'], 'pilot')}, {tasks}"


def elapsed(summary: Summary) -> tuple[str, str]:
    return duration(summary["elapsed_seconds"]), "to completion" if summary["complete"] else "until the last record"


def rate(per_second: float | None) -> str:
    if per_second is None:
        return UNKNOWN
    length, unit = next(((n, u) for n, u in ((1, "second"), (60, "minute")) if per_second * n >= 1), (3600, "hour"))
    return f"{per_second * length:,.1f} per {unit}"


def allocation_rows(summary: Summary) -> Rows:
    used = summary["utilization"]
    length, unit = (3600, "Core-hours") if (used["allocated"] or 0) >= 36000 else (1, "Core-seconds")
    parts = [(label, used[name]) for name, label in _PARTS.items()]
    if canceled := summary["canceled_core_seconds"]:
        parts.insert(list(_PARTS).index("overhead") + 1, ("… in canceled tasks", canceled))
    parts += [(f"… {label}", part) for name, label in _IDLE.items() if (part := summary["idle_causes"][name])]
    rows = [
        [label, number(part and part / length, 1), share(summary, part)]
        for label, part in [*parts, ("Allocated", used["allocated"])]
    ]
    return Rows(["Allocation", unit, "Share"], rows if used["allocated"] else [])


def pilot_rows(summary: Summary) -> Rows:
    def between(pilot: Summary, first: str, second: str) -> str:
        return duration(pilot[second] - pilot[first] if pilot[first] and pilot[second] else None)

    rows = [
        [
            pilot["id"],
            str(pilot["description"].get("resource") or UNKNOWN),
            pilot["state"] or UNKNOWN,
            *(number(pilot[name]) for name in ("nodes", "cores", "tasks")),
            between(pilot, "submitted", "started"),
            between(pilot, "started", "stopped"),
            share(pilot, pilot["utilization"]["running"]),
        ]
        for pilot in summary["pilots"]
    ]
    return Rows(["Pilot", "Resource", "State", "Nodes", "Cores", "Tasks", "Queued", "Held", "Running"], rows, 3)


def state_rows(states: list[Summary]) -> Rows:
    figures = ("median", "mean", "max", "total")
    rows = [
        [row["state"], number(row["tasks"]), *(_time(row[f"{name}_seconds"]) for name in figures)] for row in states
    ]
    return Rows(["Time in state", "Tasks", "Median", "Mean", "Longest", "Total"], rows)


def straggler_rows(summary: Summary, most: int) -> Rows:
    rows = [[*_task_cells(each), duration(each["median_seconds"])] for each in summary["stragglers"][:most]]
    return Rows(["Straggler", "Program", "Host", "Cores", "Ran", "Its peers"], rows, 3)


def failure_rows(summary: Summary, most: int) -> Rows:
    rows = [[*_task_cells(each), number(each["exit_code"])] for each in summary["failed_tasks"][:most]]
    return Rows(["Failed task", "Program", "Host", "Cores", "Ran", "Exit code"], rows, 3)


def _task_cells(task: Summary) -> list[str]:
    program = task["program"] or UNKNOWN
    program = program if len(program) <= 40 else "…" + program[-39:]
    return [task["id"], program, task["host"] or UNKNOWN, number(task["cores"]), duration(task["seconds"])]


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else duration(seconds)

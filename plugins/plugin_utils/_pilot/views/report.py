"""Turns a session into its files and its result."""

import json
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path

from ..._common.files import OutputFolder
from ..analysis.activity import Activity
from ..analysis.placement import place_tasks
from ..analysis.summary import Summary, summarise, task_record
from ..model import Session, Task
from .page import page_html
from .timeline import write_pilot_trace

MAX_LISTED = 1000
_ENCODER = json.JSONEncoder(allow_nan=False, separators=(",", ":"))


def report(session: Session, dest: OutputFolder | None) -> Summary:
    """Write the files if there is a folder for them, and return the result, whose lists are cut short."""
    activity = Activity.of(session)
    summary = summarise(session, activity)
    if dest:
        placements = place_tasks(session)
        with dest.report("pilot_profile"):
            dest.produce("profile.json", partial(write_profile, summary, session.tasks.values()))
            dest.write_text("report.html", page_html(session, summary, activity, placements))
            dest.produce("trace.json", partial(write_pilot_trace, session, placements))

    result: Summary = summary | {
        "tasks": [task_record(task) for task in islice(session.tasks.values(), MAX_LISTED)],
        "stragglers": summary["stragglers"][:MAX_LISTED],
        "failed_tasks": summary["failed_tasks"][:MAX_LISTED],
        "tasks_truncated": len(session.tasks) > MAX_LISTED,
    }
    if result["tasks_truncated"]:
        cure = "profile.json has them all" if dest else "set dest to get them all in profile.json"
        result["notes"].append(f"The result lists {MAX_LISTED:,} of {len(session.tasks):,} tasks; {cure}.")
    return result


def write_profile(summary: Summary, tasks: Iterable[Task], path: Path) -> None:
    """Write profile.json with a line for each key and then for each task, so that the text is never all in memory."""
    with path.open("w", encoding="ascii") as file:
        file.write("{\n")
        for key, value in summary.items():
            file.write(f'"{key}":{_ENCODER.encode(value)},\n')
        file.write('"tasks":[')
        separator = "\n"
        for task in tasks:
            file.write(separator + _ENCODER.encode(task_record(task)))
            separator = ",\n"
        file.write("\n]}\n")

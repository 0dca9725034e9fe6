"""From a session to its files and its result."""

import json
from itertools import islice
from pathlib import Path

from .._report.files import OutputFolder
from . import page
from .analysis import Summary, summarise, task_record
from .model import Session
from .placement import place
from .spans import write_trace

MAX_LISTED = 1000


def report(session: Session, dest: OutputFolder | None) -> Summary:
    summary = summarise(session)
    if dest:
        placements = place(session)

        def write_spans(draft: Path) -> None:
            with draft.open("w", encoding="utf-8") as file:
                write_trace(session, placements, file)

        dest.write_text("report.html", page.render(session, summary, placements))
        dest.produce("profile.json", lambda draft: _write_json(session, summary, draft))
        dest.produce("trace.json", write_spans)
    result = summary | {
        "tasks": [task_record(task) for task in islice(session.tasks.values(), MAX_LISTED)],
        "stragglers": summary["stragglers"][:MAX_LISTED],
        "failed_tasks": summary["failed_tasks"][:MAX_LISTED],
        "tasks_truncated": len(session.tasks) > MAX_LISTED,
    }
    if result["tasks_truncated"]:
        rest = "profile.json has them all" if dest else "set dest to get them all in profile.json"
        result["notes"] = [
            *summary["notes"],
            f"The result lists {MAX_LISTED:,} of {len(session.tasks):,} tasks; {rest}.",
        ]
    return result


def _write_json(session: Session, summary: Summary, path: Path) -> None:
    """A line for each key and for each task."""
    encode = json.JSONEncoder(allow_nan=False, check_circular=False, separators=(",", ":")).encode
    with path.open("w", encoding="utf-8") as file:
        file.write("{\n")
        file.writelines(f'"{key}":{encode(value)},\n' for key, value in summary.items())
        file.write('"tasks":[')
        for index, task in enumerate(session.tasks.values()):
            file.write((",\n" if index else "\n") + encode(task_record(task)))
        file.write("\n]}\n")

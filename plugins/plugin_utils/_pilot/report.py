"""From a session to its files and its result."""

import io
import json
from itertools import islice
from pathlib import Path

from .._report.files import OutputFolder
from . import page
from .analysis import Summary, summarise, task_record
from .aside import aside
from .model import Session
from .placement import place
from .spans import write_trace

MAX_LISTED = 1000


def report(session: Session, dest: OutputFolder | None) -> Summary:
    summary = summarise(session)
    if dest:
        with aside(lambda: _drawn(session, summary), len(session.tasks) > MAX_LISTED) as drawn:
            dest.produce("profile.json", lambda draft: _write_json(session, summary, draft))
            for name, text in drawn().items():
                dest.write_text(name, text)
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


def _drawn(session: Session, summary: Summary) -> dict[str, str]:
    placements, trace = place(session), io.StringIO()
    write_trace(session, placements, trace)
    return {"report.html": page.render(session, summary, placements), "trace.json": trace.getvalue()}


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

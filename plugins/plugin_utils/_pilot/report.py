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
_encode = json.JSONEncoder(allow_nan=False, check_circular=False, separators=(",", ":")).encode


def report(session: Session, dest: OutputFolder | None) -> Summary:
    summary = _write_files(session, dest) if dest else summarise(session)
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


def _write_files(session: Session, dest: OutputFolder) -> Summary:
    with aside(lambda: _task_lines(session), len(session.tasks) > MAX_LISTED) as task_lines:
        summary, placements, trace = summarise(session), place(session), io.StringIO()
        html = page.render(session, summary, placements)
        write_trace(session, placements, trace)
        dest.produce("profile.json", lambda draft: _write_json(summary, task_lines(), draft))
    dest.write_text("report.html", html)
    dest.write_text("trace.json", trace.getvalue())
    return summary


def _task_lines(session: Session) -> list[str]:
    return [_encode(task_record(task)) for task in session.tasks.values()]


def _write_json(summary: Summary, task_lines: list[str], path: Path) -> None:
    """A line for each key and for each task."""
    with path.open("w", encoding="utf-8") as file:
        file.write("{\n")
        file.writelines(f'"{key}":{_encode(value)},\n' for key, value in summary.items())
        file.write('"tasks":[')
        file.writelines((",\n" if index else "\n") + line for index, line in enumerate(task_lines))
        file.write("\n]}\n")

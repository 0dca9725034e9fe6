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
from .placement import Placement, place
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
    is_large = len(session.tasks) > MAX_LISTED
    with aside(lambda: _task_lines(session), is_large) as task_lines:
        placements = place(session)
        with aside(lambda: _trace(session, placements), is_large) as trace:
            summary = summarise(session)
            html = page.render(session, summary, placements)
            dest.produce("profile.json", lambda draft: _write_json(summary, task_lines(), draft))
            dest.write_text("report.html", html)
            dest.write_text("trace.json", trace())
    return summary


def _trace(session: Session, placements: list[Placement]) -> str:
    write_trace(session, placements, text := io.StringIO())
    return text.getvalue()


def _task_lines(session: Session) -> list[bytes]:
    return [
        f"{',' if index else ''}\n{_encode(task_record(task))}".encode()
        for index, task in enumerate(session.tasks.values())
    ]


def _write_json(summary: Summary, task_lines: list[bytes], path: Path) -> None:
    """A line for each key and for each task."""
    keys = "".join(f'"{key}":{_encode(value)},\n' for key, value in summary.items())
    with path.open("wb", buffering=2**20) as file:
        file.writelines([f'{{\n{keys}"tasks":['.encode(), *task_lines, b"\n]}\n"])

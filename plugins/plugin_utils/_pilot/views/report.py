"""From a session to its files and its result."""

import io
from itertools import islice

from ..._common.files import OutputFolder
from ..._report.page import Block
from ..analysis.placement import place
from ..analysis.summary import Summary, summarise, task_record
from ..aside import aside
from ..model import Session
from . import page
from .profile_json import write_profile
from .spans import write_trace

MAX_LISTED = 1000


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
    with aside(lambda: _drawn(session), len(session.tasks) > MAX_LISTED) as drawn:
        summary = summarise(session)
        dest.produce("profile.json", lambda draft: write_profile(summary, session.tasks.values(), draft))
        timeline, trace = drawn()
    dest.write_text("report.html", page.render(session, summary, timeline))
    dest.write_text("trace.json", trace)
    return summary


def _drawn(session: Session) -> tuple[list[Block], str]:
    placements = place(session)
    write_trace(session, placements, trace := io.StringIO())
    return list(page.timeline_section(session, placements)), trace.getvalue()

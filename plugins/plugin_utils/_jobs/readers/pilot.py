"""The tasks of a RADICAL-Pilot session, as runs."""

import re
from collections.abc import Iterator

from ..._pilot.model import FINAL_STATES, Session, Task
from ..._pilot.readers.loading import load_session
from ..sources import Source
from .base import Reading, ReadOptions, Rejected, as_pieces, named_fields
from .json_stream import as_fields, is_json

_COLUMNS = (
    *("kind", "id", "cluster", "name", "project", "queue", "state"),
    *("submitted", "started", "stopped", "nodes", "cores", "gpus", "mib"),
)
_STATES = {"DONE": "COMPLETED", "CANCELED": "CANCELLED"}
# Tasks may last under a second, so the run time keeps its fraction.
_QUERY = f"""
    select position, kind, id, cluster, name, project, queue, state,
        number(stopped) - number(started) as run_seconds, number(mib) * 1048576 as requested_memory_bytes,
        floor(number(submitted)) as submitted, floor(number(started)) as started, floor(number(stopped)) as ended,
        number(nodes) as nodes, number(cores) as cores, number(gpus) as gpus
    from ({named_fields(_COLUMNS, _COLUMNS)})
"""


def recognises(head: str) -> bool:
    return is_json(head) and bool(re.search(r'"([put]mgr|pilotmanager|unitmanager)"\s*:', head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    session = load_session(source.database or source.path, source.sandbox, source.session_id, None, source.task_cores)
    source.warnings += [f"{source}: {note}" for note in session.notes_on_skipped]
    return Reading(_QUERY, as_pieces(_records(session)))


def _records(session: Session) -> Iterator[tuple[int, list[str]] | Rejected]:
    """A session has no lines, so a task's number stands for one."""
    for number, task in enumerate(session.tasks.values(), 1):
        kind = "unfinished" if task.state not in FINAL_STATES else "run" if task.started else "never_started"
        if task.is_untimed:
            yield Rejected(number, "the task's times are not here; give the profiles as sandbox", task.id.encode())
        elif kind == "run" and task.cores is None:
            yield Rejected(number, "the task's cores are not here; give sandbox or task_cores", task.id.encode())
        else:
            yield number, as_fields(_fields(session, task) | {"kind": kind}, _COLUMNS)


def _fields(session: Session, task: Task) -> dict[str, object]:
    pilot = session.pilots.get(task.pilot or "")
    place, asked = pilot.description if pilot else {}, task.description
    ranks = asked.get("ranks") or asked.get("cpu_processes") or 1
    mib = asked.get("mem_per_rank") or asked.get("mem_per_process")
    return {
        "id": f"{session.id}/{task.id}",
        "cluster": place.get("resource"),
        "name": task.program.rpartition("/")[2],
        "project": place.get("project"),
        "queue": place.get("queue"),
        "state": _STATES.get(task.state or "", task.state),
        "submitted": task.submitted,
        "started": task.started,
        "stopped": task.started and session.end_of(task),
        "nodes": len({location.rpartition(":")[0] for location in task.locations}) if task.locations else None,
        "cores": task.cores,
        "gpus": task.gpus,
        "mib": mib * ranks if isinstance(mib, int | float) and isinstance(ranks, int) else None,
    }

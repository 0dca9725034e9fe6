"""The tasks of a RADICAL-Pilot session as runs, for the actions that read job logs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..._common.errors import InsightError
from ..._jobs.readers.base import Reading, ReadOptions, Record, Rejected, as_fields, as_pieces, named_fields
from ..._jobs.readers.json_records import is_json
from ..._jobs.sources import Source
from ..model import FINAL_STATES, Session, Task
from .folder import is_session_folder
from .loading import load_session
from .mongo import DEFAULT_DATABASE, Database
from .values import as_number, refuse_url

_MANAGER_KEY = re.compile(r'"([put]mgr|pilotmanager|unitmanager)"\s*:')
_STATES = {"DONE": "COMPLETED", "CANCELED": "CANCELLED"}
_LABELS = ("skip_reason", "id", "cluster", "name", "project", "queue", "state", "node_list")
_COLUMNS = (*_LABELS, "submitted", "started", "stopped", "nodes", "cores", "gpus", "memory_mib", "exit_code")
_QUERY = f"""
    select position, id, cluster, name, project, queue, state, node_list,
        nullif(skip_reason, '') as skip_reason,
        number(stopped) - number(started) as run_seconds,  -- Tasks may last under a second, so it keeps its fraction.
        floor(number(submitted)) as submitted,
        floor(number(started)) as started,
        floor(number(stopped)) as ended,
        number(nodes) as nodes,
        number(cores) as cores,
        number(gpus) as gpus,
        -- Python gives minus the number of a signal.
        case when number(exit_code) < 0 then 128 - number(exit_code) else number(exit_code) end as exit_code,
        number(memory_mib) * 1048576 as requested_memory_bytes
    from ({named_fields(_COLUMNS, _COLUMNS)})
"""


class PilotFormat:
    """The `OutsideFormat` of sessions, which may be files, folders or in a MongoDB."""

    name = "pilot"
    entry_keys: Sequence[str] = ("sandbox", "session_id", "database_name", "database_url", "task_cores")

    def log_named_by(self, entry: Mapping[str, str]) -> Path | None:
        """Check an entry of `src`. It names one session if it has a database, or a folder and a session's id."""
        if ("path" in entry) == ("database_url" in entry):
            raise InsightError("src: an entry is empty, or has both path and database_url. Give it one of them.")
        for key, value in entry.items():
            if key != "database_url":
                refuse_url(value)
        if not entry.get("task_cores", "1").isdecimal():
            raise InsightError(f"src: task_cores is {entry['task_cores']!r}. Give a whole number.")
        if "database_url" in entry:
            return Path(entry.get("session_id", ""))  # Messages call the session so.
        folder = Path(entry["path"]).expanduser()
        if "session_id" in entry and folder.is_dir():
            return folder.absolute()
        return None

    def is_log_folder(self, path: Path) -> bool:
        """Say whether a folder is a session's."""
        return is_session_folder(path)

    def is_read_with_a_folder(self, path: Path) -> bool:
        """Say whether a file is the dump of the session in the folder beside it."""
        return path.suffix == ".json" and is_session_folder(path.with_suffix(""))

    def recognises(self, head: str) -> bool:
        """Look for a manager in a session's dump."""
        return is_json(head) and bool(_MANAGER_KEY.search(head))

    def read(self, source: Source, head: str, options: ReadOptions) -> Reading:
        """Read a run from each task."""
        session = _load(source)
        for note in session.notes_on_skipped:
            source.warnings.append(f"{source}: {note}")
        return Reading(_QUERY, as_pieces(_records(session)))


def _load(source: Source) -> Session:
    entry = source.entry
    session_id = entry.get("session_id")
    origin: Path | Database = source.path
    if "database_url" in entry:
        origin = Database(entry["database_url"], session_id, entry.get("database_name", DEFAULT_DATABASE))
    sandbox = None
    if "sandbox" in entry:
        sandbox = Path(entry["sandbox"]).expanduser()
    task_cores = int(entry.get("task_cores", 0)) or None
    return load_session(origin, sandbox, session_id, task_cores=task_cores, encoding=source.encoding)


def _records(session: Session) -> Iterator[Record | Rejected]:
    """Give a record for each task. A session has no lines, so the task's number stands for one."""
    for number, task in enumerate(session.tasks.values(), start=1):
        if task.is_untimed:
            yield Rejected(number, "the task's times are not here; give the profiles as sandbox", task.id.encode())
        elif task.cores is None and not _skip_reason(task):
            yield Rejected(number, "the task's cores are not here; give sandbox or task_cores", task.id.encode())
        else:
            yield Record(number, as_fields(_values(session, task), _COLUMNS))


def _skip_reason(task: Task) -> str | None:
    if task.state not in FINAL_STATES:
        return "unfinished"
    if not task.started:
        return "never_started"
    return None


def _values(session: Session, task: Task) -> dict[str, object]:
    values: dict[str, object] = {
        "skip_reason": _skip_reason(task),
        "id": f"{session.id}/{task.id}",
        "name": task.program.rpartition("/")[2],
        "state": _STATES.get(task.state or "", task.state),
        "submitted": task.submitted,
        "started": task.started,
        "stopped": task.started and session.end_of(task),
        "cores": task.cores,
        "gpus": task.gpus,
        "exit_code": task.exit_code,
        "memory_mib": _requested_mib(task),
    }
    pilot = session.pilots.get(task.pilot or "")
    if pilot:
        values["cluster"] = pilot.description.get("resource")
        values["project"] = pilot.description.get("project")
        values["queue"] = pilot.description.get("queue")
    if task.locations:  # Each is a node and a core, with a colon between.
        hosts = {location.rpartition(":")[0] for location in task.locations}
        values["nodes"] = len(hosts)
        values["node_list"] = ",".join(sorted(hosts))
    return values


def _requested_mib(task: Task) -> float | None:
    """Return the memory that a task asked for. Older versions call a rank a process."""
    description = task.description
    ranks = as_number(description.get("ranks")) or as_number(description.get("cpu_processes")) or 1
    mib_per_rank = as_number(description.get("mem_per_rank")) or as_number(description.get("mem_per_process"))
    if mib_per_rank:
        return mib_per_rank * ranks
    return None

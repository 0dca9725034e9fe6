"""Loads a whole session from any source, fills the gaps that can be filled, and notes the others."""

import os
from pathlib import Path

from ..._common.errors import InsightError
from ..._common.formatting import counted
from ..model import Pilot, Session, Task, final_state_time
from .documents import add_documents, documents_in
from .folder import add_folders, listed_sessions, sessions_under
from .mongo import Database, read_database

_WHY_SIZES_LACK = "Sizes are saved when a session closes, and until then are only in the pilot's sandbox"


def load_session(
    source: Path | Database,
    sandbox: Path | None = None,
    session_id: str | None = None,
    pilot_cores: int | None = None,
    task_cores: int | None = None,
    encoding: str | None = None,
) -> Session:
    """Read a session from a folder, a JSON dump or a database. The two sizes stand in where the source has none."""
    session = _read(source, sandbox, session_id, encoding)
    if not session.pilots and not session.tasks:
        where = f"The session {session.id}" if isinstance(source, Database) else source
        cure = "Check that it is from a RADICAL-Pilot session that got as far as submitting one."
        raise InsightError(" ".join([f"{where}: it records no pilot and no task.", *session.notes, cure]))
    session.pilots = dict(sorted(session.pilots.items()))
    session.tasks = dict(sorted(session.tasks.items()))
    _settle_times(session)
    _size_pilots(session, pilot_cores)
    _size_tasks(session, task_cores)
    _note_gaps(session)
    return session


def _read(source: Path | Database, sandbox: Path | None, session_id: str | None, encoding: str | None) -> Session:
    folders = []
    if isinstance(source, Database):
        session = read_database(source)
        session_id = session.id
    elif source.is_dir():
        folders.append(_session_folder(source, session_id))
        session = Session(folders[0].name)
    else:
        session = _read_dump(source, encoding)
    if sandbox:
        _check_exists(sandbox)
        if not sandbox.is_dir():
            raise InsightError(f"{sandbox}: this is not a folder. Give the session's sandbox.")
        folders.append(_session_folder(sandbox, session.id))

    where: Path | Database = source
    if folders:
        add_folders(session, folders, encoding)
        where = folders[0]
        if session_id == where.name:  # A folder may have been renamed, and then goes by either name.
            return session
    if session_id and session_id != session.id:
        raise InsightError(f"{where}: there is no session {session_id} here, only {session.id}. Check session_id.")
    return session


def _read_dump(path: Path, encoding: str | None) -> Session:
    _check_exists(path)
    if path.suffix == ".prof":
        raise InsightError(f"{path}: this is one profile of many. Give the session's folder.")
    session = Session(path.name.partition(".json")[0])
    session.id = add_documents(session, path, documents_in(path, encoding)) or session.id
    return session


def _check_exists(path: Path) -> None:
    if not path.is_dir() and not path.is_file():
        raise InsightError(f"{path}: no such file or folder. Check it; a relative path starts at {os.getcwd()}.")


def _session_folder(path: Path, session_id: str | None) -> Path:
    """Return the folder itself, or the one session in it, or the session with this id."""
    folders = sessions_under(path) or [path]
    if len(folders) == 1:
        return folders[0]
    folder_of_name = {folder.name: folder for folder in folders}
    if session_id and session_id in folder_of_name:
        return folder_of_name[session_id]
    fault = f"there is no session {session_id} among its" if session_id else "it holds"
    raise InsightError(f"{path}: {fault} {listed_sessions(folder_of_name)}. Choose one with session_id.")


def _settle_times(session: Session) -> None:
    """Make the times of the tasks, the pilots and the session agree with each other."""
    backwards = sum(map(_was_created_late, session.tasks.values()))
    last_run_of_pilot: dict[str | None, float] = {}
    for task in session.tasks.values():
        if not task.started:
            continue
        if not task.pilot and len(session.pilots) == 1:
            [task.pilot] = session.pilots
        _stop_with_pilot(task, session.pilots.get(task.pilot or ""))
        if task.stopped and task.stopped < task.started:
            task.stopped = task.started
            backwards += 1
        last_run_of_pilot[task.pilot] = max(last_run_of_pilot.get(task.pilot, 0), task.stopped or task.started)

    session.cover(*_recorded_times(session), *last_run_of_pilot.values())
    for pilot in session.pilots.values():
        if pilot.started:
            last_record = pilot.last_seen or session.end or 0
            pilot.last_seen = max(last_record, last_run_of_pilot.get(pilot.id, 0))
    if backwards:
        session.notes.append(
            f"The times of {counted(backwards, 'task')} run backwards, so the hosts' clocks differ. "
            "They are not corrected, and a negative run time counts as 0."
        )


def _was_created_late(task: Task) -> bool:
    return "NEW" in task.states and task.states["NEW"] > min(task.states.values())


def _stop_with_pilot(task: Task, pilot: Pilot | None) -> None:
    """The client may learn only much later that a task died with its pilot."""
    if not (pilot and pilot.stopped and task.started and task.stopped):
        return
    if task.state != "DONE" and task.stopped == final_state_time(task.states):
        task.stopped = max(task.started, min(task.stopped, pilot.stopped))


def _recorded_times(session: Session) -> list[float | None]:
    times: list[float | None] = []
    for task in session.tasks.values():
        times += task.states.values()
    for pilot in session.pilots.values():
        times += [*pilot.states.values(), pilot.submitted, pilot.started, pilot.stopped]
    return times


def _size_pilots(session: Session, pilot_cores: int | None) -> None:
    unsized = [pilot for pilot in session.pilots.values() if pilot.cores is None]
    if not unsized:
        return
    for pilot in unsized:
        pilot.cores = pilot_cores or pilot.requested_cores
    unknown = sum(pilot.cores is None for pilot in unsized)
    if unknown:
        note = f"The cores of {counted(unknown, 'pilot')} are unknown. {_WHY_SIZES_LACK}: give sandbox or pilot_cores."
    elif pilot_cores:
        note = f"The cores of {counted(len(unsized), 'pilot')} are taken from pilot_cores."
    else:
        note = (
            f"The cores of {counted(len(unsized), 'pilot')} are those asked for. If the batch system gave whole "
            "nodes, the allocation was larger: give pilot_cores."
        )
    session.notes.append(note)


def _size_tasks(session: Session, task_cores: int | None) -> None:
    unsized = 0
    for task in session.tasks.values():
        if task.cores is None and (task.started or task_cores):
            task.cores = task_cores
            unsized += 1
    tasks = counted(unsized, "task")
    if unsized and task_cores:
        session.notes.append(f"The cores of {tasks} are taken from task_cores.")
    elif unsized:
        session.notes.append(f"The cores of {tasks} are unknown. {_WHY_SIZES_LACK}: give sandbox or task_cores.")


def _note_gaps(session: Session) -> None:
    """Add a note for each thing that the figures must do without."""
    if not session.is_complete:
        session.notes.append(
            "The session was killed or is still going. A pilot with no end counts up to its last record, "
            "and a task with no end as long as its pilot."
        )
    _note_missing_times(session)
    _note_missing_phases(session)
    without_pilot = sum(bool(task.started) for task in session.tasks_by_pilot()[None])
    if without_pilot:
        session.notes.append(
            f"The pilot of {counted(without_pilot, 'task')} that ran is not recorded, "
            "so the split of core time is null."
        )
    if any(str(task.description.get("mode")).startswith("raptor.") for task in session.tasks.values()):
        session.notes.append(
            "RAPTOR masters and workers count as running tasks, beside the tasks that run inside them."
        )


def _note_missing_times(session: Session) -> None:
    untimed = sum(task.is_untimed for task in session.tasks.values())
    if session.layout == "typed":
        session.notes.append(
            "These documents list states without times, so the times are null. They are in the session's "
            "profiles: give that folder as sandbox."
        )
    elif untimed:
        session.notes.append(
            f"There are no run times for {counted(untimed, 'finished task')}, which the figures leave out. "
            "If the pilots' profiles were not fetched, give their folder as sandbox."
        )


def _note_missing_phases(session: Session) -> None:
    if session.layout == "nested":
        session.notes.append(
            "This layout records no bootstrap and no scheduling, so overhead holds only canceled tasks, or is null."
        )
    elif session.layout == "flat":
        session.notes.append(
            "This layout does not record bootstrap, so that is null, and the allocation counts from the active state."
        )
    elif any(pilot.started and pilot.started == pilot.active for pilot in session.pilots.values()):
        session.notes.append(
            "A pilot has no bootstrap_0.prof, so its allocation counts from its active state, without bootstrap."
        )
    if session.layout in ("nested", "flat"):
        session.notes.append("A task's run time is that of its executing state, which includes the launch.")

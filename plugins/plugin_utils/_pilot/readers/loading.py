"""From any source to a whole session, with notes on what the source does not hold."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..._common.errors import InsightError
from ..._common.formatting import counted
from ..model import FINAL_STATES, Session, ended
from .documents import add_documents
from .folder import add_folders, several
from .json_documents import documents_in
from .mongo import Database, read_database
from .recognition import sessions_under


@contextmanager
def without_collector() -> Iterator[None]:
    """A session is millions of objects and no cycles, which Python's collector would search again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def load_session(
    source: Path | Database,
    sandbox: Path | None = None,
    session_id: str | None = None,
    pilot_cores: int | None = None,
    task_cores: int | None = None,
) -> Session:
    """The two sizes stand in where the source has none."""
    with without_collector():
        session = _read(source, sandbox, session_id)
        if not session.pilots and not session.tasks:
            place = f"The session {session.id}" if isinstance(source, Database) else source
            raise InsightError(
                f"{place}: it records no pilot and no task. {' '.join(session.notes)} Check that it is from a "
                "RADICAL-Pilot session that got as far as submitting one.".replace("  ", " ")
            )
        session.pilots = dict(sorted(session.pilots.items()))
        session.tasks = {name: session.tasks[name] for name in sorted(session.tasks)}
        _settle_times(session)
        session.notes += [*_settle_sizes(session, pilot_cores, task_cores), *_gaps(session)]
    return session


def is_complete(session: Session) -> bool:
    return all(task.state in FINAL_STATES for task in session.tasks.values()) and all(
        pilot.stopped or (pilot.state in FINAL_STATES and not pilot.started) for pilot in session.pilots.values()
    )


def _read(source: Path | Database, sandbox: Path | None, session_id: str | None) -> Session:
    folders = []
    if isinstance(source, Database):
        session = read_database(source)
    elif _existing(source).is_dir():
        folders = [_session_folder(source, session_id)]
        session = Session(folders[0].name)
    else:
        if source.suffix == ".prof":
            raise InsightError(f"{source}: this is one profile of many. Give the session's folder.")
        session = Session(source.name.partition(".json")[0])
        session.id = add_documents(session, source, documents_in(source)) or session.id
    if sandbox:
        if not _existing(sandbox).is_dir():
            raise InsightError(f"{sandbox}: this is not a folder. Give the session's sandbox.")
        folders.append(_session_folder(sandbox, session.id))
    expected = session.id if isinstance(source, Database) else session_id
    if folders:
        add_folders(session, folders)
    if expected and expected not in (session.id, *(folder.name for folder in folders[:1])):
        place = folders[0] if folders else source
        raise InsightError(f"{place}: there is no session {expected} here, only {session.id}. Check session_id.")
    return session


def _existing(path: Path) -> Path:
    if not path.is_dir() and not path.is_file():
        raise InsightError(f"{path}: no such file or folder. Check it; a relative path starts at {os.getcwd()}.")
    return path


def _session_folder(path: Path, session_id: str | None) -> Path:
    """The folder itself, or the one session in it."""
    found = sessions_under(path) or [path]
    chosen = found if len(found) == 1 else [folder for folder in found if folder.name == session_id]
    if not chosen:
        fault = f"there is no session {session_id} among its" if session_id else "it holds"
        raise InsightError(f"{path}: {fault} {several(each.name for each in found)}. Choose one with session_id.")
    return chosen[0]


def _settle_times(session: Session) -> None:
    only_pilot = next(iter(session.pilots)) if len(session.pilots) == 1 else None
    latest: dict[str | None, float] = {}
    backwards, instants = 0, []
    for task in session.tasks.values():
        if task.started:
            task.pilot = task.pilot or only_pilot
            pilot = session.pilots.get(task.pilot or "")
            # The client may learn only much later that a task died with its pilot.
            if pilot and pilot.stopped and task.stopped and task.state != "DONE" and task.stopped == ended(task.states):
                task.stopped = max(task.started, min(task.stopped, pilot.stopped))
            if task.stopped and task.stopped < task.started:
                task.stopped, backwards = task.started, backwards + 1
            latest[task.pilot] = max(latest.get(task.pilot, 0), task.stopped or task.started)
        if states := task.states.values():
            instants += [next(iter(states)), next(reversed(states))]
            backwards += "NEW" in task.states and task.states["NEW"] > instants[-2]
    for pilot in session.pilots.values():
        instants += [*pilot.states.values(), *filter(None, (pilot.submitted, pilot.started, pilot.stopped))]
    session.cover(*instants, *latest.values())
    for pilot in session.pilots.values():
        if pilot.started:
            pilot.last_seen = max(pilot.last_seen or session.end or 0, latest.get(pilot.id, 0))
    if backwards:
        session.notes.append(
            f"The times of {counted(backwards, 'task')} run backwards, so the hosts' clocks differ. "
            "They are not corrected, and a negative run time counts as 0."
        )


def _settle_sizes(session: Session, pilot_cores: int | None, task_cores: int | None) -> Iterator[str]:
    unsized = [pilot for pilot in session.pilots.values() if pilot.cores is None]
    for pilot in unsized:
        pilot.cores = pilot_cores or pilot.requested_cores
    lack = "Sizes are saved when a session closes, and until then are only in the pilot's sandbox"
    if unknown := sum(pilot.cores is None for pilot in unsized):
        yield f"The cores of {counted(unknown, 'pilot')} are unknown. {lack}: give sandbox or pilot_cores."
    elif unsized and pilot_cores:
        yield f"The cores of {counted(len(unsized), 'pilot')} are taken from pilot_cores."
    elif unsized:
        yield (
            f"The cores of {counted(len(unsized), 'pilot')} are those asked for. If the batch system gave whole "
            "nodes, the allocation was larger: give pilot_cores."
        )
    if tasks := [task for task in session.tasks.values() if task.cores is None and (task.started or task_cores)]:
        for task in tasks:
            task.cores = task_cores
        yield f"The cores of {counted(len(tasks), 'task')} " + (
            "are taken from task_cores." if task_cores else f"are unknown. {lack}: give sandbox or task_cores."
        )


def _gaps(session: Session) -> Iterator[str]:
    tasks = session.tasks.values()
    if not is_complete(session):
        yield (
            "The session was killed or is still going. A pilot with no end counts up to its last record, "
            "and a task with no end as long as its pilot."
        )
    if session.layout == "typed":
        yield (
            "These documents list states without times, so the times are null. They are in the session's "
            "profiles: give that folder as sandbox."
        )
    elif untimed := sum(task.is_untimed for task in tasks):
        yield (
            f"There are no run times for {counted(untimed, 'finished task')}, which the figures leave out. "
            "If the pilots' profiles were not fetched, give their folder as sandbox."
        )
    if session.layout == "nested":
        yield "This layout records no bootstrap and no scheduling, so overhead holds only canceled tasks, or is null."
    elif session.layout == "flat":
        yield "This layout does not record bootstrap, so that is null, and the allocation counts from the active state."
    elif any(pilot.started and pilot.started == pilot.active for pilot in session.pilots.values()):
        yield "A pilot has no bootstrap_0.prof, so its allocation counts from its active state, without bootstrap."
    if session.layout in ("nested", "flat"):
        yield "A task's run time is that of its executing state, which includes the launch."
    if strays := sum(bool(task.started) and task.pilot not in session.pilots for task in tasks):
        yield f"The pilot of {counted(strays, 'task')} that ran is not recorded, so the split of core time is null."
    if any(str(task.description.get("mode")).startswith("raptor.") for task in tasks):
        yield "RAPTOR masters and workers count as running tasks, beside the tasks that run inside them."

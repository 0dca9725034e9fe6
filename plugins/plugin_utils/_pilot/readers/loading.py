"""Loads a whole session from any source."""

import os
from pathlib import Path

from ..._common.errors import InsightError
from ..model import Session
from .documents import add_documents, documents_in
from .files import sessions_under
from .folder import add_folders, listed_sessions
from .gaps import note_gaps, settle_sizes, settle_times
from .mongo import Database, read_database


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
        place = f"The session {session.id}" if isinstance(source, Database) else source
        cure = "Check that it is from a RADICAL-Pilot session that got as far as submitting one."
        raise InsightError(" ".join([f"{place}: it records no pilot and no task.", *session.notes, cure]))
    session.pilots = dict(sorted(session.pilots.items()))
    session.tasks = dict(sorted(session.tasks.items()))
    settle_times(session)
    settle_sizes(session, pilot_cores, task_cores)
    note_gaps(session)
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

    place: Path | Database = source
    if folders:
        add_folders(session, folders, encoding)
        place = folders[0]
        if session_id == place.name:  # A folder may have been renamed, and then goes by either name.
            return session
    if session_id and session_id != session.id:
        raise InsightError(f"{place}: there is no session {session_id} here, only {session.id}. Check session_id.")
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

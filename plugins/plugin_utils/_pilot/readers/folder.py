"""Recognises a session's folder or its sandbox, and finds and reads the files that matter under it."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from ..._common.documents import read_json
from ..._common.errors import InsightError, require
from ..._common.formatting import counted
from ..._common.text import open_text
from ..model import Pilot, Session, Task
from .documents import add_documents, documents_in
from .profiles import Profiles, add_times
from .values import as_count

_SESSIONS_NAMED = 10
_SCRIPT_HEAD_CHARACTERS = 2**16
_EXPORT = re.compile(r"^export RP_(RANKS|CORES_PER_RANK|GPUS_PER_RANK)=(\d{1,9}(?:\.\d{1,9})?)\s*$", re.MULTILINE)
MAX_DEPTH = 32
_CLIENT_FILE = re.compile(r"[tup]mgr\.\d+\.(prof|json)")
_AGENT_FILE = re.compile(r"(bootstrap_0|agent[._]0|agent_executing\.\d+)\.prof")
_PILOT_FOLDER = re.compile(r"pilot\.\d+")
_JSON_FILE = re.compile(r"([tup]mgr\.\d+|.*\.session\..*(?<!\.reg))\.json")


@dataclass
class SessionFiles:
    """The paths that were found in one folder and the folders under it."""

    pilot_of_profile: dict[str, str | None] = field(default_factory=dict)  # The pilot in whose folder a path lies.
    script_of_task: dict[str, str] = field(default_factory=dict)
    settings_of_pilot: dict[str, str] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)  # Each is a path, followed by the cause.


def add_folders(session: Session, folders: Sequence[Path], encoding: str | None) -> None:
    """Add all that these folders hold to the session."""
    # A library that is missing must stop the task, and not pass as a file that could not be read.
    require("Reading a pilot session", "charset_normalizer", "xopen")
    session_ids = _add_json_files(session, folders, encoding)
    files, profiles = _read_profiles(folders, encoding)

    session_ids |= profiles.ids_with("session_started") - {""}
    if len(session_ids) > 1:
        raise InsightError(f"{folders[0]}: these are the files of {listed_sessions(session_ids)}. Give one of them.")
    if session_ids:
        session.id = session_ids.pop()

    if profiles.row_count:
        session.layout = "profiles"
        add_times(session, profiles)
    _add_sandbox_sizes(session, files, encoding)
    if files.unreadable:
        note = f"Skipped {counted(len(files.unreadable), 'unreadable path')}, first {files.unreadable[0]}."
        session.skip("unreadable_files", len(files.unreadable), note)


def listed_sessions(session_ids: Iterable[str]) -> str:
    """Count and name sessions for a message, as in "2 sessions: one, two"."""
    names = sorted(session_ids)
    text = f"{len(names):,} sessions: {', '.join(names[:_SESSIONS_NAMED])}"
    if len(names) > _SESSIONS_NAMED:
        text += " and more"
    return text


def _add_json_files(session: Session, folders: Sequence[Path], encoding: str | None) -> set[str]:
    """Add the documents of the JSON files, and return the ids of the sessions that they name."""
    session_ids = set()
    for folder in folders:
        for path in json_files(folder):
            try:
                session_id = add_documents(session, path, documents_in(path, encoding))
            except InsightError as error:
                # A run may be killed while it writes these, and its profiles are still good.
                session.skip("unreadable_files", 1, f"The rest of a file was skipped. {error}")
                continue
            if session_id:
                session_ids.add(session_id)
    return session_ids


def _read_profiles(folders: Sequence[Path], encoding: str | None) -> tuple[SessionFiles, Profiles]:
    files = SessionFiles()
    profiles = Profiles(encoding)
    for folder in folders:
        found = _find_files(folder)
        if not found.pilot_of_profile and not json_files(folder):
            raise InsightError(
                f"{folder}: there are no profiles (*.prof) in this folder. Give a session's folder, such as "
                "rp.session.HOST.USER.0000, from a run with RADICAL_PROFILE=TRUE."
            )
        files.script_of_task |= found.script_of_task
        files.settings_of_pilot |= found.settings_of_pilot
        files.unreadable += found.unreadable
        for path, pilot in found.pilot_of_profile.items():
            try:
                profiles.read(path, pilot)
            except OSError as error:
                files.unreadable.append(f"{path} ({error.strerror})")
    return files, profiles


def _add_sandbox_sizes(session: Session, files: SessionFiles, encoding: str | None) -> None:
    """Take sizes from the sandbox. Profiles hold none, and the managers' JSON is written only when a session closes.

    A size that cannot be read stays unknown, which the session's notes then say.
    """
    for pilot in session.pilots.values():
        if pilot.cores is None and pilot.id in files.settings_of_pilot:
            with suppress(InsightError, OSError):
                _size_pilot(pilot, files.settings_of_pilot[pilot.id])
    for task in session.tasks.values():
        if task.cores is None and task.id in files.script_of_task:
            with suppress(InsightError, OSError, KeyError):
                _size_task(task, files.script_of_task[task.id], encoding)


def _size_pilot(pilot: Pilot, settings_path: str) -> None:
    settings = read_json(settings_path)
    if isinstance(settings, dict):
        pilot.cores = as_count(settings.get("cores"))
        pilot.nodes = pilot.nodes or as_count(settings.get("nodes"))
        pilot.cores_per_node = pilot.cores_per_node or as_count(settings.get("cores_per_node"))


def _size_task(task: Task, script_path: str, encoding: str | None) -> None:
    with open_text(script_path, encoding) as script:
        exported = dict(_EXPORT.findall(script.read(_SCRIPT_HEAD_CHARACTERS)))
    ranks = float(exported["RANKS"])
    task.cores = as_count(ranks * float(exported["CORES_PER_RANK"]))
    task.gpus = ranks * float(exported["GPUS_PER_RANK"])


def is_session_folder(path: Path) -> bool:
    """Recognise a client's folder or a sandbox by the names that only RADICAL-Pilot writes."""
    with suppress(OSError):
        for name in os.listdir(path):
            if _CLIENT_FILE.fullmatch(name) or _AGENT_FILE.fullmatch(name):
                return True
            if _PILOT_FOLDER.fullmatch(name) and any(map(_AGENT_FILE.fullmatch, os.listdir(path / name))):
                return True
    return False


def sessions_under(path: Path) -> list[Path]:
    """List the folder itself if it is a session's, and otherwise the sessions' folders in it."""
    if is_session_folder(path):
        return [path]
    return sorted(filter(is_session_folder, path.iterdir()))


def json_files(folder: Path) -> list[Path]:
    """List the dump and the managers' files of the session in this folder."""
    dump_name = f"{folder.name}.json"
    paths = [folder.parent / dump_name]  # radical.analytics keeps a session's dump beside its folder.
    for path in sorted(folder.iterdir()):
        if path.name == dump_name or _JSON_FILE.fullmatch(path.name):
            paths.append(path)
    return [path for path in paths if path.is_file() and not path.name.startswith(".")]


def _find_files(folder: Path) -> SessionFiles:
    """Find the profiles, the tasks' scripts and the agents' settings under a folder."""
    files = SessionFiles()
    _search(str(folder), None, 0, files)
    return files


def _search(folder: str, pilot: str | None, depth: int, files: SessionFiles) -> None:
    if depth > MAX_DEPTH:
        files.unreadable.append(f"{folder} (deeper than the limit of {MAX_DEPTH} folders)")
        return
    try:
        entries = sorted(os.scandir(folder), key=attrgetter("name"))
    except OSError as error:
        if depth == 0:
            raise
        files.unreadable.append(f"{folder} ({error.strerror})")
        return
    pilot = pilot or _pilot_of_folder(os.path.basename(folder), entries, depth)
    subfolders = []
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_dir(follow_symlinks=depth == 0):
            subfolders.append(entry.path)
        else:
            _add_file(entry, pilot, files)
    for subfolder in subfolders:
        _search(subfolder, pilot, depth + 1, files)


def _pilot_of_folder(name: str, entries: list[os.DirEntry[str]], depth: int) -> str | None:
    """Return the pilot's id if this is its folder, which has that id as its name. Users may choose the id."""
    if _PILOT_FOLDER.fullmatch(name):
        return name
    if depth > 0 and any(_AGENT_FILE.fullmatch(entry.name) for entry in entries):
        return name
    return None


def _add_file(entry: os.DirEntry[str], pilot: str | None, files: SessionFiles) -> None:
    if entry.name.endswith(".prof") and entry.is_file():
        files.pilot_of_profile[entry.path] = pilot
    elif entry.name.endswith(".exec.sh") and entry.is_file():
        files.script_of_task[entry.name.removesuffix(".exec.sh")] = entry.path
    elif entry.name in ("agent_0.cfg", "agent.0.cfg") and pilot and entry.is_file():
        files.settings_of_pilot[pilot] = entry.path

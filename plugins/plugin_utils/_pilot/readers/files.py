"""Recognises a session's folder or its sandbox, and finds the files that matter under it."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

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


def find_files(folder: Path) -> SessionFiles:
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

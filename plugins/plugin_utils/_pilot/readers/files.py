"""Finds and opens the files that matter under a session's folder or its sandbox."""

import io
import os
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import TextIO

from ..._common.text import open_text
from .recognition import AGENT_FILE, PILOT_FOLDER

MAX_DEPTH = 32
_SMALL_FILE_BYTES = 2**15
_JSON_FILE = re.compile(r"([tup]mgr\.\d+|.*\.session\..*(?<!\.reg))\.json")


@dataclass
class SessionFiles:
    """The paths that were found in one folder and the folders under it."""

    pilot_of_profile: dict[str, str | None] = field(default_factory=dict)  # The pilot in whose folder a path lies.
    script_of_task: dict[str, str] = field(default_factory=dict)
    settings_of_pilot: dict[str, str] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)  # Each is a path, followed by the cause.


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


def open_session_file(path: str, encoding: str | None) -> AbstractContextManager[TextIO]:
    """Open a profile or a script as `open_text` does."""
    # Each task has small ASCII files of its own, and open_text would take longer on them than all other work.
    with open(path, "rb", buffering=0) as file:
        head = file.read(_SMALL_FILE_BYTES)
        is_whole = not file.read(1)
    if is_whole and head.isascii() and b"\0" not in head:
        return io.StringIO(head.decode(), newline=None)
    return open_text(Path(path), encoding)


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
    """A pilot's folder has the pilot's id as its name, and users may choose that id."""
    if PILOT_FOLDER.fullmatch(name):
        return name
    if depth > 0 and any(AGENT_FILE.fullmatch(entry.name) for entry in entries):
        return name
    return None


def _add_file(entry: os.DirEntry[str], pilot: str | None, files: SessionFiles) -> None:
    if entry.name.endswith(".prof") and entry.is_file():
        files.pilot_of_profile[entry.path] = pilot
    elif entry.name.endswith(".exec.sh") and entry.is_file():
        files.script_of_task[entry.name.removesuffix(".exec.sh")] = entry.path
    elif entry.name in ("agent_0.cfg", "agent.0.cfg") and pilot and entry.is_file():
        files.settings_of_pilot[pilot] = entry.path

"""Finds and reads the files of a session's folder or of its sandbox."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .._errors import InsightError
from .._report.text import counted
from .aside import aside
from .documents import add_documents
from .json_documents import documents_in
from .model import Session
from .profiles import Profiles
from .sandbox import add_agent_settings, add_task_script
from .timing import add_times

MAX_DEPTH = 32
LARGE_BYTES = 2**21
_DOCUMENTS = re.compile(r"([tup]mgr\.\d+|.*\.session\..*(?<!\.reg))\.json")
_CLIENT_FILE = re.compile(r"[tup]mgr\.\d+\.(prof|json)")
_AGENT_FILE = re.compile(r"(bootstrap_0|agent[._]0|agent_executing\.\d+)\.prof")
_PILOT = re.compile(r"pilot\.\d+")


@dataclass
class _Files:
    profiles: list[tuple[str, str | None]] = field(default_factory=list)
    agent_settings: dict[str, str] = field(default_factory=dict)
    scripts: dict[str, str] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)


def is_session_folder(path: Path) -> bool:
    """By names that only RADICAL-Pilot writes, in a client's folder or in a sandbox."""
    with suppress(OSError):
        for name in os.listdir(path):
            if _CLIENT_FILE.fullmatch(name) or _AGENT_FILE.fullmatch(name):
                return True
            if _PILOT.fullmatch(name) and any(map(_AGENT_FILE.fullmatch, os.listdir(path / name))):
                return True
    return False


def sessions_under(path: Path) -> list[Path]:
    return [path] if is_session_folder(path) else sorted(filter(is_session_folder, path.iterdir()))


def add_folders(session: Session, folders: Sequence[Path]) -> None:
    documents = [path for folder in folders for path in _documents(folder)]
    with aside(lambda: _read_profiles(folders), sum(map(os.path.getsize, documents)) > LARGE_BYTES) as read:
        named = {_add_json(session, path) for path in documents} - {None}
        files, profiles = read()
    named |= {uid.decode(errors="replace") for uid, times in profiles.times.items() if uid and "session" in times}
    if len(named) > 1:
        raise InsightError(f"{folders[0]}: these are the files of {several(map(str, named))}. Give one of them.")
    session.id = named.pop() or session.id if named else session.id
    if profiles.rows:
        session.layout = "profiles"
        add_times(session, profiles)
    for name, path in files.agent_settings.items():
        if name in session.pilots:
            add_agent_settings(session.pilots[name], path)
    for task in session.tasks.values():
        if task.cores is None and task.id in files.scripts:
            add_task_script(task, files.scripts[task.id])
    if files.unreadable:
        session.skipped["unreadable_files"] += len(files.unreadable)
        session.notes.append(
            f"Skipped {counted(len(files.unreadable), 'unreadable path')}, first {files.unreadable[0]}."
        )


def several(sessions: Iterator[str]) -> str:
    names = sorted(sessions)
    return f"{len(names):,} sessions: {', '.join(names[:10])}{' and more' if len(names) > 10 else ''}"


def _documents(root: Path) -> list[str]:
    inside = [path for path in root.iterdir() if _DOCUMENTS.fullmatch(path.name) or path.name == f"{root.name}.json"]
    # radical.analytics keeps a session's dump beside its folder.
    paths = [root.parent / f"{root.name}.json", *sorted(inside)]
    return [str(path) for path in paths if path.is_file() and not path.name.startswith(".")]


def _read_profiles(folders: Sequence[Path]) -> tuple[_Files, Profiles]:
    files, profiles = _Files(), Profiles()
    for folder in folders:
        found = len(files.profiles)
        _collect(files, folder)
        if found == len(files.profiles) and not _documents(folder):
            raise InsightError(
                f"{folder}: there are no profiles (*.prof) in this folder. Give a session's folder, such as "
                "rp.session.HOST.USER.0000, from a run with RADICAL_PROFILE=TRUE."
            )
    for path, pilot in files.profiles:
        try:
            profiles.read(path, pilot)
        except OSError as error:
            files.unreadable.append(f"{path} ({error.strerror})")
    return files, profiles


def _add_json(session: Session, path: str) -> str | None:
    try:
        return add_documents(session, path, documents_in(Path(path)))
    except InsightError as error:  # A run may be killed while it writes these, and its profiles are still good.
        session.skipped["unreadable_files"] += 1
        session.notes.append(f"The rest of a file was skipped. {error}")
        return None


def _collect(files: _Files, root: Path) -> None:
    waiting: list[tuple[str, str | None, int]] = [(str(root), None, 0)]
    while waiting:
        folder, pilot, depth = waiting.pop()
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            if depth == 0:
                raise
            files.unreadable.append(f"{folder} ({error.strerror})")
            continue
        if pilot is None:
            name = os.path.basename(folder)
            is_agents = depth > 0 and any(_AGENT_FILE.fullmatch(entry.name) for entry in entries)
            pilot = name if is_agents or _PILOT.fullmatch(name) else None
        inner = []
        for entry in entries:
            name = entry.name
            if name.startswith("."):
                continue
            if name.endswith(".prof") and entry.is_file():
                files.profiles.append((entry.path, pilot))
            elif name.endswith(".exec.sh") and entry.is_file():
                files.scripts[name.removesuffix(".exec.sh")] = entry.path
            elif entry.is_dir(follow_symlinks=depth == 0) and depth < MAX_DEPTH:
                inner.append((entry.path, pilot, depth + 1))
            elif pilot and name in ("agent_0.cfg", "agent.0.cfg") and entry.is_file():
                files.agent_settings[pilot] = entry.path
        waiting += reversed(inner)

"""Finds and reads the files of a session's folder or of its sandbox."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from .._errors import InsightError
from .._report.text import counted
from .aside import aside
from .documents import add_documents
from .json_documents import documents_in
from .model import Session
from .profiles import ProfileReader, Profiles
from .recognition import AGENT_FILE, PILOT_FOLDER
from .sandbox import add_agent_settings, add_task_script
from .timing import add_times

MAX_DEPTH = 32
LARGE_BYTES = 2**21
_DOCUMENTS = re.compile(r"([tup]mgr\.\d+|.*\.session\..*(?<!\.reg))\.json")
_NAME = attrgetter("name")


@dataclass
class _Files:
    agent_settings: dict[str, str] = field(default_factory=dict)
    scripts: dict[str, str] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)


def add_folders(session: Session, folders: Sequence[Path]) -> None:
    documents = [path for folder in folders for path in _documents(folder)]
    with aside(lambda: _read_profiles(folders), sum(map(os.path.getsize, documents)) > LARGE_BYTES) as read:
        named = {_add_json(session, path) for path in documents} - {None}
        files, profiles = read()
    named |= set(profiles.histories.having("session")) - {""}
    if len(named) > 1:
        raise InsightError(f"{folders[0]}: these are the files of {several(map(str, named))}. Give one of them.")
    session.id = named.pop() or session.id if named else session.id
    if profiles.account.rows:
        session.layout = "profiles"
        add_times(session, profiles)
    for name, path in files.agent_settings.items():
        if name in session.pilots:
            add_agent_settings(session.pilots[name], path)
    for task in session.tasks.values():
        if task.cores is None and task.id in files.scripts:
            add_task_script(task, files.scripts[task.id])
    if files.unreadable:
        note = f"Skipped {counted(len(files.unreadable), 'unreadable path')}, first {files.unreadable[0]}."
        session.skip("unreadable_files", len(files.unreadable), note)


def several(sessions: Iterator[str]) -> str:
    names = sorted(sessions)
    return f"{len(names):,} sessions: {', '.join(names[:10])}{' and more' if len(names) > 10 else ''}"


def _documents(root: Path) -> list[str]:
    inside = [path for path in root.iterdir() if _DOCUMENTS.fullmatch(path.name) or path.name == f"{root.name}.json"]
    # radical.analytics keeps a session's dump beside its folder.
    paths = [root.parent / f"{root.name}.json", *sorted(inside)]
    return [str(path) for path in paths if path.is_file() and not path.name.startswith(".")]


def _read_profiles(folders: Sequence[Path]) -> tuple[_Files, Profiles]:
    files, reader = _Files(), ProfileReader()
    for folder in folders:
        path = None
        for path, pilot in _walk(folder, files):
            try:
                reader.read(path, pilot)
            except OSError as error:
                files.unreadable.append(f"{path} ({error.strerror})")
        if not path and not _documents(folder):
            raise InsightError(
                f"{folder}: there are no profiles (*.prof) in this folder. Give a session's folder, such as "
                "rp.session.HOST.USER.0000, from a run with RADICAL_PROFILE=TRUE."
            )
    return files, reader.finish()


def _add_json(session: Session, path: str) -> str | None:
    try:
        return add_documents(session, path, documents_in(Path(path)))
    except InsightError as error:  # A run may be killed while it writes these, and its profiles are still good.
        session.skip("unreadable_files", 1, f"The rest of a file was skipped. {error}")
        return None


def _walk(root: Path, files: _Files) -> Iterator[tuple[str, str | None]]:
    """Each profile, with the pilot in whose folder it lies. What else it finds goes into `files`."""
    waiting: list[tuple[str, str | None, int]] = [(str(root), None, 0)]
    while waiting:
        folder, pilot, depth = waiting.pop()
        try:
            entries = sorted(os.scandir(folder), key=_NAME)
        except OSError as error:
            if depth == 0:
                raise
            files.unreadable.append(f"{folder} ({error.strerror})")
            continue
        if pilot is None:
            name = os.path.basename(folder)
            is_agents = depth > 0 and any(AGENT_FILE.fullmatch(entry.name) for entry in entries)
            pilot = name if is_agents or PILOT_FOLDER.fullmatch(name) else None
        inner = []
        for entry in entries:
            name = entry.name
            if name.startswith("."):
                continue
            if name.endswith(".prof") and entry.is_file():
                yield entry.path, pilot
            elif name.endswith(".exec.sh") and entry.is_file():
                files.scripts[name.removesuffix(".exec.sh")] = entry.path
            elif entry.is_dir(follow_symlinks=depth == 0) and depth < MAX_DEPTH:
                inner.append((entry.path, pilot, depth + 1))
            elif pilot and name in ("agent_0.cfg", "agent.0.cfg") and entry.is_file():
                files.agent_settings[pilot] = entry.path
        waiting += reversed(inner)

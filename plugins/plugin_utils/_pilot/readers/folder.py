"""Reads the files of a session's folder or of its sandbox."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..._common.errors import InsightError
from ..._common.formatting import counted
from ..aside import ahead, aside
from ..model import Session
from .documents import add_documents
from .json_documents import documents_in
from .profiles import ProfileReader, Profiles
from .sandbox import add_agent_settings, add_task_script
from .timing import add_times
from .walking import Found, walk

LARGE_BYTES = 2**21
_DOCUMENTS = re.compile(r"([tup]mgr\.\d+|.*\.session\..*(?<!\.reg))\.json")


@dataclass
class _Files:
    agent_settings: dict[str, str] = field(default_factory=dict)
    scripts: dict[str, str] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)


def add_folders(session: Session, folders: Sequence[Path]) -> None:
    documents = [path for folder in folders for path in _documents(folder)]
    is_large = sum(map(os.path.getsize, documents)) > LARGE_BYTES
    with aside(lambda: _read_profiles(folders, is_large), is_large) as read:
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


def _read_profiles(folders: Sequence[Path], is_large: bool) -> tuple[_Files, Profiles]:
    files, reader = _Files(), ProfileReader()
    for folder in folders:
        with ahead(walk(folder), is_large) as found:
            has_profiles = _read_found(found, files, reader)
        if not has_profiles and not _documents(folder):
            raise InsightError(
                f"{folder}: there are no profiles (*.prof) in this folder. Give a session's folder, such as "
                "rp.session.HOST.USER.0000, from a run with RADICAL_PROFILE=TRUE."
            )
    return files, reader.finish()


def _read_found(found: Iterator[Found], files: _Files, reader: ProfileReader) -> bool:
    """Profiles go to `reader`, and the rest into `files`. Tells whether there was a profile."""
    has_profiles = False
    for kind, path, pilot in found:
        if kind == "profile":
            has_profiles = True
            try:
                reader.read(path, pilot)
            except OSError as error:
                files.unreadable.append(f"{path} ({error.strerror})")
        elif kind == "script":
            files.scripts[os.path.basename(path).removesuffix(".exec.sh")] = path
        elif kind == "settings" and pilot:
            files.agent_settings[pilot] = path
        elif kind == "unreadable":
            files.unreadable.append(path)
    return has_profiles


def _add_json(session: Session, path: str) -> str | None:
    try:
        return add_documents(session, path, documents_in(Path(path)))
    except InsightError as error:  # A run may be killed while it writes these, and its profiles are still good.
        session.skip("unreadable_files", 1, f"The rest of a file was skipped. {error}")
        return None

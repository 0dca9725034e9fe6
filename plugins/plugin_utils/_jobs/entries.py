"""The sources that one entry of `src` names."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._common.errors import InsightError
from .._pilot.readers.logins import refuse_url
from .._pilot.readers.mongo import DEFAULT_DATABASE, Database
from .readers import FORMATS
from .sources import Source, find_files

_TEXT_KEYS = ("path", "timezone", "cluster", "format", "sandbox", "session_id", "database_name")
_KEYS = (*_TEXT_KEYS, "database_url", "task_cores")


def sources_of(entry: Any, timezone: str, log_format: str, leave_out: Collection[Path]) -> list[Source]:
    """No message quotes the whole entry, which may hold a login."""
    entry = entry if isinstance(entry, dict) else {"path": entry}
    given = {key: str(value) for key, value in entry.items() if value not in (None, "")}
    if unknown := sorted(set(entry) - set(_KEYS)):
        raise InsightError(f"src: an entry has the unknown key {unknown[0]}. The keys are {', '.join(_KEYS)}.")
    if ("path" in given) == ("database_url" in given):
        raise InsightError("src: an entry is empty, or has both path and database_url. Give it one of them.")
    for key in _TEXT_KEYS:
        refuse_url(given.get(key))
    timezone, log_format = given.get("timezone", timezone), given.get("format", log_format)
    if log_format not in ("auto", *FORMATS):
        raise InsightError(f"src: {log_format!r} is not a format. Choose auto or one of {', '.join(FORMATS)}.")
    if not given.get("task_cores", "1").isdecimal():
        raise InsightError(f"src: task_cores is {given['task_cores']!r}. Give a whole number.")
    source = Source(
        Path(given.get("session_id", "")),
        "UTC" if timezone.upper() in ("UTC", "ETC/UTC") else timezone,
        given.get("cluster"),
        log_format,
        session_id=given.get("session_id"),
        sandbox=Path(given["sandbox"]).expanduser() if "sandbox" in given else None,
        task_cores=int(given.get("task_cores", 0)) or None,
    )
    if "database_url" in given:
        name = given.get("database_name", DEFAULT_DATABASE)
        return [replace(source, database=Database(given["database_url"], source.session_id, name))]
    if source.session_id and (folder := Path(given["path"]).expanduser()).is_dir():
        return [replace(source, path=folder.absolute())]
    return [replace(source, path=path, warnings=[]) for path in find_files(given["path"], leave_out)]

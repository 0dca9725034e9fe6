"""The layout of profile.json. A journal has the same header, and then the same results, one on each line."""

import json
from dataclasses import asdict
from typing import Any, TextIO

from ..model import Profile, Result

FORMAT_VERSION = 2


def header_record(profile: Profile) -> dict[str, Any]:
    """Return what is stored of a profile apart from its results."""
    return {
        "format_version": FORMAT_VERSION,
        "meter": profile.meter,
        "complete": profile.complete,
        "start": profile.start,
        "end": profile.end,
        "controller": asdict(profile.controller),
        "startup": _record(profile.startup),
        "plays": list(map(_record, profile.plays)),
        "gathering": profile.gathering,
        "closing_variables": _record(profile.closing_variables),
        "repeated_seconds_by_vars_plugin": profile.repeated_seconds_by_vars_plugin,
    }


def result_record(result: Result) -> dict[str, Any]:
    """Return what is stored of one result."""
    task = result.task
    return {
        **(_record(result) or {}),
        "play": task.play,
        "role": task.role,
        "task": task.name,
        "path": task.path,
        "label": task.label,
        "action": task.action,
        "roles": task.roles,
        "task_number": task.number,
        "play_number": task.play_number,
        "keywords": _record(task.keywords),
        "remote": result.remote._asdict() if result.remote else None,
        "items": None if result.items is None else [item._asdict() for item in result.items],
        "steps": _record(result.steps),
        "variables": _record(result.variables),
    }


def _record(value: Any) -> dict[str, Any] | None:
    """Return the fields of a flat dataclass. This is several times quicker than `asdict`."""
    if value is None:
        return None
    return {name: getattr(value, name) for name in value.__slots__}


def write_profile(profile: Profile, file: TextIO, findings: dict[str, Any] | None = None) -> None:
    """Write profile.json one result at a time, so that a large profile is never in memory as text."""
    header = json.dumps(header_record(profile) | (findings or {}))
    file.write(header.removesuffix("}"))
    _write_results("results", profile.results, file)
    _write_results("unfinished", profile.unfinished, file)
    file.write("}\n")


def _write_results(key: str, results: list[Result], file: TextIO) -> None:
    file.write(f',\n"{key}": [')
    separator = "\n"
    for result in results:
        file.write(separator + json.dumps(result_record(result)))
        separator = ",\n"
    file.write("\n]")

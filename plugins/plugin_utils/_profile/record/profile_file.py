"""Writes and reads profile.json. A journal has the same header, and then the same results, one on each line."""

import inspect
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from types import NoneType
from typing import Any, TextIO, get_args, get_origin

from ..._common.errors import InsightError
from ..model import Profile, Result, Task, name_with_role

FORMAT_VERSION = 2
_LARGEST_FILE_GIB = 2
_NUMBER_LIMIT = 2**64
_CURE = "Give a profile.json or profile.jsonl that hpc.insight.profile_tasks wrote."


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
        "scope": profile.scope,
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


def read_profile(path: Path) -> Profile:
    """Read profile.json, the folder that holds it, or a journal, whose last line may be cut off."""
    if path.is_dir():
        path /= "profile.json"
    if path.stat().st_size > _LARGEST_FILE_GIB * 2**30:
        raise InsightError(f"{path} is over {_LARGEST_FILE_GIB} GiB, the most that is read. Profile fewer hosts.")
    try:
        document = _parse(path.read_bytes())
        version = document["format_version"]
        if version > FORMAT_VERSION:
            raise InsightError(f"{path} has format_version {version}. Update hpc.insight to read it.")
        return _to_profile(document)
    except json.JSONDecodeError as error:
        raise InsightError(f"{path}, line {error.lineno}: this is not JSON ({error.msg}). {_CURE}") from None
    except (AttributeError, KeyError, RecursionError, TypeError, UnicodeError):
        raise InsightError(f"{path}: this is not a profile. {_CURE}") from None
    except ValueError as error:
        raise InsightError(f"{path}: {error}. {_CURE}") from None


def _parse(content: bytes) -> Any:
    """Return the content of either file in the layout of profile.json."""
    lines = []
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" or not (document := json.loads(error.doc[: error.pos])).get("journal"):
            raise
        lines = io.StringIO(error.doc, newline=None).readlines()
    if document.get("journal"):
        records = []
        for number, line in enumerate(lines):
            try:
                records += [json.loads(line)] if line.strip() else []
            except json.JSONDecodeError as error:
                if line.endswith("\n"):  # Only a last line without its newline can have been cut off.
                    raise ValueError(f"line {number + 1} is not JSON ({error.msg})") from None
        document["results"] = records[1:]
    return document


def _to_profile(document: Any) -> Profile:
    tasks: dict[object, Task] = {}
    profile: Profile = _convert(Profile, document | {"results": [], "unfinished": []}, "the profile")
    profile.results = _to_results(document["results"], tasks, "result")
    profile.unfinished = _to_results(document.get("unfinished") or [], tasks, "unfinished result")
    # A journal's header was written before the run.
    profile.end = max([profile.end, *(result.end for result in profile.results)])
    return profile


def _to_results(records: list[Any], tasks: dict[object, Task], noun: str) -> list[Result]:
    results = []
    for position, record in enumerate(records, 1):
        try:
            result = _convert(Result, record | {"task": _to_task(record, tasks)}, "the result")
            if result.end < result.start:
                raise ValueError("end is before start")
        except ValueError as error:
            raise ValueError(f"in {noun} {position}, {error}") from None
        except (AttributeError, TypeError):
            raise ValueError(f"{noun} {position} is not laid out as a result") from None
        results.append(result)
    return results


def _to_task(record: Any, tasks: dict[object, Task]) -> Task:
    """Return a result's task. Each result repeats its task's keys, and those of one task share one object."""
    key = number, _, role, name, _ = tuple(map(record.get, ("task_number", "play", "role", "task", "path")))
    if key not in tasks:
        if not isinstance(name, str):
            raise ValueError("task is missing")
        derived = {"label": name_with_role(role, name), "roles": [role] if role else []}
        renamed = {"name": name, "number": len(tasks) if number is None else number}
        tasks[key] = _convert(Task, derived | record | renamed, "the task")
    return tasks[key]


def _convert(kind: Any, value: Any, name: str) -> Any:
    """Turn a JSON value into a value of the type `kind`, or raise a ValueError that names it."""
    if kind in (int, float):
        if type(value) in (int, float) and 0 <= value < _NUMBER_LIMIT:
            return value
    elif type(value) is kind:
        return value
    elif NoneType in get_args(kind):
        return _convert(get_args(kind)[0], value, name)
    elif get_origin(kind) is dict and isinstance(value, dict):
        return {key: _convert(get_args(kind)[1], item, key) for key, item in value.items()}
    elif get_origin(kind) in (list, tuple, Sequence) and isinstance(value, list):
        items = [_convert(get_args(kind)[0], item, name) for item in value]
        return items if get_origin(kind) is list else tuple(items)
    elif hasattr(kind, "__match_args__") and isinstance(value, dict):  # A dataclass or a named tuple.
        return kind(**dict(_converted_fields(kind, value)))
    raise ValueError(f"{name} cannot be {json.dumps(value)[:40]}")


def _converted_fields(kind: Any, record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield the fields that a record has. One that is missing keeps its default."""
    for name, field in _fields_of(kind).items():
        value = record.get(name)
        if value is not None:
            yield name, _convert(field.annotation, value, name)
        elif name in record and NoneType in get_args(field.annotation):
            yield name, None
        elif field.default is field.empty:
            raise ValueError(f"{name} is missing")


@cache
def _fields_of(kind: Any) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(kind).parameters

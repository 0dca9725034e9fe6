"""profile.json, and the journal of one result a line from which it can be rebuilt."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, TextIO

from .._common.errors import InsightError
from .model import Controller, Item, Profile, Remote, Result, Task

FORMAT_VERSION = 1
LARGEST_FILE_BYTES = 2 << 30
_FIGURES = (
    "cpu_seconds",
    "peak_memory_bytes",
    "peak_pids",
    "read_bytes",
    "write_bytes",
    "packaging_seconds",
    "packaging_cpu_seconds",
    "oom_kills",
)
_CURE = "Give a profile.json or profile.jsonl that hpc.insight.profile_tasks wrote."


def header_of(profile: Profile) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "meter": profile.meter,
        "complete": profile.complete,
        "start": profile.start,
        "end": profile.end,
        "controller": asdict(profile.controller),
    }


def record_of(result: Result) -> dict[str, Any]:
    task = result.task
    return {
        "play": task.play,
        "role": task.role,
        "task": task.name,
        "path": task.path,
        "host": result.host,
        "status": result.status,
        "start": result.start,
        "end": result.end,
        **{name: getattr(result, name) for name in _FIGURES},
        "remote": result.remote and result.remote._asdict(),
        "items": [item._asdict() for item in result.items],
        "retries": result.retries,
        "ignored": result.ignored,
        "delegated_to": result.delegated_to,
        "label": task.label,
        "action": task.action,
        "roles": task.roles,
        "task_number": task.number,
        "stage": result.stage,
    }


def write_profile(profile: Profile, file: TextIO) -> None:
    """One result at a time, so that a large profile is never in memory as text."""
    file.write(json.dumps(header_of(profile))[:-1])
    for key, results in (("results", profile.results), ("unfinished", profile.unfinished)):
        file.write(f',\n"{key}": [')
        file.writelines(f"{',' if i else ''}\n{json.dumps(record_of(result))}" for i, result in enumerate(results))
        file.write("\n]")
    file.write("}\n")


def read_profile(path: Path) -> Profile:
    """Reads profile.json or a journal, whose last line may be cut off."""
    if path.is_dir():
        path /= "profile.json"
    if path.stat().st_size > LARGEST_FILE_BYTES:
        raise InsightError(
            f"{path} is over {LARGEST_FILE_BYTES >> 30} GiB, the most that is read. Profile fewer hosts."
        )
    data = path.read_bytes()
    try:
        header, records = _parse(data.decode(json.detect_encoding(data)))
    except json.JSONDecodeError as error:
        raise InsightError(f"{path}, line {error.lineno}: this is not JSON ({error.msg}). {_CURE}") from None
    except (ValueError, RecursionError):
        raise InsightError(f"{path}: this is not a profile. {_CURE}") from None
    if header["format_version"] > FORMAT_VERSION:
        raise InsightError(f"{path} has format_version {header['format_version']}. Update hpc.insight to read it.")
    try:
        return _profile(header, records)
    except ValueError as error:
        raise InsightError(f"{path}: {error}. {_CURE}") from None


def _parse(text: str) -> tuple[dict[str, Any], Iterable[Any]]:
    header, end = json.JSONDecoder().raw_decode(text, len(text) - len(text.lstrip()))
    if not isinstance(header, dict) or type(header.get("format_version")) is not int:
        raise ValueError
    if header.get("journal"):
        return header, list(_journal_records(text, end))
    if text[end:].strip():
        raise json.JSONDecodeError("more follows the profile", text, end)
    if header["format_version"] <= FORMAT_VERSION and not isinstance(header.get("results"), list):
        raise ValueError
    return header, header.get("results", ())


def _journal_records(text: str, position: int) -> Iterator[Any]:
    for line in text[position:].split("\n"):
        position += len(line) + 1
        try:
            if line.strip():
                yield json.loads(line)
        except json.JSONDecodeError as error:
            if position <= len(text):  # Only a last line without its newline can have been cut off.
                raise json.JSONDecodeError(error.msg, text, position - 1) from None


def _profile(header: dict[str, Any], records: Iterable[Any]) -> Profile:
    tasks: dict[object, Task] = {}
    results = list(_results(records, tasks, "result"))
    unfinished = list(_results(_typed(header, "unfinished", list) or (), tasks, "unfinished result"))
    machine = _typed(header, "controller", dict) or {}
    controller = Controller(**{field.name: _figure(machine, field.name) for field in fields(Controller)})
    if (start := _figure(header, "start")) is None:
        start = min((result.start for result in results), default=0.0)
    end = max([_figure(header, "end") or start, *(result.end for result in results)])
    meter = _typed(header, "meter", str, required=True)
    return Profile(meter, start, end, header.get("complete") is True, controller, results, unfinished)


def _results(records: Iterable[Any], tasks: dict[object, Task], noun: str) -> Iterator[Result]:
    for index, record in enumerate(records, 1):
        try:
            yield _result(record, tasks)
        except ValueError as error:
            raise ValueError(f"in {noun} {index}, {error}") from None
        except (AttributeError, TypeError):
            raise ValueError(f"{noun} {index} is not laid out as a result") from None


def _result(record: dict[str, Any], tasks: dict[object, Task]) -> Result:
    name, host, status = (_typed(record, key, str, required=True) for key in ("task", "host", "status"))
    play, role, path, label, action = (_typed(record, key, str) for key in ("play", "role", "path", "label", "action"))
    key = (_figure(record, "task_number"), play, role, name, path)
    if key not in tasks:
        roles = tuple(map(str, _typed(record, "roles", list) or ([role] if role else [])))
        label = label or (f"{role} : {name}" if role else name)
        number = len(tasks) if key[0] is None else key[0]
        tasks[key] = Task(name, label, path, action or "", roles, play=play or "", number=number)
    start, end = (_figure(record, key, required=True) for key in ("start", "end"))
    if end < start:
        raise ValueError("end is before start")
    remote = _typed(record, "remote", dict)
    return Result(
        tasks[key],
        host,
        status,
        start,
        end,
        stage=_figure(record, "stage") or 0,
        **{name: _figure(record, name) for name in _FIGURES},
        retries=_figure(record, "retries") or 0,
        ignored=record.get("ignored") is True,
        delegated_to=_typed(record, "delegated_to", str),
        remote=Remote(*(_figure(remote, name, required=True) for name in Remote._fields)) if remote else None,
        items=[Item(*map(item.get, Item._fields)) for item in record.get("items") or ()] or (),
    )


def _typed(record: dict[str, Any], key: str, kind: Any, required: bool = False) -> Any:
    value = record.get(key)
    if value is None and required:
        raise ValueError(f"{key} is missing")
    if value is not None and (not isinstance(value, kind) or isinstance(value, bool)):
        raise ValueError(f"{key} cannot be {json.dumps(value)[:40]}")
    return value


def _figure(record: dict[str, Any], key: str, required: bool = False) -> Any:
    value = _typed(record, key, (int, float), required)
    if value is not None and not 0 <= value < math.ldexp(1, 64):
        raise ValueError(f"{key} cannot be {str(value)[:40]}")
    return value

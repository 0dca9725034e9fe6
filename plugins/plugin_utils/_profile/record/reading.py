"""Reads a stored profile, and says what is wrong with a file that is not one."""

import io
import json
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..._common.errors import InsightError
from ..model import Controller, LoopItem, Profile, RemoteUsage, Result, Task, name_with_role
from .writing import FIGURE_KEYS, FORMAT_VERSION

_LARGEST_FILE_GIB = 2
_NUMBER_LIMIT = 2**64
_CURE = "Give a profile.json or profile.jsonl that hpc.insight.profile_tasks wrote."

_Record = dict[str, Any]


def read_profile(path: Path) -> Profile:
    """Read profile.json, the folder that holds it, or a journal, whose last line may be cut off."""
    if path.is_dir():
        path /= "profile.json"
    if path.stat().st_size > _LARGEST_FILE_GIB * 2**30:
        raise InsightError(f"{path} is over {_LARGEST_FILE_GIB} GiB, the most that is read. Profile fewer hosts.")
    try:
        document = _parse(_read_text(path))
    except json.JSONDecodeError as error:
        raise InsightError(f"{path}, line {error.lineno}: this is not JSON ({error.msg}). {_CURE}") from None
    except (ValueError, RecursionError):
        raise InsightError(f"{path}: this is not a profile. {_CURE}") from None
    version = document["format_version"]
    if version > FORMAT_VERSION:
        raise InsightError(f"{path} has format_version {version}. Update hpc.insight to read it.")
    try:
        return _to_profile(document)
    except ValueError as error:
        raise InsightError(f"{path}: {error}. {_CURE}") from None


def _read_text(path: Path) -> str:
    """JSON's own rules give the encoding, so that profile_compare needs no library."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.peek())
        return io.TextIOWrapper(file, encoding).read()


def _parse(text: str) -> _Record:
    """Return the content of either file in the layout of profile.json."""
    start = len(text) - len(text.lstrip())
    document, end = json.JSONDecoder().raw_decode(text, start)
    if not isinstance(document, dict) or type(document.get("format_version")) is not int:
        raise ValueError("no format_version")
    if document.get("journal"):
        document["results"] = _parse_journal_lines(text, end)
    elif text[end:].strip():
        raise json.JSONDecodeError("more follows the profile", text, end)
    if document["format_version"] <= FORMAT_VERSION and not isinstance(document.get("results"), list):
        raise ValueError("no results")
    return document


def _parse_journal_lines(text: str, position: int) -> list[Any]:
    records = []
    for line in text[position:].split("\n"):
        line_end = position + len(line)
        position = line_end + 1
        if not line.strip():
            continue
        try:
            records.append(json.loads(line))
        except json.JSONDecodeError as error:
            if line_end < len(text):  # Only a last line without its newline can have been cut off.
                raise json.JSONDecodeError(error.msg, text, line_end) from None
    return records


def _to_profile(document: _Record) -> Profile:
    tasks: dict[object, Task] = {}
    results = _to_results(document["results"], tasks, "result")
    unfinished = _to_results(_value(document, "unfinished", list) or [], tasks, "unfinished result")

    controller_record = _value(document, "controller", dict) or {}
    controller = Controller()
    for field in fields(Controller):
        setattr(controller, field.name, _number(controller_record, field.name))

    start = _number(document, "start")
    if start is None:
        start = min((result.start for result in results), default=0.0)
    end = _number(document, "end") or start
    for result in results:  # A journal's header was written before the run.
        end = max(end, result.end)

    meter = _value(document, "meter", str, required=True)
    complete = document.get("complete") is True
    return Profile(meter, start, end, complete, controller, results, unfinished)


def _to_results(records: list[Any], tasks: dict[object, Task], noun: str) -> list[Result]:
    results = []
    for position, record in enumerate(records, 1):
        try:
            results.append(_to_result(record, _to_task(record, tasks)))
        except ValueError as error:
            raise ValueError(f"in {noun} {position}, {error}") from None
        except (AttributeError, TypeError):
            raise ValueError(f"{noun} {position} is not laid out as a result") from None
    return results


def _to_task(record: _Record, tasks: dict[object, Task]) -> Task:
    """Each result repeats its task's keys. `tasks` makes the results of one task share one object."""
    name = _value(record, "task", str, required=True)
    play = _value(record, "play", str)
    role = _value(record, "role", str)
    path = _value(record, "path", str)
    label = _value(record, "label", str)
    action = _value(record, "action", str)
    number = _number(record, "task_number")
    key = (number, play, role, name, path)
    if key in tasks:
        return tasks[key]

    roles = _value(record, "roles", list) or []
    if role and not roles:
        roles = [role]
    if number is None:
        number = len(tasks)
    tasks[key] = Task(
        name=name,
        label=label or name_with_role(role, name),
        path=path,
        action=action or "",
        roles=tuple(map(str, roles)),
        play=play or "",
        number=number,
    )
    return tasks[key]


def _to_result(record: _Record, task: Task) -> Result:
    result = Result(
        task,
        host=_value(record, "host", str, required=True),
        status=_value(record, "status", str, required=True),
        start=_number(record, "start", required=True),
        end=_number(record, "end", required=True),
        stage=_number(record, "stage") or 0,
        retries=_number(record, "retries") or 0,
        ignored=record.get("ignored") is True,
        rescued=record.get("rescued") is True,
        delegated_to=_value(record, "delegated_to", str),
        remote=_to_remote_usage(_value(record, "remote", dict)),
        items=tuple(map(_to_loop_item, record.get("items") or ())),
    )
    if result.end < result.start:
        raise ValueError("end is before start")
    for key in FIGURE_KEYS:
        setattr(result, key, _number(record, key))
    return result


def _to_remote_usage(record: _Record | None) -> RemoteUsage | None:
    if not record:
        return None
    cpu_seconds = _number(record, "cpu_seconds", required=True)
    peak_memory_bytes = _number(record, "peak_memory_bytes", required=True)
    return RemoteUsage(cpu_seconds, peak_memory_bytes)


def _to_loop_item(record: Any) -> LoopItem:
    return LoopItem(record.get("label"), record.get("status"), record.get("start"), record.get("end"))


def _value(record: _Record, key: str, expected_type: Any, required: bool = False) -> Any:
    value = record.get(key)
    if value is None:
        if required:
            raise ValueError(f"{key} is missing")
        return None
    if isinstance(value, bool) or not isinstance(value, expected_type):  # To Python, a bool is an int.
        raise ValueError(f"{key} cannot be {json.dumps(value)[:40]}")
    return value


def _number(record: _Record, key: str, required: bool = False) -> Any:
    value = _value(record, key, (int, float), required)
    if value is not None and not 0 <= value < _NUMBER_LIMIT:
        raise ValueError(f"{key} cannot be {str(value)[:40]}")
    return value

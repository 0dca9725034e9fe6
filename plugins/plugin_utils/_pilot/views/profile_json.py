"""profile.json, with a line for each key and for each task."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..._common.quick_json import encoded
from ..analysis.summary import Summary, task_record
from ..model import Task

_encode = json.JSONEncoder(allow_nan=False, check_circular=False, separators=(",", ":")).encode


def write_profile(summary: Summary, tasks: Iterable[Task], path: Path) -> None:
    keys = "".join(f'"{key}":{_encode(value)},\n' for key, value in summary.items())
    with path.open("wb", buffering=2**20) as file:
        file.write(f'{{\n{keys}"tasks":['.encode())
        file.writelines((b",\n" if index else b"\n") + _line(task) for index, task in enumerate(tasks))
        file.write(b"\n]}\n")


def _line(task: Task) -> bytes:
    return encoded(task) or _encode(task_record(task)).encode()

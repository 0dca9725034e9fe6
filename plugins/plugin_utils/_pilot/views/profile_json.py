"""Writes profile.json, with a line for each key and for each task."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..analysis.summary import Summary, task_record
from ..model import Task

_ENCODER = json.JSONEncoder(allow_nan=False, separators=(",", ":"))


def write_profile(summary: Summary, tasks: Iterable[Task], path: Path) -> None:
    """Write the summary and then the tasks, one at a time, so that the whole text is never in memory."""
    with path.open("w", encoding="ascii") as file:
        file.write("{\n")
        for key, value in summary.items():
            file.write(f'"{key}":{_ENCODER.encode(value)},\n')
        file.write('"tasks":[')
        separator = "\n"
        for task in tasks:
            file.write(separator + _ENCODER.encode(task_record(task)))
            separator = ",\n"
        file.write("\n]}\n")

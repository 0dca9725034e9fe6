"""Sizes from a pilot's sandbox. Profiles hold none, and the managers' JSON is written only when a session closes."""

import re
from contextlib import suppress

from ..._common.documents import read_json
from ..._common.errors import InsightError
from ..model import Pilot, Task
from .documents import count

_SCRIPT_HEAD_BYTES = 2**16
_EXPORT = re.compile(rb"^export RP_(RANKS|CORES_PER_RANK|GPUS_PER_RANK)=(\d{1,9}(?:\.\d{1,9})?)\s*$", re.MULTILINE)


def add_agent_settings(pilot: Pilot, path: str) -> None:
    """A size that cannot be read stays unknown, which the session's notes then say."""
    with suppress(InsightError, OSError):
        if pilot.cores is None and isinstance(settings := read_json(path), dict):
            pilot.cores = count(settings.get("cores"))
            pilot.nodes = pilot.nodes or count(settings.get("nodes"))
            pilot.cores_per_node = pilot.cores_per_node or count(settings.get("cores_per_node"))


def add_task_script(task: Task, path: str) -> None:
    with suppress(InsightError, OSError, KeyError), open(path, "rb") as script:
        exported = {name: float(value) for name, value in _EXPORT.findall(script.read(_SCRIPT_HEAD_BYTES))}
        task.cores = count(exported[b"RANKS"] * exported[b"CORES_PER_RANK"])
        task.gpus = exported[b"RANKS"] * exported[b"GPUS_PER_RANK"]

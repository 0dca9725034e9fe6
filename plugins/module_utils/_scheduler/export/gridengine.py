"""Grid Engine's history, from the accounting file and its rotations."""

import glob
import os
from typing import Iterator, Optional

from .logs import log_files, log_lines
from .request import Request, Streams

_USUAL_ROOTS = ("/var/lib/gridengine", "/opt/sge", "/opt/gridengine", "/usr/share/gridengine")
_SUBMIT, _END, _PE_TASK = 8, 10, 41
_MILLISECONDS_FROM = 10**11  # Univa 8.2 and later


def is_here() -> bool:
    return bool(_folder())


def export(request: Request) -> Streams:
    paths = log_files(request.log_dir or _folder(), r"accounting([.-].*)?", "the file accounting")
    json_paths = [path for path in paths if ".json" in os.path.basename(path)]
    colon_lines = log_lines(request, [path for path in paths if path not in json_paths])
    return {"gridengine.txt": _in_period(request, colon_lines), "gridengine.jsonl": log_lines(request, json_paths)}


def _folder() -> "Optional[str]":
    roots = [os.environ["SGE_ROOT"]] if os.environ.get("SGE_ROOT") else _USUAL_ROOTS
    folders = (os.path.join(root, os.environ.get("SGE_CELL") or "default", "common") for root in roots)
    return next((folder for folder in folders if glob.glob(glob.escape(folder) + "/accounting*")), None)


def _in_period(request: Request, lines: "Iterator[bytes]") -> "Iterator[bytes]":
    """This file is often never rotated. A line is left out only if it is a whole job outside the period."""
    for line in lines:
        if line.startswith(b"#"):
            continue
        fields = line.split(b":", _PE_TASK + 1)
        is_job = len(fields) > _PE_TASK and fields[_PE_TASK] == b"NONE"
        if is_job and fields[_SUBMIT].isdigit() and fields[_END].isdigit():
            submitted, ended = _seconds(fields[_SUBMIT]), _seconds(fields[_END])
            if 0 < ended < (request.start or 0) or (request.end is not None and submitted >= request.end):
                continue
        yield line


def _seconds(field: bytes) -> int:
    value = int(field)
    return value // 1000 if value > _MILLISECONDS_FROM else value

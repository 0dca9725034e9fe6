"""Grid Engine's history, from the accounting file and its rotations."""

import glob
import os
from typing import Iterator, Optional

from .logs import log_files, log_lines
from .request import Request, Streams

_USUAL_ROOTS = ("/var/lib/gridengine", "/opt/sge", "/opt/gridengine", "/usr/share/gridengine")
# The positions of fields in a line.
_SUBMIT = 8
_END = 10
_PE_TASK = 41
_MILLISECONDS_FROM = 10**11  # Univa 8.2 and later


def is_here() -> bool:
    """Whether this host has an accounting file."""
    return bool(_folder())


def export(request: Request) -> Streams:
    """Join the accounting files. Those that hold JSON lines go to a file of their own."""
    paths = log_files(request.log_dir or _folder(), r"accounting([.-].*)?", "the file accounting")
    json_paths = [path for path in paths if ".json" in os.path.basename(path)]
    colon_paths = [path for path in paths if path not in json_paths]
    return {
        "gridengine.txt": _in_period(request, log_lines(request, colon_paths)),
        "gridengine.jsonl": log_lines(request, json_paths),
    }


def _folder() -> Optional[str]:
    roots = [os.environ["SGE_ROOT"]] if os.environ.get("SGE_ROOT") else _USUAL_ROOTS
    cell = os.environ.get("SGE_CELL") or "default"
    for root in roots:
        folder = os.path.join(root, cell, "common")
        if glob.glob(glob.escape(folder) + "/accounting*"):
            return folder
    return None


def _in_period(request: Request, lines: Iterator[bytes]) -> Iterator[bytes]:
    """This file is often never rotated, so its dates say nothing of the jobs in it."""
    for line in lines:
        if not line.startswith(b"#") and not _is_job_outside_period(request, line):
            yield line


def _is_job_outside_period(request: Request, line: bytes) -> bool:
    """A task of a parallel job is kept, since its job may be inside. So is a damaged line, for job_cost to report."""
    fields = line.split(b":", _PE_TASK + 1)
    is_whole_job = len(fields) > _PE_TASK and fields[_PE_TASK] == b"NONE"
    if not is_whole_job or not fields[_SUBMIT].isdigit() or not fields[_END].isdigit():
        return False
    ended_before = request.start is not None and 0 < _seconds(fields[_END]) < request.start
    submitted_after = request.end is not None and _seconds(fields[_SUBMIT]) >= request.end
    return ended_before or submitted_after


def _seconds(field: bytes) -> int:
    value = int(field)
    if value > _MILLISECONDS_FROM:
        return value // 1000
    return value

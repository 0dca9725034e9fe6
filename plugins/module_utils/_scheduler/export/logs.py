"""Reads a scheduler's own log files and their rotations."""

import contextlib
import os
import re
from typing import Iterator, List, Optional

from ..errors import SchedulerError
from .request import Request

_UNPACKERS = {b"\x1f\x8b": "gzip", b"BZh": "bzip2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd"}
_AS_ROOT = "Export as root (become, or job_cost_export_become in the role)."


def setting(path: str, name: str) -> "Optional[str]":
    """The last NAME=value of a shell-like configuration file."""
    with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        values: "List[str]" = re.findall(rf"""(?m)^\s*(?:export\s+)?{name}\s*=\s*["']?([^"'#\n]*)""", file.read())
        return values[-1].strip() if values else None
    return None


def log_files(folder: "Optional[str]", pattern: str, what: str) -> "List[str]":
    """The files in the folder whose names match, oldest first."""
    cure = f"Run this on the scheduler's server, or set log_dir to the folder that holds {what}."
    if not folder:
        raise SchedulerError(f"Found no folder of accounting logs. {cure}")
    try:
        paths = [os.path.join(folder, name) for name in os.listdir(folder) if re.fullmatch(pattern, name)]
    except OSError as error:
        cure = _AS_ROOT if isinstance(error, PermissionError) else cure
        raise SchedulerError(f"{folder}: {error.strerror}. {cure}") from error
    if not paths:
        raise SchedulerError(f"{folder}: no accounting log here. {cure}")
    return sorted((path for path in paths if not os.path.isdir(path)), key=lambda path: (os.path.getmtime(path), path))


def log_lines(request: Request, paths: "List[str]") -> "Iterator[bytes]":
    """The lines of all files that were still being written at the start of the period.

    Files from after its end are needed too, since a job is logged when it ends.
    """
    for path in paths:
        if os.path.getmtime(path) >= (request.start or 0):
            line = b"\n"
            for line in _lines(request, path):
                yield line
            if not line.endswith(b"\n"):
                yield b"\n"


def _lines(request: Request, path: str) -> "Iterator[bytes]":
    try:
        with open(path, "rb") as file:
            start = file.peek(6)
            unpacker = next((program for magic, program in _UNPACKERS.items() if start.startswith(magic)), None)
            if unpacker:
                cure = f"{path} is damaged or cut off: restore it, or move it away."
                yield from request.shell.lines([unpacker, "-dc", os.path.abspath(path)], cure)
            else:
                yield from iter(lambda: file.readline(2**20), b"")
    except PermissionError as error:
        raise SchedulerError(f"{path}: {error.strerror}. {_AS_ROOT}") from error

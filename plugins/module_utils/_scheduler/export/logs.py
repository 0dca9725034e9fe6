"""Reads a scheduler's own log files and their rotations."""

import os
import re
from functools import partial
from importlib import import_module
from typing import IO, Iterator, List, NamedTuple, Optional

from ..errors import SchedulerError
from .request import Request

_AS_ROOT = "Export as root (become, or job_cost_export_become in the role)."
_LONGEST_PIECE = 2**20  # A longer line comes in pieces, so that a damaged file cannot fill the memory.


class _Compression(NamedTuple):
    magic: bytes
    module: str
    program: str  # for a Python that lacks the module: zstd came with 3.14, and the others can be left out of a build


_COMPRESSIONS = (
    _Compression(b"\x1f\x8b", "gzip", "gzip"),
    _Compression(b"BZh", "bz2", "bzip2"),
    _Compression(b"\xfd7zXZ", "lzma", "xz"),
    _Compression(b"\x28\xb5\x2f\xfd", "compression.zstd", "zstd"),
)


def setting(path: str, name: str) -> Optional[str]:
    """Return the value of the last NAME=value in a shell-like configuration file, or None."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            text = file.read()
    except OSError:
        return None
    values: List[str] = re.findall(rf"""(?m)^\s*(?:export\s+)?{name}\s*=\s*["']?([^"'#\n]*)""", text)
    if not values:
        return None
    return values[-1].strip()


def log_files(folder: Optional[str], pattern: str, description: str) -> List[str]:
    """List the files in the folder whose names match, oldest first. An error gives their `description`."""
    cure = f"Run this on the scheduler's server, or set log_dir to the folder that holds {description}."
    if not folder:
        raise SchedulerError(f"Found no folder of accounting logs. {cure}")
    try:
        names = os.listdir(folder)
    except PermissionError as error:
        raise SchedulerError(f"{folder}: {error.strerror}. {_AS_ROOT}") from error
    except OSError as error:
        raise SchedulerError(f"{folder}: {error.strerror}. {cure}") from error
    paths = [os.path.join(folder, name) for name in names if re.fullmatch(pattern, name)]
    if not paths:
        raise SchedulerError(f"{folder}: no accounting log here. {cure}")
    files = [path for path in paths if not os.path.isdir(path)]
    return sorted(files, key=lambda path: (os.path.getmtime(path), path))


def log_lines(request: Request, paths: List[str]) -> Iterator[bytes]:
    """Give the lines of all files that were still being written at the start of the period.

    Files from after its end are needed too, since a job is logged when it ends.
    """
    for path in paths:
        if os.path.getmtime(path) < (request.start or 0):
            continue
        line = b"\n"
        for line in _file_lines(request, path):
            yield line
        if not line.endswith(b"\n"):  # The next file must start on a line of its own.
            yield b"\n"


def _file_lines(request: Request, path: str) -> Iterator[bytes]:
    try:
        with open(path, "rb") as file:
            for compression in _COMPRESSIONS:
                if file.peek().startswith(compression.magic):
                    yield from _decompressed_lines(request, path, compression)
                    return
            yield from _lines(file)
    except PermissionError as error:
        raise SchedulerError(f"{path}: {error.strerror}. {_AS_ROOT}") from error


def _decompressed_lines(request: Request, path: str, compression: _Compression) -> Iterator[bytes]:
    cure = f"{path} is damaged or cut off: restore it, or move it away."
    try:
        module = import_module(compression.module)
    except ImportError:
        yield from request.shell.lines([compression.program, "-dc", os.path.abspath(path)], cure)
        return
    try:
        with module.open(path) as file:
            yield from _lines(file)
    except Exception as error:  # Each module has classes of its own.
        raise SchedulerError(f"{compression.program}: {error}. {cure}") from error


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.readline, _LONGEST_PIECE), b"")

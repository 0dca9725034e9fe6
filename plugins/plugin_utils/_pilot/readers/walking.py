"""Finds the files that matter under a session's folder or its sandbox."""

import os
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import Literal

from .recognition import AGENT_FILE, PILOT_FOLDER

MAX_DEPTH = 32
_NAME = attrgetter("name")

# What it is, its path, and the pilot in whose folder it lies. An unreadable path is followed by the cause.
Found = tuple[Literal["profile", "script", "settings", "unreadable"], str, str | None]


def walk(root: Path) -> Iterator[Found]:
    waiting: list[tuple[str, str | None, int]] = [(str(root), None, 0)]
    while waiting:
        folder, pilot, depth = waiting.pop()
        try:
            entries = sorted(os.scandir(folder), key=_NAME)
        except OSError as error:
            if depth == 0:
                raise
            yield "unreadable", f"{folder} ({error.strerror})", pilot
            continue
        if pilot is None:
            name = os.path.basename(folder)
            is_agents = depth > 0 and any(AGENT_FILE.fullmatch(entry.name) for entry in entries)
            pilot = name if is_agents or PILOT_FOLDER.fullmatch(name) else None
        inner = []
        for entry in entries:
            name = entry.name
            if name.startswith("."):
                continue
            if name.endswith(".prof") and entry.is_file():
                yield "profile", entry.path, pilot
            elif name.endswith(".exec.sh") and entry.is_file():
                yield "script", entry.path, pilot
            elif entry.is_dir(follow_symlinks=depth == 0):
                if depth < MAX_DEPTH:
                    inner.append((entry.path, pilot, depth + 1))
                else:
                    yield "unreadable", f"{entry.path} (deeper than the limit of {MAX_DEPTH} folders)", pilot
            elif name in ("agent_0.cfg", "agent.0.cfg") and entry.is_file():
                yield "settings", entry.path, pilot
        waiting += reversed(inner)

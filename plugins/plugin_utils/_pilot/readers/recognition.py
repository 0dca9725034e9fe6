"""Tells which folders are sessions'."""

import os
import re
from contextlib import suppress
from pathlib import Path

_CLIENT_FILE = re.compile(r"[tup]mgr\.\d+\.(prof|json)")
AGENT_FILE = re.compile(r"(bootstrap_0|agent[._]0|agent_executing\.\d+)\.prof")
PILOT_FOLDER = re.compile(r"pilot\.\d+")


def is_session_folder(path: Path) -> bool:
    """Tell a client's folder or a sandbox by the names that only RADICAL-Pilot writes."""
    with suppress(OSError):
        for name in os.listdir(path):
            if _CLIENT_FILE.fullmatch(name) or AGENT_FILE.fullmatch(name):
                return True
            if PILOT_FOLDER.fullmatch(name) and any(map(AGENT_FILE.fullmatch, os.listdir(path / name))):
                return True
    return False


def sessions_under(path: Path) -> list[Path]:
    """The folder itself if it is a session's, and otherwise the sessions' folders in it."""
    if is_session_folder(path):
        return [path]
    return sorted(filter(is_session_folder, path.iterdir()))

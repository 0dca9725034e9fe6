"""Tells the profiler's own files from a user's, which it never replaces."""

import os
import re
from pathlib import Path

_HEAD_BYTES = 1 << 14
# How each file begins, in every release.
PROFILE_FILES = re.compile(
    rb'\{"format_version": \d+, "meter": '
    rb'|\{"displayTimeUnit": "ms", "otherData": .*\n.*"process_name".*\{"name": "Ansible"\}'
    rb"|(?s:\s*<!DOCTYPE html>.*Content-Security-Policy.*<title>Playbook profile</title>)"
)
SAMPLE_FILES = re.compile(
    rb'\x1e\{"timestamp": [\d.]+, "task_name": |[\d.]+,("[^"]*")*[^,\n]*,[0-9a-f-]{36},[\d.e+-]+\r\n'
)


def may_replace(path: Path, beginning: re.Pattern[bytes]) -> bool:
    """Tell whether nothing is at the path, or a plain file that begins as the profiler's does."""
    if not os.path.lexists(path):
        return True
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return bool(beginning.match(file.read(_HEAD_BYTES)))

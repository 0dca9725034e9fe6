"""Reads a command's output that someone saved to a file."""

import codecs
import json
import os
import re
from typing import Any

from .errors import SchedulerError

MAX_BYTES = 512 * 2**20


def read_saved(path: str) -> str:
    """The text, with plain line ends, whatever editor or shell saved it."""
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise SchedulerError(f"{path}: larger than {MAX_BYTES >> 20} MiB. Save the output of one command.")
            data = file.read(MAX_BYTES)
    except OSError as error:
        raise SchedulerError(f"{path}: {error.strerror}. Check the path and its permissions.") from error
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8-sig", "replace")
    if not text.strip():
        raise SchedulerError(f"{path}: the file is empty. Check that the command succeeded, and save it again.")
    return re.sub(r"\r\n?", "\n", text)


def json_in(text: str) -> Any:
    """The JSON document in the text, after any prompt or login banner, or None if there is none."""
    start = re.search(r'^[ \t]*(\{\s*"|\[\s*[{\]])', text, re.MULTILINE)
    if not start:
        return None
    try:
        return json.JSONDecoder().raw_decode(text, start.start(1))[0]
    except (ValueError, RecursionError) as error:
        raise SchedulerError(f"the JSON is broken or cut off ({error}). Save the whole output again.") from error

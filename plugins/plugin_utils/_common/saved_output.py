"""Reads a command's saved output for the census and the inventory plugin, which work with ansible-core alone."""

import codecs
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TextIO

from .errors import InsightError, missing_libraries
from .text import open_text


def read_saved_output(path: Path, encoding: str | None, max_bytes: int) -> str:
    """Return the whole text, with plain line ends."""
    too_large = InsightError(f"{path}: larger than the limit of {max_bytes >> 20} MiB. Save the output of one command.")
    if path.stat().st_size > max_bytes:
        raise too_large
    with _open(path, encoding) as file:
        text = file.read(max_bytes + 1)
    if len(text) > max_bytes:  # A small archive can hold any amount.
        raise too_large
    return text


def _open(path: Path, encoding: str | None) -> AbstractContextManager[TextIO]:
    # Without its libraries, a file cannot be compressed, and is UTF-8 or UTF-16. open_text names what else needs them.
    if encoding or not missing_libraries("charset_normalizer", "xopen"):
        return open_text(path, encoding)
    with path.open("rb") as file:
        is_utf_16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return path.open(encoding="utf-16" if is_utf_16 else "utf-8-sig", errors="replace")

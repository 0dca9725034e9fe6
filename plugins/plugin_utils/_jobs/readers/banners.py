"""Leaves out the login banner above a log that was captured over ssh."""

import re
from collections.abc import Iterator

from ..sources import Chunk, Source
from .base import head_lines


def chunks_below_banner(source: Source, head: str, record_like: str) -> Iterator[Chunk]:
    """Give the text from the first line in which the pattern is found.

    The pattern should be loose, so that a damaged first record is reported and is not taken for a banner.
    """
    first_line = _first_record_line(head, record_like)
    for chunk in source.chunks():
        banner_lines = first_line - chunk.line_numbers[0]
        if banner_lines <= 0:
            yield chunk
        elif banner_lines < len(chunk.line_numbers):
            text = chunk.text.split(b"\n", banner_lines)[-1]
            yield Chunk(text, chunk.line_numbers[banner_lines:])


def _first_record_line(head: str, record_like: str) -> int:
    for number, line in head_lines(head):
        if re.search(record_like, line):
            return number
    return 1

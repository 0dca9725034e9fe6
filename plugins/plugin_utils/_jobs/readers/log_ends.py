"""The two ends of a scheduler's log: a login banner above it, and a last line that may be cut off."""

import re
from collections.abc import Iterator

from ..sources import Chunk, Source
from .base import head_lines


def record_chunks(source: Source, head: str, record_like: str) -> Iterator[Chunk]:
    """Give the text from the first line in which the pattern is found.

    The pattern should be loose, so that a damaged first record is reported and is not taken for a banner.
    """
    first_line = next((number for number, line in head_lines(head) if re.search(record_like, line)), 1)
    for chunk in source.chunks():
        banner_lines = first_line - chunk.line_numbers[0]
        if banner_lines <= 0:
            yield chunk
        elif banner_lines < len(chunk.line_numbers):
            text = chunk.text.split(b"\n", banner_lines)[-1]
            yield Chunk(text, chunk.line_numbers[banner_lines:])
    warn_if_cut(source)


def warn_if_cut(source: Source) -> None:
    """Call this once a log has been read. A scheduler ends every line, and a cut value can look like a whole one."""
    if source.lacks_last_line_end:
        source.warn(
            f"{source}: the last line has no line end, so the file may be cut off and its last job misread. "
            "Copy or export it again."
        )

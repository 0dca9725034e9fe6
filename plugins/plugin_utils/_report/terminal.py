"""Tables and lines for the terminal, with the standard library alone."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from .._common.formatting import printable

_AWX_EVENT_CHARACTERS = 1024


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> list[str]:
    """Lay out a table as lines. The first `text_columns` align left, and the figures after them right."""
    cells = [list(map(printable, row)) for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return [_aligned(row, widths, text_columns) for row in cells]


def in_pieces(lines: Iterable[str]) -> Iterator[str]:
    """Join lines, made printable, into pieces short enough for AWX's event list to show whole."""
    piece: list[str] = []
    length = 0
    for line in map(printable, lines):
        if piece and length + len(line) >= _AWX_EVENT_CHARACTERS:
            yield "".join(piece)
            piece = []
            length = 0
        piece.append(line + "\n")  # The last one too, or Ansible would drop a blank line there.
        length += len(line) + 2  # A terminal ends lines with CRLF.
    if piece:
        yield "".join(piece)


def _aligned(row: Sequence[str], widths: Sequence[int], text_columns: int) -> str:
    padded = []
    for column, cell in enumerate(row):
        gap = " " * (widths[column] - _width(cell))
        if column < text_columns:
            padded.append(cell + gap)
        else:
            padded.append(gap + cell)
    return "  ".join(padded).rstrip()


def _width(text: str) -> int:
    """Count the terminal's columns that a text takes: none for an accent, and two for a Chinese character."""
    if text.isascii():
        return len(text)
    width = 0
    for character in text:
        if unicodedata.combining(character):
            continue
        is_wide = unicodedata.east_asian_width(character) in "WF"
        width += 2 if is_wide else 1
    return width

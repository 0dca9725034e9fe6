"""Figures and tables for people, with the standard library alone."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

UNKNOWN = "-"
_AWX_EVENT_CHARACTERS = 1024


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def spreadsheet_text(text: str) -> str:
    """Text for a CSV cell, which a spreadsheet will not run as a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def number(value: float | None, decimals: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:,.{decimals}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dollars(value: float | None) -> str:
    return UNKNOWN if value is None else f"{'-' if round(value, 2) < 0 else ''}${abs(value):,.2f}"


def percent(share: float | None, decimals: int = 0) -> str:
    return UNKNOWN if share is None else f"{share:.{decimals}%}"


def size(byte_count: float | None) -> str:
    if byte_count is None:
        return UNKNOWN
    for power, unit in ((5, "PiB"), (4, "TiB"), (3, "GiB"), (2, "MiB"), (1, "KiB")):
        if abs(byte_count) >= 1024**power:
            return f"{byte_count / 1024**power:,.1f} {unit}"
    return f"{byte_count:.0f} B"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    for length, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if abs(seconds) >= 2 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.3g} s"


def instant(epoch: float | None) -> str:
    return UNKNOWN if epoch is None else f"{datetime.fromtimestamp(epoch, UTC):%Y-%m-%d %H:%M}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> list[str]:
    """Lines of a table. The first `text_columns` align left, and the figures after them right."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - _width(cell))
        return cell + gap if column < text_columns else gap + cell

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells]


def in_pieces(lines: Iterable[str]) -> Iterator[str]:
    """Safe lines, joined into pieces short enough for AWX's event list to show whole."""
    piece: list[str] = []
    length = 0
    for line in map(printable, lines):
        if piece and length + len(line) >= _AWX_EVENT_CHARACTERS:
            yield "".join(piece)
            piece, length = [], 0
        piece.append(line + "\n")  # The last one too, or Ansible would drop a blank line there.
        length += len(line) + 2  # A terminal ends lines with CRLF.
    if piece:
        yield "".join(piece)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)

"""Splits sacct's text at its headers. Exports that were joined have one each, and their columns may differ."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...sources import SEPARATOR, Chunk, Source
from ..base import Piece, Rejected
from .columns import JOB_ONLY_COLUMNS
from .layout import Layout, layout_of_header


@dataclass(frozen=True)
class Section:
    """Lines that stand under one header."""

    layout: Layout
    chunk: Chunk
    has_unended_line: bool = False  # at its end, which is the end of the file


def sections(source: Source, first_layout: Layout) -> Iterator[Section]:
    """Give all lines below the first header, except for later headers."""
    layout = first_layout
    for chunk in source.chunks():
        headers = headers_in(chunk, first_layout)
        if not headers:
            yield Section(layout, chunk, source.lacks_last_line_end)
            continue
        lines: dict[int, bytes] = {}
        for line_number, line in chunk.numbered_lines():
            header = headers.get(line_number)
            if header is None and line_number > first_layout.header_line:
                lines[line_number] = line
            elif header and header.header != layout.header:
                if lines:
                    yield Section(layout, as_chunk(lines))
                layout, lines = header, {}
        if lines:
            yield Section(layout, as_chunk(lines), source.lacks_last_line_end and chunk.line_numbers[-1] in lines)


def headers_in(chunk: Chunk, first_layout: Layout) -> dict[int, Layout]:
    """Give the layout of each header by its line. For speed, only lines with one telling name are looked at."""
    telling_name = next(name for name in ("jobid", *JOB_ONLY_COLUMNS) if name in first_layout.columns).encode()
    headers: dict[int, Layout] = {}
    # A search in any letter case would slow a long export by a tenth.
    is_as_sacct_spells_it = "JobID" in first_layout.header or not first_layout.header
    if chunk.line_numbers[0] > 1 and is_as_sacct_spells_it and b"JobID" not in chunk.text:
        return headers
    text = chunk.text.lower()
    line_number = chunk.line_numbers[0]
    line_start = 0
    for found in re.finditer(telling_name + rb"(?:raw)?\b[^\n]*\n(?=(?P<next_line>[^\n]*))", text):
        line_number += text.count(b"\n", line_start, found.start())
        line_start = text.rfind(b"\n", 0, found.start()) + 1
        line = chunk.text[line_start : found.end() - 1].decode()
        if line == first_layout.header:
            headers[line_number] = first_layout
        elif line_number > first_layout.header_line:
            layout = layout_of_header(line_number, line, found["next_line"].decode())
            if layout:
                headers[line_number] = layout
    return headers


def as_chunk(lines: Mapping[int, bytes]) -> Chunk:
    """Join lines, which are given by their numbers."""
    return Chunk(b"\n".join(lines.values()) + b"\n", list(lines))


def rearranged(piece: Piece, columns: Sequence[str], wanted_columns: Sequence[str]) -> Piece:
    """Give separated lines other columns. One that they lack is empty."""
    if isinstance(piece, Rejected) or columns == wanted_columns:
        return piece
    lines = {}
    for line_number, line in piece.numbered_lines():
        row = dict(zip(columns, line.split(SEPARATOR), strict=True))
        lines[line_number] = SEPARATOR.join([row.get(name, b"") for name in wanted_columns])
    return as_chunk(lines)

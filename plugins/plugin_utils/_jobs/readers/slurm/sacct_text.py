"""sacct's text, delimited or of fixed width."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from ...._common.errors import InsightError
from ...sources import SEPARATOR, Chunk, Source
from ..base import Piece, Reading, ReadOptions, Rejected, as_pieces
from ..times import TimeFields, with_plain_times
from .columns import (
    DURATION_COLUMNS,
    HOW_TO_EXPORT,
    INSTANT_COLUMNS,
    JOB_ONLY_COLUMNS,
    USED_COLUMNS,
    check_header,
    notices_of_missing_columns,
)
from .delimited import delimited_pieces
from .fixed_width import fixed_width_records
from .last_line import cut_off_line
from .layout import Layout, find_layout
from .queries import sacct_reading
from .sections import Section, as_chunk, headers_in, rearranged, sections
from .spreadsheet import with_spreadsheet_undone

# The query is made for these, so every header of a file must agree on them.
_DECISIVE_COLUMNS = {"jobid", "start", "end", "ncpus"}


def recognises(head: str) -> bool:
    """Look for a header, or a row of a known layout."""
    return find_layout(head) is not None


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job or a step from each row."""
    layout = find_layout(head)
    if layout is None:
        raise InsightError(
            f"{source}, line 1: there is no sacct header, and the layout is not a known one. {HOW_TO_EXPORT}"
        )
    _check_layout(source, layout)
    columns = _columns_of_all_headers(head, layout)
    columns_with_id = columns
    if "jobid" not in columns:
        columns_with_id = [*columns, "jobid"]

    def read_pieces() -> Iterator[Piece]:
        pieces = _separated_pieces(source, layout, columns)
        if "jobid" not in columns:
            pieces = _with_made_ids(pieces, columns)
        return with_spreadsheet_undone(source, pieces, columns_with_id, layout.delimiter)

    times = TimeFields(_indexes(columns, INSTANT_COLUMNS), _indexes(columns, DURATION_COLUMNS), sampled=True)
    pieces = with_plain_times(source, read_pieces, times, options.date_order)
    return sacct_reading(columns_with_id, source.timezone, pieces)


def _indexes(columns: Sequence[str], names: Sequence[str]) -> list[int]:
    return [index for index, name in enumerate(columns) if name in names]


def _check_layout(source: Source, layout: Layout) -> None:
    columns = set(layout.columns)
    if layout.ruler:  # A fixed width cuts these short, so cores must stand elsewhere.
        columns -= {"alloctres", "reqtres"}
    check_header(source, layout.header_line, columns)
    for notice in notices_of_missing_columns(layout.columns):
        source.warn(f"{source}: {notice}")


def _columns_of_all_headers(head: str, first_layout: Layout) -> list[str]:
    """The first header's columns, and then those that other headers in the head add."""
    columns = list(first_layout.columns)
    whole_lines = head[: head.rfind("\n") + 1].encode(errors="replace")
    for layout in headers_in(Chunk(whole_lines, [1]), first_layout).values():
        for name in layout.columns:
            if name in USED_COLUMNS and name not in columns and name not in _DECISIVE_COLUMNS:
                columns.append(name)
    return columns


def _separated_pieces(source: Source, first_layout: Layout, columns: Sequence[str]) -> Iterator[Piece]:
    for layout, its_sections in groupby(sections(source, first_layout), key=attrgetter("layout")):
        if layout is not first_layout:
            _check_later_header(source, layout, columns)
        cut_off: list[Rejected] = []
        chunks = _whole_lines(source, its_sections, cut_off)
        if layout.ruler:
            pieces = as_pieces(fixed_width_records(source, chunks, layout))
        else:
            pieces = delimited_pieces(chunks, layout)
        for piece in pieces:
            yield rearranged(piece, layout.columns, columns)
        yield from cut_off


def _check_later_header(source: Source, layout: Layout, columns: Sequence[str]) -> None:
    _check_layout(source, layout)
    added = set(layout.columns).intersection(USED_COLUMNS).difference(columns)
    missing = _DECISIVE_COLUMNS.intersection(columns).difference(layout.columns)
    if added or missing:
        raise InsightError(
            f"{source}, line {layout.header_line}: this header differs from the first in the columns "
            f"{', '.join(sorted(added | missing))}. Split the file at this line, and give both parts."
        )


def _whole_lines(source: Source, its_sections: Iterable[Section], cut_off: list[Rejected]) -> Iterator[Chunk]:
    """A last line that is seen to be cut off goes to `cut_off`."""
    for section in its_sections:
        chunk = section.chunk
        rejected = None
        if section.has_unended_line:
            rejected = cut_off_line(source, section.layout, chunk)
        if rejected:
            cut_off.append(rejected)
            chunk = Chunk(chunk.text.removesuffix(rejected.text + b"\n"), chunk.line_numbers[:-1])
        if chunk.text:
            yield chunk


def _with_made_ids(pieces: Iterable[Piece], columns: Sequence[str]) -> Iterator[Piece]:
    """Add a last field with an id made from the job's line. Steps follow their job, and lack its own columns."""
    job_only_indexes = _indexes(columns, JOB_ONLY_COLUMNS)
    job_id = b""
    for piece in pieces:
        if isinstance(piece, Rejected):
            yield piece
            continue
        lines = {}
        for line_number, line in piece.numbered_lines():
            fields = line.split(SEPARATOR)
            if not any(fields):
                continue
            if any(fields[index] for index in job_only_indexes):
                job_id = b"%d_%d" % (zlib.crc32(line), line_number)
                lines[line_number] = line + SEPARATOR + job_id
            elif job_id:
                lines[line_number] = line + SEPARATOR + b"%s.%d" % (job_id, line_number)
            else:
                yield Rejected(line_number, "it has no JobID, and nothing else shows that it is a job", line)
        if lines:
            yield as_chunk(lines)

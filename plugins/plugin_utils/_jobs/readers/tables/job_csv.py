"""A table of jobs as CSV, also as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ...._common.errors import InsightError
from ...._common.tables import likely_delimiters
from ...sources import MAX_LINE_CHARACTERS, Source
from ..base import Reading, ReadOptions, Record, Rejected, head_lines
from ..json_records import starts_as_json
from .job_fields import DURATIONS, INSTANTS, TEXTS, FieldMap, Header, fits, is_header, load_field_map, read_header
from .reading import Records, picked_fields, table_reading, warn_of_absent_fields

_LONGEST_HEADER = 10_000
_SLURM_STEP = re.compile(r"\d\.(batch|extern)\b")


@dataclass(frozen=True)
class _HeaderLine:
    line: int
    delimiter: str
    cells: list[str]


def recognises(head: str) -> bool:
    """Look for a header with the job fields' own names."""
    return not starts_as_json(head) and _find_header(head, FieldMap()) is not None


def is_mapped(head: str, options: ReadOptions) -> bool:
    """Say whether field_map names the columns of this text. sacct's steps are better left to sacct's reader."""
    if not options.field_map or starts_as_json(head) or _SLURM_STEP.search(head):
        return False
    field_map = load_field_map(options.field_map)
    header_line = _find_header(head, field_map)
    return header_line is not None and fits(header_line.cells, field_map)


def is_partly_mapped(head: str, options: ReadOptions) -> bool:
    """Say whether a header has some of the columns of field_map, so that an error can name one that it lacks."""
    return _find_header(head, load_field_map(options.field_map)) is not None


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each row."""
    field_map = load_field_map(options.field_map)
    header_line = _find_header(head, field_map) or _HeaderLine(line=1, delimiter=",", cells=[])
    cells = header_line.cells
    if _has_unnamed_row_numbers(head, header_line):
        cells = ["", *cells]
    header = read_header(f"{source}, line {header_line.line}", cells, field_map)
    warn_of_absent_fields(source, header.fields)

    def read_records() -> Records:
        records = picked_fields(source, _rows(source, header_line), cells, field_map)
        return _with_last_field_checked(source, records, header, len(cells))

    return table_reading(source, header, read_records, options, header_line.delimiter)


def _find_header(head: str, field_map: FieldMap) -> _HeaderLine | None:
    delimiters = likely_delimiters(head)
    for line_number, line in head_lines(head):
        for delimiter in delimiters:
            if delimiter not in line:
                continue
            cells = _cells(line[:_LONGEST_HEADER], delimiter)
            if is_header(cells, field_map):
                return _HeaderLine(line_number, delimiter, cells)
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _has_unnamed_row_numbers(head: str, header_line: _HeaderLine) -> bool:
    """Say whether each row starts with a quoted number that has no cell in the header, as R's write.table has it."""
    for line_number, line in head_lines(head):
        if line_number > header_line.line:
            width = len(_cells(line[:_LONGEST_HEADER], header_line.delimiter))
            ends_empty = line.endswith(header_line.delimiter)
            return bool(re.match(r'"\d+"', line)) and width == len(header_line.cells) + 1 and not ends_empty
    return False


def _with_last_field_checked(source: Source, records: Records, header: Header, width: int) -> Records:
    """Pass on the records, and check the last. With no line end, it may be cut off in a field that holds a figure."""
    last_field = next((name for name, index in header.indexes.items() if index == width - 1), None)
    if last_field is None or last_field in TEXTS:
        yield from records
        return
    earlier = last = None
    for record in records:
        if last is not None:
            yield last
        earlier, last = last, record
    if isinstance(last, Record) and source.lacks_last_line_end:
        index = header.fields.index(last_field)
        earlier_value = earlier.fields[index] if isinstance(earlier, Record) else ""
        last = _checked_last_record(source, last, last_field, last.fields[index], earlier_value)
    if last is not None:
        yield last


def _checked_last_record(source: Source, record: Record, name: str, value: str, earlier: str) -> Record | Rejected:
    if name in (*INSTANTS, *DURATIONS) and ":" in earlier and value:
        # A time that is cut off has lost a colon, a digit or a suffix that the one above it has.
        shape, earlier_shape = _shape(value), _shape(earlier)
        if shape == earlier_shape:
            return record
        if earlier_shape.startswith(shape):
            return Rejected(record.line, "the file is cut off in its last field", "|".join(record.fields).encode())
    source.warn(
        f"{source}, line {record.line}: the last line has no line end, so the file may be cut off in {name}, which "
        "was read as it stands. If the export did not finish, make it again."
    )
    return record


def _shape(time: str) -> str:
    """Give 0-0-0 0:00:00 AM for 2024-01-31 8:05:00 PM."""
    zeros = re.sub(r"\d", "0", time.strip().upper().replace("PM", "AM"))
    return re.sub(r"(?<![:0])0+", "0", zeros)


def _rows(source: Source, header_line: _HeaderLine) -> Iterator[Record | Rejected]:
    """Give all the cells of each row below the header."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    lines = islice(_lines(source), header_line.line, None)  # A title above the header may hold a stray quote.
    reader = csv.reader(lines, delimiter=header_line.delimiter, skipinitialspace=True, strict=True)
    while True:
        first_line = header_line.line + reader.line_num + 1
        try:
            yield Record(first_line, next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            last_line = header_line.line + reader.line_num
            if last_line > first_line:  # Going on would lose the rows that the quote swallowed.
                raise InsightError(f"{source}, line {first_line}: a quote is never closed ({error}). Fix it.") from None
            yield Rejected(first_line, "its quotes do not pair up", b"")


def _lines(source: Source) -> Iterator[str]:
    for chunk in source.chunks():
        yield from io.StringIO(chunk.text.decode())

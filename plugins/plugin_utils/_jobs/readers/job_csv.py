"""The HPC Cost Simulator's job CSV, also as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ..._common.errors import InsightError
from ..sources import MAX_LINE_CHARACTERS, Source
from .base import Reading, ReadOptions, Record, Rejected, head_lines
from .job_fields import FIELDS, REQUIRED, job_pieces, job_query

# A line with three of these names is the header.
_USUAL_NAMES = {
    "job_id",
    "num_cores",
    "max_mem_gb",
    "num_hosts",
    "submit_time",
    "start_time",
    "finish_time",
    "run_time",
}
_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 10_000


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    cells: list[str]  # as written, such as "Job ID"
    names: list[str]  # such as job_id


def recognises(head: str) -> bool:
    """Look for the header."""
    return _find_header(head) is not None


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each row."""
    header = _find_header(head) or _Header(line=1, delimiter=",", cells=[], names=[])
    _check_header(source, header)
    columns = [name for name in header.names if name in FIELDS]
    pieces = job_pieces(source, columns, lambda: _records(source, header), options.date_order)
    query = job_query(columns, source.timezone, decimal_comma=header.delimiter == ";")
    return Reading(query, pieces)


def _find_header(head: str) -> _Header | None:
    for line_number, line in head_lines(head):
        for delimiter in _DELIMITERS:
            if delimiter not in line:
                continue
            cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True))
            names = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
            if len(_USUAL_NAMES.intersection(names)) >= 3:
                return _Header(line_number, delimiter, cells, names)
    return None


def _check_header(source: Source, header: _Header) -> None:
    place = f"{source}, line {header.line}"
    missing = [name for name in (*REQUIRED, "max_mem_gb", "num_hosts") if name not in header.names]
    if "finish_time" not in header.names and "run_time" not in header.names:
        missing.append("finish_time")
    if missing:
        raise InsightError(
            f"{place}: the header lacks {', '.join(missing)}. A job CSV needs job_id, num_cores, max_mem_gb, "
            "num_hosts, start_time, and finish_time or run_time."
        )
    for name in FIELDS:
        if header.names.count(name) > 1:
            raise InsightError(f"{place}: the header has {name} twice. Remove or rename one.")


def _records(source: Source, header: _Header) -> Iterator[Record | Rejected]:
    width = len(header.names)
    wanted_indexes = []
    fewest_cells = 0  # Some spreadsheets leave off a row's empty last cells.
    for index, name in enumerate(header.names):
        if name in FIELDS:
            wanted_indexes.append(index)
        if name in _USUAL_NAMES and name != "run_time":
            fewest_cells = index + 1

    for row in _rows(source, header):
        if isinstance(row, Rejected):
            yield row
            continue
        cells = row.fields
        is_short = len(cells) < fewest_cells
        if _are_blank(cells) or cells == header.cells or (is_short and cells[0].startswith("#")):
            continue
        if is_short or not _are_blank(cells[width:]):
            yield Rejected(row.line, f"it has {len(cells)} fields, not {width}", header.delimiter.join(cells).encode())
            continue
        cells += [""] * (width - len(cells))
        yield Record(row.line, [cells[index] for index in wanted_indexes])


def _are_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def _rows(source: Source, header: _Header) -> Iterator[Record | Rejected]:
    """All the cells of each row below the header."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    lines = islice(_lines(source), header.line, None)  # A title above the header may hold a stray quote.
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        first_line = header.line + reader.line_num + 1
        try:
            yield Record(first_line, next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            last_line = header.line + reader.line_num
            if last_line > first_line:  # Going on would lose the rows that the quote swallowed.
                raise InsightError(
                    f"{source}, line {first_line}: a quote is never closed ({error}). Mend it."
                ) from None
            yield Rejected(first_line, "its quotes do not pair up", b"")


def _lines(source: Source) -> Iterator[str]:
    for chunk in source.chunks():
        yield from io.StringIO(chunk.text.decode())

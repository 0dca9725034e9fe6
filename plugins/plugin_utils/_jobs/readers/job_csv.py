"""The HPC Cost Simulator's job CSV, also as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..._common.errors import InsightError
from ..sources import MAX_LINE_BYTES, Source
from .base import Reading, ReadOptions, Rejected, as_pieces, head_lines
from .job_fields import FIELDS, REQUIRED, Record, job_query, with_iso_dates

_TELLING = {"job_id", "num_cores", "max_mem_gb", "num_hosts", "submit_time", "start_time", "finish_time", "run_time"}


class _Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    names: list[str]


def recognises(head: str) -> bool:
    return _header(head) is not None


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    header = _header(head) or _Header(1, ",", [], [])
    place = f"{source}, line {header.line}"
    missing = [name for name in (*REQUIRED, "max_mem_gb", "num_hosts") if name not in header.names]
    missing += [] if {"finish_time", "run_time"} & set(header.names) else ["finish_time"]
    if missing:
        raise InsightError(
            f"{place}: the header lacks {', '.join(missing)}. A job CSV needs job_id, num_cores, max_mem_gb, "
            "num_hosts, start_time, and finish_time or run_time."
        )
    columns = [name for name in header.names if name in FIELDS]
    if repeated := [name for name in FIELDS if columns.count(name) > 1]:
        raise InsightError(f"{place}: the header has {repeated[0]} twice. Remove or rename one.")
    records = with_iso_dates(source, columns, lambda: _records(source, header), options)
    return Reading(job_query(columns, source.timezone, decimal_comma=header.delimiter == ";"), as_pieces(records))


def _header(head: str) -> _Header | None:
    for number, line in head_lines(head):
        for delimiter in ",;\t|":
            if delimiter in line:
                cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
                names = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
                if len(_TELLING & set(names)) >= 3:
                    return _Header(number, delimiter, cells, names)
    return None


def _records(source: Source, header: _Header) -> Iterator[Record]:
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = (line for chunk in source.chunks() for line in io.StringIO(chunk.text.decode(), newline="\n"))
    for _ in range(header.line):  # A title above the header may hold a stray quote.
        next(lines)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    places = [index for index, name in enumerate(header.names) if name in FIELDS]
    width = len(header.names)
    fewest = 1 + max(header.names.index(name) for name in _TELLING - {"run_time"} if name in header.names)
    while True:
        number = header.line + reader.line_num + 1
        try:
            cells = next(reader, None)
        except csv.Error as error:
            if header.line + reader.line_num > number:  # Going on would lose the rows that the quote swallowed.
                raise InsightError(f"{source}, line {number}: a quote is never closed ({error}). Mend it.") from None
            yield Rejected(number, "its quotes do not pair up", b"")
            continue
        if cells is None:
            return
        if not any(map(str.strip, cells)) or cells == header.cells or (len(cells) < fewest and cells[0][:1] == "#"):
            continue
        if len(cells) < fewest or any(map(str.strip, cells[width:])):
            yield Rejected(number, f"it has {len(cells)} fields, not {width}", header.delimiter.join(cells).encode())
        else:
            cells += [""] * (width - len(cells))  # Some spreadsheets leave off a row's empty last cells.
            yield number, [cells[place] for place in places]

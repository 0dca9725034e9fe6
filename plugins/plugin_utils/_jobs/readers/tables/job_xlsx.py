"""A table of jobs as an .xlsx workbook. Every sheet that has a header is read, and a row's number is its line."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import islice
from typing import Any

from ...._common.errors import InsightError
from ...._common.tables import cell_text, open_worksheets
from ...sources import ZIP_MAGIC, Source
from ..base import Reading, ReadOptions, Record
from .job_fields import EXAMPLE, FieldMap, is_header, load_field_map, read_header
from .reading import Records, picked_fields, table_reading, warn_of_absent_fields

_MOST_ROWS_ABOVE_HEADER = 200
_MOST_ROWS = 2**20  # in a sheet, by the format's own limit
_DAY_ZERO = datetime(1899, 12, 31)  # A duration of over a day may be shown as a date just after this.


def recognises(head: str) -> bool:
    """Take any zip archive, since a workbook is one."""
    return head == ZIP_MAGIC


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each row."""
    field_map = load_field_map(options.field_map)
    first_row = next(_rows(source, field_map), None)
    if first_row is None:
        raise InsightError(f"{source}: no sheet has a header with job fields. Name the columns in field_map, {EXAMPLE}")
    header = read_header(f"{source}, line {first_row.line}", first_row.fields, field_map)
    warn_of_absent_fields(source, header.fields)

    def read_records() -> Records:
        return picked_fields(source, _rows(source, field_map), first_row.fields, field_map)

    return table_reading(source, header, read_records, options)


def _rows(source: Source, field_map: FieldMap) -> Iterator[Record]:
    """Give the rows of each sheet, from its header on."""
    with open_worksheets(source.path, streamed=True) as sheets:
        for sheet in sheets:
            yield from _rows_of_sheet(sheet, field_map)


def _rows_of_sheet(sheet: Any, field_map: FieldMap) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some programs state too small a size, which would hide rows.
    width = 0
    for number, values in enumerate(islice(sheet.iter_rows(values_only=True), _MOST_ROWS), start=1):
        cells = list(map(_text, values))
        if not width and is_header(cells, field_map):
            width = len(cells)
        if width:  # A note beside the table is no part of it.
            yield Record(number, cells[:width] + [""] * (width - len(cells)))
        elif number > _MOST_ROWS_ABOVE_HEADER:
            return


def _text(value: object) -> str:
    if isinstance(value, time):
        value = datetime.combine(_DAY_ZERO, value)
    if isinstance(value, datetime) and value.year <= 1900:
        value -= _DAY_ZERO
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(value, datetime):  # A cell holds a fraction of a day, which may fall just short of its second.
        return (value + timedelta(milliseconds=2)).isoformat(timespec="seconds")
    if isinstance(value, float) and str(value)[-4:-3] == ".":
        return f"{value}0"  # Now 1.024 cannot be taken for a count of thousands.
    return cell_text(value)

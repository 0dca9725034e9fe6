"""Picks the job fields from the rows of a CSV or a workbook."""

from collections.abc import Iterator

from ...._common.errors import InsightError
from ...sources import Source
from ..base import Record, Rejected
from .field_map import FieldMap
from .header import USUAL_NAMES, Header, is_header, read_header
from .job_fields import COUNTS, DURATIONS, INSTANTS
from .reading import Records


def picked_fields(source: Source, rows: Records, header_cells: list[str], field_map: FieldMap) -> Records:
    """Give the fields of each row below the header. Tables that were joined may have their columns in any order."""
    header = read_header(str(source), header_cells, field_map)
    return _Picker(source, field_map, header, len(header_cells)).records(rows)


class _Picker:
    def __init__(self, source: Source, field_map: FieldMap, header: Header, width: int) -> None:
        self.source = source
        self.field_map = field_map
        self.first_header = header
        self._follow(header, width)

    def _follow(self, header: Header, width: int) -> None:
        self.width = width
        self.indexes = list(header.indexes.values())
        self.fewest_cells = 1  # Some spreadsheets leave off a row's empty last cells.
        for name, index in header.indexes.items():
            if name in self.field_map.columns or name in (*USUAL_NAMES, "num_gpus"):
                self.fewest_cells = max(self.fewest_cells, index + 1)
        # In a job's row this cell starts with a digit, which spares the row the slower tests.
        figures = [name for name in (*COUNTS, *INSTANTS, *DURATIONS) if name in header.indexes]
        self.figure_index = header.indexes[figures[0]]
        if header.indexes.get("run_time") == self.fewest_cells - 1 and "finish_time" in header.indexes:
            self.fewest_cells -= 1

    def records(self, rows: Records) -> Iterator[Record | Rejected]:
        for row in rows:
            if isinstance(row, Rejected):
                yield row
                continue
            cells = row.fields
            if len(cells) != self.width or not cells[self.figure_index][:1].isdigit():
                if self._is_no_job(row):
                    continue
                if len(cells) < self.fewest_cells or not _are_blank(cells[self.width :]):
                    yield Rejected(row.line, f"it has {len(cells)} fields, not {self.width}", "|".join(cells).encode())
                    continue
                cells += [""] * (self.width - len(cells))
            yield Record(row.line, [cells[index] for index in self.indexes])

    def _is_no_job(self, row: Record) -> bool:
        cells = row.fields
        if _are_blank(cells) or (len(cells) < self.fewest_cells and cells[0].startswith("#")):
            return True
        if not is_header(cells, self.field_map):
            return False
        place = f"{self.source}, line {row.line}"
        header = read_header(place, cells, self.field_map)
        if header.fields != self.first_header.fields or header.units != self.first_header.units:
            raise InsightError(f"{place}: a second header has other fields than the first. Give each table a file.")
        self._follow(header, len(cells))
        return True


def _are_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))

"""Picks the job fields from a table's rows, whatever its file format, and makes a Reading of them."""

import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ...._common.errors import InsightError
from ...sources import SEPARATOR, Chunk, Source
from ..base import Piece, Reading, ReadOptions, Record, Rejected, as_pieces
from ..times import TimeFields, field_values, odd_line_pattern, with_plain_times
from .job_fields import COUNTS, DURATIONS, INSTANTS, NUMBERS, USUAL_NAMES, FieldMap, Header, is_header, read_header
from .query import job_query

Records = Iterable[Record | Rejected]
_OTHER_MARK = {".": ",", ",": "."}
_NO_COMMA_OR_BLANK = r"[^\x1f\n,' \xc2\xe2]*+"  # The last two bytes begin the blanks that do not break a line.
_EITHER_WAY = r"[1-9]\d{0,2}[.,]\d{3}(?!\d)"
_NUMBER = re.compile(r" *(\d(?:[\d.,]|[' \xa0\u202f](?=\d{3}))*+)( ?[A-Za-z%]*) *")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<group>[.,' \xa0\u202f])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?")
_DECIMAL = re.compile(r"\d+([.,])\d+")


def table_reading(
    source: Source, header: Header, read_records: Callable[[], Records], options: ReadOptions, delimiter: str = ","
) -> Reading:
    """Read records that hold the header's fields. `read_records` is called again if a date or number is ambiguous."""
    has_ids = "job_id" in header.fields
    if not has_ids:
        header = replace(header, indexes=header.indexes | {"job_id": -1})

    def read_pieces() -> Iterator[Piece]:
        if has_ids:
            return as_pieces(read_records())
        return as_pieces(_with_ids(read_records()))

    numbers = NumberRespeller(source, read_pieces, header.fields, delimiter)
    instants = [index for index, name in enumerate(header.fields) if name in INSTANTS]
    durations = [index for index, name in enumerate(header.fields) if name in DURATIONS]
    pieces = with_plain_times(source, numbers.pieces, TimeFields(instants, durations), options.date_order)
    return Reading(job_query(header, source.timezone), pieces, may_share_ids=True)


def warn_of_absent_fields(source: Source, fields: Collection[str]) -> None:
    """Say what follows from each column that a table lacks."""
    lacks = []
    if "job_id" not in fields:
        lacks.append("there is no column of job ids, so a job that is in two files counts twice. Name it as job_id")
    if not ({"start_time", "wait_time"}.intersection(fields) or {"finish_time", "run_time"}.issubset(fields)):
        lacks.append(
            "there is no start, so each job is placed at the time of its submission. Totals hold, but waits are "
            "unknown, and peaks and commitments are approximate. If a column has it, name it as start_time"
        )
    if "num_gpus" not in fields:
        lacks.append("there is no GPU column, so any GPU job is priced as a CPU job. Add one, or name it as num_gpus")
    if "max_mem_gb" not in fields:
        lacks.append(
            "there is no column of requested memory, so a job that needs much is priced too low. Add one, or name it "
            "as max_mem_gb"
        )
    for lack in lacks:
        source.warn(f"{source}: {lack} in field_map.")


def _with_ids(records: Records) -> Iterator[Record | Rejected]:
    """Add an id to each record. Its line tells equal rows apart, and its checksum the same line of two files."""
    for record in records:
        if isinstance(record, Record):
            checksum = zlib.crc32(repr(record.fields).encode())
            record.fields.append(f"{record.line}-{checksum:08x}")
        yield record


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
        where = f"{self.source}, line {row.line}"
        header = read_header(where, cells, self.field_map)
        if header.fields != self.first_header.fields or header.units != self.first_header.units:
            raise InsightError(f"{where}: a second header has other fields than the first. Give each table a file.")
        self._follow(header, len(cells))
        return True


def _are_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


@dataclass
class NumberRespeller:
    """Respells a table's numbers, such as 7,5 and 1.024. Its other numbers show which mark is the decimal one."""

    source: Source
    read_pieces: Callable[[], Iterable[Piece]]
    fields: Sequence[str]
    delimiter: str
    _decimal_mark: str | None = None

    def pieces(self) -> Iterator[Piece]:
        """Give the pieces with a decimal point in each number, and nothing between thousands."""
        indexes = self._indexes()
        odd_line = odd_line_pattern(dict.fromkeys(indexes, f"(?!{_EITHER_WAY}){_NO_COMMA_OR_BLANK}"))
        odd_line_beside_points = odd_line_pattern(dict.fromkeys(indexes, _NO_COMMA_OR_BLANK))
        for piece in self.read_pieces():
            if self._decimal_mark == ".":
                odd_line = odd_line_beside_points
            if isinstance(piece, Chunk) and odd_line.search(b"\n" + piece.text):
                yield self._respelled(piece, indexes)
            else:
                yield piece

    def _indexes(self) -> list[int]:
        return [index for index, name in enumerate(self.fields) if name in (*NUMBERS, *DURATIONS)]

    def _respelled(self, chunk: Chunk, indexes: Sequence[int]) -> Chunk:
        lines = []
        for line_number, line in chunk.numbered_lines():
            values = line.decode().split(SEPARATOR.decode())
            for index in indexes:
                if not values[index].isdigit():
                    values[index] = self._plain(values[index], self.fields[index], line_number)
            lines.append(SEPARATOR.decode().join(values) + "\n")
        return Chunk("".join(lines).encode(), chunk.line_numbers)

    def _plain(self, text: str, name: str, line_number: int) -> str:
        number = _NUMBER.fullmatch(text)
        if not number:
            return re.sub(r"(:\d\d),(\d+)$", r"\1.\2", text)  # such as 0:20:30,5
        digits, unit = number.groups()
        mark = _decimal_mark_shown(digits, name)
        if mark is None and re.fullmatch(_EITHER_WAY, digits):
            self._decimal_mark = self._decimal_mark or self._mark_in_file() or self._guess(digits, name, line_number)
            mark = self._decimal_mark
        grouped = _GROUPED.fullmatch(digits)
        if grouped and grouped["group"] != mark:
            digits = digits.replace(grouped["group"], "")
        return digits.replace(",", ".") + unit

    def _mark_in_file(self) -> str | None:
        for value in field_values(self.read_pieces(), self._indexes()):
            number = _NUMBER.fullmatch(value.text)
            mark = number and _decimal_mark_shown(number[1], self.fields[value.index])
            if mark:
                return mark
        return None

    def _guess(self, digits: str, name: str, line_number: int) -> str:
        """Guess the decimal mark. Where commas stand between the cells, numbers have a decimal point."""
        if self.delimiter == ",":
            return "."
        mark = digits[-4]
        self.source.warn(
            f"{self.source}, line {line_number}: {name} is {digits}, and no other number shows whether such a mark "
            "stands before decimals or between thousands. It was read as a decimal mark. If it is not one, save the "
            "numbers with nothing between thousands."
        )
        return mark


def _decimal_mark_shown(digits: str, name: str) -> str | None:
    """Give the decimal mark, if a number can be read in only one way."""
    if re.fullmatch(_EITHER_WAY, digits):
        if name in COUNTS and name != "num_gpus" and not digits.endswith("000"):  # A count has no fraction.
            return _OTHER_MARK[digits[-4]]
        return None
    decimal = _DECIMAL.fullmatch(digits)
    if decimal:
        return decimal[1]
    grouped = _GROUPED.fullmatch(digits)
    if grouped:
        return _OTHER_MARK.get(grouped["group"])
    return None

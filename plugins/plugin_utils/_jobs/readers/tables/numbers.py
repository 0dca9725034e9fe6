"""Respells numbers such as 7,5 and 1.024. The file's other numbers show which mark is the decimal one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...sources import SEPARATOR, Chunk, Source
from ..base import Piece
from ..times import field_values, odd_line_pattern
from .job_fields import COUNTS, DURATIONS, NUMBERS

_OTHER_MARK = {".": ",", ",": "."}
_NO_COMMA_OR_BLANK = r"[^\x1f\n,' \xc2\xe2]*+"  # The last two bytes begin the blanks that do not break a line.
_EITHER_WAY = r"[1-9]\d{0,2}[.,]\d{3}(?!\d)"
_NUMBER = re.compile(r" *(\d(?:[\d.,]|[' \xa0\u202f](?=\d{3}))*+)( ?[A-Za-z%]*) *")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<group>[.,' \xa0\u202f])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?")
_DECIMAL = re.compile(r"\d+([.,])\d+")


@dataclass
class NumberRespeller:
    """Reads the numbers of one table whose cells are text."""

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

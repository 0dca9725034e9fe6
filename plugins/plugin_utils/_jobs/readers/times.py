"""The one way to read instants and durations in any spelling.

A reader passes its pieces through `with_plain_times`, and its query then uses the macros `instant` and `seconds`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..._common.errors import InsightError
from ..sources import SEPARATOR, Chunk, Source
from .base import Piece, Rejected
from .spellings import PLAIN_DURATION, PLAIN_INSTANT, date_orders, is_rounded_epoch, plain_duration, plain_instant

_SAMPLE_BYTES = 2**15
_ROUNDED = "a spreadsheet has rounded its times, as in 1.71E+09; use the file as it was before the spreadsheet saved it"
_PLAIN_INSTANT = re.compile(PLAIN_INSTANT)
_PLAIN_DURATION = re.compile(PLAIN_DURATION)


@dataclass(frozen=True)
class TimeFields:
    """Which fields of a separated line, counted from 0, hold instants and durations.

    With `sampled`, a chunk is respelled only if its first or last lines need it, which costs next to no time. An odd
    line between them stays as it is, and the macros give null for it.
    """

    instants: Sequence[int]
    durations: Sequence[int] = ()
    sampled: bool = False


@dataclass(slots=True)
class FieldValue:
    """One field of one line."""

    line: int
    index: int
    text: str


def with_plain_times(
    source: Source, read_pieces: Callable[[], Iterable[Piece]], fields: TimeFields, date_order: str | None
) -> Iterator[Piece]:
    """Give the pieces with their times respelled. `read_pieces` is called again if a date such as 01/02/2024 occurs.

    `date_order` is day_first or month_first, or None to let the file's dates settle it.
    """
    respeller = _Respeller(source, read_pieces, fields, date_order)
    forms = dict.fromkeys(fields.instants, PLAIN_INSTANT) | dict.fromkeys(fields.durations, PLAIN_DURATION)
    odd_line = odd_line_pattern(forms)
    for piece in read_pieces():
        if isinstance(piece, Chunk) and odd_line.search(_lines_to_test(piece.text, fields.sampled)):
            yield from respeller.respelled(piece)
        else:
            yield piece


def odd_line_pattern(forms: Mapping[int, str]) -> re.Pattern[bytes]:
    """Make a pattern that finds a line end, if a field of the line after it does not have the form for its index."""
    fields = []
    for index in range(max(forms, default=0) + 1):
        fields.append(forms.get(index, r"[^\x1f\n]*+"))
    plain_line = r"\x1f".join(f"(?:{form})" for form in fields)
    return re.compile(rf"\n(?!{plain_line}[\x1f\n]|\Z)".encode())


def field_values(pieces: Iterable[Piece], indexes: Sequence[int]) -> Iterator[FieldValue]:
    """Give those fields of each line that are not empty."""
    for piece in pieces:
        if isinstance(piece, Rejected):
            continue
        for line_number, line in piece.numbered_lines():
            values = line.split(SEPARATOR)
            for index in indexes:
                if index < len(values) and values[index]:
                    yield FieldValue(line_number, index, values[index].decode())


def _lines_to_test(text: bytes, sampled: bool) -> bytes:
    if sampled and len(text) > 2 * _SAMPLE_BYTES:
        end_of_first_lines = text.find(b"\n", _SAMPLE_BYTES)
        start_of_last_lines = text.rfind(b"\n", 0, -_SAMPLE_BYTES)
        if end_of_first_lines < start_of_last_lines:
            text = text[:end_of_first_lines] + text[start_of_last_lines:]
    return b"\n" + text


@dataclass
class _Respeller:
    source: Source
    read_pieces: Callable[[], Iterable[Piece]]
    fields: TimeFields
    date_order: str | None

    def respelled(self, chunk: Chunk) -> Iterator[Piece]:
        lines = []
        line_numbers = []
        for line_number, line in chunk.numbered_lines():
            values = line.decode().split(SEPARATOR.decode())
            if self._respell(values):
                lines.append(SEPARATOR.decode().join(values) + "\n")
                line_numbers.append(line_number)
            else:
                yield Rejected(line_number, _ROUNDED, line)
        if lines:
            yield Chunk("".join(lines).encode(), line_numbers)

    def _respell(self, values: list[str]) -> bool:
        """Change the values in place. False means that an instant has lost its digits."""
        for index in self.fields.instants:
            if index >= len(values) or _PLAIN_INSTANT.fullmatch(values[index]):
                continue
            if is_rounded_epoch(values[index]):
                return False
            if self.date_order is None and date_orders(values[index]):
                self.date_order = self._order_in_file()
            values[index] = plain_instant(values[index], self.date_order)
        for index in self.fields.durations:
            if index < len(values) and not _PLAIN_DURATION.fullmatch(values[index]):
                values[index] = plain_duration(values[index])
        return True

    def _order_in_file(self) -> str:
        """Find whether the day comes first, from the first date that can be read in only one way."""
        first_ambiguous = None
        for value in field_values(self.read_pieces(), self.fields.instants):
            orders = date_orders(value.text)
            if len(orders) == 1:
                return orders.pop()
            if orders and not first_ambiguous:
                first_ambiguous = f"{self.source}, line {value.line}: {value.text.strip()!r}"
        raise InsightError(
            f"{first_ambiguous} could have the day or the month first, and no date in the file settles it. "
            "Set date_order to day_first or month_first, or save dates as 2024-01-31."
        )

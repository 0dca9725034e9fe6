"""The one way to read instants and durations in any spelling.

A reader passes its pieces through `with_plain_times`, and its query then uses the macros `instant` and `seconds`.

Text that is not wholly understood comes back as it was. The macros then give null, so no suffix is ever dropped.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from dateutil import parser

from ..._common.errors import InsightError
from ..sources import SEPARATOR, Chunk, Source
from .base import Piece, Rejected

_SAMPLE_BYTES = 2**15
_ROUNDED = "a spreadsheet has rounded its times, as in 1.71E+09; use the file as it was before the spreadsheet saved it"
# What needs no respelling.
PLAIN_INSTANT = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::\d\d)?)?|-?\d{1,13}(?:\.\d+)?|[A-Za-z]*"
PLAIN_DURATION = r"(?:\d+-)?\d+(?::\d\d){0,2}(?:\.\d+)?|-1|[A-Za-z_]*"
_PLAIN_INSTANT = re.compile(PLAIN_INSTANT)
_PLAIN_DURATION = re.compile(PLAIN_DURATION)
MOST_CHARACTERS = 80

_CLOCK = re.compile(
    r"(?<!\d)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,:]\d+)?)?"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: ?(?P<utc>z|utc|gmt)(?![a-z]))?"
    r"(?: ?(?P<sign>[+-])(?P<offset_hours>\d\d?)(?::?(?P<offset_minutes>\d\d))?\b)?"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_YEAR_LAST = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_YEAR_FIRST_OR_NAMED_MONTH = re.compile(r"\d{4}\D|.*(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec).*\d\d$")
_COMPACT = re.compile(r"^((?:19|20)\d\d)(\d\d)(\d\d)[t _-]?(\d\d)(\d\d)(\d\d)(?!\d)")
_CTIME = re.compile(r"[A-Z][a-z]{2} ([A-Z][a-z]{2} +\d\d?) (\d\d:\d\d:\d\d)( \d{4})")
_UNLIKE_DEFAULTS = (datetime(2000, 1, 1, 0), datetime(2004, 3, 28, 1))
_SCIENTIFIC = re.compile(r"[1-9](?:[.,](\d+))?e\+?(?:0?9|1[2358])")

_DAYS_AND_CLOCK = re.compile(r"(\d+)(?: ?days?,? |d ?|[+:])(\d\d?:\d\d:\d\d(?:\.\d+)?)")
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? ?([ap])m")
_AMOUNT = r"(\d+(?:\.\d+)?) ?"
_WITH_UNITS = re.compile(
    rf"p?(?:{_AMOUNT}d(?:ays?)?,? ?)?t?(?:{_AMOUNT}h(?:ours?|rs?)?,? ?)?"
    rf"(?:{_AMOUNT}m(?:inutes?|ins?)?,? ?)?(?:{_AMOUNT}s(?:econds?|ecs?)?)?"
)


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
    fields = [forms.get(index, r"[^\x1f\n]*+") for index in range(max(forms, default=0) + 1)]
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
            if not _CTIME.fullmatch(values[index]):
                if _is_rounded_epoch(values[index]):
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


def plain_instant(text: str, date_order: str | None = None) -> str:
    """Give 2024-01-31T20:05:00, with its offset if it has one. A date such as 01/02/2024 needs `date_order`."""
    ctime = _CTIME.fullmatch(text)
    if ctime and (date := _plain_date(ctime[1].lower() + ctime[3], None)):  # This is a short cut for qacct and qstat.
        return f"{date}T{ctime[2]}"
    words = _COMPACT.sub(r"\1-\2-\3 \4:\5:\6", _in_plain_words(text))
    if _SCIENTIFIC.fullmatch(words) and not _is_rounded_epoch(text):
        return f"{float(words.replace(',', '.')):.0f}"
    clock = _CLOCK.search(words)
    time_of_day: str | None = "00:00:00"
    if clock:
        time_of_day = _plain_clock(clock)
        # The year may follow the clock, as in Mon Mar 3 08:00:00 2025.
        words = re.sub(r"(?:(?<=\d)t|,? at |[ ,:_-]+)$", "", words[: clock.start()]) + words[clock.end() :]
    date = _plain_date(words, date_order)
    if date is None or time_of_day is None:
        return text.strip()
    return f"{date}T{time_of_day}"


def _is_rounded_epoch(text: str) -> bool:
    """Say whether an epoch has lost digits, as 1.71E+09 has. Eight digits place it to within a minute."""
    scientific = _SCIENTIFIC.fullmatch(text.strip().lower())
    return scientific is not None and len(scientific[1] or "") < 7


def date_orders(text: str) -> set[str]:
    """Give the orders in which a date could be meant, or none if the order makes no difference to it."""
    date = _YEAR_LAST.match(_in_plain_words(text))
    if not date:
        return set()
    first, second = int(date[1]), int(date[3])
    if first == second or min(first, second) > 12:
        return set()
    if second > 12:
        return {"month_first"}
    if first > 12 or date[2] == ".":
        return {"day_first"}
    return {"day_first", "month_first"}


def plain_duration(text: str) -> str:
    """Give [D-]H:MM:SS, from such as 1 day, 2:00:00 or 1h 30m, or from a spreadsheet's 12:20:30 AM."""
    words = _in_plain_words(text)
    days_and_clock = _DAYS_AND_CLOCK.fullmatch(words)
    if days_and_clock:
        return f"{days_and_clock[1]}-{days_and_clock[2]}"
    clock = _TIME_OF_DAY.fullmatch(words)
    if clock and int(clock[1]) <= 12:
        return f"{_hour_of_day(int(clock[1]), clock[4])}:{clock[2]}{clock[3] or ':00'}"
    amounts = _WITH_UNITS.fullmatch(words)
    if amounts and any(amounts.groups()):
        days, hours, minutes, seconds = map(float, amounts.groups("0"))
        minutes, seconds = divmod(round(days * 86400 + hours * 3600 + minutes * 60 + seconds, 3), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return text.strip()


def _in_plain_words(text: str) -> str:
    """Give lower case with single blanks and no weekday, or nothing if it is too long to be a time."""
    words = " ".join(text.lower().split())
    if len(words) > MOST_CHARACTERS:
        return ""
    return _WEEKDAY.sub("", words)


def _hour_of_day(hour: int, half: str) -> int:
    return hour % 12 + (12 if half == "p" else 0)


def _plain_clock(clock: re.Match[str]) -> str | None:
    """Respell a time of day. dateutil would be slow on millions of them, and reads GMT+1 as west of Greenwich."""
    hour = int(clock["hour"])
    if clock["half"] == "a" and hour > 12:
        return None
    if clock["half"] and hour <= 12:
        hour = _hour_of_day(hour, clock["half"])
    offset = ""
    if clock["sign"]:
        if int(clock["offset_hours"]) > 14:
            return None
        offset = f"{clock['sign']}{int(clock['offset_hours']):02}:{clock['offset_minutes'] or '00'}"
    elif clock["utc"]:
        offset = "Z"
    return f"{hour:02}:{clock['minute']}:{clock['second'] or '00'}{offset}"


@lru_cache(maxsize=2**14)
def _plain_date(words: str, date_order: str | None) -> str | None:
    """Read a date that has no time of day. dateutil guesses at what is missing or unclear, and guesses are refused."""
    numbers = _YEAR_LAST.fullmatch(words)
    if not (numbers or _YEAR_FIRST_OR_NAMED_MONTH.match(words)):
        return None
    day_first = bool(numbers) and date_order == "day_first"
    try:
        date, again = (parser.parse(words, default=default, dayfirst=day_first) for default in _UNLIKE_DEFAULTS)
    except (ArithmeticError, ValueError):
        return None
    if date.date() != again.date() or date.hour == again.hour:  # A part is missing, or a number became the hour.
        return None
    if numbers and int(numbers[1]) != (date.day if day_first else date.month):
        return None
    if numbers and date_order is None and date.day != date.month:
        return None
    return f"{date:%Y-%m-%d}"

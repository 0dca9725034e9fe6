"""Respells an instant or a duration so that the macros `instant` and `seconds` read it.

Text that is not wholly understood comes back as it was. The macros then give null, so no suffix is ever dropped.
"""

import re
from datetime import datetime
from functools import lru_cache

from dateutil import parser

# What needs no respelling.
PLAIN_INSTANT = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::\d\d)?)?|-?\d{1,13}(?:\.\d+)?|[A-Za-z]*"
PLAIN_DURATION = r"(?:\d+-)?\d+(?::\d\d){0,2}(?:\.\d+)?|-1|[A-Za-z_]*"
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


def plain_instant(text: str, date_order: str | None = None) -> str:
    """Give 2024-01-31T20:05:00, with its offset if it has one. A date such as 01/02/2024 needs `date_order`."""
    ctime = _CTIME.fullmatch(text)
    if ctime and (date := _plain_date(ctime[1].lower() + ctime[3], None)):  # This is a short cut for qacct and qstat.
        return f"{date}T{ctime[2]}"
    words = _COMPACT.sub(r"\1-\2-\3 \4:\5:\6", _in_plain_words(text))
    if _SCIENTIFIC.fullmatch(words) and not is_rounded_epoch(text):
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


def is_rounded_epoch(text: str) -> bool:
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
    if half == "p":
        return hour % 12 + 12
    return hour % 12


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

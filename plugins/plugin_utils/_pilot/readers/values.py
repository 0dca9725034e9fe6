"""Turns the loosely typed values in documents into times, counts and text, and takes logins out of them."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from ..._common.errors import InsightError
from ..model import EARLIEST, LATEST, MAX_CORES

HIDDEN = "REDACTED"
MAX_DEPTH = 32
_SECRET_WORD = r"(?:passw(?:or)?d|secret|token(?!s|iz)|credential|api_?key|(?:db|mongo|mongodb)_?(?:user|pass|pwd))"
_SECRET_NAME = re.compile(_SECRET_WORD, re.IGNORECASE)
_SECRET_FLAG = re.compile(rf"--?[\w-]{{0,40}}{_SECRET_WORD}[\w-]{{0,40}}", re.IGNORECASE)
_MONGO_URL = re.compile(r"mongodb(?:\+\w+)?://", re.IGNORECASE)
_URL_LOGIN = re.compile(r"(?<=://)[^\s/:@]{0,256}:[^\s@]{0,256}(?:@[^\s/@]{0,256}){0,8}@")
_ASSIGNMENT = re.compile(
    rf"""({_SECRET_WORD}\w{{0,40}}["']?[=:] ?|--[\w-]{{0,40}}{_SECRET_WORD} +)("[^"]*"?|'[^']*'?|[^\s&]+)""",
    re.IGNORECASE,
)
# A text with none of these holds no login, and is spared the slower patterns.
_HINTS = re.compile(r"://|pass|secret|token|credential|key|user|pwd")


def as_time(value: Any) -> float | None:
    """Epoch seconds, from a number, a UTC datetime, ISO text, or MongoDB's extended JSON."""
    if value is None:
        return None
    if isinstance(value, dict):
        value = _extended_json_date(value)
    if isinstance(value, str):
        value = _number_or_date(value)
    if isinstance(value, datetime):
        value = value.replace(tzinfo=value.tzinfo or UTC).timestamp()
    if isinstance(value, int | float) and EARLIEST <= value < LATEST:
        return float(value)
    if value in (0, ""):
        return None
    raise InsightError("one of its times is neither epoch seconds nor an ISO date from 2000 to 2099")


def _extended_json_date(value: dict[str, Any]) -> Any:
    """MongoDB writes a date as ISO text or as milliseconds, and may wrap epoch seconds as it does any number."""
    if "$date" not in value:
        return as_number(value)
    date: Any = value["$date"]
    if isinstance(date, dict):
        date = date.get("$numberLong")
    try:
        return float(date) / 1000
    except (TypeError, ValueError, OverflowError):
        return date


def _number_or_date(text: str) -> float | datetime | str:
    with suppress(ValueError):
        return float(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return text


def as_number(value: Any) -> float | None:
    """A finite number, whether it was saved as 3, 3.0, "3" or MongoDB's {"$numberInt": "3"}. A whole one is an int."""
    if type(value) is int:
        return value
    if isinstance(value, dict):
        value = value.get("$numberInt") or value.get("$numberLong") or value.get("$numberDouble")
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    if number.is_integer():
        return int(number)
    if math.isfinite(number):
        return number
    return None


def as_integer(value: Any) -> int | None:
    """A whole number, such as an exit code or a core's index."""
    number = as_number(value)
    if isinstance(number, int):
        return number
    return None


def as_count(value: Any) -> int | None:
    """A whole number of cores, ranks or nodes. RADICAL-Pilot writes 0 for one that is not set."""
    if not value:
        return None
    number = as_integer(value)
    if number is not None and 0 <= number <= MAX_CORES:
        return number or None
    raise InsightError(f"a count of its cores, ranks or nodes is not a whole number up to {MAX_CORES:,}")


def as_gpus(value: Any) -> float | None:
    """A number of GPUs, which may be a fraction."""
    number = as_number(value)
    if number is not None and 0 <= number <= MAX_CORES:
        return number
    return None


def as_text(value: Any) -> str | None:
    """A name or an id, without logins."""
    if isinstance(value, dict):
        value = value.get("$oid")
    if isinstance(value, float):
        value = as_number(value)
    if value in (None, ""):
        return None
    return without_logins(str(value))


def as_dict(value: Any) -> dict[str, Any]:
    """The value if it is a dictionary, and otherwise an empty one."""
    if isinstance(value, dict):
        return value
    return {}


def as_list(value: Any) -> list[Any]:
    """The value if it is a list, and otherwise an empty one."""
    if isinstance(value, list):
        return value
    return []


@lru_cache(maxsize=1024)
def without_logins(text: str) -> str:
    """Hide the logins in a text. Most texts are in every task, and the cache lets them share one copy."""
    text = text.encode(errors="replace").decode()  # JSON may hold half a surrogate pair, which no output can.
    if not _HINTS.search(text.lower()):
        return text
    url = _MONGO_URL.search(text)
    last_at_sign = text.rfind("@")
    if url and last_at_sign >= url.end():
        # Old URLs hold passwords with any character unescaped, so all up to the last @ goes.
        text = text[: url.end()] + HIDDEN + text[last_at_sign:]
    text = _URL_LOGIN.sub(f"{HIDDEN}@", text)
    return _ASSIGNMENT.sub(rf"\1{HIDDEN}", text)


def refuse_url(path: object) -> None:
    """Refuse a MongoDB URL that was given as a path, since a message about a missing file would quote it."""
    if _MONGO_URL.search(str(path)):
        raise InsightError("A MongoDB URL was given as a path. Give it as database_url, with a session_id.")


def redacted_copy(value: Any, depth: int = 0) -> Any:
    """Copy a value into types that JSON can hold, without its logins."""
    if isinstance(value, str):
        return without_logins(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value)  # MongoDB's driver has a subclass of its own.
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth > MAX_DEPTH:
        raise InsightError(f"its description is nested deeper than the limit of {MAX_DEPTH} levels")
    if isinstance(value, dict):
        return _redacted_fields(value, depth)
    if isinstance(value, list):
        return _redacted_items(value, depth)
    return without_logins(str(value))


def _redacted_fields(fields: dict[Any, Any], depth: int) -> dict[str, Any]:
    copy = {}
    for key, value in fields.items():
        name = str(key)
        if _is_secret_name(name):
            copy[without_logins(name)] = HIDDEN
        else:
            copy[without_logins(name)] = redacted_copy(value, depth + 1)
    return copy


def _redacted_items(items: list[Any], depth: int) -> list[Any]:
    """Copy a list. In a command's arguments, the one after a flag such as --password is a secret."""
    copy = []
    follows_secret_flag = False
    for item in items:
        if follows_secret_flag:
            copy.append(HIDDEN)
        else:
            copy.append(redacted_copy(item, depth + 1))
        follows_secret_flag = isinstance(item, str) and bool(_SECRET_FLAG.fullmatch(item))
    return copy


@lru_cache(maxsize=1024)
def _is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))

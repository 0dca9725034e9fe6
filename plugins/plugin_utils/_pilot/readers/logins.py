"""Takes logins out of text, and out of the descriptions that users wrote."""

import math
import re
from functools import lru_cache
from typing import Any

from ..._common.errors import InsightError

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

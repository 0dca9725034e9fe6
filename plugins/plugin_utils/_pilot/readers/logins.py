"""Takes logins out of text, and out of the descriptions that users wrote."""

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
_HINTS = re.compile(r"://|pass|secret|token|credential|key|user|pwd")


@lru_cache(maxsize=1024)
def without_logins(text: str) -> str:
    """Most texts are in every task, and they then share one copy."""
    if not _HINTS.search(text.lower()):
        return text
    # Old URLs hold passwords with any character unescaped, so all up to the last @ goes.
    if (url := _MONGO_URL.search(text)) and (at := text.rfind("@", url.end())) >= 0:
        text = text[: url.end()] + HIDDEN + text[at:]
    return _ASSIGNMENT.sub(rf"\1{HIDDEN}", _URL_LOGIN.sub(f"{HIDDEN}@", text))


@lru_cache(maxsize=1024)
def _judged(key: str) -> tuple[str, bool]:
    return without_logins(key), bool(_SECRET_NAME.search(key))


@lru_cache(maxsize=1024)
def _is_secret_flag(argument: str) -> bool:
    return bool(_SECRET_FLAG.fullmatch(argument))


def refuse_url(path: object) -> None:
    """A message about a missing file would quote the URL."""
    if _MONGO_URL.search(str(path)):
        raise InsightError("A MongoDB URL was given as a path. Give it as database_url, with a session_id.")


def plain(value: Any, depth: int = 0) -> Any:
    """A copy that JSON can hold, without logins."""
    if isinstance(value, str):
        return without_logins(value)
    if value is None or isinstance(value, int):
        return value if value is None or isinstance(value, bool) else int(value)
    if isinstance(value, float):
        return value if abs(value) < float("inf") else None
    if depth > MAX_DEPTH:
        raise InsightError(f"its description is nested deeper than the limit of {MAX_DEPTH} levels")
    if isinstance(value, dict):
        fields = {}
        for name, item in value.items():
            key, is_secret = _judged(str(name))
            fields[key] = HIDDEN if is_secret else plain(item, depth + 1)
        return fields
    if isinstance(value, list):
        items, is_secret = [], False
        for item in value:
            items.append(HIDDEN if is_secret else plain(item, depth + 1))
            is_secret = isinstance(item, str) and _is_secret_flag(item)
        return items
    return without_logins(str(value))

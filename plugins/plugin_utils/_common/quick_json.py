"""JSON through msgspec, which only saves time. None means that the standard library must do the work."""

from typing import Any

try:
    import msgspec
except ImportError:
    msgspec = None  # type: ignore[assignment]


def encoded(value: object) -> bytes | None:
    """In ASCII, so that a file reads the same in any locale."""
    try:
        return data if msgspec and (data := msgspec.json.encode(value)).isascii() else None
    except (TypeError, ValueError):  # such as half of a surrogate pair
        return None


def decoded(text: str) -> Any:
    try:
        return msgspec.json.decode(text) if msgspec else None
    except (msgspec.DecodeError, ValueError, RecursionError):  # It is stricter: NaN, or a tab inside text, is an error.
        return None

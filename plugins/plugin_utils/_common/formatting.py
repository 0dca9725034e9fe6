"""Figures and users' text as people read them, in messages and in reports. None is shown as a dash."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime

UNKNOWN = "-"


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else letter.encode("unicode_escape").decode() for letter in text)


def without_folders(text: str) -> str:
    """Cut the paths in a message down to their files' names, for a page that is read away from this machine."""

    def from_its_file(found: re.Match[str]) -> str:
        rest = found[0]
        ends = [slash.end() for slash in re.finditer("/", rest) if slash.start() and os.path.isdir(rest[: slash.end()])]
        return without_folders(rest[ends[-1] :]) if ends else "/" + without_folders(rest[1:])

    return re.sub(r"(?<![^\s(])/\S.*", from_its_file, text)


def spreadsheet_text(text: str) -> str:
    """Return text for a CSV cell, which a spreadsheet will not run as a formula."""
    if text.startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + text
    return text


def number(value: float | None, decimals: int = 0) -> str:
    """Format a number with commas between its thousands."""
    if value is None:
        return UNKNOWN
    return f"{value:,.{decimals}f}"


def counted(count: int, noun: str) -> str:
    """Put a count before its noun, such as "1 job" and "1,200 jobs"."""
    plural = "" if count == 1 else "s"
    return f"{count:,} {noun}{plural}"


def first_few(names: Sequence[str], most: int = 5, separator: str = ", ") -> str:
    """Join the first names, and count the rest."""
    text = separator.join(names[:most])
    if len(names) > most:
        text += f" and {len(names) - most:,} more"
    return text


def percent(share: float | None, decimals: int = 0) -> str:
    """Format a share from 0 to 1 as a percentage."""
    if share is None:
        return UNKNOWN
    return f"{share:.{decimals}%}"


def size(byte_count: float | None) -> str:
    """Format bytes in the largest binary unit that they fill."""
    if byte_count is None:
        return UNKNOWN
    for power, unit in ((5, "PiB"), (4, "TiB"), (3, "GiB"), (2, "MiB"), (1, "KiB")):
        if abs(byte_count) >= 1024**power:
            return f"{byte_count / 1024**power:,.1f} {unit}"
    return f"{byte_count:.0f} B"


def duration(seconds: float | None) -> str:
    """Format seconds in the largest unit of which there are at least two."""
    if seconds is None:
        return UNKNOWN
    for length, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if abs(seconds) >= 2 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.3g} s"


def hours_text(hours: float | None) -> str:
    """Format a count of hours, with decimals only while it is small."""
    if not hours or hours >= 10:
        return number(hours)
    return number(hours, 2)


def instant(epoch: float | None) -> str:
    """Format epoch seconds as a UTC date and time."""
    if epoch is None:
        return UNKNOWN
    return f"{datetime.fromtimestamp(epoch, UTC):%Y-%m-%d %H:%M}"


def listed(items: list[str]) -> str:
    """Join items as in "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"

"""A node as its scheduler sees it."""

import re
from typing import Iterable, NamedTuple, Optional, Sequence

from ..errors import SchedulerError

# A node's one state is the first of these that applies.
STATES = ("down", "drained", "powered_down", "busy", "idle")
_SIZE = re.compile(r"(\d+(?:\.\d+)?)([kmgtp]?)b?", re.IGNORECASE)


class Node(NamedTuple):
    """What the scheduler's output does not tell is None."""

    name: str
    states: "Sequence[str]" = ()
    native_state: "Optional[str]" = None
    reason: "Optional[str]" = None
    cores: "Optional[int]" = None
    memory_bytes: "Optional[int]" = None
    gpus: "Optional[int]" = None
    slots: "Optional[int]" = None
    address: "Optional[str]" = None
    partitions: "Sequence[str]" = ()
    features: "Sequence[str]" = ()


def ranked(states: "Iterable[Optional[str]]") -> "Sequence[str]":
    """The known states, worst first. A node that cannot take a job is not idle."""
    given = set(states)
    found = [state for state in STATES if state in given]
    return [state for state in found if state != "idle"] or found


def count(text: object) -> "Optional[int]":
    match = re.fullmatch(r"(\d+)(\.0*)?", str(text).strip())
    return int(match.group(1)) if match else None


def size(text: object) -> "Optional[int]":
    """Bytes of 23.5G or 97586176kb."""
    match = _SIZE.fullmatch(str(text).strip())
    if not match:
        return None
    return round(float(match.group(1)) * (1 << 10 * " kmgtp".index(match.group(2).lower() or " ")))


def mebibytes(text: object) -> "Optional[int]":
    value = count(text)
    return None if value is None else value * 2**20


def words(value: object) -> "Sequence[str]":
    """The items of a list, or of a text with commas."""
    items = value if isinstance(value, list) else str(value or "").split(",")
    return [item for item in (str(item).strip() for item in items) if item not in ("", "(null)", "<various>")]


def unreadable(number: int, line: str, wanted: str) -> SchedulerError:
    return SchedulerError(f"line {number}: cannot read {line.strip()[:80]!r}. Give the unedited output of: {wanted}")

"""What a period's report consists of, whether it has just been drafted or is kept in the ledger."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

FILES = ("report.html", "charges.xlsx", "usage.prom")
STATEMENTS = "statements"
_PLAIN_NAME = re.compile(r"[a-z0-9_][a-z0-9_.-]{0,63}")


class Body(NamedTuple):
    """A message in both its forms."""

    html: str
    text: str


@dataclass(frozen=True)
class Letter:
    """A statement. There may be thousands, so each `body` is made or read only when it is needed."""

    level: str
    name: str
    subject: str
    figures: Mapping[str, float | None]  # those that decide whether it is mailed
    body: Callable[[], Body]
    is_whole: bool = True  # It is false if a filter left out some of its owner's jobs.


@dataclass(frozen=True)
class Papers:
    """The files, the statements, the task's result and its lines for the terminal."""

    files: Mapping[str, Callable[[Path], object]]  # how to write each of FILES
    letters: Sequence[Letter]
    result: dict[str, Any]
    lines: Sequence[str]


def path_of_statement(level: str, name: str) -> str:
    """Return it with no suffix. A name that is not plain gets a digest, so no two meet even where case is ignored."""
    if not _PLAIN_NAME.fullmatch(name):
        readable = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "name"
        name = f"{readable}+{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    return f"{level}/{name}"

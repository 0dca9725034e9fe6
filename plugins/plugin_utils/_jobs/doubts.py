"""Counts the runs that were kept although one of their values was corrected, guessed or dropped."""

from dataclasses import dataclass

from .._common.formatting import counted
from .sources import Source


@dataclass
class Doubt:
    """How many runs have one cause for doubt, and where the first of them stands."""

    cause: str
    count: int
    source: Source
    line: int


class Doubts:
    """Adds up the doubts of all logs by their cause."""

    def __init__(self) -> None:
        self._by_cause: dict[str, Doubt] = {}

    def add(self, doubt: Doubt) -> None:
        """Count more runs. They must come in the order of reading."""
        if doubt.cause in self._by_cause:
            self._by_cause[doubt.cause].count += doubt.count
        else:
            self._by_cause[doubt.cause] = doubt

    def warn(self) -> None:
        """Give one warning for each cause, on the log in which it first occurs."""
        for doubt in self._by_cause.values():
            where = counted(doubt.count, "record")
            if doubt.count > 1:
                where += ", of which this is the first"
            doubt.source.warnings.append(f"{doubt.source}, line {doubt.line} ({where}): {doubt.cause.rstrip('.')}.")

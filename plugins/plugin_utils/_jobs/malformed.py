"""The list of malformed records, kept on disk because every record of a huge log might be one."""

import csv
from collections.abc import Callable
from typing import IO

from .._common.formatting import printable, spreadsheet_text
from .readers.base import Rejected
from .sources import SEPARATOR, Source

_SHOWN_BYTES = 500


class MalformedLog:
    """Writes the list as CSV. A record's text may hold names, so it can be left out."""

    def __init__(self, file: IO[str], name_of: Callable[[Source], str], with_text: bool) -> None:
        self.first: str | None = None
        self._name_of = name_of
        self._with_text = with_text
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(["source", "line", "cause", "record"])

    def add(self, source: Source, record: Rejected) -> None:
        """List one more record."""
        name = self._name_of(source)
        text = ""
        if self._with_text:
            text = record.text[:_SHOWN_BYTES].replace(SEPARATOR, b"|").decode(errors="replace")
        if self.first is None:
            self.first = f"{name}, line {record.line}: {record.cause}"
        self._writer.writerow([_cell(name), record.line, record.cause, _cell(text)])


def _cell(text: str) -> str:
    return spreadsheet_text(printable(text))

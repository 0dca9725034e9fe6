"""The list of malformed records, kept on disk because every record of a huge log might be one."""

import csv
import shutil
from pathlib import Path
from typing import IO

from .._common.formatting import printable, spreadsheet_text
from .readers.base import Rejected
from .sources import SEPARATOR, Source

_SHOWN_BYTES = 500


class MalformedLog:
    """`anonymous` leaves out each record's text and its file's folder, which may hold names."""

    def __init__(self, file: IO[str], anonymous: bool = False) -> None:
        self.first: str | None = None
        self._file, self._anonymous = file, anonymous
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(["source", "line", "cause", "record"])

    def add(self, source: Source, record: Rejected) -> None:
        name = source.path.name if self._anonymous else str(source)
        text = "" if self._anonymous else record.text[:_SHOWN_BYTES].replace(SEPARATOR, b"|").decode(errors="replace")
        self.first = self.first or f"{name}, line {record.line}: {record.cause}"
        self._writer.writerow(
            [spreadsheet_text(printable(name)), record.line, record.cause, spreadsheet_text(printable(text))]
        )

    def save(self, path: Path) -> None:
        self._file.flush()
        shutil.copyfile(self._file.name, path)

"""Opens tables as people save them: CSV with any usual delimiter, and .xlsx workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from .errors import InsightError, require

_DELIMITERS = "\t;,|"
_LINES_TO_JUDGE_BY = 200
_MOST_BYTES_IN_MEMORY = 128 * 2**20
_MOST_BYTES_STREAMED = 2 * 2**30


def likely_delimiters(text: str) -> list[str]:
    """List the delimiters, starting with the one that most lines have. csv.Sniffer gives up if there is a title."""
    lines = [re.sub(r'"[^"]*"', "", line) for line in text.split("\n", _LINES_TO_JUDGE_BY)[:_LINES_TO_JUDGE_BY]]
    return sorted(_DELIMITERS, key=lambda delimiter: -sum(delimiter in line for line in lines))


@contextmanager
def open_worksheets(path: Path, streamed: bool) -> Iterator[list[Any]]:
    """Open a workbook's sheets with openpyxl. Streamed sheets may be large, but do not show which cells are merged."""
    try:
        _check_archive(path, streamed)
        require(f"Reading {path}", "openpyxl")
        import openpyxl

        with path.open("rb") as file:  # Given a name, openpyxl would go by its suffix.
            with warnings.catch_warnings(action="ignore"):  # They are about styles.
                workbook = openpyxl.load_workbook(file, read_only=streamed, data_only=True, keep_links=False)
            with closing(workbook):
                yield workbook.worksheets
    except InsightError:
        raise
    except Exception as error:  # openpyxl passes on those of zipfile, zlib and the XML parser.
        raise InsightError(
            f"{path}: the workbook is damaged ({type(error).__name__}). Save it again, or save it as CSV."
        ) from None


def cell_text(value: object) -> str:
    """Return a cell's value as text, with no decimals for a whole number."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def _check_archive(path: Path, streamed: bool) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {part.filename: part.file_size for part in archive.infolist()}
    except zipfile.BadZipFile:
        sizes = {}
    if "xl/workbook.xml" not in sizes:
        raise InsightError(f"{path}: this is a zip archive, but no whole .xlsx workbook. Unpack it, or save it again.")
    not_in_memory = ("xl/worksheets/", "xl/media/") if streamed else ()
    in_memory = sum(size for name, size in sizes.items() if not name.startswith(not_in_memory))
    limit = _MOST_BYTES_IN_MEMORY if streamed else _MOST_BYTES_IN_MEMORY // 4  # A sheet's cells take much more.
    if in_memory > limit or sum(sizes.values()) > _MOST_BYTES_STREAMED:
        raise InsightError(
            f"{path}: unpacked, the workbook is over the limit of {_MOST_BYTES_STREAMED >> 30} GiB, or of "
            f"{limit >> 20} MiB for the parts that are read whole. Save the table as CSV."
        )

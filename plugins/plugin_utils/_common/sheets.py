"""Reads a small table as an office saves it: as CSV with any usual separator, or as the sheets of a workbook."""

import csv
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import InsightError
from .tables import cell_text, likely_delimiters, open_worksheets
from .text import read_text

ROWS_ABOVE_HEADER = 50
_MOST_BYTES = 32 * 2**20  # unpacked
_MOST_ROWS = 200_000
_MOST_COLUMNS = 100


@dataclass(frozen=True)
class SheetRow:
    """A row that is not blank, with each cell trimmed."""

    location: str  # the file and the line, for messages
    cells: list[str]

    def cell(self, index: int) -> str:
        """Return a cell's text. Some programs leave off a row's empty last cells."""
        if index >= len(self.cells):
            return ""
        return self.cells[index]


Sheet = list[SheetRow]


def read_sheets(path: Path, encoding: str | None, option: str) -> list[Sheet]:
    """Read a CSV file as one sheet, or each sheet of a workbook."""
    if not path.is_file():
        raise InsightError(f"{path}: no such file on the controller. Check {option}.")
    if zipfile.is_zipfile(path):
        with open_worksheets(path, streamed=False) as sheets:
            return [_read_worksheet(path, sheet) for sheet in sheets if sheet.sheet_state == "visible"]
    text = read_text(path, encoding, _MOST_BYTES)
    if text.count("\n") > _MOST_ROWS:
        raise _too_large(path)
    if "\0" in text:
        raise InsightError(f"{path}: this is neither CSV nor an .xlsx workbook. Save it as one of those.")
    return [_read_csv(path, text)]


def _too_large(path: Path) -> InsightError:
    return InsightError(f"{path}: it is over the limit of {_MOST_ROWS:,} rows. Check that it is the right table.")


def _read_csv(path: Path, text: str) -> Sheet:
    reader = csv.reader(io.StringIO(text), delimiter=likely_delimiters(text)[0], skipinitialspace=True)
    rows = []
    line = 1
    try:
        for cells in reader:
            row = _row(f"{path}, line {line}", cells)
            # A cell may hold line ends, but one whose quote is never closed swallows the rest of the file.
            if cells and "\n" in cells[-1] and text.endswith(cells[-1]):
                raise csv.Error("a quote is not closed")
            if row.cells and not row.cells[0].startswith("#"):
                rows.append(row)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InsightError(f"{path}, line {line}: this is not valid CSV ({error}). Fix that line.") from None
    return rows


def _read_worksheet(path: Path, sheet: Any) -> Sheet:
    if sheet.max_row > _MOST_ROWS:
        raise _too_large(path)
    values = list(map(list, sheet.iter_rows(max_col=min(sheet.max_column, _MOST_COLUMNS), values_only=True)))
    # A department's cell is often merged down over its projects.
    for merged in sheet.merged_cells.ranges:
        if merged.min_col <= _MOST_COLUMNS:
            for cells in values[merged.min_row : merged.max_row]:
                cells[merged.min_col - 1] = values[merged.min_row - 1][merged.min_col - 1]
    rows = []
    for number, cells in enumerate(values, start=1):
        row = _row(f"{path}, sheet {sheet.title}, row {number}", list(map(cell_text, cells)))
        if row.cells:
            rows.append(row)
    return rows


def _row(location: str, cells: list[str]) -> SheetRow:
    trimmed = [" ".join(cell.replace("\ufeff", "").replace("\u200b", "").split()) for cell in cells]
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return SheetRow(location, trimmed)


def column_of(header: SheetRow, headings: Sequence[str], forms: Sequence[str]) -> int | None:
    """Find the column with the first of these headings, in one of these forms, such as "{} name"."""
    names = [" ".join(re.split(r"[\W_]+", cell.casefold())).strip().removesuffix("s") for cell in header.cells]
    for heading in headings:
        for form in forms:
            if form.format(heading) in names:
                return names.index(form.format(heading))
    return None

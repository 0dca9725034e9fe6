"""Workbooks. XlsxWriter can store a formula's value beside it, for viewers that do not recalculate."""

import io
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import xlsxwriter

from .._common.money import currency
from .long_table import LongTable

COUNT = "#,##0"
DECIMAL = "#,##0.00"
# The dollar sign in these three stands for the currency in force.
MONEY = "$#,##0.00"
WHOLE_MONEY = "$#,##0"
RATE = "$0.0000"
SHARE = "0.0%"
HOUR = "yyyy-mm-dd hh:mm"
INPUT = {"bg_color": "#FFF2CC", "border": 1, "border_color": "#C3CAD2"}  # the style of a cell to change
_FIGURE_WIDTH = 14
_HOUR_WIDTH = 17
_MAX_WIDTH = 70
_SUMMARY_WIDTHS = (54, 14, 62)
_LINE_HEIGHT = 15
_ROWS_FOR_WIDTHS = 1000


class Formula(NamedTuple):
    """The only way to get a formula into a cell: a str is always text."""

    text: str
    value: float | str


Cell = str | float | Formula | None


class SheetColumn(NamedTuple):
    """Figures, or the stored values of one formula that gives the whole column."""

    title: str
    format: str
    values: Sequence[float]
    array_formula: str = ""


class SummaryLine(NamedTuple):
    """A figure with its name and a remark. With neither a value nor a remark, it is a heading."""

    label: str
    value: Cell = None
    format: str = "General"
    remark: str | Formula = ""
    is_input: bool = False


class Workbook:
    """An XlsxWriter workbook, `book`, with the project's tables and styles."""

    def __init__(self, book: Any) -> None:
        self.long_tables: dict[str, LongTable] = {}  # by the sheet's file
        self.book = book
        self._styles: dict[object, Any] = {}

    def style(self, **properties: object) -> Any:
        """Return a cell format with these properties of XlsxWriter."""
        if "num_format" in properties:
            properties["num_format"] = _in_currency(str(properties["num_format"]))
        key = tuple(sorted(properties.items()))
        if key not in self._styles:
            self._styles[key] = self.book.add_format(properties)
        return self._styles[key]

    def add_sheet(self, name: str) -> Any:
        """Add an empty sheet that prints one page wide."""
        sheet = self.book.add_worksheet(name)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def add_summary(
        self, title: str, subtitle: str, answer: str | Formula, lines: Iterable[SummaryLine], notes: Iterable[str]
    ) -> Any:
        """Add the sheet that a workbook opens on, before any other: a title, the answer, figures, and notes."""
        sheet = self.add_sheet("Summary")
        sheet.set_portrait()
        sheet.hide_gridlines(2)
        for column, width in enumerate(_SUMMARY_WIDTHS):
            sheet.set_column(column, column, width)
        write_cell(sheet, 0, 0, title, self.style(bold=True, font_size=18))
        self._write_across(sheet, 1, subtitle, font_color="#566270")
        self._write_across(sheet, 3, answer, bold=True)
        row = 4
        for line in lines:
            if line.value is None and not line.remark:
                row += 1
                self._write_across(sheet, row, line.label, bold=True, bg_color="#E4ECF4")
            else:
                self._write_summary_line(sheet, row, line)
            row += 1
        for note in notes:
            row += 1
            self._write_across(sheet, row, note, font_color="#566270")
        return sheet

    def _write_summary_line(self, sheet: Any, row: int, line: SummaryLine) -> None:
        wrapped = {"text_wrap": True, "valign": "top"}
        write_cell(sheet, row, 0, line.label, self.style(**wrapped))
        write_cell(
            sheet,
            row,
            1,
            line.value,
            self.style(num_format=line.format, valign="top", align="right", **(INPUT if line.is_input else {})),
        )
        write_cell(
            sheet, row, 2, line.remark or None, self.style(font_color="#566270", align="left", indent=1, **wrapped)
        )
        lines_of_text = max(_lines(line.label, _SUMMARY_WIDTHS[0]), _lines(line.remark, _SUMMARY_WIDTHS[2]))
        sheet.set_row(row, _LINE_HEIGHT * lines_of_text)

    def _write_across(self, sheet: Any, row: int, text: str | Formula, **properties: object) -> None:
        style = self.style(text_wrap=True, valign="top", **properties)
        sheet.merge_range(row, 0, row, len(_SUMMARY_WIDTHS) - 1, "", style)
        write_cell(sheet, row, 0, text, style)
        sheet.set_row(row, _LINE_HEIGHT * _lines(text, sum(_SUMMARY_WIDTHS)))

    def add_table(
        self, name: str, header: Sequence[str], rows: Iterable[Sequence[Cell]], formats: Sequence[str] = ()
    ) -> Any:
        """Add and return a sheet that holds one table, with a number format for each of the first columns."""
        sheet = self.add_sheet(name)
        styles = [None] * len(header)
        widths = [_FIGURE_WIDTH] * len(header)
        for column, number_format in enumerate(formats):
            if number_format:
                styles[column] = self.style(num_format=number_format)
            if number_format == HOUR:
                widths[column] = _HOUR_WIDTH
        for row, cells in enumerate(rows, start=1):
            for column, cell in enumerate(cells):
                write_cell(sheet, row, column, cell, styles[column])
                if isinstance(cell, str):
                    widths[column] = max(widths[column], min(len(cell) + 2, _MAX_WIDTH))
        header_lines = 1
        header_style = self.style(bold=True, bg_color="#E4ECF4", text_wrap=True, valign="top", align="center")
        for column, width in enumerate(widths):
            sheet.write_string(0, column, header[column], header_style)
            sheet.set_column(column, column, width)
            header_lines = max(header_lines, _lines(header[column], width))
        sheet.set_row(0, _LINE_HEIGHT * header_lines)
        sheet.freeze_panes(1, 1)
        sheet.repeat_rows(0)
        return sheet

    def add_figures(self, name: str, columns: Sequence[SheetColumn]) -> None:
        """Add a sheet with one long table of figures."""
        rows = zip(*(column.values for column in columns), strict=True)
        titles, formats = [column.title for column in columns], [column.format for column in columns]
        self.add_long_table(
            name, titles, rows, len(columns[0].values), formats, [each.array_formula for each in columns]
        )

    def add_long_table(
        self,
        name: str,
        header: Sequence[str],
        rows: Iterable[Sequence[Cell]],
        row_count: int,
        formats: Sequence[str],
        array_formulas: Sequence[str] = (),
    ) -> Any:
        """Add a table of texts and numbers. Its rows are taken as the file is saved, and never all held in memory."""
        rows = iter(rows)
        first_rows = list(islice(rows, _ROWS_FOR_WIDTHS))
        sheet = self.add_table(name, header, [], formats)
        styles = []
        for column, number_format in enumerate([*formats, *[""] * (len(header) - len(formats))]):
            lengths = [len(cell) + 2 for row in first_rows if isinstance(cell := row[column], str)]
            width = max(
                _HOUR_WIDTH if number_format == HOUR else _FIGURE_WIDTH, min(max(lengths, default=0), _MAX_WIDTH)
            )
            styles.append(self.style(num_format=number_format or "General"))
            sheet.set_column(column, column, width, styles[-1])
        table = LongTable(chain(first_rows, rows), row_count, styles, array_formulas)
        self.long_tables[f"xl/worksheets/sheet{sheet.index + 1}.xml"] = table
        return sheet


def _in_currency(number_format: str) -> str:
    if number_format == MONEY:
        number_format = f"{WHOLE_MONEY}.{'0' * currency().decimals}".rstrip(".")
    return number_format if currency().code == "USD" else number_format.replace("$", f'"{currency().symbol}"')


def _lines(cell: str | Formula, column_width: int) -> int:
    """Count the lines that a text wraps to. A spreadsheet does not work out the height of a merged row."""
    text = cell if isinstance(cell, str) else str(cell.value)
    return max(len(textwrap.wrap(text, int(column_width * 0.85))), 1)


def write_cell(sheet: Any, row: int, column: int, cell: Cell, style: Any = None) -> None:
    """Write a formula, text or a number. None leaves the cell empty."""
    if isinstance(cell, Formula):
        sheet.write_formula(row, column, cell.text, style, cell.value)
    elif isinstance(cell, str):
        # XlsxWriter would copy a string of this form into the file as raw XML.
        is_markup = cell.startswith("<r>") and cell.endswith("</r>")
        sheet.write_string(row, column, cell + " " if is_markup else cell, style)
    elif cell is not None:
        sheet.write_number(row, column, cell, style)


@contextmanager
def open_workbook(file: Path | BinaryIO) -> Iterator[Workbook]:
    """Open a workbook that is saved at the end of the block."""
    draft = io.BytesIO()
    book = xlsxwriter.Workbook(draft, {"in_memory": True})
    # With a fixed date, the same figures give the same bytes, and `changed` stays truthful.
    book.set_properties({"author": "hpc.insight", "created": datetime(2000, 1, 1)})
    workbook = Workbook(book)
    yield workbook
    book.close()
    with ZipFile(draft) as parts, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as whole:
        for part in parts.infolist():
            content = parts.read(part)
            if part.filename not in workbook.long_tables:
                whole.writestr(part, content)
                continue
            with whole.open(part.filename, "w") as sheet:
                sheet.writelines(workbook.long_tables[part.filename].in_sheet(content.decode()))

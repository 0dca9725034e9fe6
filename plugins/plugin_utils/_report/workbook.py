"""Workbooks. XlsxWriter can store a formula's value beside it, for viewers that do not recalculate."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

COUNT, DECIMAL, USD, RATE, SHARE, HOUR = "#,##0", "#,##0.00", "$#,##0.00", "$0.0000", "0.0%", "yyyy-mm-dd hh:mm"


class Formula(NamedTuple):
    """The only way to get a formula into a cell: a str is always text."""

    text: str
    value: float


Cell = str | float | Formula | None


class Column(NamedTuple):
    """Figures, or the stored values of a formula in which # stands for the row's number."""

    title: str
    format: str
    values: Sequence[float]
    formula: str = ""


class _Sheet(Worksheet):  # type: ignore[misc]
    """Writes columns of figures a row at a time, which is ten times as quick as XlsxWriter's cell at a time."""

    figures: Sequence[tuple[Column, Any]] = ()  # each with its style

    def _write_rows(self) -> None:
        super()._write_rows()
        cells = []
        for index, (column, style) in enumerate(self.figures):
            formula = column.formula and f"<f>{escape(column.formula).replace('#', '{0}')}</f>"
            value = f"<v>{{{index + 1}:.15g}}</v>"
            cells.append(f'<c r="{xl_col_to_name(index)}{{0}}" s="{style._get_xf_index()}">{formula}{value}</c>')
        as_row = ('<row r="{0}">' + "".join(cells) + "</row>").format
        rows = zip(*(column.values for column, _ in self.figures), strict=True)
        self.fh.writelines(as_row(number, *row) for number, row in enumerate(rows, start=2))


class Workbook:
    def __init__(self, book: Any) -> None:
        self.book = book
        self._styles: dict[object, Any] = {}

    def style(self, **properties: object) -> Any:
        key = tuple(sorted(properties.items()))
        if key not in self._styles:
            self._styles[key] = self.book.add_format(properties)
        return self._styles[key]

    def add_sheet(self, name: str) -> Any:
        sheet = self.book.add_worksheet(name, _Sheet)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def add_table(
        self, name: str, header: Sequence[str], rows: Iterable[Sequence[Cell]], formats: Sequence[str] = ()
    ) -> Any:
        """A sheet that holds one table, with a number format for each of the first columns. Returns the sheet."""
        sheet = self.add_sheet(name)
        styles = [self.style(num_format=each) if each else None for each in formats]
        styles += [None] * (len(header) - len(styles))
        widths = [17 if each == HOUR else 14 for each in formats] + [14] * (len(header) - len(formats))
        self.write_header(sheet, 0, header)
        for row, cells in enumerate(rows, start=1):
            for column, cell in enumerate(cells):
                write_cell(sheet, row, column, cell, styles[column])
                if isinstance(cell, str):
                    widths[column] = max(widths[column], min(len(cell) + 2, 70))
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        lines = (len(textwrap.wrap(title, int(width * 0.85))) for title, width in zip(header, widths, strict=False))
        sheet.set_row(0, 15 * max(lines, default=1))
        sheet.freeze_panes(1, 1)
        sheet.repeat_rows(0)
        return sheet

    def add_figures(self, name: str, columns: Sequence[Column]) -> None:
        """A sheet that holds one long table of figures."""
        sheet = self.add_table(name, [each.title for each in columns], [], [each.format for each in columns])
        sheet.figures = [(each, self.style(num_format=each.format)) for each in columns]
        sheet.dim_rowmax = len(columns[0].values)

    def write_header(self, sheet: Any, row: int, header: Sequence[str]) -> None:
        style = self.style(bold=True, bg_color="#E4ECF4", text_wrap=True, valign="top", align="center")
        for column, title in enumerate(header):
            sheet.write_string(row, column, title, style)


def write_cell(sheet: Any, row: int, column: int, cell: Cell, style: Any = None) -> None:
    if isinstance(cell, Formula):
        sheet.write_formula(row, column, cell.text, style, cell.value)
    elif isinstance(cell, str):
        # XlsxWriter would copy a string of this form into the file as raw XML.
        is_markup = cell.startswith("<r>") and cell.endswith("</r>")
        sheet.write_string(row, column, cell + " " if is_markup else cell, style)
    elif cell is not None:
        sheet.write_number(row, column, cell, style)


@contextmanager
def open_workbook(path: Path) -> Iterator[Workbook]:
    book = xlsxwriter.Workbook(str(path), {"in_memory": True})
    # With a fixed date, the same figures give the same bytes, and `changed` stays truthful.
    book.set_properties({"author": "hpc.insight", "created": datetime(2000, 1, 1)})
    yield Workbook(book)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None

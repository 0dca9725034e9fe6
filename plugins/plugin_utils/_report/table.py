"""A page's table. Readers can search, sort and page over all its rows, open one, and save them as CSV."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from . import terminal

PAGE_ROWS = 15
Level = Literal["critical", "warning", "info", "ok"]
_RANKS = {"critical": 3, "warning": 2, "info": 1, "ok": 0}


class Figure(NamedTuple):
    """A number as it is shown, and as it is sorted and saved. None is unknown."""

    text: str
    value: float | None


class Badge(NamedTuple):
    """A severity or a state. It is shown in words and with a shape, since colour alone does not reach everybody."""

    text: str
    level: Level


class Link(NamedTuple):
    """Text that leads to the row of that name, in the table whose `link` is `kind`."""

    text: str
    kind: str


class FileLink(NamedTuple):
    """Text that leads to another page, by its path from this one's folder."""

    text: str
    path: str


Cell = str | Figure | Badge | Link | FileLink


def figure(value: float | None, as_text: Callable[[Any], str]) -> Figure:
    """Make a cell for a number, such as `figure(cost, dollars)`."""
    return Figure(as_text(value), value)


def text_of(cell: Cell) -> str:
    """Return what a cell shows, for a terminal."""
    if isinstance(cell, str):
        return cell
    return cell.text


class Row(NamedTuple):
    """A row that opens to show its `details`, each a label and a text. A search looks in those too.

    A link finds the row by its `name`, or else by its first cell.
    A search also finds it by its `keywords`, which are not shown: the hosts of node[01-40], for example.
    Its `parts` are small tables that also show when it is open.
    """

    cells: Sequence[Cell]
    details: Iterable[tuple[str, str]] = ()
    name: str | None = None
    keywords: Sequence[str] = ()
    parts: Sequence["Table"] = ()


@dataclass(frozen=True)
class Table:
    """The first `text_columns` align left, and the figures after them right.

    A phone shows the first column and the `main_columns`, and the others when a row is opened.
    With a `link` such as "user", the address #user=ann opens that row.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[Cell] | Row]
    text_columns: int = 1
    caption: str = ""
    main_columns: Sequence[int] = (-1,)
    link: str = ""
    page_rows: int = PAGE_ROWS
    total: Sequence[Cell] = ()  # a last row, which stays in its place

    def texts(self, most_rows: int | None = None) -> list[list[str]]:
        """Return what the cells of the first rows show, for a terminal."""
        return [list(map(text_of, row.cells if isinstance(row, Row) else row)) for row in self.rows[:most_rows]]

    @property
    def column_classes(self) -> list[str]:
        """The CSS classes of each column's cells."""
        main = {0, *(index % len(self.header) for index in self.main_columns)}
        classes = []
        for index in range(len(self.header)):
            alignment = "text" if index < self.text_columns else "figure"
            classes.append(alignment if index in main else f"{alignment} minor")
        return classes

    @cached_property
    def data(self) -> dict[str, Any]:
        """What table.js needs. Thousands of nodes share most of their details, so each text is stored once."""
        numbers: dict[str, int] = {}
        rows: list[object] = []
        keywords = {}
        parts = {}
        for given in self.rows:
            row = given if isinstance(given, Row) else Row(given)
            details = []
            for label, text in row.details:
                details.append(numbers.setdefault(label, len(numbers)))
                details.append(numbers.setdefault(text, len(numbers)))
            if row.keywords:
                keywords[len(rows)] = "\n".join(row.keywords)
            if row.parts:
                parts[len(rows)] = [[part.header, *map(_as_cells, part.rows)] for part in row.parts]
            rows.append((tuple(map(_as_data, row.cells)), tuple(details), row.name))
        return {
            "header": list(self.header),
            "classes": self.column_classes,
            "link": self.link,
            "pageRows": self.page_rows,
            "rows": rows,
            "texts": list(numbers),
            "keywords": keywords,
            "parts": parts,
        }

    def as_lines(self, columns: int | None = None) -> list[str]:
        """Lay out the table, or its first few columns, as plain text."""
        rows = [row.cells if isinstance(row, Row) else row for row in (*self.rows, *[self.total] * bool(self.total))]
        texts = [list(map(text_of, cells[:columns])) for cells in rows]
        return terminal.table(self.header[:columns], texts, self.text_columns)

    @property
    def total_texts(self) -> list[str]:
        """The text of the last row, if there is a total."""
        return list(map(text_of, self.total))

    @property
    def first_page(self) -> list[list[str]]:
        """The text of the rows that show where scripts do not run."""
        page = []
        for cells, _, _ in self.data["rows"][: self.page_rows]:
            page.append([cell if isinstance(cell, str) else cell[0] for cell in cells])
        return page


def _as_cells(row: Sequence[Cell] | Row) -> list[object]:
    """Return the cells of a row's part, which is neither sorted nor saved."""
    cells = row.cells if isinstance(row, Row) else row
    return [cell.text if isinstance(cell, Figure) else _as_data(cell) for cell in cells]


def _as_data(cell: Cell) -> object:
    """Return text, or a tuple of the text, the value to sort by, and a badge's level, a link's kind or a path."""
    if isinstance(cell, Figure):
        return cell.text, _short(cell.value)
    if isinstance(cell, Badge):
        return cell.text, _RANKS[cell.level], cell.level
    if isinstance(cell, Link):
        return cell.text, cell.text, None, cell.kind
    if isinstance(cell, FileLink):
        return cell.text, None, None, None, quote(cell.path, safe="/+")
    return cell


def _short(value: float | None) -> float | None:
    """Drop a float's last digits, which are noise and would double the page's size. NaN becomes unknown."""
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None
    return float(f"{value:.12g}")

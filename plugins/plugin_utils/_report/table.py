"""A page's table. Readers can search, sort and page over all its rows, open one, and save them as CSV."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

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


Cell = str | Figure | Badge | Link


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
    """

    cells: Sequence[Cell]
    details: Iterable[tuple[str, str]] = ()
    name: str | None = None
    keywords: Sequence[str] = ()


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
        for given in self.rows:
            row = given if isinstance(given, Row) else Row(given)
            details = []
            for label, text in row.details:
                details.append(numbers.setdefault(label, len(numbers)))
                details.append(numbers.setdefault(text, len(numbers)))
            if row.keywords:
                keywords[len(rows)] = "\n".join(row.keywords)
            rows.append((tuple(map(_as_data, row.cells)), tuple(details), row.name))
        return {
            "header": list(self.header),
            "classes": self.column_classes,
            "link": self.link,
            "pageRows": self.page_rows,
            "rows": rows,
            "texts": list(numbers),
            "keywords": keywords,
        }

    def as_lines(self, columns: int | None = None) -> list[str]:
        """Lay out the table, or its first few columns, as plain text."""
        rows = [row.cells if isinstance(row, Row) else row for row in self.rows]
        texts = [list(map(text_of, cells[:columns])) for cells in rows]
        return terminal.table(self.header[:columns], texts, self.text_columns)

    @property
    def first_page(self) -> list[list[str]]:
        """The text of the rows that show where scripts do not run."""
        page = []
        for cells, _, _ in self.data["rows"][: self.page_rows]:
            page.append([cell if isinstance(cell, str) else cell[0] for cell in cells])
        return page


def _as_data(cell: Cell) -> object:
    """Return text, or a tuple of the text, the value to sort by, and a badge's level or a link's kind."""
    if isinstance(cell, Figure):
        return cell.text, _short(cell.value)
    if isinstance(cell, Badge):
        return cell.text, _RANKS[cell.level], cell.level
    if isinstance(cell, Link):
        return cell.text, cell.text, None, cell.kind
    return cell


def _short(value: float | None) -> float | None:
    """Drop a float's last digits, which are noise and would double the page's size. NaN becomes unknown."""
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None
    return float(f"{value:.12g}")

"""Writes the rows of a long sheet as XML. XlsxWriter takes ten times as long, and holds every cell in memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any
from xml.sax.saxutils import escape

from xlsxwriter.utility import xl_col_to_name

_ROWS_AT_ONCE = 2000
_MOST_CHARACTERS = 32_767
# XML cannot hold these characters, so the format spells them as _xHHHH_, and also an underscore that looks like that.
_SPELLED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


@dataclass(frozen=True)
class LongTable:
    """The rows below a sheet's header. A column with an array formula holds that formula's values."""

    rows: Iterable[Sequence[Any]]
    row_count: int
    styles: Sequence[Any]  # XlsxWriter's formats, which have their numbers once its file is closed
    array_formulas: Sequence[str]

    def in_sheet(self, sheet: str) -> Iterator[bytes]:
        """Yield the XML of a sheet that has only its header, with the rows put in."""
        head, end, tail = sheet.partition("</sheetData>")
        yield re.sub(r'(<dimension ref="A1:[A-Z]+)1"', rf'\g<1>{self.row_count + 1}"', head).encode()
        rows = self._rows()
        while text := "".join(islice(rows, _ROWS_AT_ONCE)):
            yield text.encode()
        yield (end + tail).encode()

    def _rows(self) -> Iterator[str]:
        letters = list(map(xl_col_to_name, range(len(self.styles))))
        styles = [f'" s="{style.xf_index or 0}"' for style in self.styles]
        formulas = [""] * len(letters)
        for column, formula in enumerate(self.array_formulas):
            cells = f"{letters[column]}2:{letters[column]}{self.row_count + 1}"
            formulas[column] = formula and f'<f t="array" ref="{cells}">{escape(formula)}</f>'
        no_formulas = [""] * len(letters)
        for index, row in enumerate(self.rows, 2):
            number = str(index)
            parts = [
                f'<c r="{letter}{number}{style}{_text(cell)}'
                if isinstance(cell, str)
                else f'<c r="{letter}{number}{style}>{formula}<v>{cell:.16G}</v></c>'
                for letter, style, formula, cell in zip(letters, styles, formulas, row, strict=True)
                if cell is not None
            ]
            formulas = no_formulas
            yield f'<row r="{number}">{"".join(parts)}</row>'


@lru_cache(maxsize=100_000)
def _text(text: str) -> str:
    spelled = _SPELLED.sub(lambda found: f"_x{ord(found[0]):04X}_", text[:_MOST_CHARACTERS])
    return f' t="inlineStr"><is><t xml:space="preserve">{escape(spelled)}</t></is></c>'

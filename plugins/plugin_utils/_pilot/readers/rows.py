"""Profile lines as columns. A session has millions, which would take seconds to split one by one."""

import csv
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..analysis.steps import Floats
from ..model import EARLIEST, LATEST

Places = NDArray[np.intp]
EVENT, UID, STATE = 1, 4, 5
_COMMAS = 6
_WIDEST_CELL = 128
_MIXERS = np.cumprod(np.full(_WIDEST_CELL // 8, 0x9E3779B97F4A7C15, np.uint64))
# The usual stamp: ten digits of seconds, a point, and up to seven decimals.
_POINT, _WIDTH = 10, 18
OTHER_SEPARATORS = b";\t|"
_RESAVED = re.compile(rb'("?)[1-3]\d{9}(?:[.,]\d+)?\1([%b]|(?<="),)' % OTHER_SEPARATORS)


class Rows:
    """`block` is whole lines. `times` has one for each row, and `others` has the bounds of the remaining lines."""

    def __init__(self, block: bytes) -> None:
        self._block = block
        self._bytes = np.frombuffer(block + b"," * _WIDEST_CELL, np.uint8)
        ends = np.flatnonzero(self._bytes == ord("\n"))
        starts = np.concatenate([[0], ends[:-1] + 1])
        self._commas = np.flatnonzero(self._bytes == ord(","))
        first_commas = np.searchsorted(self._commas, starts)
        split = self._commas[first_commas + _COMMAS - 1] < ends
        times = np.zeros(len(ends))
        times[split] = self._times(starts[split], self._commas[first_commas[split]])
        is_row = (times > EARLIEST) & (times < LATEST)
        self.times, self._first_commas = times[is_row], first_commas[is_row]
        self.others: list[tuple[int, int]] = list(zip(starts[~is_row].tolist(), ends[~is_row].tolist(), strict=True))

    def coded(self, column: int, code: Callable[[bytes], int], rows: NDArray[np.bool_] | slice = slice(None)) -> Places:
        """The code of each cell of a column. Few cells differ, so `code` is called for those alone."""
        after = self._first_commas[rows] + column
        starts, ends = self._commas[after - 1] + 1, self._commas[after]
        samples, alike = self._distinct(starts, ends)
        places = np.sort(samples)  # Ids are then numbered in the file's order, and not in the hashes'.
        codes = np.fromiter(map(code, self._texts(starts[places], ends[places])), np.intp)
        return codes[np.searchsorted(places, samples)][alike]

    def _distinct(self, starts: Places, ends: Places) -> tuple[Places, Places]:
        """One place for each text, and for each cell the number of its text. A hash finds them, and is checked."""
        every, width = np.arange(len(starts)), int((ends - starts).max(initial=0)) // 8 * 8 + 8
        if width > _WIDEST_CELL:
            return every, every
        words = self._cells(starts, ends + 1, width).view(np.uint64)  # The comma tells a cell from its filling.
        hashes, alike = np.unique(words @ _MIXERS[: width // 8], return_inverse=True)
        samples = np.empty(len(hashes), np.intp)
        samples[alike] = every
        return (samples, alike) if np.array_equal(words, words.take(samples[alike], axis=0)) else (every, every)

    def _texts(self, starts: Places, ends: Places) -> list[bytes]:
        return [self._block[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def _cells(self, starts: Places, ends: Places, width: int, less: int = 0) -> NDArray[np.uint8]:
        """A row for each, filled up with 0."""
        cells = np.lib.stride_tricks.sliding_window_view(self._bytes, width)[starts] - np.uint8(less)
        masks = np.tri(width + 1, width, -1, np.uint8)
        return np.asarray(cells * masks.take(ends - starts, axis=0, mode="clip"))

    def _times(self, starts: Places, ends: Places) -> Floats:
        """Exactly what float() gives, or 0."""
        digits, widths = self._cells(starts, ends, _WIDTH, less=ord("0")), ends - starts
        digits[:, _POINT] = 0
        seconds, decimals = (
            np.einsum("ij,j", part, 10 ** np.arange(part.shape[1], dtype=np.int64)[::-1])
            for part in (digits[:, :_POINT], digits[:, _POINT:])
        )
        times: Floats = seconds + decimals / 10 ** (_WIDTH - _POINT - 1)
        unusual = (widths <= _POINT) | (widths > _WIDTH) | (self._bytes[starts + _POINT] != ord("."))
        unusual[np.flatnonzero(digits > 9) // _WIDTH] = True
        times[unusual] = list(map(_number, self._texts(starts[unusual], ends[unusual])))
        return times


def with_commas(line: bytes) -> bytes | None:
    """A row that was saved with quotes or another separator, as RADICAL-Pilot wrote it."""
    if not (resaved := _RESAVED.match(line)):
        return None
    try:
        cells = next(csv.reader([line.decode("latin-1")], delimiter=resaved[2].decode()))
    except csv.Error:
        return None
    # A spreadsheet may write the time with a decimal comma.
    row = ",".join(cell.replace(",", ".") for cell in cells)
    return f"{row}\n".encode("latin-1") if len(cells) > _COMMAS else None


def _number(text: bytes) -> float:
    try:
        return float(text)
    except ValueError:
        return 0

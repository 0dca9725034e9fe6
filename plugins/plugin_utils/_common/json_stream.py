"""Walks through JSON a value at a time, so that a file of any length fits in memory.

sacct, qstat and RADICAL-Pilot each write one huge object. DuckDB would hold it whole, in ten times its size.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from .errors import InsightError

PIECE_CHARACTERS = 2**18
_DECODER = json.JSONDecoder(strict=False)  # People leave tabs in strings.
_NOT_BLANK = re.compile(r"[^ \t\n\r]")
_WHOLE_SCALAR = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^"][\w.+-]*+.', re.DOTALL)


class JsonStream:
    """One or more JSON values in a row. `blocks` may end anywhere. No value that is built may exceed `limit` bytes."""

    def __init__(self, where: object, blocks: Iterable[str], limit: int) -> None:
        self.line = 1
        self._where = where
        self._limit = limit
        self._pieces = (
            block[start : start + PIECE_CHARACTERS]
            for block in blocks
            for start in range(0, len(block), PIECE_CHARACTERS)
        )
        self._text = ""
        self._index = 0
        self._read_since_value = 0

    def peek(self) -> str:
        """Move past blanks, and return the next character. At the end of the file, return an empty string."""
        while not (found := _NOT_BLANK.search(self._text, self._index)):
            if not self._read_more():
                return ""
        self._move_to(found.start())
        return found[0]

    def entries(self) -> Iterator[str]:
        """Stop before each value of the next array or object, and give its key if any. The caller must read it."""
        closing = "}" if self.peek() == "{" else "]"
        self._index += 1
        while self.peek() != closing:
            key = ""
            if closing == "}":
                self._expect('"')
                key = self._scalar()
                self._expect(":")
                self._index += 1
                self.peek()
            yield key
            if self.peek() != closing:
                self._expect(",")
                self._index += 1
        self._index += 1

    def value(self) -> Any:
        """Read the next value."""
        try:
            value = self._value()
        except RecursionError:
            raise self.fault("the JSON is nested too deeply") from None
        except ValueError:
            raise self.fault("the JSON holds a huge number") from None
        self._read_since_value = 0
        return value

    def fault(self, cause: str) -> InsightError:
        """Make an error that names the present line."""
        return InsightError(
            f"{self._where}, line {self.line}: {cause}. Check that it is the right file, or copy or export it again."
        )

    def _value(self) -> Any:
        opening = self.peek()
        if opening not in ("{", "["):
            return self._scalar()
        try:
            return self._decode()
        except json.JSONDecodeError:
            pass  # It goes on in the next piece, has a comma before a closing bracket, or holds a fault.
        if opening == "{":
            return {key: self._value() for key in self.entries()}
        return [self._value() for _ in self.entries()]

    def _scalar(self) -> Any:
        while not _WHOLE_SCALAR.match(self._text, self._index):
            if not self._read_more():
                raise self.fault("the JSON is cut off")
        try:
            return self._decode()
        except json.JSONDecodeError as error:
            raise self.fault(f"not valid JSON: {error.msg}") from None

    def _decode(self) -> Any:
        value, end = _DECODER.raw_decode(self._text, self._index)
        self._move_to(end)
        return value

    def _expect(self, character: str) -> None:
        found = self.peek()
        if found != character:
            raise self.fault(f"not valid JSON: Expecting {character!r}" if found else "the JSON is cut off")

    def _move_to(self, index: int) -> None:
        self.line += self._text.count("\n", self._index, index)
        self._index = index

    def _read_more(self) -> bool:
        """Add to the unread text, and say whether there was more. It doubles, so a long string takes linear time."""
        if self._read_since_value > self._limit + PIECE_CHARACTERS:
            raise self.fault(f"a record is longer than the limit of {self._limit >> 20} MiB")
        unread = self._text[self._index :]
        more = "".join(islice(self._pieces, 1 + len(unread) // PIECE_CHARACTERS))
        self._read_since_value += len(more)
        self._text, self._index = unread + more, 0
        return bool(more)

"""Reads JSON one record at a time, so that a file of any length fits in memory."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..._errors import InsightError
from ..sources import Source

MAX_RECORD_CHARACTERS = 64 * 2**20
_SPACE = re.compile(r"\s*")


class JsonStream:
    """Takes an array of records, one record after another, or several of either in a row."""

    def __init__(self, source: Source) -> None:
        self._source, self._blocks = source, source.blocks()
        self._text, self._at = "", 0
        self._line, self._counted_to = 1, 0
        self._decoder = json.JSONDecoder(strict=False)

    def records(self, key: str | None = None) -> Iterator[tuple[int, Any]]:
        """Each record with its line number. With `key`, the arrays lie under that key of an object."""
        while first := self._peek():
            if first == "[":
                yield from self._array()
            elif key:
                for _ in self._members("{", "}"):
                    name = self._value()
                    self._take(":")
                    if self._peek() == "[" and name == key:
                        yield from self._array()
                    else:
                        self._value()
            else:
                yield self._line_at(self._at), self._value()

    def _array(self) -> Iterator[tuple[int, Any]]:
        for _ in self._members("[", "]"):
            yield self._line_at(self._at), self._value()

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._take(",")
        self._take(closing)

    def _value(self) -> Any:
        """It follows a `_peek`, which has passed any space."""
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if not may_go_on:
                    raise self._fault(error.pos, f"not valid JSON: {error.msg}") from None
                if not self._read_more():
                    raise self._fault(error.pos, "the JSON is cut off") from None
            except (RecursionError, ValueError):
                raise self._fault(self._at, "the JSON is nested too deeply, or holds a huge number") from None
            else:
                # A number may go on in the next block.
                if end < len(self._text) or not self._read_more():
                    self._at = end
                    return value

    def _take(self, mark: str) -> None:
        if (found := self._peek()) != mark:
            raise self._fault(self._at, f"not valid JSON: {mark!r} is missing" if found else "the JSON is cut off")
        self._at += 1

    def _peek(self) -> str:
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _read_more(self) -> bool:
        if len(self._text) - self._at > MAX_RECORD_CHARACTERS:
            raise self._fault(self._at, f"a record is longer than the limit of {MAX_RECORD_CHARACTERS >> 20} MiB")
        block = next(self._blocks, None)
        if block is None:
            return False
        self._line_at(self._at)
        self._text, self._at, self._counted_to = self._text[self._at :] + block.decode(), 0, 0
        return True

    def _line_at(self, position: int) -> int:
        self._line += self._text.count("\n", self._counted_to, position)
        self._counted_to = position
        return self._line

    def _fault(self, position: int, cause: str) -> InsightError:
        return InsightError(f"{self._source}, line {self._line_at(position)}: {cause}. Mend it, or export it again.")


def is_json(head: str) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*["}]', head))


def as_fields(record: Mapping[str, object], keys: Iterable[str]) -> list[str]:
    return ["" if value is None else str(value) for value in map(record.get, keys)]

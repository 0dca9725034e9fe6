"""Walks through JSON a value at a time, so that a file of any length fits in memory."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .errors import InsightError
from .quick_json import decoded

_NOT_SPACE = re.compile(r"\S")
_FIRST_KEY = re.compile(r'\{\s*"[^"]{0,64}"')
_LOOK_AHEAD = 2**15
# From the end of one value to the start of the next, in the usual case. It only saves time.
_ON_TO_NEXT = {"]": re.compile(r"\s*,\s*()(?=[^\s\]])"), "}": re.compile(r'\s*,\s*"([^"\\]*)"\s*:\s*(?=\S)')}


class JsonCursor:
    """`blocks` may end anywhere. No value that is read whole may have more than `limit` characters."""

    def __init__(self, place: object, blocks: Iterator[str], limit: int) -> None:
        self._place, self._blocks, self._limit = place, filter(None, blocks), limit
        self._text, self._at = "", 0
        self._line, self._counted_to = 1, 0
        self._decode = json.JSONDecoder(strict=False).raw_decode

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted_to, self._at)
        self._counted_to = self._at
        return self._line

    def next_mark(self) -> str:
        """Moves to the next character that is not space, and returns it. At the end there is none."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._extend():
                return ""
        self._at = found.start()
        return found[0]

    def members(self, opening: str) -> Iterator[str]:
        """Stops at each value of an array or an object, with its key."""
        closing = "]" if opening == "[" else "}"
        self._skip(opening)
        while self.next_mark() != closing:
            key = ""
            if closing == "}":
                key = str(self.value())
                self._skip(":")
                self.next_mark()
            yield key
            while usual := _ON_TO_NEXT[closing].match(self._text, self._at):
                self._at = usual.end()
                yield usual[1]
            if self.next_mark() != closing:
                self._skip(",")
        self._at += 1

    def value(self) -> Any:
        """The one at which `next_mark` or `members` stopped."""
        while True:
            try:
                value, end = self._decode(self._text, self._at)
                # A number may go on in the next block.
                if end < len(self._text) - 2 or not self._extend():
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                may_go_on = error.pos >= len(self._text) - 16 or error.msg.startswith("Unterminated")
                if not (may_go_on and self._extend()):
                    self._at = error.pos
                    raise self.fault("the JSON is cut off" if may_go_on else f"not valid JSON: {error.msg}") from None
            except (RecursionError, ValueError):
                raise self.fault("the JSON is nested too deeply, or holds a huge number") from None

    def record(self) -> Any:
        """The same as `value`, and quicker for an object that is followed by one with the same first key.

        That is a guess at where it ends. Only the right guess is valid JSON.
        """
        text, start = self._text, self._at
        if (key := _FIRST_KEY.match(text, start)) and (
            following := text.find(key[0], key.end(), start + _LOOK_AHEAD)
        ) > 0:
            end = text.rfind("}", start, following) + 1
            if record := decoded(text[start:end]):
                self._at = end
                return record
        return self.value()

    def fault(self, cause: str) -> InsightError:
        return InsightError(
            f"{self._place}, line {self.line}: {cause}. Check that it is the right file, or copy or export it again."
        )

    def _skip(self, mark: str) -> None:
        if (found := self.next_mark()) != mark:
            raise self.fault(f"not valid JSON: {mark!r} is missing" if found else "the JSON is cut off")
        self._at += 1

    def _extend(self) -> bool:
        kept = len(self._text) - self._at
        if kept > self._limit:
            raise self.fault(f"a record is longer than the limit of {self._limit >> 20} MiB")
        blocks, added = [], 0
        while added <= kept and (block := next(self._blocks, "")):  # Doubling keeps the retries linear.
            blocks.append(block)
            added += len(block)
        if blocks:
            self._line = self.line
            self._text, self._at, self._counted_to = "".join([self._text[self._at :], *blocks]), 0, 0
        return bool(blocks)

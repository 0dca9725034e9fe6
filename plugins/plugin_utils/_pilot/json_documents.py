"""The documents in a JSON file, one at a time: 100,000 tasks take 500 MB as RADICAL-Pilot saves them."""

import bz2
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from .._documents import encoding_of
from .._errors import InsightError

BLOCK_CHARACTERS = 2**20
MAX_DOCUMENT_CHARACTERS = 256 * 2**20
KINDS = {"session": "session", "pilot": "pilot", "unit": "task", "task": "task"}
_GROUPS = {name + plural: kind for name, kind in KINDS.items() if name != "session" for plural in ("", "s")}
_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_NOT_SPACE = re.compile(r"\S")


def documents_in(path: Path) -> Iterator[tuple[str, Any]]:
    """Each as (kind, document), from a session's dump, a manager's file, or mongoexport's output."""
    with path.open("rb") as raw:
        try:
            opener = _OPENERS.get(raw.peek(2)[:2])
            stream = opener(raw) if opener else raw
            with io.TextIOWrapper(stream, encoding_of(stream.peek(2)), errors="replace") as text:
                cursor = _Cursor(path, text)
                while mark := cursor.next_mark():
                    for _ in cursor.members() if mark == "[" else [None]:
                        yield from _object(cursor)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise InsightError(f"{path}: the file is cut off or damaged ({error}). Copy it again.") from None


def _object(cursor: "_Cursor") -> Iterator[tuple[str, Any]]:
    if cursor.next_mark() != "{":
        raise cursor.fault("this is not a JSON dump of a pilot session" if cursor.next_mark() else "it is cut off")
    rest = {}
    for key in cursor.members():
        if key in _GROUPS and cursor.next_mark() in ("[", "{"):
            yield from ((_GROUPS[key], cursor.value()) for _ in cursor.members())
        else:
            rest[key] = cursor.value()
    if kind := KINDS.get(str(rest.get("type"))):
        yield kind, rest
    elif isinstance(session := rest.get("session"), dict | list):
        yield from (("session", each) for each in (session if isinstance(session, list) else [session]))


class _Cursor:
    def __init__(self, path: Path, file: IO[str]) -> None:
        self._path, self._file = path, file
        self._text, self._at, self._lines_passed = "", 0, 0
        self._decode = json.JSONDecoder(strict=False).raw_decode

    def next_mark(self) -> str:
        """The next character that is not space, or none at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._extend():
                return ""
        self._at = found.start()
        return found[0]

    def members(self) -> Iterator[str]:
        """Stops before each value of an array or an object, with its key."""
        closing = "]" if self.next_mark() == "[" else "}"
        self._at += 1
        while self.next_mark() != closing:
            key = ""
            if closing == "}":
                key = str(self.value())
                self._skip(":")
            yield key
            if self.next_mark() != closing:
                self._skip(",")
        self._at += 1

    def value(self) -> Any:
        self.next_mark()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
                # A number may go on in the next block.
                if end < len(self._text) - 2 or not self._extend():
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                if error.pos < len(self._text) - 16 and not error.msg.startswith("Unterminated"):
                    self._at = error.pos
                    raise self.fault(f"not valid JSON: {error.msg}") from None
                if not self._extend():
                    raise self.fault("it is cut off") from None
            except (RecursionError, ValueError):
                raise self.fault("its JSON is nested too deeply or holds a huge number") from None

    def fault(self, cause: str) -> InsightError:
        line = 1 + self._lines_passed + self._text.count("\n", 0, self._at)
        return InsightError(f"{self._path}, line {line}: {cause}. Check that it is the right file, or copy it again.")

    def _skip(self, mark: str) -> None:
        if (found := self.next_mark()) != mark:
            raise self.fault(f"not valid JSON: {mark!r} is missing" if found else "it is cut off")
        self._at += 1

    def _extend(self) -> bool:
        kept = len(self._text) - self._at
        if kept > MAX_DOCUMENT_CHARACTERS:
            raise self.fault(f"a document is longer than the limit of {MAX_DOCUMENT_CHARACTERS >> 20} MiB")
        block = self._file.read(max(BLOCK_CHARACTERS, kept))  # Doubling keeps the retries linear.
        if block:
            self._lines_passed += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + block, 0
        return bool(block)

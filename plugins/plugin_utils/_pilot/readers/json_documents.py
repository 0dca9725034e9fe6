"""Streams the documents in a JSON file, since 100,000 tasks take 500 MB as RADICAL-Pilot saves them."""

import io
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from ..._common.errors import InsightError, require
from ..._common.text import open_text
from .documents import DOCUMENT_TYPES, TypedDocument

BLOCK_CHARACTERS = 2**13
_NOT_A_DUMP = "this is not a JSON dump of a pilot session"
# The keys under which a file lists documents, with the type of those documents.
_LISTS = {"pilot": "pilot", "pilots": "pilot", "unit": "task", "units": "task", "task": "task", "tasks": "task"}
_FINISHED_VALUES = {"string", "null", "boolean"}
# This finds a string, a number that is not finite, or a comma before a closing bracket.
_LAX_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|-?Infinity|NaN|,(?=\s*[]}])')

_Events = Iterator[tuple[str, Any]]  # These are ijson's, such as ("start_map", None) and ("number", 8).


class _JsonError(Exception):
    """Its text says what is wrong with the JSON, but not where."""


def documents_in(path: Path, encoding: str | None = None) -> Iterator[TypedDocument]:
    """Yield the documents of a session's dump, of a manager's file, or of mongoexport's output."""
    require(f"Reading {path.name}", "ijson")
    documents_read = 0
    with open_text(path, encoding) as text:
        try:
            for document in _documents(_Parser(text, by_line=False)):
                documents_read += 1
                yield document
            return
        except _JsonError:
            pass
    # ijson names no line, and refuses NaN and a comma too many. Going a line at a time mends both, but is slow.
    with open_text(path, encoding) as text:
        parser = _Parser(text, by_line=True)
        try:
            yield from islice(_documents(parser), documents_read, None)
        except _JsonError as error:
            raise InsightError(
                f"{path}, line {parser.line_number}: {error}. "
                "Check that it is the right file, or copy or export it again."
            ) from None


class _Parser:
    """Feeds a text to ijson, and yields the events of each block."""

    def __init__(self, text: TextIO, by_line: bool) -> None:
        self._text = text
        self._by_line = by_line
        self._block_size = BLOCK_CHARACTERS
        self._line = io.BytesIO()
        self._last_comma = ""
        self.line_number = 0

    def __iter__(self) -> Iterator[list[tuple[str, Any]]]:
        import ijson

        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        has_begun = False
        try:
            for block in iter(self._next_block, b""):
                parser.send(block)
                if events:
                    has_begun = True
                    self._block_size = BLOCK_CHARACTERS
                else:
                    # ijson goes over an unfinished value again with each block, so a long one gets longer blocks.
                    self._block_size *= 2
                yield events
                events.clear()
        except ijson.JSONError as error:
            if not has_begun and not events:
                raise _JsonError(_NOT_A_DUMP) from None
            raise _JsonError(f"not valid JSON: {_cause(error)}") from None
        except (ValueError, ArithmeticError, SystemError):  # ijson raises the last for thousands of digits.
            raise _JsonError("the JSON holds a huge number, or a character that is not valid") from None
        try:
            parser.close()
        except ijson.JSONError:
            if has_begun:
                raise _JsonError("the JSON is cut off") from None

    def _next_block(self) -> bytes:
        if not self._by_line:
            return self._text.read(self._block_size).encode()
        return self._line.read(self._block_size) or self._start_next_line()

    def _start_next_line(self) -> bytes:
        line = self._text.readline()
        if not line:
            return b""
        self.line_number += 1
        # A comma that ends a line goes with the next, where it shows whether a closing bracket follows.
        line = self._last_comma + line
        self._last_comma = ""
        if line.rstrip().endswith(","):
            line = line.rstrip().removesuffix(",") + "\n"
            self._last_comma = ","
        self._line = io.BytesIO(_LAX_TOKEN.sub(_as_strict_json, line).encode())
        return self._line.read(self._block_size)


def _cause(error: Exception) -> str:
    """The lines after the first quote the file, which may hold a login."""
    message = error.args[0]
    if isinstance(message, bytes):
        message = message.decode(errors="replace")
    return str(message).partition("\n")[0].rstrip(".")


def _as_strict_json(token: re.Match[str]) -> str:
    if token[0] == ",":
        return ""
    if not token[0].startswith('"'):
        return "1e999"  # It becomes infinity, which is read as unknown, just as NaN is.
    if token[0].isprintable() and "\\u" not in token[0]:
        return token[0]
    try:
        text = json.loads(token[0], strict=False)
    except ValueError:
        return token[0]
    return json.dumps(text.encode(errors="replace").decode())


def _documents(parser: _Parser) -> Iterator[TypedDocument]:
    """The file holds objects, one after another or in arrays."""
    events = chain.from_iterable(parser)
    try:
        for event, _ in events:
            if event == "start_map":
                yield from _documents_of_object(events)
            elif event not in ("start_array", "end_array"):
                raise _JsonError(_NOT_A_DUMP)
    except RecursionError:
        raise _JsonError("the JSON is nested too deeply") from None


def _documents_of_object(events: _Events) -> Iterator[TypedDocument]:
    """An object lists documents, or is one itself."""
    fields = {}
    for event, key in events:
        if event == "end_map":
            break
        event, value = next(events)
        if key in _LISTS and event in ("start_map", "start_array"):
            for document in _members(events):
                yield _LISTS[key], document
        else:
            fields[key] = _value(event, value, events)

    document_type = DOCUMENT_TYPES.get(str(fields.get("type")))
    session = fields.get("session")
    if document_type:
        yield document_type, fields
    elif isinstance(session, dict):
        yield "session", session
    elif isinstance(session, list):
        for document in session:
            yield "session", document


def _members(events: _Events) -> Iterator[Any]:
    """Yield the values of the array or object that has just begun."""
    for event, value in events:
        if event in ("end_map", "end_array"):
            return
        if event != "map_key":
            yield _value(event, value, events)


def _value(event: str, value: Any, events: _Events) -> Any:
    """Build the value that begins with this event. ijson's own builders take memory by the square of the depth."""
    if event == "start_map":
        return _object(events)
    if event == "start_array":
        return list(_members(events))
    if type(value) is Decimal:
        return float(value)
    return value


def _object(events: _Events) -> dict[str, Any]:
    fields = {}
    for event, value in events:
        if event == "map_key":
            key = value
        elif event in _FINISHED_VALUES:
            fields[key] = value
        elif event == "end_map":
            break
        else:
            fields[key] = _value(event, value, events)
    return fields

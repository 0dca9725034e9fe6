"""The records of a JSON log."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ..._common.json_stream import Event, JsonStream
from ..sources import Source

MAX_RECORD_BYTES = 64 * 2**20
_MOST_BANNER_LINES = 200
# A login banner may stand above the JSON. A line with a key, such as "id":, is JSON that has lost its start.
_BANNER = re.compile(rf'(?:(?![^\n]*"[ \t]*:)[^\n]*+\n){{0,{_MOST_BANNER_LINES}}}?(?=\s*+(?:\[\s*+)?\{{\s*+["}}])')


def is_json(head: str) -> bool:
    """Say whether a text starts with an object or with an array of them, maybe below a banner."""
    return _BANNER.match(head) is not None


def starts_as_json(head: str) -> bool:
    """Say whether a text is JSON from its first line on."""
    banner = _BANNER.match(head)
    return banner is not None and banner.end() == 0


def below_banner(head: str) -> str:
    """Give a text from where its JSON starts."""
    banner = _BANNER.match(head)
    if banner is None:
        return head
    return head[banner.end() :]


def json_stream(source: Source) -> JsonStream:
    """Start to walk through a log's JSON."""
    return JsonStream(source, _blocks(source), MAX_RECORD_BYTES)


def json_records(source: Source, array_key: str | None = None) -> Iterator[tuple[int, Any]]:
    """Give each record with its line number: from an array, one after another, or several of either in a row.

    With `array_key`, the arrays lie under that key of an object.
    """
    if array_key:
        yield from _streamed_records(json_stream(source), array_key)
        return
    # While each line is a whole object, json.loads is several times as quick as the stream.
    blocks = _blocks(source)
    line_number = 1
    for block in blocks:
        lines = block.removesuffix("\n").split("\n")
        for index, line in enumerate(lines):
            record = _whole_object(line)
            if record is not None:
                yield line_number, record
            elif line.strip():
                rest = block[sum(map(len, lines[:index])) + index :]
                stream = JsonStream(source, chain([rest], blocks), MAX_RECORD_BYTES)
                stream.line = line_number
                yield from _streamed_records(stream, None)
                return
            line_number += 1


def _blocks(source: Source) -> Iterator[str]:
    """The banner's lines are left empty, so that the others keep their numbers."""
    blocks = source.blocks()
    for first_block in blocks:
        json_text = below_banner(first_block)
        yield "\n" * first_block.count("\n", 0, len(first_block) - len(json_text)) + json_text
        yield from blocks


def _whole_object(line: str) -> dict[str, Any] | None:
    if not line.startswith("{"):
        return None
    try:
        record: dict[str, Any] = json.loads(line)
    except (ValueError, RecursionError):
        return None  # The stream will read it, or say what is wrong.
    return record


def _streamed_records(stream: JsonStream, array_key: str | None) -> Iterator[tuple[int, Any]]:
    for event in stream.items():
        if _begins_array(event):
            yield from _array(stream)
        elif array_key is None:
            yield stream.line, stream.value(event)
        elif event[0] == "start_map":
            yield from _arrays_under(array_key, stream)
        else:
            raise stream.fault(f"this is not an object with the key {array_key}")


def _begins_array(event: Event) -> bool:
    return event[0] == "start_array"


def _array(stream: JsonStream) -> Iterator[tuple[int, Any]]:
    for event in stream.items():
        yield stream.line, stream.value(event)


def _arrays_under(array_key: str, stream: JsonStream) -> Iterator[tuple[int, Any]]:
    for key, event in stream.members():
        if key == array_key and _begins_array(event):
            yield from _array(stream)
        else:
            stream.value(event)  # This moves past it.

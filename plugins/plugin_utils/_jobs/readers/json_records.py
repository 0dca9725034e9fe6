"""The records of a JSON log."""

import re
from collections.abc import Iterator
from typing import Any

from ..._common.json_stream import Event, JsonStream
from ..sources import Source

MAX_RECORD_BYTES = 64 * 2**20


def is_json(head: str) -> bool:
    """Say whether a text starts with an object, or with an array of them."""
    return bool(re.match(r'\s*(\[\s*)?\{\s*["}]', head))


def json_records(source: Source, array_key: str | None = None) -> Iterator[tuple[int, Any]]:
    """Give each record with its line number: from an array, one after another, or several of either in a row.

    With `array_key`, the arrays lie under that key of an object.
    """
    stream = JsonStream(source, source.blocks(), MAX_RECORD_BYTES)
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

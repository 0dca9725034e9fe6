"""Recognises a JSON log, and gives its records."""

import re
from collections.abc import Iterator
from typing import Any

from ..._common.json_stream import JsonStream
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


def json_records(source: Source, array_key: str | None = None) -> Iterator[tuple[int, Any]]:
    """Give each record with its line number: from an array, one after another, or several of either in a row.

    With `array_key`, the arrays may lie under that key of an object.
    """
    stream = JsonStream(source, _blocks(source), MAX_RECORD_BYTES)
    while first_character := stream.peek():
        if first_character == "[":
            yield from _array(stream)
        elif array_key is None:
            yield stream.line, stream.value()
        elif first_character == "{":
            for key in stream.entries():
                if key == array_key and stream.peek() == "[":
                    yield from _array(stream)
                else:
                    stream.value()  # This moves past it.
        else:
            raise stream.fault(f"this is not an object with the key {array_key}")


def _array(stream: JsonStream) -> Iterator[tuple[int, Any]]:
    for _ in stream.entries():
        yield stream.line, stream.value()


def _blocks(source: Source) -> Iterator[str]:
    """Give the text with the banner's lines left empty, so that the others keep their numbers."""
    blocks = source.blocks()
    for first_block in blocks:
        json_text = below_banner(first_block)
        yield "\n" * first_block.count("\n", 0, len(first_block) - len(json_text)) + json_text
        yield from blocks

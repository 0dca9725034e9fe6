"""The records of a JSON log."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..._common.json_cursor import JsonCursor
from ..sources import Source

MAX_RECORD_CHARACTERS = 64 * 2**20


def json_records(source: Source, key: str | None = None) -> Iterator[tuple[int, Any]]:
    """Each record with its line number: from an array, one after another, or several of either in a row.

    With `key`, the arrays lie under that key of an object.
    """
    cursor = JsonCursor(source, map(bytes.decode, source.blocks()), MAX_RECORD_CHARACTERS)
    while mark := cursor.next_mark():
        if mark == "[":
            yield from _array(cursor)
        elif key:
            for name in cursor.members("{"):
                if name == key and cursor.next_mark() == "[":
                    yield from _array(cursor)
                else:
                    cursor.value()
        else:
            yield cursor.line, cursor.value()


def _array(cursor: JsonCursor) -> Iterator[tuple[int, Any]]:
    return ((cursor.line, cursor.value()) for _ in cursor.members("["))


def is_json(head: str) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*["}]', head))


def as_fields(record: Mapping[str, object], keys: Iterable[str]) -> list[str]:
    return ["" if value is None else str(value) for value in map(record.get, keys)]

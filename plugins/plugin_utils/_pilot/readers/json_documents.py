"""The documents in a JSON file, one at a time: 100,000 tasks take 500 MB as RADICAL-Pilot saves them."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..._common.compressed import open_decompressed
from ..._common.documents import encoding_of
from ..._common.json_cursor import JsonCursor

BLOCK_CHARACTERS = 2**17
MAX_DOCUMENT_CHARACTERS = 256 * 2**20
KINDS = {"session": "session", "pilot": "pilot", "unit": "task", "task": "task"}
_GROUPS = {name + plural: kind for name, kind in KINDS.items() if name != "session" for plural in ("", "s")}


def documents_in(path: Path) -> Iterator[tuple[str, Any]]:
    """Each as (kind, document), from a session's dump, a manager's file, or mongoexport's output."""
    with open_decompressed(path) as raw, io.TextIOWrapper(raw, encoding_of(raw.peek(2)), errors="replace") as text:
        cursor = JsonCursor(path, iter(lambda: text.read(BLOCK_CHARACTERS), ""), MAX_DOCUMENT_CHARACTERS)
        while mark := cursor.next_mark():
            for _ in cursor.members(mark) if mark == "[" else [None]:
                yield from _object(cursor)


def _object(cursor: JsonCursor) -> Iterator[tuple[str, Any]]:
    if cursor.next_mark() not in ("{", ""):
        raise cursor.fault("this is not a JSON dump of a pilot session")
    rest = {}
    for key in cursor.members("{"):
        if key in _GROUPS and (mark := cursor.next_mark()) in ("[", "{"):
            yield from ((_GROUPS[key], cursor.record()) for _ in cursor.members(mark))
        else:
            rest[key] = cursor.value()
    if kind := KINDS.get(str(rest.get("type"))):
        yield kind, rest
    elif isinstance(session := rest.get("session"), dict | list):
        yield from (("session", each) for each in (session if isinstance(session, list) else [session]))

"""Reads *.prof files, many small ones at a time, and accounts for their lines."""

import bisect
import codecs
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._common.errors import InsightError
from ..model import EARLIEST, LATEST, MAX_TASKS
from .events import Events, Histories
from .rows import OTHER_SEPARATORS, Rows, with_commas

BLOCK_BYTES = 2**19
MAX_LINE_BYTES = 8 * 2**20
_HEADER = b"time,event,comp,thread,uid,state,msg"
_AS_COMMAS = bytes.maketrans(OTHER_SEPARATORS, b"," * len(OTHER_SEPARATORS))


@dataclass
class Account:
    """`last_of` has the last time in each pilot's folder, and under None that of the other files."""

    rows: int = 0
    first: float = LATEST
    last_of: dict[str | None, float] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    first_skipped: dict[str, str] = field(default_factory=dict)


class Profiles(NamedTuple):
    histories: Histories
    account: Account


class ProfileReader:
    def __init__(self) -> None:
        self._events, self._account = Events(), Account()
        self._pilot: str | None = None
        self._batch = bytearray()
        self._pieces: list[tuple[int, str, int, bool]] = []  # its start in the batch, file, line, and whether ended

    def read(self, path: str, pilot: str | None) -> None:
        """`pilot` is the one in whose folder the file lies."""
        line, before = 1, b""
        for text in _whole_lines(path):
            if pilot != self._pilot or len(self._batch) > BLOCK_BYTES:
                self._take_batch()
                self._pilot = pilot
            is_ended = text.endswith(b"\n")
            line, before = line + before.count(b"\n"), text
            self._pieces.append((len(self._batch), path, line, is_ended))
            self._batch += text if is_ended else text + b"\n"

    def finish(self) -> Profiles:
        self._take_batch()
        return Profiles(self._events.histories(), self._account)

    def _take_batch(self) -> None:
        if not self._batch:
            return
        rows, mended = Rows(block := bytes(self._batch)), []
        for start, end in rows.others:
            if row := with_commas(block[start:end]):
                mended.append(row)
            else:
                self._pass_over(block[start:end].strip(), start)
        self._add(rows)
        if mended:
            self._add(Rows(b"".join(mended)))
        if len(self._events.owners) > MAX_TASKS:
            path = self._pieces[-1][1]
            raise InsightError(f"{path}: the session has more tasks than the limit of {MAX_TASKS:,}. Split it.")
        self._batch, self._pieces = bytearray(), []

    def _add(self, rows: Rows) -> None:
        if len(rows.times):
            account = self._account
            self._events.add(rows, self._pilot)
            account.rows += len(rows.times)
            account.first = min(account.first, float(rows.times.min()))
            account.last_of[self._pilot] = max(account.last_of.get(self._pilot, EARLIEST), float(rows.times.max()))

    def _pass_over(self, text: bytes, at: int) -> None:
        text = text.translate(_AS_COMMAS, b'"').rstrip(b",")
        if not text or text.removeprefix(b"#") == _HEADER:
            return
        start, path, line, is_ended = self._pieces[bisect.bisect(self._pieces, (at + 1,)) - 1]
        if at == start and line == 1 and text.startswith(b"#time,"):
            raise InsightError(
                f"{path}, line 1: its columns are not {_HEADER.decode()}, as in profiles since "
                "RADICAL-Pilot 0.47. Give this session's JSON dump instead."
            )
        if not text.startswith(b"#"):
            reason = "malformed" if is_ended else "cut_off"
            self._account.skipped[reason] += 1
            if reason not in self._account.first_skipped:
                line += self._batch.count(b"\n", start, at)
                self._account.first_skipped[reason] = f"{path}, line {line}"


def _whole_lines(path: str) -> Iterator[bytes]:
    """Blocks that end in LF, then any line without an end. There is a file for each task, so this avoids open()."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        rest, block = b"", os.read(descriptor, 2**14).removeprefix(codecs.BOM_UTF8)
        if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InsightError(f"{path}: it was saved as UTF-16. Copy the original, or save it as UTF-8.")
        while block:
            text = rest + block
            if b"\r" in text:  # The last may be half of a CRLF.
                text = text.replace(b"\r\n", b"\n")
                text = text[:-1].replace(b"\r", b"\n") + text[-1:]
            end = text.rfind(b"\n") + 1
            if len(rest := text[end:]) > MAX_LINE_BYTES:
                raise InsightError(
                    f"{path}: a line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB. Move the file away."
                )
            if end:
                yield text[:end]
            block = os.read(descriptor, BLOCK_BYTES if len(block) >= 2**13 else 2**14)
        if rest:
            yield rest
    finally:
        os.close(descriptor)

"""The record of which statements have been mailed: a folder with a file of JSON lines for each run that sent any.

A run only ever adds a file of its own, so copies of the folder can be merged.
"""

import fcntl
import json
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TextIO

from ....module_utils._files import file_mode, make_folder, set_mode
from ..._common.errors import InsightError
from ..._common.files import OutputFolder

FOLDER = "mailed"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Delivery:
    """One statement for one period, to one address."""

    start: int | None
    end: int | None
    level: str
    name: str
    address: str


class Record:
    """The deliveries that a server has accepted."""

    def __init__(self, dest: OutputFolder) -> None:
        self._dest = dest
        self._folder = dest.path / FOLDER
        self._own_file = self._folder / f"{time.strftime('%Y-%m-%d', time.gmtime())}-{uuid.uuid4().hex[:8]}.jsonl"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Two runs at once would each find that nothing has been sent."""
        make_folder(self._folder, self._dest.mode)
        with self._appending(self._folder / ".lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def read(self) -> set[Delivery]:
        """All deliveries so far."""
        deliveries = set()
        for path in sorted(self._folder.glob("*.jsonl")):
            for number, line in enumerate(path.read_bytes().splitlines(), start=1):
                if line.strip():
                    deliveries.add(_delivery_of(line, f"{path}, line {number}"))
        return deliveries

    def add(self, delivery: Delivery) -> None:
        """Note a delivery at once, so that a run that is killed does not repeat it."""
        with self._appending(self._own_file) as file:
            file.write(json.dumps({"format_version": FORMAT_VERSION, **asdict(delivery)}) + "\n")
            file.flush()
            os.fsync(file.fileno())

    def set_modes(self) -> None:
        """Give dest's mode to the records of earlier runs, which are never written again."""
        if self._folder.is_dir():
            for path in (self._folder, *self._folder.glob("*.jsonl"), *self._folder.glob(".lock")):
                self._dest.changed |= set_mode(path, self._dest.mode, self._dest.check_mode)

    def _appending(self, path: Path) -> TextIO:
        if not path.exists():
            mode = file_mode(path, self._dest.mode)
            path.touch(mode=mode)
            set_mode(path, mode)  # The umask may have taken something away.
        return path.open("a", encoding="utf-8")


def _delivery_of(line: bytes, place: str) -> Delivery:
    try:
        entry = json.loads(line)
        if entry.pop("format_version") != FORMAT_VERSION:
            raise InsightError(f"{place}: a newer hpc.insight wrote this record of mail. Upgrade the collection.")
        delivery = Delivery(**entry)
        hash(delivery)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise InsightError(
            f"{place}: the record of mail is damaged, so it is not known what has been sent. Mend or remove that line."
        ) from None
    return delivery

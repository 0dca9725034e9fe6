"""Messages between the profiler's processes."""

import contextlib
import fcntl
import json
import mmap
import os
import tempfile
from collections.abc import Iterator
from typing import Any

_BLOCK_BYTES = 1 << 16
_RELEASE_BYTES = 1 << 20


class Spool:
    """A nameless file that forks append to and one process reads. Unlike a pipe, it never makes a writer wait."""

    def __init__(self) -> None:
        try:
            self._descriptor = os.memfd_create("hpc-insight")  # It works on a full or read-only disk.
        except (AttributeError, OSError):
            self._descriptor, path = tempfile.mkstemp()
            os.unlink(path)
        fcntl.fcntl(self._descriptor, fcntl.F_SETFL, os.O_APPEND)
        self._offset = self._released = 0
        self._rest = b""

    def send(self, *message: object) -> None:
        # The leading newline ends whatever a killed writer left half written.
        line = b"\n%s\n" % json.dumps(message, separators=(",", ":")).encode()
        if os.write(self._descriptor, line) < len(line):
            raise OSError("there is no space for the profiler's messages")

    def receive(self) -> Iterator[list[Any]]:
        while block := os.pread(self._descriptor, _BLOCK_BYTES, self._offset):
            self._offset += len(block)
            if self._offset - self._released >= _RELEASE_BYTES:
                self._release()
            *lines, self._rest = (self._rest + block).split(b"\n")
            for line in filter(None, lines):
                try:
                    yield json.loads(line)
                except ValueError:
                    continue  # Its result is reported as not measured.

    def _release(self) -> None:
        """Give back the memory of what has been read. Only Linux can, and only there is the file in memory."""
        with (
            contextlib.suppress(AttributeError, OSError),
            mmap.mmap(self._descriptor, _RELEASE_BYTES, offset=self._released) as done,
        ):
            done.madvise(mmap.MADV_REMOVE)
        self._released += _RELEASE_BYTES

"""Messages between the profiler's processes."""

import contextlib
import fcntl
import json
import mmap
import os
import tempfile
from collections.abc import Iterator
from typing import Any

_READ_BYTES = 1 << 16
_FREE_BYTES = 1 << 20


class Spool:
    """A nameless file that forks append to and one process reads. Unlike a pipe, it never makes a writer wait."""

    def __init__(self) -> None:
        try:
            self._descriptor = os.memfd_create("hpc-insight")  # It works on a full or read-only disk.
        except (AttributeError, OSError):
            self._descriptor, path = tempfile.mkstemp()
            os.unlink(path)
        fcntl.fcntl(self._descriptor, fcntl.F_SETFL, os.O_APPEND)
        self._bytes_read = 0
        self._bytes_freed = 0
        self._partial_line = b""

    def send(self, *message: object) -> None:
        """Append a message, which is a list of JSON values."""
        # The leading newline ends whatever a killed writer left half written.
        line = f"\n{json.dumps(message)}\n".encode()
        if os.write(self._descriptor, line) < len(line):
            raise OSError("there is no space for the profiler's messages")

    def receive(self) -> Iterator[list[Any]]:
        """Yield the messages that have come since the last call."""
        for line in self._new_lines():
            # If a killed worker's message is cut off, its result is reported as not measured.
            with contextlib.suppress(ValueError):
                yield json.loads(line)

    def _new_lines(self) -> Iterator[bytes]:
        while True:
            block = os.pread(self._descriptor, _READ_BYTES, self._bytes_read)
            if not block:
                return
            self._bytes_read += len(block)
            if self._bytes_read - self._bytes_freed >= _FREE_BYTES:
                self._free_oldest_part()
            lines = (self._partial_line + block).split(b"\n")
            self._partial_line = lines.pop()
            yield from filter(None, lines)

    def _free_oldest_part(self) -> None:
        """Give back the memory of what has been read. Only Linux can, and only there is the file in memory."""
        with (
            contextlib.suppress(AttributeError, OSError),
            mmap.mmap(self._descriptor, _FREE_BYTES, offset=self._bytes_freed) as part,
        ):
            part.madvise(mmap.MADV_REMOVE)
        self._bytes_freed += _FREE_BYTES

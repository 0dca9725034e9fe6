"""What to export, and the windows of time to ask for."""

import time
from typing import Dict, Iterable, Iterator, List, Optional, Tuple

from ..shell import Shell

Streams = Dict[str, Iterable[bytes]]  # the content of each file to write, by its name

# sacct takes the epoch itself for "no start given", and then starts at midnight.
_EARLIEST = 86400


class Request:
    """One export, and the warnings that it gathers. `start` and `end` are epoch seconds, and `end` is exclusive."""

    def __init__(
        self,
        shell: Shell,
        start: Optional[int] = None,
        end: Optional[int] = None,
        window_seconds: int = 7 * 86400,
        log_dir: Optional[str] = None,
    ) -> None:
        self.shell = shell
        self.start = start
        self.end = end
        self.window_seconds = window_seconds
        self.log_dir = log_dir
        self.warnings: List[str] = []

    def windows(self, end: Optional[int]) -> "Windows":
        """The windows from the start of the period to `end`, or to now if that is earlier or `end` is None."""
        now = int(time.time()) + 1
        if end is None or end > now:
            end = now
        return Windows(self.start, end, self.window_seconds)


class Windows:
    """Adjacent windows, newest first.

    With no start, each empty window makes the next twice as long, so the years before the first job
    take a dozen queries. The caller sets `found_jobs` for each window that has any.
    """

    def __init__(self, start: Optional[int], end: int, seconds: int) -> None:
        self._start = start
        self._end = end
        self._seconds = seconds
        self.found_jobs = False

    def __iter__(self) -> Iterator[Tuple[int, int]]:
        first = max(self._start or 0, _EARLIEST)
        end = self._end
        length = self._seconds
        while end > first:
            start = max(first, end - length)
            self.found_jobs = False
            yield start, end
            if self._start is None and not self.found_jobs:
                length *= 2
            else:
                length = self._seconds
            end = start

"""Runs the replays that a search is likely to ask for next on the other cores."""

import contextlib
import os
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Generic, TypeVar

_Key = TypeVar("_Key", bound=Hashable)
_Outcome = TypeVar("_Outcome")
_MOST_THREADS = 4
_MOST_JOBS_AT_ONCE = 4_000_000  # Each takes about 200 bytes.


class WorkAhead(Generic[_Key, _Outcome]):
    """Calls `work`, which must change nothing that it shares. Only the thread that made this may use it."""

    def __init__(self, work: Callable[[_Key], _Outcome], job_count: int, while_waiting: Callable[[], None]) -> None:
        self._work = work
        self._while_waiting = while_waiting
        self._width = max(min(os.cpu_count() or 1, _MOST_THREADS, _MOST_JOBS_AT_ONCE // job_count), 1)
        self._pool = ThreadPoolExecutor(self._width)
        self._started: dict[_Key, Future[_Outcome]] = {}

    def outcome(self, key: _Key, likely_next: Iterable[_Key]) -> _Outcome:
        """Return the outcome for one key, and start on the first of the others."""
        wanted = dict.fromkeys([key, *islice(likely_next, self._width - 1)])
        for stale in self._started.keys() - wanted:
            self._started.pop(stale).cancel()
        for each in wanted:
            if each not in self._started:
                self._started[each] = self._pool.submit(self._work, each)
        future = self._started.pop(key)
        while True:
            self._while_waiting()
            with contextlib.suppress(TimeoutError):
                return future.result(timeout=1)

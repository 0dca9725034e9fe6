"""Times the main process while it collects hosts' variables."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Hashable, Iterator

from ..model import VariablesTime


class VariablesTimer:
    """Adds up the time, and the part of it in which a vars plugin was asked what it had been asked before."""

    def __init__(self) -> None:
        self.repeated_seconds_by_plugin: dict[str, float] = defaultdict(float)  # By the plugin's file.
        self._requests: set[Hashable] = set()
        self._seconds = 0.0
        self._repeated_seconds = 0.0
        self._is_collecting = False

    @contextlib.contextmanager
    def timing(self) -> Iterator[None]:
        """Time one collection. A template in it may start another, which is not counted twice."""
        was_collecting = self._is_collecting
        self._is_collecting = True
        start = time.monotonic()
        try:
            yield
        finally:
            self._is_collecting = was_collecting
            if not was_collecting:
                self._seconds += time.monotonic() - start

    def add_plugin_call(self, plugin_path: str, request: Hashable, seconds: float) -> None:
        """Note that a vars plugin has answered."""
        if (plugin_path, request) in self._requests:
            self._repeated_seconds += seconds
            self.repeated_seconds_by_plugin[plugin_path] += seconds
        self._requests.add((plugin_path, request))

    def take(self) -> VariablesTime:
        """Return the time since the last call."""
        taken = VariablesTime(round(self._seconds, 6), round(min(self._repeated_seconds, self._seconds), 6))
        self._seconds = 0.0
        self._repeated_seconds = 0.0
        return taken

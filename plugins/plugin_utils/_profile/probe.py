"""The part of the recorder that runs inside a worker."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from . import clock
from .faults import Faults
from .meters import Meter
from .remote import RemoteMeter
from .spool import Spool


class Probe:
    def __init__(self, meter: Meter, group: str, reports: Spool, remote: bool) -> None:
        self.remote = RemoteMeter() if remote else None
        self.faults = Faults(lambda cause: reports.send("fault", cause))
        self._meter = meter
        self._group = group
        self._reports = reports
        self._start = clock.now()
        self._turns: list[tuple[float, float]] = []
        self._packaging_seconds = self._packaging_cpu_seconds = 0.0
        self._metered = False
        with self.faults:
            meter.enter(group)
            self._metered = True

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """One item of a loop."""
        start = clock.now()
        try:
            yield
        finally:
            self._turns.append((start, clock.now()))

    @contextlib.contextmanager
    def packaging(self) -> Iterator[None]:
        start, cpu = time.monotonic(), time.process_time()
        try:
            yield
        finally:
            self._packaging_seconds += time.monotonic() - start
            self._packaging_cpu_seconds += time.process_time() - cpu

    def report(self) -> None:
        """Called just before the worker sends its result, since it may be terminated at any time after that."""
        with self.faults:
            figures: dict[str, Any] = self._meter.own_figures(self._group) if self._metered else {}
            if "cpu_seconds" in figures:
                figures["cpu_seconds"] = round(max(0.0, figures["cpu_seconds"] - self._packaging_cpu_seconds), 6)
                figures["packaging_cpu_seconds"] = round(self._packaging_cpu_seconds, 6)
            figures |= {"start": self._start, "end": clock.now()}
            figures["packaging_seconds"] = round(self._packaging_seconds, 6)
            remote = self.remote.total() if self.remote else None
            self._reports.send("worker", self._group, figures, self._turns, remote)
            if self.remote and self.remote.obstacle:
                self._reports.send("remote", self._group, self.remote.obstacle)

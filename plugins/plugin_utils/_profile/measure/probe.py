"""The part of the profiler that runs inside a worker."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import astuple

from ..faults import FaultGuard
from . import clock
from .meters import Figures, Meter
from .remote import RemoteMeter
from .spool import Spool
from .steps import StepTimer


class Probe:
    """Measures the worker in which it is made, and reports to the recorder."""

    def __init__(self, meter: Meter, group: str, reports: Spool, remote: bool) -> None:
        self.remote_meter = RemoteMeter() if remote else None
        self.guard = FaultGuard(lambda cause: reports.send("fault", cause))
        self.step_timer = StepTimer()
        self._meter = meter
        self._group = group
        self._reports = reports
        self._start = clock.now()
        self._item_times: list[tuple[float, float]] = []
        self._packaging_seconds = 0.0
        self._packaging_cpu_seconds = 0.0
        self._joined = False
        with self.guard:
            meter.join(group)
            self._joined = True

    @contextlib.contextmanager
    def timing_item(self) -> Iterator[None]:
        """Time one item of a loop."""
        self.step_timer.begin_item()
        start = clock.now()
        try:
            yield
        finally:
            self._item_times.append((start, clock.now()))

    @contextlib.contextmanager
    def timing_packaging(self) -> Iterator[None]:
        """Time the packaging of a module."""
        start = time.monotonic()
        cpu_at_start = time.process_time()
        try:
            with self.step_timer.timing("packaging"):
                yield
        finally:
            self._packaging_seconds += time.monotonic() - start
            self._packaging_cpu_seconds += time.process_time() - cpu_at_start

    def report_misfit(self, hook: str, figures: str) -> None:
        """Tell the recorder that a hook does not fit, and which group of figures depends on it."""
        self._reports.send("misfit", hook, figures)

    def report(self) -> None:
        """Send the figures. This comes before the worker's result, after which it may be terminated at any time."""
        with self.guard:
            remote_usage = None
            if self.remote_meter:
                remote_usage = self.remote_meter.total()
            steps = astuple(self.step_timer.steps())
            self._reports.send("figures", self._group, self._figures(), self._item_times, remote_usage, steps)
            if self.remote_meter and self.remote_meter.why_unmeasured:
                self._reports.send("remote_unmeasured", self._group, self.remote_meter.why_unmeasured)

    def _figures(self) -> Figures:
        figures: Figures = {}
        if self._joined:
            figures = self._meter.figures_from_inside(self._group)
            own_cpu_seconds = max(0.0, figures["cpu_seconds"] - self._packaging_cpu_seconds)
            figures["cpu_seconds"] = round(own_cpu_seconds, 6)
            figures["packaging_cpu_seconds"] = round(self._packaging_cpu_seconds, 6)
        figures["start"] = self._start
        figures["end"] = clock.now()
        figures["packaging_seconds"] = round(self._packaging_seconds, 6)
        return figures

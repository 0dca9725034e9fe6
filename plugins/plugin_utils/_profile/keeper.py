"""The keeper is a process beside the controller that samples, removes used cgroups, and tidies up after a kill.

A thread would not do: it stalls while the controller is busy, and dies with it.
"""

import contextlib
import gc
import os
import select
import signal
import socket
from collections.abc import Callable
from typing import Any

from . import clock
from .faults import Faults
from .meters import Meter
from .samples import SampledCrew, Sampler, SampleWriter
from .settings import Settings
from .spool import Spool

_TIDY_SECONDS = 0.25
_FAREWELL_SECONDS = 10.0


class Keeper:
    """The controller's handle on it."""

    def __init__(self, meter: Meter, settings: Settings, reports: Spool, rescue: Callable[[], object]) -> None:
        """`rescue` runs in the keeper if the controller dies without calling `stop`."""
        self._orders = Spool()
        self._lifeline, other_end = socket.socketpair()
        if settings.poll_seconds:
            meter.start_sampling()
        self._pid = os.fork()
        if not self._pid:
            try:
                _detach()
                self._lifeline.close()
                _Watch(meter, settings, self._orders, reports).run(other_end, rescue)
            finally:
                os._exit(0)
        other_end.close()

    def tell(self, *order: object) -> None:
        """An order is the name of a method of _Watch, and its arguments."""
        self._orders.send(*order)

    def let_go(self) -> None:
        """Called in a worker, which would otherwise hide the controller's death."""
        self._lifeline.close()

    def stop(self) -> None:
        with self._lifeline, contextlib.suppress(BrokenPipeError, ConnectionResetError, ChildProcessError):
            self._lifeline.send(b".")
            if not _readable(self._lifeline, _FAREWELL_SECONDS):
                os.kill(self._pid, signal.SIGKILL)
                raise OSError("the sample files could not be finished in time. Check their file system")
            os.waitpid(self._pid, 0)


def _readable(connection: socket.socket, seconds: float) -> bool:
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(max(0.0, seconds) * 1000))


def _detach() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    os.setsid()
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(null, descriptor)
    gc.freeze()  # A collection would copy every page that is shared with the controller.


class _Watch:
    def __init__(self, meter: Meter, settings: Settings, orders: Spool, reports: Spool) -> None:
        self._meter = meter
        self._orders = orders
        self._reports = reports
        self._faults = Faults(lambda cause: reports.send("fault", cause))
        self._sampler = Sampler(meter, settings.poll_seconds, clock.now())
        self._writer = SampleWriter(settings.sample_files) if settings.sample_files else None
        self._crews: dict[str, SampledCrew] = {}
        self._peaks: dict[tuple[int, str], float] = {}

    def run(self, lifeline: socket.socket, rescue: Callable[[], object]) -> None:
        while not _readable(lifeline, min(_TIDY_SECONDS, self._sampler.next_due() - clock.now())):
            self._obey()
            with self._faults:
                self._sample()
            self._flush()
        self._obey()
        self._flush()
        if not lifeline.recv(1):
            with self._faults:
                self._meter.close()
            rescue()

    def crew_began(self, group: str, *facts: Any) -> None:
        self._crews[group] = SampledCrew(*facts)

    def worker_began(self, group: str, pid: int) -> None:
        self._crews[os.path.dirname(group)].workers[group] = pid

    def worker_ended(self, group: str) -> None:
        self._crews[os.path.dirname(group)].workers.pop(group, None)
        self._remove(group)

    def crew_ended(self, group: str, instant: float, values: dict[str, float]) -> None:
        """A last row gives the exact figures, so that no task is too short for the files."""
        crew = self._crews.pop(group)
        self._remove(group)
        if self._writer:
            for feature, value in values.items():
                self._writer.add(feature, crew, instant, value)

    def _remove(self, group: str) -> None:
        with contextlib.suppress(OSError):  # The end of the run tries again, and reports.
            self._meter.remove(group)

    def _obey(self) -> None:
        for name, *arguments in self._orders.receive():
            with self._faults:
                getattr(self, name)(*arguments)

    def _sample(self) -> None:
        now = clock.now()
        samples = self._sampler.take(self._crews, now)
        for feature, crew, value in samples:
            if value > self._peaks.get((crew.number, feature), 0):
                self._peaks[crew.number, feature] = value
                self._reports.send("peak", crew.number, feature, value)
        if self._writer:
            for feature, crew, value in samples:
                self._writer.add(feature, crew, now, value)

    def _flush(self) -> None:
        if self._writer:
            with self._faults:
                self._writer.flush()

"""Says, while a task runs long, which hosts it is still waiting for."""

import threading
from collections import defaultdict
from collections.abc import Callable

from .._common.formatting import duration
from . import clock
from .flight import Flight
from .model import Task
from .notes import some_of

_LONGEST_PAUSE_SECONDS = 300.0


class Reminders:
    """The first comes after `interval` seconds, and the pauses between later ones double."""

    def __init__(self, interval: float, death_of: Callable[[Flight], str | None]) -> None:
        self._interval = interval
        self._death_of = death_of
        self._next: dict[Task, float] = {}

    def due(self, flights: list[Flight], now: float) -> list[str]:
        overdue: dict[Task, list[Flight]] = defaultdict(list)
        for flight in flights:
            task = flight.result.task
            # `pause` may have a prompt on the screen.
            if now - flight.result.start >= self._interval and task.action.rpartition(".")[2] != "pause":
                overdue[task].append(flight)
        self._next = {task: instant for task, instant in self._next.items() if task in overdue}
        lines = []
        for task, late in overdue.items():
            if now >= self._next.get(task, now):
                waited = now - min(flight.result.start for flight in late)
                self._next[task] = now + max(self._interval, min(waited, _LONGEST_PAUSE_SECONDS))
                hosts = [self._name(flight) for flight in flights if flight.result.task is task]
                lines.append(
                    f'Still waiting for {some_of(hosts)}: "{task.label}" has run for {duration(round(waited, 1))}.'
                )
        return lines

    def _name(self, flight: Flight) -> str:
        death = self._death_of(flight)
        return flight.result.host + (f" (its worker was {death})" if death else "")


class Ticker:
    """Calls a function now and then, from a thread, until it is stopped."""

    def __init__(self, seconds: float, tick: Callable[[float], None]) -> None:
        self._stopped = threading.Event()

        def run() -> None:
            while not self._stopped.wait(seconds):
                tick(clock.now())

        threading.Thread(target=run, name="hpc-insight-waiting", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

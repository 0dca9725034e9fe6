"""A session's pilots and tasks, whatever they were read from. Instants are UTC epoch seconds, and None is unknown."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from operator import itemgetter
from typing import Any

# A task that ended by itself may be cancelled afterwards, when its session closes. The first of these wins.
FINAL_STATES = ("DONE", "FAILED", "CANCELED")
EARLIEST, LATEST = 946684800.0, 4102444800.0  # the years 2000 and 2100
MAX_CORES = 10**8
MAX_TASKS = 5_000_000


@dataclass(slots=True)
class Pilot:
    """It holds its cores from `started` to `stopped`, and takes tasks from `active`."""

    id: str
    description: dict[str, Any] = field(default_factory=dict)
    state: str | None = None
    cores: int | None = None
    requested_cores: int | None = None
    agent_cores: int = 0
    gpus: float | None = None
    nodes: int | None = None
    node_names: list[str] = field(default_factory=list)
    cores_per_node: int | None = None
    submitted: float | None = None
    started: float | None = None
    active: float | None = None
    stopped: float | None = None
    last_seen: float | None = None
    states: dict[str, float] = field(default_factory=dict)

    @property
    def end(self) -> float | None:
        """When it stopped, or else when it was last heard of."""
        return self.stopped or self.last_seen

    @property
    def has_ended(self) -> bool:
        """Whether it stopped, or was ended while still in the queue."""
        return bool(self.stopped) or (self.state in FINAL_STATES and not self.started)


@dataclass(slots=True)
class Task:
    """It holds its cores from `scheduled` to `released`, and its own program runs from `started` to `stopped`."""

    id: str
    description: dict[str, Any] = field(default_factory=dict)
    pilot: str | None = None
    state: str | None = None
    exit_code: int | None = None
    cores: int | None = None
    gpus: float | None = None
    locations: list[str] | None = None
    submitted: float | None = None
    scheduled: float | None = None
    started: float | None = None
    stopped: float | None = None
    released: float | None = None
    states: dict[str, float] = field(default_factory=dict)

    @property
    def program(self) -> str:
        """The executable or function that it ran, or an empty text."""
        return str(self.description.get("executable") or self.description.get("function") or "")

    @property
    def is_untimed(self) -> bool:
        """It is known to have run, but not when."""
        return self.started is None and self.state == "DONE"


@dataclass
class Session:
    """The pilots and tasks of one run of RADICAL-Pilot, with notes on what could not be read."""

    id: str
    layout: str = "profiles"
    pilots: dict[str, Pilot] = field(default_factory=dict)
    tasks: dict[str, Task] = field(default_factory=dict)
    start: float | None = None
    end: float | None = None
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    notes_on_skipped: list[str] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        """Whether every task and every pilot has ended."""
        tasks_ended = all(task.state in FINAL_STATES for task in self.tasks.values())
        return tasks_ended and all(pilot.has_ended for pilot in self.pilots.values())

    def skip(self, reason: str, count: int, note: str) -> None:
        """Count lines or files that were left out, and tell the user."""
        self.skipped[reason] += count
        self.notes.append(note)
        self.notes_on_skipped.append(note)

    def cover(self, *instants: float | None) -> None:
        """Widen the session to hold these instants."""
        known = [instant for instant in (*instants, self.start, self.end) if instant is not None]
        if known:
            self.start, self.end = min(known), max(known)

    def end_of(self, task: Task) -> float:
        """When a task that started was last running. One that never stopped lasts as long as its pilot."""
        if task.stopped is not None:
            return task.stopped
        pilot = self.pilots.get(task.pilot or "")
        end = self.end
        if pilot and pilot.end:
            end = pilot.end
        return max(end or 0, task.started or 0)

    def tasks_by_pilot(self) -> dict[str | None, list[Task]]:
        """Group the tasks by their pilot's id. Under None are the tasks of no known pilot."""
        groups: dict[str | None, list[Task]] = {name: [] for name in (*self.pilots, None)}
        for task in self.tasks.values():
            groups.get(task.pilot, groups[None]).append(task)
        return groups


def in_time_order(states: dict[str, float]) -> dict[str, float]:
    """Sort states by the time at which each was entered."""
    return dict(sorted(states.items(), key=itemgetter(1)))


def final_state_time(states: dict[str, float]) -> float | None:
    """When a pilot or task reached its final state, or was canceled if that came first."""
    for name in FINAL_STATES:
        if name in states:
            return min(states[name], states.get("CANCELED", LATEST))
    return None


def last_state(stated: str | None, states: dict[str, float]) -> str | None:
    """The state that counts: a final one, or else the one that a document states, or else the latest of `states`."""
    for name in FINAL_STATES:
        if name == stated or name in states:
            return name
    if stated is None and states:
        return list(states)[-1]
    return stated


def time_of_leaving(states: dict[str, float], state: str) -> float | None:
    """When a state was left for the next. `states` are in time order."""
    for name, next_name in pairwise(states):
        if name == state:
            return states[next_name]
    return None

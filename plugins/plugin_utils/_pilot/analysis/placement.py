"""Works out which cores each task had, for drawing."""

import bisect
import heapq
from collections.abc import Sequence
from dataclasses import dataclass

from ..model import Pilot, Session, Task

_ENDLESS = 2**62


@dataclass(slots=True)
class PlacedTask:
    """A task that ran, with the numbers of its cores."""

    task: Task
    start: float
    end: float
    core_ranges: list[range]


@dataclass
class Placement:
    """One pilot's tasks, in the order of their starts."""

    pilot: Pilot
    cores: int
    core_names: list[str]  # It is empty if the source has no locations, so that the tasks were packed.
    tasks: list[PlacedTask]

    def core_name(self, core: int) -> str:
        """The name of the core with this number."""
        if core < len(self.core_names):
            return self.core_names[core]
        return f"core {core}"


def place_tasks(session: Session) -> list[Placement]:
    """Make a placement for each pilot that started or ran a task."""
    placements = []
    for pilot_id, tasks in session.tasks_by_pilot().items():
        pilot = session.pilots.get(pilot_id or "") or Pilot("unknown pilot")
        placed_tasks = [PlacedTask(task, task.started, session.end_of(task), []) for task in tasks if task.started]
        placed_tasks.sort(key=lambda placed: placed.start)
        if placed_tasks or pilot.started:
            placements.append(_placement(pilot, placed_tasks))
    return placements


def _placement(pilot: Pilot, tasks: list[PlacedTask]) -> Placement:
    core_names = []
    if _have_cores_of_their_own(tasks):
        core_names = _core_names(pilot, tasks)
        _place_as_recorded(tasks, core_names)
    else:
        _pack(tasks)
    cores = max(pilot.cores or 1, len(core_names))
    for placed in tasks:
        cores = max(cores, placed.core_ranges[-1].stop)
    return Placement(pilot, cores, core_names, tasks)


def _have_cores_of_their_own(tasks: Sequence[PlacedTask]) -> bool:
    """Whether the source locates every task, and never two on one core at once."""
    busy_until: dict[str, float] = {}
    for placed in tasks:
        if not placed.task.locations:
            return False
        for location in set(placed.task.locations):
            if busy_until.get(location, 0) > placed.start:
                return False
            busy_until[location] = placed.end
    return True


def _core_names(pilot: Pilot, tasks: Sequence[PlacedTask]) -> list[str]:
    """All the pilot's cores if the tasks name theirs in the same way, and otherwise those that were used."""
    used = {location for placed in tasks for location in placed.task.locations or ()}
    of_pilot = {f"{node}:{index}" for node in pilot.node_names for index in range(pilot.cores_per_node or 0)}
    if used <= of_pilot:
        return sorted(of_pilot, key=_by_host_and_index)
    return sorted(used, key=_by_host_and_index)


def _by_host_and_index(location: str) -> tuple[int, str, int, str]:
    """Shorter names come first, so that node9 is before node10."""
    host, _, index = location.rpartition(":")
    return len(host), host, len(index), index


def _place_as_recorded(tasks: Sequence[PlacedTask], core_names: list[str]) -> None:
    number_of_core = {name: number for number, name in enumerate(core_names)}
    for placed in tasks:
        ranges = placed.core_ranges
        for core in sorted({number_of_core[name] for name in placed.task.locations or ()}):
            if ranges and ranges[-1].stop == core:
                ranges[-1] = range(ranges[-1].start, core + 1)
            else:
                ranges.append(range(core, core + 1))


def _pack(tasks: Sequence[PlacedTask]) -> None:
    """Each task takes the lowest cores that are free when it starts."""
    free = [range(_ENDLESS)]
    busy: list[tuple[float, int]] = []  # This is a heap of each running task's end and index.
    for index, placed in enumerate(tasks):
        while busy and busy[0][0] <= placed.start:
            _, ended_index = heapq.heappop(busy)
            for cores in tasks[ended_index].core_ranges:
                _release(free, cores)
        placed.core_ranges = _take(free, placed.task.cores or 1)
        heapq.heappush(busy, (placed.end, index))


def _take(free: list[range], needed: int) -> list[range]:
    taken = []
    while needed:
        lowest = free.pop(0)
        if len(lowest) > needed:
            free.insert(0, lowest[needed:])
        taken.append(lowest[:needed])
        needed -= len(taken[-1])
    return taken


def _release(free: list[range], cores: range) -> None:
    """Put cores back among the free ones, joined to their neighbours."""
    position = bisect.bisect(free, cores.start, key=lambda other: other.start)
    if free[position].start == cores.stop:
        cores = range(cores.start, free.pop(position).stop)
    if position and free[position - 1].stop == cores.start:
        position -= 1
        cores = range(free.pop(position).start, cores.stop)
    free.insert(position, cores)

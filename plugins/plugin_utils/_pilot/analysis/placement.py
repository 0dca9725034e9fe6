"""Which cores each task had, for drawing."""

import bisect
import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from ..model import Pilot, Session, Task

Block = tuple[int, int]  # the first core, and how many
Blocks = tuple[Block, ...]


@dataclass
class Placement:
    """One pilot's tasks. `names` are its cores', or empty if the source has no locations and the tasks were packed."""

    pilot: Pilot
    cores: int
    names: list[str]
    tasks: list[tuple[Task, Blocks]]

    def label(self, core: int) -> str:
        return self.names[core] if core < len(self.names) else f"core {core}"


def place(session: Session) -> list[Placement]:
    placements = []
    for name, tasks in session.tasks_by_pilot().items():
        pilot = session.pilots.get(name or "") or Pilot("unknown pilot")
        ran = sorted((task for task in tasks if task.started), key=lambda task: task.started or 0)
        if ran or pilot.started:
            names, blocks = _located(session, pilot, ran) or ([], list(_packed(session, ran)))
            cores = max(pilot.cores or 1, len(names), *(sum(each[-1]) for each in blocks))
            placements.append(Placement(pilot, cores, names, list(zip(ran, blocks, strict=True))))
    return placements


def _located(session: Session, pilot: Pilot, ran: Sequence[Task]) -> tuple[list[str], list[Blocks]] | None:
    """None unless every task has cores of its own."""
    busy_until: dict[str, float] = {}
    for task in ran:
        if not task.locations:
            return None
        start, end = task.started or 0, session.end_of(task)
        for name in dict.fromkeys(task.locations):
            if busy_until.get(name, 0) > start:
                return None
            busy_until[name] = end
    every = {f"{node}:{index}" for node in pilot.node_names for index in range(pilot.cores_per_node or 0)}
    names = sorted(every if every >= busy_until.keys() else busy_until, key=_by_host_and_index)
    numbers = {name: number for number, name in enumerate(names)}
    blocks_at = cache(lambda *locations: _blocks(sorted({numbers[name] for name in locations})))
    return names, [blocks_at(*task.locations or ()) for task in ran]


def _by_host_and_index(location: str) -> tuple[int, str, int, str]:
    host, _, index = location.rpartition(":")
    return len(host), host, len(index), index


def _blocks(cores: list[int]) -> Blocks:
    if cores[-1] - cores[0] < len(cores):
        return ((cores[0], len(cores)),)
    runs = (list(run) for _, run in groupby(enumerate(cores), lambda pair: pair[1] - pair[0]))
    return tuple((run[0][1], len(run)) for run in runs)


def _packed(session: Session, ran: Sequence[Task]) -> Iterator[Blocks]:
    """Each task takes the lowest cores that are free when it starts."""
    free: list[Block] = [(0, 2**62)]
    busy: list[tuple[float, Block]] = []
    for task in ran:
        while busy and busy[0][0] <= (task.started or 0):
            _release(free, heapq.heappop(busy)[1])
        blocks, needed = [], task.cores or 1
        while needed:
            first, length = free[0]
            taken = min(length, needed)
            free[:1] = [(first + taken, length - taken)] if taken < length else []
            blocks.append((first, taken))
            heapq.heappush(busy, (session.end_of(task), blocks[-1]))
            needed -= taken
        yield tuple(blocks)


def _release(free: list[Block], block: Block) -> None:
    at = bisect.bisect(free, block)
    free.insert(at, block)
    for left in (at, at - 1):
        if left >= 0 and sum(free[left]) == free[left + 1][0]:
            free[left : left + 2] = [(free[left][0], free[left][1] + free[left + 1][1])]

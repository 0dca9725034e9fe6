"""Schedules one partition: first come, first served, with EASY backfill.

A job takes cores of one node, or several whole nodes. Its memory and GPUs never exceed its share of the cores.
"""

import heapq
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from cluster import Partition

_BACKFILL_DEPTH = 30  # How many waiting jobs are tried, like Slurm's bf_max_job_test.


@dataclass
class Job:
    """What the scheduler is told of a job, and what it decides."""

    number: int
    submitted: int
    node_count: int
    cores_per_node: int
    limit_seconds: int
    started: int = 0
    nodes: list[str] = field(default_factory=list)


class Scheduler:
    """`launch` is given each job as it starts, and returns for how many seconds it runs."""

    def __init__(self, partition: Partition, launch: Callable[[Job], int]) -> None:
        self._launch = launch
        self._free_cores = dict.fromkeys(partition.nodes, partition.cores)
        self._waiting: list[Job] = []
        self._running: list[tuple[int, int, Job]] = []  # A heap, by end and number.

    def run(self, jobs: list[Job]) -> None:
        """Start all the jobs, which come in order of submission."""
        coming = deque(jobs)
        while coming or self._waiting:
            next_submission = coming[0].submitted if coming else math.inf
            next_end = self._running[0][0] if self._running else math.inf
            now = int(min(next_submission, next_end))
            while self._running and self._running[0][0] == now:
                _, _, ended = heapq.heappop(self._running)
                _release(ended, self._free_cores)
            while coming and coming[0].submitted == now:
                self._waiting.append(coming.popleft())
            self._start_in_order(now)
            self._backfill(now)

    def _start_in_order(self, now: int) -> None:
        while self._waiting:
            nodes = _nodes_for(self._waiting[0], self._free_cores)
            if not nodes:
                return
            self._start(self._waiting[0], nodes, now)

    def _backfill(self, now: int) -> None:
        """A later job may start if it ends before the first job's reservation, or keeps off the reserved nodes."""
        if len(self._waiting) < 2:
            return
        reserved_from, reserved_nodes = self._reservation(self._waiting[0])
        for job in self._waiting[1 : 1 + _BACKFILL_DEPTH]:
            usable = self._free_cores
            if now + job.limit_seconds > reserved_from:
                usable = {node: cores for node, cores in usable.items() if node not in reserved_nodes}
            nodes = _nodes_for(job, usable)
            if nodes:
                self._start(job, nodes, now)

    def _reservation(self, job: Job) -> tuple[int, set[str]]:
        """When and where the job can start if every running job takes its whole time limit."""
        free_cores = dict(self._free_cores)
        running = [running_job for _, _, running_job in self._running]
        for other in sorted(running, key=_latest_end):
            _release(other, free_cores)
            nodes = _nodes_for(job, free_cores)
            if nodes:
                return _latest_end(other), set(nodes)
        raise ValueError(f"job {job.number} is larger than its partition")

    def _start(self, job: Job, nodes: list[str], now: int) -> None:
        self._waiting.remove(job)
        job.started = now
        job.nodes = nodes
        for node in nodes:
            self._free_cores[node] -= job.cores_per_node
        heapq.heappush(self._running, (now + self._launch(job), job.number, job))


def _latest_end(job: Job) -> int:
    return job.started + job.limit_seconds


def _release(job: Job, free_cores: dict[str, int]) -> None:
    for node in job.nodes:
        free_cores[node] += job.cores_per_node


def _nodes_for(job: Job, free_cores: dict[str, int]) -> list[str]:
    """The fullest nodes that have room, or none if there are too few."""
    with_room = [node for node, cores in free_cores.items() if cores >= job.cores_per_node]
    if len(with_room) < job.node_count:
        return []
    with_room.sort(key=free_cores.__getitem__)
    return sorted(with_room[: job.node_count])

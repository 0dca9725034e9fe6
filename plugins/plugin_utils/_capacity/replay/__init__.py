"""Replays jobs on a cluster. The same input always gives the same schedule."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..._common.errors import InsightError
from ..._site.cluster import Cluster, NodeGroup
from ..demand import MOST_MIB, Column, Demand
from .heap import new_heap
from .scheduler import schedule
from .state import BURST, COUNTERS, GROUP, HOLDING, JOB, TOO_LARGE, USER, Line, Machine, Running
from .tree import NONE, new_tree

Policy = Literal["easy", "fcfs", "fairshare"]
MAX_HOLDINGS = 50_000_000


@dataclass(frozen=True)
class Schedule:
    """Columns with an entry for each job. One that is too large and cannot burst has no start."""

    demand: Demand
    cores: int  # of the cluster
    start: Column  # on the cluster, or the moment that it left for EC2
    run_seconds: Column  # on the cluster, and so not a number for a job that leaves
    bursts: Column
    deadline: Column  # when it would leave for EC2, or infinity

    @cached_property
    def wait(self) -> Column:
        """Seconds from the job's arrival."""
        return np.asarray(self.start - self.demand.arrival)

    @cached_property
    def is_too_large(self) -> Column:
        """Whether the job ran nowhere."""
        return np.asarray(np.isnan(self.start))


class Replayer:
    """Replays one demand under one policy, on any number of clusters."""

    def __init__(self, demand: Demand, policy: Policy, may_burst: Column | None = None) -> None:
        self.demand = demand
        self._policy = policy
        self.may_burst = np.ones(len(demand), dtype=bool) if may_burst is None else may_burst
        self._user = demand.user if policy == "fairshare" else np.zeros_like(demand.user)
        self._shape = _numbered(demand.pieces, demand.cores, demand.memory_mib, demand.gpus, demand.queue)
        self._shapes = demand.only(np.unique(self._shape, return_index=True)[1])
        # A run that outlasts its request has a limit of its own.
        own_limit = np.maximum(demand.requested_seconds, demand.run_seconds)
        kinds = _numbered(self._shape, demand.requested_seconds, own_limit, self._user, self.may_burst)
        self._next_alike = _next_with_same(kinds)

    def fits(self, cluster: Cluster) -> Column:
        """For each job, whether the empty cluster holds it."""
        room = sum(group.nodes * pieces_per_node(self._shapes, group) for group in cluster.groups)
        return np.asarray(room >= self._shapes.pieces)[self._shape]

    def replay(self, cluster: Cluster, burst_after: float | None = None) -> Schedule:
        """With no `burst_after`, no job leaves."""
        jobs, _ = self.place(cluster, burst_after)
        deadline = np.where(jobs["may_burst"], self.demand.arrival + (burst_after or 0), np.inf)
        run_seconds = jobs["end"] - jobs["start"]
        return Schedule(
            self.demand, cluster.cores, jobs["start"].copy(), run_seconds, jobs["status"] == BURST, deadline
        )

    def place(self, cluster: Cluster, burst_after: float | None) -> tuple[Column, Machine]:
        """The event loop's own records, which also say where each job ran."""
        jobs = self._jobs(cluster, burst_after is not None)
        machine = _machine(cluster, self.demand)
        line = _line(jobs, machine)
        running = Running(new_heap(len(jobs)), new_heap(len(jobs)), new_heap(len(jobs)))
        longest_wait = np.inf if burst_after is None else float(burst_after)
        try:
            schedule(jobs, machine, line, running, self._policy != "fcfs", longest_wait)
        except OverflowError:
            raise InsightError(
                f"The nodes that jobs fill only in part add up to more than {MAX_HOLDINGS:,}, which is too many to "
                "replay. Choose a shorter period with start and end."
            ) from None
        return jobs, machine

    def _jobs(self, cluster: Cluster, bursts: bool) -> Column:
        demand = self.demand
        jobs = np.zeros(len(demand), JOB)
        for name in ("arrival", "run_seconds", "pieces", "cores", "memory_mib", "gpus", "queue"):
            jobs[name] = getattr(demand, name)
        jobs["user"] = self._user
        jobs["next_alike"] = self._next_alike
        jobs["may_burst"] = self.may_burst & bursts
        slowest = np.full(len(self._shapes), np.inf)
        for group in cluster.groups:
            slowest[(pieces_per_node(self._shapes, group) > 0) & (group.speed < slowest)] = group.speed
        # Users do not change their limits for new nodes, but none is cut short on slow ones.
        jobs["limit"] = np.maximum(demand.requested_seconds, demand.run_seconds / slowest[self._shape])
        jobs["start"] = jobs["end"] = np.nan
        too_large = ~self.fits(cluster)
        leaves_at_once = too_large & jobs["may_burst"]
        jobs["status"][too_large] = TOO_LARGE
        jobs["status"][leaves_at_once] = BURST
        jobs["start"][leaves_at_once] = demand.arrival[leaves_at_once]
        return jobs


def pieces_per_node(demand: Demand, group: NodeGroup) -> Column:
    """For each job, how many of its pieces an empty node of the group takes."""
    count = np.minimum(group.cores // demand.cores, _memory_mib(group) // np.maximum(demand.memory_mib, 1))
    count = np.where(demand.gpus > 0, np.minimum(count, group.gpus // np.maximum(demand.gpus, 1)), count)
    return np.asarray(count.astype(np.int64) * _queues_taken(demand, group)[demand.queue])


def _queues_taken(demand: Demand, group: NodeGroup) -> Column:
    return np.array([group.takes(queue) for queue in demand.queue_names], dtype=bool)


def _memory_mib(group: NodeGroup) -> int:
    if group.memory_gib is None:
        return MOST_MIB
    return round(group.memory_gib * 1024)


def _machine(cluster: Cluster, demand: Demand) -> Machine:
    # A job takes the plainest nodes that suit it, which keeps the others for jobs that need them.
    in_order = sorted(cluster.groups, key=lambda group: (group.gpus, _memory_mib(group) / group.cores, -group.speed))
    groups = np.zeros(len(in_order), GROUP)
    nodes = 0
    for number, group in enumerate(in_order):
        size = group.cores, _memory_mib(group), group.gpus
        groups[number] = (*size, group.speed, nodes, nodes + group.nodes, group.nodes, 0)
        nodes += group.nodes
    sizes = np.stack([groups["cores"], groups["memory_mib"], groups["gpus"]], axis=1)
    free = np.repeat(sizes, groups["empty"], axis=0)
    counters = np.zeros(1, COUNTERS)
    counters["free_cores"] = counters["later_cores"] = cluster.cores
    counters["promised"] = NONE
    most_holdings = int(np.minimum(demand.pieces, nodes).sum(dtype=np.int64))
    return Machine(
        groups=groups,
        serves=np.stack([_queues_taken(demand, group) for group in in_order], axis=1),
        free=free,
        later=free.copy(),
        shared_nodes=new_tree(nodes),
        numbers=np.arange(nodes),
        holdings=np.empty(min(most_holdings, MAX_HOLDINGS), HOLDING),  # Only what is written takes memory.
        counters=counters,
    )


def _line(jobs: Column, machine: Machine) -> Line:
    job_in_seat = np.argsort(jobs["user"], kind="stable").astype(np.int32)
    jobs["seat"][job_in_seat] = np.arange(len(jobs))
    job_counts = np.bincount(jobs["user"], minlength=1)
    users = np.zeros(len(job_counts), USER)
    users["end_seat"] = job_counts.cumsum()
    users["first_seat"] = users["end_seat"] - job_counts
    users["usage"] = -np.inf
    return Line(new_tree(len(jobs)), job_in_seat, users, np.zeros(len(users), dtype=np.int64), machine.counters)


def _numbered(*columns: Column) -> Column:
    """A number for each row, which rows with the same values share."""
    order = np.lexsort(columns)
    differs = np.zeros(len(order), dtype=bool)
    for column in columns:
        in_order = column[order]
        differs[1:] |= in_order[1:] != in_order[:-1]
    numbers = np.empty(len(order), dtype=np.int32)
    numbers[order] = differs.cumsum()
    return numbers


def _next_with_same(numbers: Column) -> Column:
    order = np.argsort(numbers, kind="stable")
    is_followed = numbers[order[:-1]] == numbers[order[1:]]
    following = np.full(len(numbers), NONE, dtype=np.int32)
    following[order[:-1][is_followed]] = order[1:][is_followed]
    return following

"""Replays jobs on a cluster. The same input always gives the same schedule."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ..._common.errors import InsightError
from ..._jobs.database import Column
from ..._site.cluster import Cluster, NodeGroup
from ..demand import MOST_MIB, Demand
from . import scheduler
from .scheduler import BURST, NONE, TOO_LARGE, NodePool, Queue, RunningJobs, new_heap, new_tree

Policy = Literal["easy", "fcfs", "fairshare"]
MAX_ALLOCATIONS = 50_000_000
_MOST_PARTS = 240  # Of a shared core. With more, a large job's parts would not fit in 32 bits.


class Patience(NamedTuple):
    """When a replay is not worth finishing: once more than `jobs` of the `watched` have waited over `seconds`."""

    seconds: float = math.inf
    jobs: int = 0
    watched: Column | bool = False


class GaveUp(Exception):
    """A replay ran out of patience."""


_ENDLESS = Patience()


@dataclass(frozen=True)
class Schedule:
    """The outcome of a replay, in columns with an entry for each job."""

    demand: Demand
    cores: int  # Of the cluster.
    start: Column  # Or when the job went to the cloud. NaN for a job that is too large and cannot burst.
    run_seconds: Column  # On the cluster, and so NaN for a job that bursts.
    bursts: Column
    deadline: Column  # When the job would go to the cloud, or infinity.

    @cached_property
    def wait(self) -> Column:
        """Return the seconds from each job's arrival to its start."""
        return np.asarray(self.start - self.demand.arrival)

    @cached_property
    def is_too_large(self) -> Column:
        """Tell for each job whether it ran nowhere."""
        return np.asarray(np.isnan(self.start))


class Replayer:
    """Replays one demand under one policy, on any number of clusters."""

    def __init__(self, demand: Demand, policy: Policy, may_burst: Column | None = None) -> None:
        self.demand = demand
        self._policy = policy
        self.may_burst = np.ones(len(demand), dtype=bool) if may_burst is None else may_burst
        self._user = demand.user if policy == "fairshare" else np.zeros_like(demand.user)
        self._shape = _number_distinct_rows(demand.pieces, demand.cores, demand.memory_mib, demand.gpus, demand.queue)
        self._shapes = demand.only(np.unique(self._shape, return_index=True)[1])
        # Even where cores are shared, a piece needs a node of its size. So that too decides which groups serve it.
        self._partition = _number_distinct_rows(demand.queue, demand.cores)
        self._partitions = demand.only(np.unique(self._partition, return_index=True)[1])
        # A run that outlasts its request has a limit of its own.
        own_limit = np.maximum(demand.requested_seconds, demand.run_seconds)
        requests = _number_distinct_rows(self._shape, demand.requested_seconds, own_limit, self._user, self.may_burst)
        self._next_identical = _next_with_same_number(requests)

    def fits(self, cluster: Cluster) -> Column:
        """Tell for each job whether it fits on the empty cluster."""
        room = sum(group.nodes * pieces_per_node(self._shapes, group) for group in cluster.groups)
        return np.asarray(room >= self._shapes.pieces)[self._shape]

    def replay(self, cluster: Cluster, burst_after: float | None = None, patience: Patience = _ENDLESS) -> Schedule:
        """Simulate the scheduler. Jobs that wait `burst_after` seconds go to the cloud."""
        jobs, _ = self.simulate(cluster, burst_after, patience)
        deadline = np.where(jobs["may_burst"], self.demand.arrival + (burst_after or 0), np.inf)
        run_seconds = jobs["end"] - jobs["start"]
        return Schedule(
            self.demand, cluster.cores, jobs["start"].copy(), run_seconds, jobs["status"] == BURST, deadline
        )

    def simulate(
        self, cluster: Cluster, burst_after: float | None, patience: Patience = _ENDLESS
    ) -> tuple[Column, NodePool]:
        """Run the scheduler, and return its records of the jobs and of the nodes that each ran on."""
        jobs = self._job_records(cluster, burst_after is not None)
        jobs["is_watched"] = patience.watched
        pool = _node_pool(cluster, self.demand, self._partitions)
        queue = _queue(jobs, pool)
        running = RunningJobs(new_heap(len(jobs)), new_heap(len(jobs)), new_heap(len(jobs)))
        longest_wait = np.inf if burst_after is None else float(burst_after)
        try:
            limit = float(patience.seconds), patience.jobs
            if not scheduler.simulate(jobs, pool, queue, running, self._policy != "fcfs", longest_wait, limit):
                raise GaveUp
        except OverflowError:
            raise InsightError(
                f"The nodes that jobs fill only in part add up to more than {MAX_ALLOCATIONS:,}, which is too many to "
                "replay. Choose a shorter period with start and end."
            ) from None
        return jobs, pool

    def _job_records(self, cluster: Cluster, bursts: bool) -> Column:
        demand = self.demand
        jobs = np.zeros(len(demand), scheduler.JOB)
        for name in ("arrival", "run_seconds", "pieces", "cores", "memory_mib", "gpus"):
            jobs[name] = getattr(demand, name)
        parts = _parts_per_core(cluster)
        taken = [max(parts // cluster.jobs_per_core.get(queue, 1), 1) for queue in demand.queue_names]
        jobs["cores"] *= np.array(taken, dtype=np.int32)[demand.queue]
        jobs["partition"] = self._partition
        jobs["user"] = self._user
        jobs["next_identical"] = self._next_identical
        jobs["may_burst"] = self.may_burst & bursts
        slowest = np.full(len(self._shapes), np.inf)
        for group in cluster.groups:
            slowest[(pieces_per_node(self._shapes, group) > 0) & (group.speed < slowest)] = group.speed
        # Users do not change their limits for new nodes, but none is cut short on slow ones.
        jobs["limit"] = np.maximum(demand.requested_seconds, demand.run_seconds / slowest[self._shape])
        jobs["start"] = jobs["end"] = np.nan
        too_large = ~self.fits(cluster)
        bursts_at_once = too_large & jobs["may_burst"]
        jobs["status"][too_large] = TOO_LARGE
        jobs["status"][bursts_at_once] = BURST
        jobs["start"][bursts_at_once] = demand.arrival[bursts_at_once]
        return jobs


def pieces_per_node(demand: Demand, group: NodeGroup) -> Column:
    """Return for each job how many of its pieces fit on an empty node of the group."""
    count = np.minimum(group.cores // demand.cores, _memory_mib(group) // np.maximum(demand.memory_mib, 1))
    gpus = group.gpus * demand.parts_per_gpu
    count = np.where(demand.gpus > 0, np.minimum(count, gpus // np.maximum(demand.gpus, 1)), count)
    return np.asarray(count.astype(np.int64) * _queues_taken(demand, group)[demand.queue])


def _parts_per_core(cluster: Cluster) -> int:
    """Return how many parts the scheduler counts for a core. Where n jobs may share one, each takes an nth of them."""
    return min(math.lcm(*cluster.jobs_per_core.values()), _MOST_PARTS)


def _queues_taken(demand: Demand, group: NodeGroup) -> Column:
    return np.array([group.takes(queue) for queue in demand.queue_names], dtype=bool)


def _memory_mib(group: NodeGroup) -> int:
    if group.memory_gib is None:
        return MOST_MIB
    return round(group.memory_gib * 1024)


def _node_pool(cluster: Cluster, demand: Demand, partitions: Demand) -> NodePool:
    # Jobs try the nodes with the fewest GPUs and the least memory first, which keeps the rest for jobs that need them.
    in_order = sorted(cluster.groups, key=lambda group: (group.gpus, _memory_mib(group) / group.cores, -group.speed))
    groups = np.zeros(len(in_order), scheduler.GROUP)
    nodes = 0
    parts = _parts_per_core(cluster)
    for number, group in enumerate(in_order):
        size = group.cores * parts, _memory_mib(group), group.gpus * demand.parts_per_gpu
        groups[number] = (*size, group.speed, nodes, nodes + group.nodes, group.nodes, 0)
        nodes += group.nodes
    sizes = np.stack([groups["cores"], groups["memory_mib"], groups["gpus"]], axis=1)
    free = np.repeat(sizes, groups["empty"], axis=0)
    counters = np.zeros(1, scheduler.COUNTERS)
    counters["free_cores"] = counters["future_cores"] = cluster.cores * parts
    counters["reserved_job"] = NONE
    most_allocations = int(np.minimum(demand.pieces, nodes).sum(dtype=np.int64))
    serves = [_queues_taken(demand, group)[partitions.queue] & (partitions.cores <= group.cores) for group in in_order]
    return NodePool(
        groups=groups,
        serves=np.stack(serves, axis=1),
        free=free,
        future_free=free.copy(),
        shared_nodes=new_tree(nodes),
        numbers=np.arange(nodes),
        allocations=np.empty(
            min(most_allocations, MAX_ALLOCATIONS), scheduler.ALLOCATION
        ),  # Only what is written takes memory.
        counters=counters,
    )


def _queue(jobs: Column, pool: NodePool) -> Queue:
    job_in_slot = np.argsort(jobs["user"], kind="stable").astype(np.int32)
    jobs["slot"][job_in_slot] = np.arange(len(jobs))
    job_counts = np.bincount(jobs["user"], minlength=1)
    users = np.zeros(len(job_counts), scheduler.USER)
    users["end_slot"] = job_counts.cumsum()
    users["first_slot"] = users["end_slot"] - job_counts
    users["usage"] = -np.inf
    return Queue(new_tree(len(jobs)), job_in_slot, users, np.zeros(len(users), dtype=np.int64), pool.counters)


def _number_distinct_rows(*columns: Column) -> Column:
    """Return a number for each row. Rows with the same values get the same number."""
    order = np.lexsort(columns)
    differs = np.zeros(len(order), dtype=bool)
    for column in columns:
        in_order = column[order]
        differs[1:] |= in_order[1:] != in_order[:-1]
    numbers = np.empty(len(order), dtype=np.int32)
    numbers[order] = differs.cumsum()
    return numbers


def _next_with_same_number(numbers: Column) -> Column:
    order = np.argsort(numbers, kind="stable")
    is_followed = numbers[order[:-1]] == numbers[order[1:]]
    following = np.full(len(numbers), NONE, dtype=np.int32)
    following[order[:-1][is_followed]] = order[1:][is_followed]
    return following

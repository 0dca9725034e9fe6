"""Fits the replay's waits to a site's log. The replay has no outages, limits or holds, so its waits are too short.

On real logs, the missing wait does not rise and fall with the replay's own queue. So it is added to a share of the
jobs as a fixed extra wait. The fit is made on the nodes that ran the log: those that the site describes, or else the
fewest that could have.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._jobs.database import Column
from .._site.cluster import Cluster, NodeGroup, exactly
from .._totals.size import ClusterSize, peak_held
from .demand import Demand
from .replay import Schedule

LEAST_JOBS = 20
_DELAYED_SHARES = np.geomspace(1, 0.02, 30).tolist()
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # Its multiples pick a share of the jobs evenly, with no random numbers.


@dataclass(frozen=True)
class Fit:
    """A correction to the replay's waits. The default changes nothing."""

    delayed_share: float = 0  # Of the jobs.
    extra_seconds: float = 0  # For each delayed job.
    queue_seconds: float = 0  # The mean wait without the extra, on the cluster that ran the log.
    cores: int = 0  # Of that cluster.
    holdout_error: float | None = None  # In the mean wait of the log's second half, if only the first is fitted.

    def applied_to(self, schedule: Schedule) -> Schedule:
        """Add the extra wait to a schedule. It shrinks in proportion where the queue is shorter than the log's."""
        extra = self.extra_seconds
        if self.queue_seconds:
            extra *= min(_mean_wait(schedule) / self.queue_seconds, 1)
        elif schedule.cores > self.cores and not _mean_wait(schedule):
            extra = 0  # The log's cluster had no queue to shrink, so any larger one is taken to be enough.
        is_delayed = _pick_evenly(len(schedule.start), self.delayed_share) & ~schedule.bursts
        start = schedule.start + extra * is_delayed
        is_late = start > schedule.deadline
        return replace(
            schedule,
            start=np.where(is_late, schedule.deadline, start),
            run_seconds=np.where(is_late, np.nan, schedule.run_seconds),
            bursts=schedule.bursts | is_late,
        )


def fit_to_log(schedule: Schedule) -> Fit:
    """Fit a replay on the log's own cluster to the logged waits. Waits that are too long already are left alone."""
    demand = schedule.demand
    jobs = np.flatnonzero(demand.is_selected & ~np.isnan(demand.logged_wait) & ~schedule.is_too_large)
    if len(jobs) < LEAST_JOBS:
        return Fit()
    logged, replayed = demand.logged_wait[jobs], schedule.wait[jobs]
    first_half, second_half = np.array_split(np.arange(len(jobs)), 2)
    predicted = replayed[second_half].mean() + _missing_wait(logged[first_half], replayed[first_half])
    holdout_error = float(abs(predicted - logged[second_half].mean()) / max(logged[second_half].mean(), 1))
    missing = _missing_wait(logged, replayed)
    if not missing:
        return Fit(holdout_error=holdout_error)

    # The mean is right whatever share of the jobs bears the extra, so that share can set the 95th percentile.
    wanted = np.percentile(logged, 95)

    def p95_error(share: float) -> float:
        extra = missing / share * _pick_evenly(len(demand), share)[jobs]
        return float(abs(np.percentile(replayed + extra, 95) - wanted))

    share = min(_DELAYED_SHARES, key=p95_error)
    return Fit(share, missing / share, _mean_wait(schedule), schedule.cores, holdout_error)


def _missing_wait(logged: Column, replayed: Column) -> float:
    return max(float(logged.mean() - replayed.mean()), 0)


def _mean_wait(schedule: Schedule) -> float:
    waits = schedule.wait[schedule.demand.is_selected & ~schedule.is_too_large]
    return float(waits.sum() / max(len(waits), 1))


def _pick_evenly(count: int, share: float) -> Column:
    multiples = np.arange(count) * _GOLDEN_RATIO
    return np.asarray(multiples - np.floor(multiples) < share)


def logged_cluster(demand: Demand, size: ClusterSize) -> Cluster:
    """Return nodes that have the cluster's size, and on which jobs take as long as they did."""
    if size.nodes:
        return replace(size.nodes, groups=[replace(group, speed=1) for group in size.nodes.groups]).checked()
    cluster = _inferred_cluster(demand)
    first_count, *other_counts = cluster.counts
    spare_nodes = math.ceil(max(size.cores - cluster.cores, 0) / cluster.groups[0].cores)
    return cluster.with_counts([first_count + spare_nodes, *other_counts]).checked()


def _inferred_cluster(demand: Demand) -> Cluster:
    """Make a group for jobs without GPUs and one for those with. A node is as large as the largest piece of a job."""
    groups = []
    plain = demand.only(demand.gpus == 0)
    if len(plain):
        cores = int(plain.cores.max())
        nodes = max(math.ceil(_peak(plain, plain.all_cores) / cores), _widest(plain, cores // plain.cores))
        groups.append(NodeGroup("cpu", nodes, cores))
    with_gpus = demand.only(demand.gpus > 0)
    if len(with_gpus):
        groups.append(_gpu_group(with_gpus))
    return Cluster(groups, "log")


def _gpu_group(demand: Demand) -> NodeGroup:
    parts = demand.parts_per_gpu
    gpus = math.ceil(demand.gpus.max() / parts) * parts
    cores = int((demand.cores * np.maximum(parts // demand.gpus, 1)).max())  # for all the jobs that share a GPU
    nodes = max(
        math.ceil(_peak(demand, demand.all_cores) / cores),
        math.ceil(_peak(demand, demand.pieces.astype(np.int64) * demand.gpus) / gpus),
        _widest(demand, np.minimum(cores // demand.cores, gpus // demand.gpus)),
    )
    queues = {demand.queue_names[number] for number in np.unique(demand.queue)}
    return NodeGroup("gpu", nodes, cores, gpus=gpus // parts, queues=exactly(queues - {""}) if "" not in queues else ())


def _widest(demand: Demand, pieces_per_node: Column) -> int:
    return int(np.ceil(demand.pieces / pieces_per_node).max())


def _peak(demand: Demand, sizes: Column) -> float:
    return peak_held(demand.logged_start, demand.logged_start + demand.run_seconds, sizes)

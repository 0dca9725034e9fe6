"""Fits the replay's waits to a site's log. The replay has no outages, limits or holds, so its waits are too short.

On real logs, the missing wait does not rise and fall with the replay's own queue. So it is added to a share of the
jobs of each queue as an extra wait. The fit is made on the nodes that ran the log: those that the site
describes, or else the fewest that could have.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._jobs.database import Column
from .._site.cluster import Cluster, NodeGroup, exactly
from .._totals.size import ClusterSize, peak_held
from .demand import Demand
from .replay import Schedule

LEAST_JOBS = 20
_DELAYED_SHARES = np.geomspace(1, 0.02, 30).tolist()
_LEAST_FACTOR = 0.02
_MOST_JOBS = 20_000  # of a queue, for finding that share
_LEAST_QUEUE = 0.1  # of a queue's missing wait. If its replay waits less, that says little, and all jobs' is used.


class Extra(NamedTuple):
    """The extra wait for some queues."""

    queues: Sequence[int]
    delayed_share: float  # of their jobs
    varies: bool  # whether it is spread exponentially over them, or the same for all
    seconds: float  # for each delayed job, on average
    queue_seconds: float  # their mean wait in the replay, on the cluster that ran the log
    factor: float  # for their wait in the replay. It is below 1 where the real scheduler let them go first.


@dataclass(frozen=True)
class Fit:
    """A correction to the replay's waits. The default changes nothing."""

    extras: Sequence[Extra] = ()
    delayed_share: float = 0  # of all the jobs
    extra_seconds: float = 0  # for each of those, on average
    queue_seconds: float = 0  # the mean wait without the extra, on the cluster that ran the log
    cores: int = 0  # of that cluster
    holdout_error: float | None = None  # in the mean wait of the log's second half, if only the first is fitted

    def applied_to(self, schedule: Schedule, shrinks: bool = True) -> Schedule:
        """Add the extra wait to a schedule. It shrinks in proportion where the queue is shorter than the log's."""
        if not self.extras:
            return schedule
        demand = schedule.demand
        ran = demand.is_selected & ~schedule.is_too_large
        size = len(demand.queue_names)
        jobs, waited = np.bincount(demand.queue, ran, size), np.bincount(demand.queue[ran], schedule.wait[ran], size)
        mean = waited.sum() / max(jobs.sum(), 1)
        # If the log's cluster had no queue to shrink, any larger one is taken to be enough.
        overall = mean / self.queue_seconds if self.queue_seconds else float(schedule.cores <= self.cores or mean > 0)
        shares, varying, seconds, factors = np.ones(size), np.zeros(size, dtype=bool), np.zeros(size), np.ones(size)
        for queues, share, varies, extra, queue_seconds, factor in self.extras:
            factors[queues], varying[queues] = factor, varies
            ratio = overall
            if queue_seconds > _LEAST_QUEUE * share * extra:
                ratio = waited[queues].sum() / max(jobs[queues].sum(), 1) / queue_seconds
            shares[queues], seconds[queues] = share, extra * (min(ratio, 1) if shrinks else 1)
        weights = _weights(demand.lots, shares[demand.queue], varying[demand.queue]) * ~schedule.bursts
        gained = np.where(schedule.bursts, 0, schedule.wait * (1 - factors[demand.queue]))
        start = schedule.start - gained + seconds[demand.queue] * weights
        is_late = start > schedule.deadline
        return replace(
            schedule,
            start=np.where(is_late, schedule.deadline, start),
            run_seconds=np.where(is_late, np.nan, schedule.run_seconds),
            bursts=schedule.bursts | is_late,
        )


def fit_to_log(schedule: Schedule) -> Fit:
    """Fit a replay on the log's own cluster to the logged waits."""
    demand = schedule.demand
    jobs = np.flatnonzero(demand.is_selected & ~np.isnan(demand.logged_wait) & ~schedule.is_too_large)
    if len(jobs) < LEAST_JOBS:
        return Fit()
    logged, replayed = demand.logged_wait[jobs], schedule.wait[jobs]
    first_half, second_half = np.array_split(np.arange(len(jobs)), 2)
    predicted = replayed[second_half].mean() + _missing_wait(logged[first_half], replayed[first_half])
    holdout_error = float(abs(predicted - logged[second_half].mean()) / max(logged[second_half].mean(), 1))
    main = [number for number, name in enumerate(demand.queue_names) if name in demand.main_queues]
    rest = sorted(set(range(len(demand.queue_names))) - set(main))
    extras, delayed, added = [], 0.0, 0.0
    overall_p95 = float(np.percentile(logged, 95))
    for queues in [*([number] for number in main), rest]:
        members = np.isin(demand.queue[jobs], queues)
        if not members.any():
            continue
        own_logged, own_replayed, factor = logged[members], replayed[members], 1.0
        # If only some queues wait too long, that is their priority. If all do, the cluster is not the real one.
        if _missing_wait(logged, replayed) and np.percentile(own_replayed, 95):
            factor = float(np.clip(np.percentile(own_logged, 95) / np.percentile(own_replayed, 95), _LEAST_FACTOR, 1))
        missing = _missing_wait(own_logged, factor * own_replayed)
        lots = demand.lots[jobs[members]]
        share, varies = (
            _best_spread(own_logged, factor * own_replayed, lots, missing, overall_p95) if missing else (1, False)
        )
        if missing or factor < 1:
            seconds = missing / _weights(lots, share, varies).mean()
            extras.append(Extra(queues, share, varies, float(seconds), float(own_replayed.mean()), factor))
            delayed, added = delayed + share * members.mean() * bool(missing), added + missing * members.mean()
    figures = float(delayed), float(added / (delayed or 1)), float(replayed.mean())
    return Fit(extras, *figures, schedule.cores, holdout_error)


def _weights(lots: Column, share: Column | float, varies: Column | bool) -> Column:
    """Return each job's extra wait, over the mean of those that have one."""
    return np.asarray(np.where(varies, np.maximum(np.log(share / lots), 0), lots < share))


def _best_spread(logged: Column, replayed: Column, lots: Column, missing: float, overall: float) -> tuple[float, bool]:
    """The mean is right whatever jobs bear the extra, so they can set the queue's and the `overall` 95th percentile."""
    step = len(lots) // _MOST_JOBS + 1
    p95, above = np.percentile(logged, 95), (logged > overall).mean()
    replayed, lots = replayed[::step], lots[::step]

    def error(spread: tuple[float, bool]) -> float:
        weights = _weights(lots, *spread)
        if not weights.any():
            return math.inf
        waits = replayed + missing * weights / weights.mean()
        return float(abs(np.percentile(waits, 95) - p95) / max(p95, 1) + abs((waits > overall).mean() - above) / 0.05)

    return min(((share, varies) for varies in (False, True) for share in _DELAYED_SHARES), key=error)


def _missing_wait(logged: Column, replayed: Column) -> float:
    return max(float(logged.mean() - replayed.mean()), 0)


def logged_cluster(demand: Demand, size: ClusterSize) -> Cluster:
    """Return nodes that have the cluster's size, and on which jobs take as long as they did."""
    # The counts of nodes that are on offer say nothing of the log, and must not change the answer.
    is_offer = size.nodes and any(group.usd is not None and not group.is_owned for group in size.nodes.groups)
    if size.nodes and not is_offer:
        return replace(size.nodes, groups=[replace(group, speed=1) for group in size.nodes.groups]).checked()
    cluster = _inferred_cluster(demand)
    first_count, *other_counts = cluster.counts
    cores = cluster.cores if size.source == "node_groups" else size.cores
    spare_nodes = math.ceil(max(cores - cluster.cores, 0) / cluster.groups[0].cores)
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

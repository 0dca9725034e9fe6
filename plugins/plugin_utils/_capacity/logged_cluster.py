"""The nodes that ran the log: those that the site describes, or else the fewest that could have."""

import math
from dataclasses import replace

import numpy as np

from .._jobs.database import Column
from .._site.cluster import Cluster, NodeGroup, exactly
from .._totals.size import ClusterSize, peak_held
from .demand import Demand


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
    cores, gpus = int(demand.cores.max()), int(demand.gpus.max())
    nodes = max(
        math.ceil(_peak(demand, demand.all_cores) / cores),
        math.ceil(_peak(demand, demand.pieces.astype(np.int64) * demand.gpus) / gpus),
        _widest(demand, np.minimum(cores // demand.cores, gpus // demand.gpus)),
    )
    queues = {demand.queue_names[number] for number in np.unique(demand.queue)}
    return NodeGroup("gpu", nodes, cores, gpus=gpus, queues=exactly(queues - {""}) if "" not in queues else ())


def _widest(demand: Demand, pieces_per_node: Column) -> int:
    return int(np.ceil(demand.pieces / pieces_per_node).max())


def _peak(demand: Demand, sizes: Column) -> float:
    return peak_held(demand.logged_start, demand.logged_start + demand.run_seconds, sizes)

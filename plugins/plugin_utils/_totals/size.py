"""Defines the size of the cluster that ran the log.

It is the first of these that could have held the period's jobs: cluster_cores, the slurm.conf, the census, and
node_groups if they are owned or the jobs came near to filling them. Otherwise it is what the jobs held at their peak.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .._jobs.database import Column
from .._jobs.selection import Runs
from .._site.census import short_name
from .._site.cluster import Cluster
from .._site.model import Site

# Logged times overlap a little, as when a job starts while another is cleaned up. So the very top of the load is noise.
_IGNORED_SHARE_OF_TIME = 0.002
_FULLEST = 1.05  # If the jobs held more than this share of a cluster's cores, they ran on another.
_EMPTIEST = 2 / 3  # Nodes that may only be on offer must have been at least this full.
_DAYS_AROUND = 90  # The runs this near to the period show how large the cluster was.


@dataclass(frozen=True)
class ClusterSize:
    """The cores of all clusters in the log. `source` is the option that gave them, or "log"."""

    cores: int
    source: str
    nodes: Cluster | None  # the groups that have those cores, if they are known
    described: Cluster | None  # by the slurm.conf or the census, even if it is too small
    counts_threads: bool  # whether the scheduler counts each hardware thread of the census as a CPU
    notices: list[str]

    @property
    def is_known(self) -> bool:
        """Whether it comes from outside the log."""
        return self.source != "log"


def peak_held(starts: Column, ends: Column, sizes: Column) -> float:
    """Return the most that runs of these sizes held at once, but for moments."""
    moments = np.concatenate([ends, starts])
    order = np.argsort(moments, kind="stable")
    levels = np.concatenate([-sizes, sizes])[order].cumsum()[:-1].round(3)
    seconds = np.diff(moments[order]) * (levels > 0)
    highest_first = np.argsort(-levels)
    is_lasting = seconds[highest_first].cumsum() > _IGNORED_SHARE_OF_TIME * seconds.sum()
    return float(levels[highest_first][is_lasting].max(initial=0))


def could_hold(cores: float, peak: float) -> bool:
    """Say whether so many cores could have had this peak."""
    return peak <= _FULLEST * cores


def nearby_runs(runs: Runs) -> str:
    """Make a view of the runs in and around the period. Those that a filter left out held cores too."""
    start, end = runs.selection.bounds
    margin = _DAYS_AROUND * 86400
    return runs.db.new_view("nearby_runs", f"from runs where ended > {start - margin} and started < {end + margin}")


def cluster_size(runs: Runs, site: Site) -> ClusterSize:
    """Hold what the site says of its size against the log."""
    peaks = list(_peaks_by_cluster(runs, runs.unfiltered))
    peak = sum(held for held, _ in peaks)
    census, counts_threads = _census_cluster(runs, site, peak)
    slurm_conf = site.slurm_conf and _as_shared(site.slurm_conf, peak)
    size = ClusterSize(0, "log", None, slurm_conf or census, counts_threads, [])
    sharing = slurm_conf.most_held / slurm_conf.cores if slurm_conf else 1
    if sharing > 1:
        size.notices.append(
            "OverSubscribe in the slurm.conf lets jobs share cores, so they can hold more than 100% of them. A plan "
            "shares cores too, but keeps the logged run times. On fewer nodes, jobs would share more and run longer."
        )
    if site.census.folders and not census:
        size.notices.append("The census has no node with known cores, so it gives no size. Take it again.")
    if site.cluster_cores and len(peaks) > 1:
        size.notices.append(f"cluster_cores is taken as the size of each of the {len(peaks)} clusters in the logs.")
    if site.cluster_cores and slurm_conf and len(peaks) == 1 and site.cluster_cores != slurm_conf.cores:
        size.notices.append(
            f"cluster_cores is {site.cluster_cores:,}, but the slurm.conf has {slurm_conf.cores:,}. The first is taken "
            "as the size that ran the log, and a plan starts from the nodes of the second. Correct one if they differ "
            "by mistake."
        )
    for cores, source, nodes in _descriptions(site, slurm_conf, census, len(peaks)):
        most_held = nodes.most_held if nodes else cores * sharing
        is_certain = source != "node_groups" or (nodes and nodes.owned)
        if could_hold(most_held, peak) and (is_certain or peak >= _EMPTIEST * cores):
            return replace(size, cores=cores, source=source, nodes=nodes)
        if source != "node_groups":
            size.notices.append(
                f"Jobs held {peak:,.0f} cores at once, which is more than the {cores:,} in {source}, so they "
                "did not run on that alone, and it is not taken as the cluster's size. Add the missing nodes, or "
                "choose a period after the cluster shrank."
            )
    if runs.selection.start is not None or runs.selection.end is not None:
        peaks = list(_peaks_by_cluster(runs, nearby_runs(runs)))
    return replace(size, cores=round(sum(map(max, peaks))))


def _as_shared(cluster: Cluster, peak: float) -> Cluster:
    """Take jobs to have asked to share cores where they may, if the cluster could not have held them otherwise."""
    if could_hold(cluster.most_held, peak):
        return cluster
    return replace(cluster, jobs_per_core={**cluster.jobs_per_core, **cluster.jobs_per_core_on_request})


def _descriptions(
    site: Site, slurm_conf: Cluster | None, census: Cluster | None, clusters: int
) -> Iterator[tuple[int, str, Cluster | None]]:
    groups = site.node_groups and (site.node_groups.owned or site.node_groups)
    described = [cluster for cluster in (slurm_conf, census, groups) if cluster]
    if site.cluster_cores:
        cores = site.cluster_cores * max(clusters, 1)
        yield cores, "cluster_cores", next((cluster for cluster in described if cluster.cores == cores), None)
    for cluster in described:
        yield cluster.cores, cluster.source, cluster


def _peaks_by_cluster(runs: Runs, table: str) -> Iterator[tuple[float, float]]:
    """Give each cluster's peak, and the cores of its largest run."""
    for (cluster,) in runs.db.rows(f"select distinct cluster from {table}"):
        query = (
            f"select started, started + run_seconds, cores::bigint from {table} where cluster is not distinct from ?"
        )
        starts, ends, cores = map(np.asarray, runs.db.run(query, cluster).fetchnumpy().values())
        yield peak_held(starts, ends, cores), float(cores.max())


def _census_cluster(runs: Runs, site: Site, peak: float) -> tuple[Cluster | None, bool]:
    """Count threads if the site says so, or if only they could have held the jobs."""
    if not site.census.nodes:
        return None, site.hyperthreading
    stems = runs.db.rows(r"""
        select distinct unnest(string_split(regexp_replace(node_list, '(\[[^\]]*\]|[0-9])+', '#', 'g'), ','))
        from (select distinct node_list from runs where node_list is not null)
    """)
    logged_stems = {short_name(stem) for (stem,) in stems}
    by_cores, by_threads = (site.census.cluster(logged_stems, counts_threads) for counts_threads in (False, True))
    if not by_cores.groups:
        return None, site.hyperthreading
    if site.hyperthreading or (not could_hold(by_cores.cores, peak) and could_hold(by_threads.cores, peak)):
        return by_threads, True
    return by_cores, False

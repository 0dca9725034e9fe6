"""The one description of the site, which all job reports share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._common.errors import InsightError, message_of
from .census import Census, read_census
from .cluster import Cluster, cluster_from
from .slurm_conf import read_slurm_conf
from .workloads import Workloads, workloads_from


@dataclass(frozen=True)
class Site:
    """What the options say about the cluster and its work."""

    timezone: str = "UTC"
    pseudonymize: bool = False
    hyperthreading: bool = False
    cluster_cores: int | None = None
    census: Census = field(default_factory=Census)
    workloads: Workloads = field(default_factory=Workloads)
    node_groups: Cluster | None = None
    slurm_conf: Cluster | None = None
    # Only a plan cannot do without the last two, so a fault in them stops no other report.
    cluster_fault: str | None = None
    notices: list[str] = field(default_factory=list)


def site_from(options: Mapping[str, Any], fetched_slurm_conf: Path | None = None) -> Site:
    """Read the files that describe the site. A slurm.conf from the head node serves if none is given."""
    census = read_census([folder for folder in options["census"] or () if folder])
    node_groups = slurm_conf = fault = None
    notices = []
    path = options["slurm_conf"] or fetched_slurm_conf
    try:
        node_groups = cluster_from(options["node_groups"]) if options["node_groups"] else None
        slurm_conf = read_slurm_conf(Path(path), options["encoding"]) if path else None
    except (InsightError, OSError) as error:
        cause = message_of(error)
        is_given = options["slurm_conf"] or (options["node_groups"] and not node_groups)
        fault = cause if is_given else None
        notices.append("The cluster's description is left out" + ("." if options["pseudonymize"] else f": {cause}"))
    return Site(
        timezone=options["timezone"],
        pseudonymize=options["pseudonymize"],
        hyperthreading=options["hyperthreading"],
        cluster_cores=options["cluster_cores"],
        census=census,
        workloads=workloads_from(options.get("workloads") or (), census.nodes),
        node_groups=node_groups,
        slurm_conf=slurm_conf,
        cluster_fault=fault,
        notices=notices,
    )

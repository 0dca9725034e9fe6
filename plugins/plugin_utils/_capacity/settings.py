"""The assumptions behind a plan, from the checked options."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .._census.store.loading import load_nodes
from .._common.errors import InsightError
from .._cost.settings import Settings, settings_from
from .._prices.catalog import load_catalog
from .cluster.described import census_cluster, cluster_from
from .cluster.model import Cluster
from .cluster.slurm_conf import read_slurm_conf
from .economics.cash import Horizon
from .economics.owning import Owning
from .replay import Policy

_RANGES = {
    "years": (1, 30),
    "discount_rate": (0, 0.5),
    "life_years": (1, 30),
    "pue": (1, 5),
    "usd_per_kwh": (0, 3),
    "usd_per_year": (0, 10**10),
}


@dataclass(frozen=True)
class PlanSettings:
    """The options of capacity_plan, beyond those for the logs."""

    cost: Settings
    given: Cluster | None  # from node_groups
    present: Cluster | None  # from a slurm.conf or a census
    policy: Policy
    burst_after: float | None
    search: bool
    max_wait: float | None
    owning: Owning


def plan_settings_from(options: Mapping[str, Any]) -> PlanSettings:
    """Any wrong option fails here, before a long read and not after it."""
    figures = {**options, **options["site"]}
    for name, (least, most) in _RANGES.items():
        if figures[name] is not None and not least <= figures[name] <= most:
            raise InsightError(f"{name} is {figures[name]:g}. Give a number from {least} to {most:,}.")
    nodes = load_nodes(options["census"])[0] if options["census"] else []
    cost = settings_from(options, load_catalog(options["prices"]), nodes)
    # On EC2 nobody waits for the old queue.
    cost = replace(cost, scenario=replace(cost.scenario, starts=options["starts"] or "submitted"))
    present = None
    if options["slurm_conf"]:
        present = read_slurm_conf(Path(options["slurm_conf"]), options["encoding"])
    elif options["census"]:
        present = census_cluster(nodes, options["hyperthreading"])
    given = cluster_from(options["node_groups"], cost.scenario.site) if options["node_groups"] else None
    if options["pseudonymize"]:
        given, present = given and _with_numbered_groups(given), present and _with_numbered_groups(present)
    horizon = Horizon(options["years"], options["discount_rate"], cost.growth_per_year)
    return PlanSettings(
        cost=cost,
        given=given,
        present=present,
        policy=options["policy"],
        burst_after=options["burst_after_seconds"],
        search=options["search"],
        max_wait=options["max_wait_seconds"],
        owning=Owning(horizon, **options["site"]),
    )


def _with_numbered_groups(cluster: Cluster) -> Cluster:
    """Rename the groups, since nodes are often named for the people who bought them."""
    groups = []
    for number, group in enumerate(cluster.groups, start=1):
        groups.append(group if group.name in ("cpu", "gpu") else replace(group, name=f"group-{number}"))
    return replace(cluster, groups=groups)

"""The assumptions behind a plan, from the checked options."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from .._common.errors import InsightError
from .._cost.settings import PriceSettings, price_settings_from
from .._prices.hardware import core_score
from .._site.cluster import Cluster, NodeGroup
from .._site.model import Site, Workloads
from .economics.owning import Horizon, Owning
from .replay import Policy


@dataclass(frozen=True)
class PlanSettings:
    """The prices, and the options that only capacity_plan has."""

    cost: PriceSettings
    given: Cluster | None  # from node_groups, with each group's speed
    policy: Policy
    burst_after: float | None
    search: bool
    max_wait: float | None
    owning: Owning


def settings_from(options: Mapping[str, Any], site: Site) -> PlanSettings:
    """Check the options, and work out how fast the nodes on offer are."""
    if site.cluster_fault:
        raise InsightError(site.cluster_fault)
    cost = price_settings_from(options, site)
    given = site.node_groups
    if given:
        groups = [replace(group, speed=_speed_of(group, cost.scenario.workloads)) for group in given.groups]
        given = replace(given, groups=groups)
    horizon = Horizon(options["years"], options["discount_rate"], cost.growth_per_year)
    of_site = {name: value for name, value in options["site"].items() if name != "kg_co2e_per_kwh"}
    return PlanSettings(
        cost=cost,
        given=given,
        policy=options["policy"],
        burst_after=options["burst_after_seconds"],
        search=options["search"],
        max_wait=options["max_wait_seconds"],
        owning=Owning(horizon, spare_share=options["spare_share"], **of_site),
    )


def _speed_of(group: NodeGroup, workloads: Workloads) -> float:
    """Return a group's speed over that of the log's nodes. As in a cloud, GPU work gains nothing from a faster CPU."""
    cpu_model = group.cpu_model
    if not cpu_model or group.gpus:
        return group.speed
    queue = next(iter(group.queues), "").removesuffix("$")
    old_model = workloads.of_queue(queue).cpu_model or workloads.node_kinds[0].cpu_model
    if not old_model:
        raise InsightError(
            f"node_groups, {group.name}: cpu_model needs the CPU that ran the log to compare with. Set cpu_model in "
            "workloads, give a census, or set the group's speedup."
        )
    new_score, old_score = core_score(cpu_model), core_score(old_model)
    if not new_score or not old_score:
        unknown = old_model if new_score else cpu_model
        raise InsightError(
            f"node_groups, {group.name}: the speed of the CPU {unknown!r} is not known. Name a similar one, or set "
            "the group's speedup."
        )
    return new_score / old_score

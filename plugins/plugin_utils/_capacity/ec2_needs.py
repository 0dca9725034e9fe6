"""What a choice needs of EC2 at its peak: instances of each type, and vCPUs in each of AWS's quota pools."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._cost.models import Outcome, PerJobOutcome
from .._cost.models.packed import most_at_once
from .._jobs.database import Column
from .._prices.model import InstanceType
from .._prices.providers.aws import AWS

_SCHEDULED_MEMORY = 0.95  # ParallelCluster gives Slurm this share of an instance's.


class _Pool(NamedTuple):
    name: str
    on_demand_code: str
    spot_code: str = ""


_STANDARD = _Pool("Standard (A, C, D, H, I, M, R, T, Z)", "L-1216C47A", "L-34B43A08")
_GRAPHICS = _Pool("G and VT", "L-DB2E81BA", "L-3819A6DF")
# By the letters that a type's name starts with, as Service Quotas has them.
_POOLS = {
    "hpc": _Pool("HPC", "L-F7808C92"),
    "u": _Pool("High Memory", "L-43DA4232"),
    "g": _GRAPHICS,
    "gr": _GRAPHICS,
    "vt": _GRAPHICS,
    "p": _Pool("P", "L-417A185B", "L-7212CCBC"),
    "x": _Pool("X", "L-7295265B", "L-E3A00192"),
    "f": _Pool("F", "L-74FC7D96", "L-88CF9481"),
    "dl": _Pool("DL", "L-6E869C2A", "L-85EED4F7"),
    "inf": _Pool("Inf", "L-1945791B", "L-B5D1601B"),
    "trn": _Pool("Trn", "L-2C3B7624", "L-6B0D517C"),
}


class Quota(NamedTuple):
    """One of an account's limits, as Service Quotas names it, and what to ask for."""

    name: str
    code: str
    vcpus: int


class TypeNeed(NamedTuple):
    """One instance type, on demand or on spot."""

    instance_type: InstanceType
    spot: bool
    instances: int  # the most at once, or the nodes that its widest job asks for
    spans_instances: bool  # Some job runs on several.
    cost: float


@dataclass(frozen=True)
class Ec2Needs:
    """The dearest type and the largest quota first."""

    types: list[TypeNeed]
    quotas: list[Quota]
    extra_cost: float  # the share by which they cost more than the types that were priced
    unfit_share: float  # of the cost, for requests that no type holds as they stand


def needs_of(priced: Outcome) -> Ec2Needs | None:
    """Find the peak needs of the runs as they were asked for, unless the cloud is not AWS.

    Pools peak at their own times, so a quota is not the sum of its types' peaks.
    """
    scenario, priced = priced.scenario, priced.per_job
    if scenario.prices.provider is not AWS:
        return None
    rules = replace(scenario.rules, memory_share=_SCHEDULED_MEMORY)
    outcome = PerJobOutcome(priced.runs, replace(scenario, rules=rules, as_asked=True, is_realistic=True))
    if not outcome.total:
        return None
    offers, types = outcome.offers, outcome.scenario.types
    offer, since, seconds, _ = outcome.all_rentals

    def peak(of_offers: Column, sizes: Column) -> int:
        members = np.flatnonzero(of_offers[offer])
        return most_at_once(since[members], seconds[members], sizes[offer[members]])

    nodes = outcome.requests.nodes
    needs = []
    for instance_type, spot, _, cost in outcome.rented:
        of_type = (offers.type_number == types.index(instance_type)) & (offers.spot == spot)
        widest = int(max(nodes[of_type].max(), np.ceil(offers.instances[of_type].max())))
        needs.append(TypeNeed(instance_type, spot, max(peak(of_type, offers.instances), widest), widest > 1, cost))

    vcpus = offers.instances * np.array([instance_type.vcpus for instance_type in types])[offers.type_number]
    quotas = []
    for pool, spot in sorted({(_pool_of(need.instance_type), need.spot) for need in needs}):
        in_pool = np.array([_pool_of(instance_type) == pool for instance_type in types])[offers.type_number]
        most = peak(in_pool & (offers.spot == spot), vcpus)
        if spot:
            quotas.append(Quota(f"All {pool.name} Spot Instance Requests", pool.spot_code, most))
        else:
            quotas.append(Quota(f"Running On-Demand {pool.name} instances", pool.on_demand_code, most))
    held = priced.costs[offers.is_priced].sum()
    shares = float(outcome.total / (held or np.inf) - 1), float(1 - held / priced.total)
    return Ec2Needs(needs, sorted(quotas, key=lambda quota: -quota.vcpus), *shares)


def _pool_of(instance_type: InstanceType) -> _Pool:
    return _POOLS.get(re.split(r"[^a-z]", instance_type.name)[0], _STANDARD)

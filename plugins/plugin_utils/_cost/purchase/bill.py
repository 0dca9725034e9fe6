"""What use costs under Savings Plans.

A commitment is paid in every hour. In each hour an EC2 Instance Savings Plan covers its own family, and the Compute
Savings Plan covers what is left, the largest saving first. The rest is paid on demand or on spot. So work that may go
on spot does so only when the plans are used up.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._jobs.database import Column
from ..._prices.model import HOURS_PER_YEAR, InstanceType, Term
from ..models.hourly import Hourly, Series

_SHARE_UPFRONT = {"All Upfront": 1.0, "Partial Upfront": 0.5, "No Upfront": 0.0}


class Terms(NamedTuple):
    """The terms of the two kinds of plan."""

    instance: Term
    compute: Term

    def __str__(self) -> str:
        if self.instance == self.compute:
            return str(self.compute)
        return f"{self.instance} and {self.compute}"

    def lasting(self, years: int) -> "Terms":
        """Return the same payments, over another length."""
        return Terms(Term(years, self.instance.payment), Term(years, self.compute.payment))


@dataclass(frozen=True)
class Commitment:
    """The USD an hour of each family's own plan and of the Compute plan."""

    terms: Terms
    instance_plans: Mapping[str, float] = field(default_factory=dict)
    compute_plan: float = 0.0

    @property
    def per_hour(self) -> float:
        """The USD an hour of all the plans together."""
        return sum(self.instance_plans.values()) + self.compute_plan

    @property
    def years(self) -> int:
        """How long the longest plan lasts, and 0 with none."""
        return max((term.years for term, amount in self._by_term() if amount), default=0)

    @property
    def owed(self) -> float:
        """What the plans come to over their whole terms."""
        return sum(amount * term.years * HOURS_PER_YEAR for term, amount in self._by_term())

    @property
    def upfront(self) -> float:
        """What is paid on the day of purchase."""
        shares = [amount * term.years * _SHARE_UPFRONT[term.payment] for term, amount in self._by_term()]
        return sum(shares) * HOURS_PER_YEAR

    def times(self, factor: float) -> "Commitment":
        """Return the commitment with each plan that many times as large."""
        instance_plans = {family: amount * factor for family, amount in self.instance_plans.items()}
        return Commitment(self.terms, instance_plans, self.compute_plan * factor)

    def as_result(self) -> dict[str, Any]:
        """Return the amounts as an action returns them."""
        instance_plans = dict(sorted(self.instance_plans.items()))
        return {"compute_plan_per_hour": self.compute_plan, "instance_plans_per_hour": instance_plans}

    def _by_term(self) -> list[tuple[Term, float]]:
        return [(self.terms.instance, sum(self.instance_plans.values())), (self.terms.compute, self.compute_plan)]


class Tier(NamedTuple):
    """Work of one family with one price outside a plan. A ratio is a plan's rate over the on-demand price."""

    family: str
    demand: Series  # USD an hour at on-demand prices
    price: float  # 1 on demand, and less on spot
    instance_ratio: float | None
    compute_ratio: float | None


class Settlement(NamedTuple):
    """What is left to pay, and what one more dollar an hour of each plan would take off its sum."""

    unpaid: Series  # at on-demand prices, for each tier and hour
    instance_savings: dict[str, float]
    compute_saving: float


@dataclass(frozen=True)
class HourlyUse:
    """Demand over some hours. Hours without any need not be listed, but count in `hours`."""

    tiers: Sequence[Tier]  # in the order in which the Compute plan covers them
    fixed_spot: Series  # USD that no plan takes over
    hours: int

    def changed(self, change: Callable[[Series], Series], hours: int) -> "HourlyUse":
        """Return the use with each series changed in one way."""
        tiers = [tier._replace(demand=change(tier.demand)) for tier in self.tiers]
        return HourlyUse(tiers, change(self.fixed_spot), hours)

    def times(self, *factors: float) -> "HourlyUse":
        """Return the use scaled by each factor in turn, such as for each year of a term."""
        return self.changed(lambda series: np.outer(factors, series).ravel(), self.hours * len(factors))

    def at_other_rates(self, plan_rates: float, spot_rates: float) -> "HourlyUse":
        """Return the use if plans' rates and spot prices were so many times what they are."""
        tiers = []
        for family, demand, price, *ratios in self.tiers:
            instance_ratio, compute_ratio = (ratio and min(ratio * plan_rates, 1) for ratio in ratios)
            price = price if price == 1 else min(price * spot_rates, 1)
            tiers.append(Tier(family, demand, price, instance_ratio, compute_ratio))
        return replace(self, tiers=in_order(tiers), fixed_spot=self.fixed_spot * spot_rates)

    @cached_property
    def prices(self) -> Series:
        """Each tier's price outside a plan."""
        return np.array([tier.price for tier in self.tiers])

    @cached_property
    def _demands(self) -> tuple[Series, Series]:
        """The demand of each tier in each hour, and that of its family up to and with it."""
        demand = np.array([tier.demand for tier in self.tiers]).reshape(len(self.tiers), len(self.fixed_spot))
        stacked = demand.copy()
        latest_row: dict[str, int] = {}
        for row, tier in enumerate(self.tiers):
            if tier.family in latest_row:
                stacked[row] += stacked[latest_row[tier.family]]
            latest_row[tier.family] = row
        return demand, stacked

    def cost(self, commitment: Commitment | None = None) -> float:
        """Return the USD over all the hours."""
        unpaid, committed = self._demands[0], 0.0
        if commitment and commitment.per_hour:
            unpaid, committed = self.settle(commitment).unpaid, commitment.per_hour
        return committed * self.hours + float(self.prices @ unpaid.sum(axis=1) + self.fixed_spot.sum())

    def covered_by_own_plan(self, tier: Tier, commitment: Commitment) -> float:
        """Return the hourly use of a tier's family, at on-demand prices, that the family's own plan pays for."""
        return commitment.instance_plans.get(tier.family, 0) / (tier.instance_ratio or np.inf)

    def beyond_own_plans(self, commitment: Commitment) -> Series:
        """Return the demand of each tier in each hour that its family's own plan does not cover."""
        demand, stacked = self._demands
        uncovered = demand.copy()
        for row, tier in enumerate(self.tiers):
            cover = self.covered_by_own_plan(tier, commitment)
            if cover:
                uncovered[row] = np.minimum(np.maximum(stacked[row] - cover, 0), demand[row])
        return uncovered

    def settle(self, commitment: Commitment) -> Settlement:
        """Apply the plans to each hour."""
        unpaid = self.beyond_own_plans(commitment)
        is_beyond_own_plan = unpaid > 0
        needed = np.zeros(len(self.fixed_spot))  # of the Compute plan, by the tiers so far
        compute_dollar_saves = np.zeros(len(self.fixed_spot))
        for row, tier in enumerate(self.tiers):
            if not tier.compute_ratio:
                continue
            needed += unpaid[row] * tier.compute_ratio
            lacking = np.maximum(needed - commitment.compute_plan, 0)
            unpaid[row] = np.minimum(lacking / tier.compute_ratio, unpaid[row])
            # One more dollar of the Compute plan would go to the best tier that it does not cover in full.
            compute_dollar_saves = np.maximum(compute_dollar_saves, (lacking > 0) * (tier.price / tier.compute_ratio))
        instance_savings = self._own_dollar_saves(is_beyond_own_plan, compute_dollar_saves)
        return Settlement(unpaid, instance_savings, float(compute_dollar_saves.sum()))

    def _own_dollar_saves(self, is_beyond_own_plan: Column, compute_dollar_saves: Series) -> dict[str, float]:
        """Return what one more dollar of each family's plan saves.

        It covers the family's best open tier, which was unpaid or held the Compute plan.
        """
        saves: dict[str, Column] = {}
        for tier, is_open in zip(self.tiers, is_beyond_own_plan, strict=True):
            if not tier.instance_ratio:
                continue
            worth = is_open * tier.price
            if tier.compute_ratio:
                worth = np.minimum(worth, compute_dollar_saves * tier.compute_ratio)
            saves[tier.family] = np.maximum(saves.get(tier.family, 0), worth / tier.instance_ratio)
        return {family: float(hourly.sum()) for family, hourly in saves.items()}


def in_order(tiers: Sequence[Tier]) -> list[Tier]:
    """Sort tiers by what a dollar of the Compute plan saves, the most first. Those with no Compute rate are last."""
    return sorted(tiers, key=lambda tier: (-tier.price / (tier.compute_ratio or np.inf), tier.family, -tier.price))


def use_of(hourly: Hourly, terms: Terms) -> HourlyUse:
    """Return the use over the whole period, with the plans' rates on these terms."""
    instance = _ratios(hourly, lambda instance_type: instance_type.instance_plan.get(str(terms.instance)))
    compute = _ratios(hourly, lambda instance_type: instance_type.compute_plan.get(str(terms.compute)))
    demands = [*((family, demand, 1.0) for family, demand in hourly.on_demand.items()), *hourly.movable_spot]
    tiers = [
        Tier(family, demand, price, instance.get(family), compute.get(family)) for family, demand, price in demands
    ]
    return HourlyUse(in_order(tiers), hourly.fixed_spot, hourly.period_hours)


def _ratios(hourly: Hourly, plan_rate: Callable[[InstanceType], float | None]) -> dict[str, float]:
    """Return each family's plan rate over its list price, weighted by use. Its sizes' discounts barely differ."""
    at_plan: dict[str, float] = defaultdict(float)
    at_list: dict[str, float] = defaultdict(float)
    for instance_type, value in hourly.value_by_type:
        rate = plan_rate(instance_type)
        if rate:
            at_plan[instance_type.family] += value * rate / instance_type.on_demand
            at_list[instance_type.family] += value
    return {family: cost / at_list[family] for family, cost in at_plan.items() if cost < at_list[family]}

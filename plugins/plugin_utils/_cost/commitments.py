"""The Savings Plan commitments that cost least.

A commitment is paid in every hour of the period. In each hour an EC2 Instance Savings Plan covers its own family.
The Compute Savings Plan then covers what is left, highest discount first, and the rest is on demand.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import highspy
import numpy as np

from .._common.errors import InsightError
from .._prices.model import HOURS_PER_YEAR, InstanceType, Term
from .models.hourly import Hourly, Series

_GAP = 1e-7
_MAX_ROUNDS = 5000


class Terms(NamedTuple):
    """The terms of the two kinds of plan."""

    instance: Term
    compute: Term

    def __str__(self) -> str:
        if self.instance == self.compute:
            return str(self.compute)
        return f"{self.instance} and {self.compute}"

    def lasting(self, years: int) -> "Terms":
        """The same payments, over another length."""
        return Terms(Term(years, self.instance.payment), Term(years, self.compute.payment))


class Family(NamedTuple):
    """`demand` is USD an hour at on-demand prices. A ratio is a plan's rate over that price, if it has one."""

    name: str
    demand: Series
    instance_ratio: float | None
    compute_ratio: float | None


@dataclass(frozen=True)
class Plan:
    """Commitments in USD an hour, for families in the order in which the Compute plan covers them."""

    families: Sequence[Family]
    period_hours: int
    instance_plans: Mapping[str, float]
    compute_plan: float

    @property
    def per_hour(self) -> float:
        """All the commitments together."""
        return sum(self.instance_plans.values()) + self.compute_plan

    def owed(self, terms: Terms) -> float:
        """What the commitments come to over their whole terms."""
        for_instance_plans = sum(self.instance_plans.values()) * terms.instance.years
        return (for_instance_plans + self.compute_plan * terms.compute.years) * HOURS_PER_YEAR

    def on_demand(self, use: float = 1) -> Series:
        """What is left to pay in each hour, if demand is `use` times what it was."""
        commitments = [self.instance_plans.get(family.name, 0) for family in self.families]
        return _Bill(self.families, use).settle(np.array([*commitments, self.compute_plan])).on_demand

    def cost(self, use: float = 1) -> float:
        """The commitments and what is left on demand, over the period."""
        return self.per_hour * self.period_hours + float(self.on_demand(use).sum())

    def covered_by_instance_plan(self, family: Family) -> float:
        """The hourly use of a family, at on-demand prices, that its own plan pays for."""
        return self.instance_plans.get(family.name, 0) / (family.instance_ratio or 1)

    @property
    def covered_per_hour(self) -> float:
        """The hourly use, at on-demand prices, that the commitments pay for in the families' usual mix."""
        covered = sum(map(self.covered_by_instance_plan, self.families))
        if not self.compute_plan:
            return covered
        at_list = at_plan = 0.0
        for family in self.families:
            if family.compute_ratio:
                at_list += float(family.demand.sum())
                at_plan += float(family.demand.sum()) * family.compute_ratio
        return covered + self.compute_plan * at_list / at_plan


class _Settlement(NamedTuple):
    on_demand: Series  # USD in each hour
    savings: Series  # what one more dollar an hour of each commitment would take off their sum


class _Bill:
    """Arrays have a row for each family and a column for each hour. Families with a Compute rate come first."""

    def __init__(self, families: Sequence[Family], use: float = 1) -> None:
        self.demand = np.zeros((0, 0))
        if families:
            self.demand = np.array([family.demand for family in families]) * use
        # The on-demand use that one dollar of a family's own plan covers.
        self.cover = 1 / np.array([family.instance_ratio or np.inf for family in families])
        self.compute_ratios = np.array([family.compute_ratio for family in families if family.compute_ratio])

    def settle(self, commitments: Series) -> _Settlement:
        """`commitments` are those for each family, and last that of the Compute plan."""
        instance_plans, compute_plan = commitments[:-1], commitments[-1]
        uncovered = np.maximum(self.demand - (instance_plans * self.cover)[:, None], 0)
        ratios = self.compute_ratios[:, None]
        eligible, ineligible = np.split(uncovered, [len(ratios)])
        compute_needed = np.cumsum(eligible * ratios, axis=0)
        unpaid = np.clip((compute_needed - compute_plan) / ratios, 0, eligible)

        # One more dollar of the Compute plan would go to the first family that it does not cover in full.
        first_not_covered = (compute_needed <= compute_plan).sum(axis=0)
        compute_dollar_saves = np.append(1 / self.compute_ratios, 0)[first_not_covered]
        # Use that a family's own plan takes over was on demand, or else frees some of the Compute plan.
        taking_over_saves = np.ones_like(uncovered)
        taking_over_saves[: len(ratios)] = np.minimum(ratios * compute_dollar_saves, 1)
        instance_savings = (taking_over_saves * (uncovered > 0)).sum(axis=1) * self.cover
        return _Settlement(
            on_demand=unpaid.sum(axis=0) + ineligible.sum(axis=0),
            savings=np.append(instance_savings, compute_dollar_saves.sum()),
        )

    def most_compute_needed(self) -> float:
        """The Compute plan that would cover the busiest hour on its own."""
        eligible = self.demand[: len(self.compute_ratios)]
        return float((eligible * self.compute_ratios[:, None]).sum(axis=0).max())


def families_for(hourly: Hourly, terms: Terms) -> list[Family]:
    """The demand of each family, with its plans' rates on these terms."""
    instance = _ratios(hourly, lambda instance_type: instance_type.instance_plan.get(str(terms.instance)))
    compute = _ratios(hourly, lambda instance_type: instance_type.compute_plan.get(str(terms.compute)))
    return [Family(name, demand, instance.get(name), compute.get(name)) for name, demand in hourly.on_demand.items()]


def _ratios(hourly: Hourly, plan_rate: Callable[[InstanceType], float | None]) -> dict[str, float]:
    """Discounts barely differ between a family's sizes, so each family has one, weighted by use."""
    at_plan: dict[str, float] = defaultdict(float)
    at_list: dict[str, float] = defaultdict(float)
    for offer, hours, cost in hourly.rented:
        rate = plan_rate(offer.instance_type)
        if rate and not offer.spot:
            at_plan[offer.instance_type.family] += rate * hours
            at_list[offer.instance_type.family] += cost
    return {name: cost / at_list[name] for name, cost in at_plan.items() if cost < at_list[name]}


def best_plan(families: Sequence[Family], period_hours: int) -> Plan:
    """The commitments with which the period costs least."""
    families = sorted(families, key=lambda family: (family.compute_ratio or np.inf, family.name))
    if not families:
        return Plan([], period_hours, {}, 0.0)
    bill = _Bill(families)
    # An instance plan is never worth more than it would be with no Compute plan beside it.
    limits = [_best_alone(family.demand, family.instance_ratio, period_hours) for family in families]
    limits.append(bill.most_compute_needed())
    *amounts, compute_plan = _cheapest_commitments(bill, np.array(limits), period_hours).tolist()
    instance_plans = {family.name: amount for family, amount in zip(families, amounts, strict=True) if amount}
    return Plan(families, period_hours, instance_plans, compute_plan)


def _cheapest_commitments(bill: _Bill, limits: Series, period_hours: int) -> Series:
    """The total is convex and piecewise linear in the commitments, so cutting planes find its minimum.

    Each trial adds a plane that lies under the total. The lowest point above all planes is the next trial.
    """
    scale = float(bill.demand.sum()) / period_hours or 1  # The solver works on figures near 1.
    count = len(limits)
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("primal_feasibility_tolerance", 1e-9)
    # The variables are the commitments, and last the total, which is minimised.
    solver.addVars(count + 1, np.zeros(count + 1), np.append(limits / scale, highspy.kHighsInf))
    solver.changeColCost(count, 1)
    best = trial = np.zeros(count)
    least_total = np.inf
    for _ in range(_MAX_ROUNDS):
        on_demand, savings = bill.settle(trial * scale)
        total = trial.sum() + on_demand.sum() / period_hours / scale
        if total < least_total - 1e-12:
            best, least_total = trial, total
        slopes = 1 - savings / period_hours
        solver.addRow(total - slopes @ trial, highspy.kHighsInf, count + 1, np.arange(count + 1), np.append(-slopes, 1))
        solver.run()
        *lowest_point, lower_bound = solver.getSolution().col_value
        if least_total - lower_bound <= _GAP:
            return np.where(best > _GAP, best * scale, 0.0)
        trial = np.maximum(lowest_point, 0)
    raise InsightError("The search for the best commitment did not settle. Allow fewer families in instance_prefixes.")


def _best_alone(demand: Series, ratio: float | None, period_hours: int) -> float:
    """A dollar of cover pays off if it is used in more than `ratio` of the hours."""
    if not ratio:
        return 0.0
    hours_to_pay_off = int(ratio * period_hours)
    if hours_to_pay_off >= len(demand):
        return 0.0
    busiest_first = np.sort(demand)[::-1]
    return float(busiest_first[hours_to_pay_off] * ratio)

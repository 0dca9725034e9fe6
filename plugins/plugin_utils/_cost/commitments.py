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
from .._prices.model import InstanceType, Term
from .hourly import Hourly, Series

_GAP = 1e-7
_MAX_ROUNDS = 5000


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
        return sum(self.instance_plans.values()) + self.compute_plan

    def on_demand(self, use: float = 1) -> Series:
        """What is left to pay in each hour, if demand is `use` times what it was."""
        commitments = np.array([*(self.instance_plans.get(each.name, 0) for each in self.families), self.compute_plan])
        return _Bill(self.families, use).left_to_pay(commitments)[0]

    def cost(self, use: float = 1) -> float:
        return self.per_hour * self.period_hours + float(self.on_demand(use).sum())

    @property
    def covered_per_hour(self) -> float:
        """The hourly use, at on-demand prices, that the commitments pay for in the families' usual mix."""
        covered = sum(self.instance_plans.get(each.name, 0) / (each.instance_ratio or 1) for each in self.families)
        mix = [(each.demand.sum(), each.compute_ratio) for each in self.families if each.compute_ratio]
        if self.compute_plan:
            covered += self.compute_plan * sum(use for use, _ in mix) / sum(use * ratio for use, ratio in mix)
        return float(covered)


class _Bill:
    def __init__(self, families: Sequence[Family], use: float = 1) -> None:
        self.demand = np.array([each.demand * use for each in families]) if families else np.zeros((0, 0))
        self.cover = np.array([1 / each.instance_ratio if each.instance_ratio else 0.0 for each in families])
        self.ratios = np.array([each.compute_ratio for each in families if each.compute_ratio])

    def left_to_pay(self, commitments: Series) -> tuple[Series, Series]:
        """Each hour's on-demand cost, and how much each commitment would lower their sum for one dollar more."""
        left = np.maximum(self.demand - (commitments[:-1] * self.cover)[:, None], 0)
        coverable, ratios = len(self.ratios), self.ratios[:, None]
        asked = np.cumsum(left[:coverable] * ratios, axis=0)
        unpaid = np.clip((asked - commitments[-1]) / ratios, 0, left[:coverable])
        # One more dollar of the Compute plan would go to the first family that it does not cover in full.
        worth = np.append(1 / self.ratios, 0)[(asked <= commitments[-1]).sum(axis=0)]
        freed = np.ones_like(left)
        freed[:coverable] = np.minimum(ratios * worth, 1)
        savings = np.append((freed * (left > 0)).sum(axis=1) * self.cover, worth.sum())
        return unpaid.sum(axis=0) + left[coverable:].sum(axis=0), savings


def families_for(hourly: Hourly, instance_term: Term, compute_term: Term) -> list[Family]:
    """Discounts barely differ between a family's sizes, so each family has one, weighted by use."""

    def ratios(rate_of: Callable[[InstanceType], float | None]) -> dict[str, float]:
        at_plan, at_list = defaultdict[str, float](float), defaultdict[str, float](float)
        for (kind, spot, _), hours in hourly.rented:
            if not spot and (rate := rate_of(kind)):
                at_plan[kind.family] += rate * hours
                at_list[kind.family] += kind.on_demand * hours
        return {name: cost / at_list[name] for name, cost in at_plan.items() if cost < at_list[name]}

    instance = ratios(lambda kind: kind.instance_plan.get(str(instance_term)))
    compute = ratios(lambda kind: kind.compute_plan.get(str(compute_term)))
    return [Family(name, demand, instance.get(name), compute.get(name)) for name, demand in hourly.on_demand.items()]


def best_plan(families: Sequence[Family], period_hours: int) -> Plan:
    """The total is convex and piecewise linear in the commitments, so cutting planes find its minimum."""
    families = sorted(families, key=lambda each: (each.compute_ratio or 2, each.name))
    if not families:
        return Plan([], period_hours, {}, 0.0)
    bill = _Bill(families)
    # An instance plan is never worth more than it would be with no Compute plan beside it.
    limits = [_best_alone(each.demand, each.instance_ratio, period_hours) for each in families]
    limits.append(float((bill.demand[: len(bill.ratios)] * bill.ratios[:, None]).sum(axis=0).max()))
    scale, count = float(bill.demand.sum()) / period_hours or 1, len(limits)  # The solver works on figures near 1.
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("primal_feasibility_tolerance", 1e-9)
    solver.addVars(count + 1, np.zeros(count + 1), np.append(np.array(limits) / scale, highspy.kHighsInf))
    solver.changeColCost(count, 1)
    best = trial = np.zeros(count)
    least = np.inf
    for _ in range(_MAX_ROUNDS):
        on_demand, savings = bill.left_to_pay(trial * scale)
        total, slopes = trial.sum() + on_demand.sum() / period_hours / scale, 1 - savings / period_hours
        if total < least - 1e-12:
            best, least = trial, total
        solver.addRow(total - slopes @ trial, highspy.kHighsInf, count + 1, np.arange(count + 1), np.append(-slopes, 1))
        solver.run()
        *point, bound = solver.getSolution().col_value
        if least - bound <= _GAP:
            *instance_plans, compute_plan = (float(each * scale) if each > _GAP else 0.0 for each in best)
            chosen = {each.name: amount for each, amount in zip(families, instance_plans, strict=True) if amount}
            return Plan(families, period_hours, chosen, compute_plan)
        trial = np.maximum(point, 0)
    raise InsightError("The search for the best commitment did not settle. Allow fewer families in instance_prefixes.")


def _best_alone(demand: Series, ratio: float | None, period_hours: int) -> float:
    """A dollar of cover pays off if it is used in more than `ratio` of the hours."""
    if not ratio or (rank := int(ratio * period_hours)) >= len(demand):
        return 0.0
    return float(-np.partition(-demand, rank)[rank] * ratio)

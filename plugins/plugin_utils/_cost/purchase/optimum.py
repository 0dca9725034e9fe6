"""Finds the commitment that costs least, and the one with the least worst regret that saves money in every case.

The regret of a commitment in one case is what it costs there beyond the best commitment for that case.

A bill is convex and piecewise linear in the commitments, so cutting planes find its minimum: each trial adds a plane
that lies under the bill, and the lowest point above all planes is the next trial.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import highspy
import numpy as np

from ..._common.errors import InsightError
from ..models.hourly import Series
from .bill import Commitment, HourlyUse, Terms
from .cases import Cases, Change

EXACT = 1e-7  # of the bill
_MAX_ROUNDS = 5000
_LEAST_RETURN = 0.02  # In every case, a recommended plan must save this share of what it commits.
_PENALTY = 50  # for each dollar by which it fails to

_Plane = tuple[float, Series]  # a value at a point, and its slopes
_SAMPLED_HOURS = 2400  # Plans are chosen on a sample of the hours, and then checked on all.
GAP = 3e-4
_SHRINK = 0.95
_SHORT_STEP = 0.4


class _Space:
    """Commitments as vectors: each family's own plan, and last the Compute plan."""

    def __init__(self, uses: Sequence[HourlyUse], terms: Terms, compute_only: bool) -> None:
        self._terms = terms
        limits: dict[str, float] = defaultdict(float)
        most_compute = 0.0
        for use in uses:
            for family, amount in _best_alone(use).items():
                limits[family] = max(limits[family], amount)
            needed = sum(tier.demand * (tier.compute_ratio or 0) for tier in use.tiers)
            most_compute = max(most_compute, float(np.max(needed, initial=0)))
        self._families = [] if compute_only else sorted(family for family in limits if limits[family])
        self.limits = np.array([*map(limits.get, self._families), most_compute])

    def commitment(self, point: Series) -> Commitment:
        *amounts, compute_plan = point.tolist()
        instance_plans = {family: amount for family, amount in zip(self._families, amounts, strict=True) if amount}
        return Commitment(self._terms, instance_plans, compute_plan)

    def bill(self, use: HourlyUse, point: Series) -> _Plane:
        """Return the bill in USD an hour at a point, and its slopes."""
        unpaid, instance_savings, compute_saving = use.settle(self.commitment(point))
        left_to_pay = use.prices @ unpaid.sum(axis=1) + use.fixed_spot.sum()
        savings = np.array([*(instance_savings.get(family, 0) for family in self._families), compute_saving])
        return float(point.sum() + left_to_pay / use.hours), 1 - savings / use.hours


def _best_alone(use: HourlyUse) -> dict[str, float]:
    """Return the best size of each family's plan with no Compute plan and no spot. It is never worth more."""
    demands: dict[str, Series] = {}
    ratios = {}
    for tier in use.tiers:
        if tier.instance_ratio:
            demands[tier.family] = demands.get(tier.family, 0) + tier.demand
            ratios[tier.family] = tier.instance_ratio
    amounts = {}
    for family, demand in demands.items():
        # A dollar of cover pays off if it is used in more than that share of the hours.
        hours_to_pay_off = int(ratios[family] * use.hours)
        if hours_to_pay_off < len(demand):
            amounts[family] = float(np.sort(demand)[::-1][hours_to_pay_off] * ratios[family])
    return amounts


def cheapest_commitment(use: HourlyUse, terms: Terms, compute_only: bool = False, gap: float = EXACT) -> Commitment:
    """Find the commitment with which the use costs least, to within `gap` of its cost."""
    if not use.tiers or not use.hours:
        return Commitment(terms)
    space = _Space([use], terms, compute_only)
    scale = use.cost() / use.hours
    return space.commitment(_minimum(lambda point: space.bill(use, point), space.limits, scale, gap))


def safest_commitment(
    uses: Sequence[HourlyUse], best_costs: Sequence[float], terms: Terms, compute_only: bool, gap: float
) -> Commitment:
    """Find the commitment that saves money on all the uses, and is least above the best cost in its worst case.

    The first uses are the cases, each with its best cost for an hour.
    """
    space = _Space(uses, terms, compute_only)
    plain_costs = [use.cost() / use.hours for use in uses]

    def worst_regret(point: Series) -> _Plane:
        bills = [space.bill(use, point) for use in uses]
        regrets = [(cost - best, slopes) for (cost, slopes), best in zip(bills, best_costs, strict=False)]
        value, slopes = max(regrets, key=lambda plane: plane[0])
        for (cost, cost_slopes), plain_cost in zip(bills, plain_costs, strict=True):
            loss = cost + _LEAST_RETURN * point.sum() - plain_cost
            if loss > 1e-9 * plain_cost:
                value += _PENALTY * loss
                slopes = slopes + _PENALTY * (cost_slopes + _LEAST_RETURN)
        return value, slopes

    return space.commitment(_minimum(worst_regret, space.limits, max(best_costs), gap))


def _minimum(function: Callable[[Series], _Plane], limits: Series, scale: float, gap: float) -> Series:
    """Find the lowest point of a convex function between 0 and the limits. The solver's unit is `scale`."""
    count = len(limits)
    if not scale or not limits.any():
        return np.zeros(count)
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("primal_feasibility_tolerance", 1e-9)
    # The variables are the commitments, and last the function's value.
    solver.addVars(count + 1, np.append(np.zeros(count), -1), np.append(limits / scale, highspy.kHighsInf))
    solver.changeColCost(count, 1)
    best = trial = np.zeros(count)
    least = np.inf
    for number in range(1, _MAX_ROUNDS):
        value, slopes = function(trial * scale)
        value /= scale
        if value < least - 1e-12:
            best, least = trial, value
        height = value - float(slopes @ trial)
        solver.addRow(height, highspy.kHighsInf, count + 1, np.arange(count + 1), np.append(-slopes, 1))
        solver.run()
        *lowest_point, lower_bound = solver.getSolution().col_value
        if least - lower_bound <= gap:
            return np.where(best > gap, best * scale, 0.0)
        trial = np.maximum(lowest_point, 0)
        if gap > GAP and number % 4:  # Far from the end, shorter steps take fewer rounds.
            trial = best + _SHORT_STEP * (trial - best)
    raise InsightError("The search for the best commitment did not settle. Allow fewer families in instance_prefixes.")


def sample_of(use: HourlyUse) -> HourlyUse:
    """Pick evenly spaced hours, by a step that falls on every hour of the day and every day of the week."""
    step = math.ceil(use.hours / _SAMPLED_HOURS)
    while math.gcd(step, 7 * 24) > 1:
        step += 1
    return use.changed(lambda series: series[::step], math.ceil(use.hours / step))


class CommitmentChooser:
    """The search for what to buy on the given terms, or on the same for one year, which is bought again each year."""

    def __init__(self, cases: Cases, low: Change, high: Change, terms: Terms, gap: float = GAP) -> None:
        self._gap = gap
        self._cases = cases
        self._changes = [low, Change(), high]
        # A plan saves least where use is low, its own rates are high, and spot is cheap.
        self._guards = [*self._changes, replace(low, plan_rates=high.plan_rates)]
        self._choices = list(dict.fromkeys([terms, terms.lasting(1)]))
        self._samples: dict[Terms, list[HourlyUse]] = {}
        self._best_costs = [math.inf] * len(self._changes)
        self._cheapest_if_likely: dict[Terms, Commitment] = {}
        for choice in self._choices:
            if choice != terms and not self._is_ever_cheaper(choice, terms):
                continue
            self._samples[choice] = [sample_of(cases.use(change, choice)) for change in self._guards]
            for number in range(len(self._changes)):
                use = self._samples[choice][number]
                cheapest = cheapest_commitment(use, choice, gap=gap)
                self._best_costs[number] = min(self._best_costs[number], use.cost(cheapest) / use.hours)
                if number == 1:
                    self._cheapest_if_likely[choice] = cheapest

    def _is_ever_cheaper(self, shorter: Terms, longer: Terms) -> bool:
        """Say whether some type in use has a lower rate on the shorter terms, as where it has none on the longer."""
        for change in self._changes:
            for each, _ in self._cases.hourly(change)[0].value_by_type:
                for rates, short, long in zip((each.instance_plan, each.compute_plan), shorter, longer, strict=True):
                    if rates.get(str(short), math.inf) < rates.get(str(long), math.inf):
                        return True
        return False

    def cheapest_if_likely(self) -> list[Commitment]:
        """Return what would cost least in the likely case, on each of the terms."""
        return [
            self._cheapest_if_likely.get(terms)
            or cheapest_commitment(sample_of(self._cases.use(Change(), terms)), terms, gap=self._gap)
            for terms in self._choices
        ]

    def safest(self, compute_only: bool = False) -> Commitment:
        """Return the commitment to recommend. It may be none."""
        candidates = []
        for terms, samples in self._samples.items():
            candidates.append(safest_commitment(samples, self._best_costs, terms, compute_only, self._gap))
        return self._without_loss(min(candidates, key=self._worst_regret))

    def _worst_regret(self, commitment: Commitment) -> float:
        uses = zip(self._samples[commitment.terms], self._best_costs, strict=False)
        return max(use.cost(commitment) / use.hours - best for use, best in uses)

    def _without_loss(self, commitment: Commitment) -> Commitment:
        """Round it down to what can be bought, and shrink it if the sample hid a loss."""
        uses = [self._cases.use(change, commitment.terms) for change in self._guards]
        commitment = _rounded_down(commitment, 1)
        while any(use.cost(commitment) > use.cost() for use in uses):
            commitment = _rounded_down(commitment, _SHRINK)
        return commitment


def _rounded_down(commitment: Commitment, factor: float) -> Commitment:
    """Scale each plan, and round it down to three figures and to the tenth of a cent in which AWS sells plans."""

    def rounded(amount: float) -> float:
        decimals = 2 - math.floor(math.log10(max(amount * factor, 0.1)))
        return float(round(math.floor(amount * factor * 10**decimals + 1e-6) / 10**decimals, 3))

    instance_plans = {family: rounded(amount) for family, amount in commitment.instance_plans.items()}
    bought = {family: amount for family, amount in instance_plans.items() if amount > 0}
    return Commitment(commitment.terms, bought, rounded(commitment.compute_plan))

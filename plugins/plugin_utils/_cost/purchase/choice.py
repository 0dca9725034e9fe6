"""Chooses the commitment with the least worst regret, among those that save money in every case.

The regret of a commitment in one case is what it costs there beyond the best commitment for that case.
"""

import math
from dataclasses import replace

from .assumptions import Change
from .bill import Commitment, HourlyUse, Terms
from .cases import Cases
from .optimum import cheapest_commitment, safest_commitment

_SAMPLED_HOURS = 2400  # Plans are chosen on a sample of the hours, and then checked on all.
_GAP = 3e-4
_SHRINK = 0.95


def sample_of(use: HourlyUse) -> HourlyUse:
    """Evenly spaced hours, by a step that falls on every hour of the day and every day of the week."""
    step = math.ceil(use.hours / _SAMPLED_HOURS)
    while math.gcd(step, 7 * 24) > 1:
        step += 1
    return use.changed(lambda series: series[::step], math.ceil(use.hours / step))


class CommitmentChooser:
    """It weighs the given terms, and the same for one year, which is taken to be bought again each year."""

    def __init__(self, cases: Cases, low: Change, high: Change, terms: Terms) -> None:
        self._cases = cases
        self._changes = [low, Change(), high]
        # A plan saves least where use is low, its own rates are high, and spot is cheap.
        self._guards = [*self._changes, replace(low, plan_rates=high.plan_rates)]
        self._samples: dict[Terms, list[HourlyUse]] = {}
        self._best_costs = [math.inf] * len(self._changes)
        self.cheapest_if_likely: list[Commitment] = []
        for choice in dict.fromkeys([terms, terms.lasting(1)]):
            self._samples[choice] = [sample_of(cases.use(change, choice)) for change in self._guards]
            for number in range(len(self._changes)):
                use = self._samples[choice][number]
                cheapest = cheapest_commitment(use, choice, gap=_GAP)
                self._best_costs[number] = min(self._best_costs[number], use.cost(cheapest) / use.hours)
                if number == 1:
                    self.cheapest_if_likely.append(cheapest)

    def safest(self, compute_only: bool = False) -> Commitment:
        """The commitment to recommend. It may be none."""
        candidates = []
        for terms, samples in self._samples.items():
            candidates.append(safest_commitment(samples, self._best_costs, terms, compute_only, _GAP))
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
    """To three figures, and to the tenth of a cent in which AWS sells plans."""

    def rounded(amount: float) -> float:
        decimals = 2 - math.floor(math.log10(max(amount * factor, 0.1)))
        return float(round(math.floor(amount * factor * 10**decimals + 1e-6) / 10**decimals, 3))

    instance_plans = {family: rounded(amount) for family, amount in commitment.instance_plans.items()}
    bought = {family: amount for family, amount in instance_plans.items() if amount > 0}
    return Commitment(commitment.terms, bought, rounded(commitment.compute_plan))

"""One recommendation with a range: what a year costs in a low, a likely and a high case, and what to commit to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..._prices.model import HOURS_PER_YEAR
from .bill import Commitment, HourlyUse, Terms
from .cases import Assumption, Cases, Change
from .optimum import GAP, CommitmentChooser, sample_of


class Range(NamedTuple):
    """The USD a year for the whole bill, in each case."""

    low: float
    likely: float
    high: float


class Purchase(NamedTuple):
    """One way to buy."""

    key: str
    commitment: Commitment
    per_year: Range


class PricedAssumption(NamedTuple):
    """The yearly cost of the recommended purchase, if only this assumption is off."""

    name: str
    text: str
    low_per_year: float
    high_per_year: float


@dataclass(frozen=True)
class Recommendation:
    """What to buy, and why. Yearly figures are means over `horizon_years`, with any growth."""

    purchase: Purchase
    without_plan: Purchase
    alternatives: list[Purchase]
    parts: dict[str, float]  # of the likely cost
    break_even_use: float | None  # the share of the likely use at which the plan saves nothing
    assumptions: list[PricedAssumption]  # the widest first
    horizon_years: int
    compute_per_year: float  # as the log has it: with no commitment and no growth
    covered_per_hour: float  # the use, at on-demand prices, that the plans pay for


@dataclass(frozen=True)
class Buyer:
    """The choice of what to buy in one region. Nothing is worked out before it is needed."""

    cases: Cases
    assumptions: Sequence[Assumption]
    terms: Terms
    may_commit: bool
    gap: float = GAP

    @cached_property
    def extremes(self) -> tuple[Change, Change]:
        """The low and the high case."""
        low = sum((assumption.low for assumption in self.assumptions), Change())
        return low, sum((assumption.high for assumption in self.assumptions), Change())

    @cached_property
    def chooser(self) -> CommitmentChooser | None:
        """The search, unless the log is too short to commit on, or no rate for a commitment is known."""
        if not (self.may_commit and self.has_rates):
            return None
        return CommitmentChooser(self.cases, *self.extremes, self.terms, self.gap)

    @cached_property
    def has_rates(self) -> bool:
        """Whether a commitment could cover any of the work."""
        on_demand = [each for each, _ in self.cases.hourly(Change())[0].value_by_type]
        return any(each.instance_plan or each.compute_plan for each in on_demand or self.cases.baseline.scenario.types)

    @cached_property
    def commitment(self) -> Commitment:
        """What to buy, which may be nothing."""
        return self.chooser.safest() if self.chooser else Commitment(self.terms)

    @cached_property
    def per_year(self) -> float:
        """The whole bill for a likely year, with that commitment."""
        return self.cases.per_year(Change(), self.commitment)


def recommend(buyer: Buyer, named: Commitment | None) -> Recommendation:
    """Price what to buy. `named` is a commitment of the user's, which is priced beside it."""
    cases, assumptions, terms, chooser, chosen = (
        buyer.cases,
        buyer.assumptions,
        buyer.terms,
        buyer.chooser,
        buyer.commitment,
    )
    likely, (low, high) = Change(), buyer.extremes

    def priced(key: str, commitment: Commitment) -> Purchase:
        costs = [cases.per_year(change, commitment) for change in (low, likely, high)]
        return Purchase(key, commitment, Range(min(costs), costs[1], max(costs)))

    alternatives = []
    if chooser:
        others = [("cheapest", commitment) for commitment in chooser.cheapest_if_likely()]
        if chosen.instance_plans:
            others.insert(0, ("compute_only", chooser.safest(compute_only=True)))
        alternatives = [priced(key, commitment) for key, commitment in others if commitment.per_hour]
    if named:
        alternatives.insert(0, priced("named", named))
    purchase = priced("recommended", chosen)
    ranked = [_priced(assumption, cases, purchase) for assumption in assumptions]
    ranked.sort(key=lambda assumption: assumption.low_per_year - assumption.high_per_year)
    logged = cases.logged_use(likely, chosen.terms)
    return Recommendation(
        purchase=purchase._replace(per_year=_widened(purchase.per_year, ranked)),
        without_plan=priced("none", Commitment(terms)),
        alternatives=alternatives,
        parts=cases.parts(likely, chosen),
        break_even_use=_break_even_use(cases.use(likely, chosen.terms), chosen),
        assumptions=ranked,
        horizon_years=cases.years,
        compute_per_year=logged.cost() / logged.hours * HOURS_PER_YEAR,
        covered_per_hour=_covered_per_hour(logged, chosen),
    )


def _priced(assumption: Assumption, cases: Cases, purchase: Purchase) -> PricedAssumption:
    costs = [purchase.per_year.likely]
    for change in (assumption.low, assumption.high):
        if change != Change():
            costs.append(cases.per_year(change, purchase.commitment))
    return PricedAssumption(assumption.name, assumption.text, min(costs), max(costs))


def _widened(per_year: Range, assumptions: Sequence[PricedAssumption]) -> Range:
    """Widen the range to hold each assumption's own. They can work against each other when all are changed."""
    low = min([per_year.low, *(assumption.low_per_year for assumption in assumptions)])
    high = max([per_year.high, *(assumption.high_per_year for assumption in assumptions)])
    return Range(low, per_year.likely, high)


def _break_even_use(use: HourlyUse, commitment: Commitment) -> float | None:
    if not commitment.per_hour:
        return None
    sample = sample_of(use)
    loses, pays = 0.0, 1.0
    for _ in range(12):
        middle = (loses + pays) / 2
        scaled = sample.times(middle)
        if scaled.cost(commitment) > scaled.cost():
            loses = middle
        else:
            pays = middle
    return pays


def _covered_per_hour(use: HourlyUse, commitment: Commitment) -> float:
    """Return the on-demand cost an hour that the commitment covers, with the families in their usual mix."""
    own_plans = {tier.family: use.covered_by_own_plan(tier, commitment) for tier in use.tiers}
    eligible = [(float(tier.demand.sum()), tier.compute_ratio) for tier in use.tiers if tier.compute_ratio]
    at_list = sum(usd for usd, _ in eligible)
    at_plan = sum(usd * ratio for usd, ratio in eligible)
    return sum(own_plans.values()) + commitment.compute_plan * at_list / (at_plan or 1)

"""Prices each way to spend less over the period, beside the baseline. The result calls such a way a lever."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._common.formatting import first_few, percent
from .._prices.matching import usual_families
from .._prices.model import Catalog
from .._totals.usage import HEADROOM
from .models import Outcome, PerJobOutcome
from .models.hourly import Series
from .purchase.bill import Commitment, HourlyUse
from .scenario import Scenario


class Lever(NamedTuple):
    """One way to spend less, its cost over the period, and what that rests on."""

    key: str
    title: str
    total: float | None  # None where it cannot be priced
    assumption: str
    with_commitment: float | None = None  # for a region


class Levers:
    """The pricing of ways to spend less. Each is the per-job outcome of a changed scenario.

    A packed baseline changes in the same proportion as the per-job one, since packing again would be slow.
    """

    def __init__(self, baseline: Outcome, catalog: Catalog) -> None:
        self._baseline = baseline
        self._scenario = baseline.scenario
        self._per_job = baseline.per_job
        self._catalog = catalog

    def purchase_options(self, spot_allowance: float) -> list[Lever]:
        """Price the work with no spot, and with spot for everything."""
        rework = f"at least {percent(spot_allowance)} of spot time is lost to interruptions and run again"
        on_demand = self._outcome(replace(self._scenario, spot_for="none"))
        all_spot = self._outcome(replace(self._scenario, spot_for="all", spot_rework=spot_allowance))
        return [
            Lever("all_on_demand", "All on demand", self._total(on_demand), "No spot and no commitment."),
            Lever(
                "all_spot",
                "Spot for all jobs, with interruptions",
                self._total(all_spot),
                f"Spot capacity is always there, long jobs can be run again, and {rework}.",
            ),
        ]

    def right_sizing(self, waste: float, measured_share: float) -> Lever:
        """Price the baseline without its waste."""
        title = "Right-sizing to measured use"
        if not measured_share:
            return Lever("right_sizing", title, None, "The logs hold no measured CPU or memory use.")
        assumption = (
            f"Each job asks for {HEADROOM:g} times its average cores and peak memory, and takes no longer. "
            f"Use was measured for {percent(measured_share)} of the cost."
        )
        return Lever("right_sizing", title, self._baseline.total - waste, assumption)

    def graviton(self) -> Lever:
        """Price the same jobs on AWS's own Arm processors."""
        assumption = "The software runs on Arm. Where no CPU is known, a Graviton core is as fast as the old one."
        scenario = self._on_architecture("arm64")
        return self._moved("graviton", "Graviton", self._outcome(scenario) if scenario.types else None, assumption)

    def combined(self, spot_allowance: float) -> Lever:
        """Price spot for all, right-sizing and Graviton at once, since their savings do not add up."""
        scenario = self._on_architecture("any")
        if not scenario.types:
            scenario = self._scenario
        outcome = self._outcome(replace(scenario, spot_for="all", spot_rework=spot_allowance, right_sized=True))
        after = self._baseline.runs.db.value(f"""
            select total(least({outcome.cost_column}, run.cost))
            from {self._per_job.placements} run {outcome.join_offers} where run.cost is not null
        """)
        total = self._baseline.total * (after or 0) / (self._per_job.total or 1)
        return Lever("combined", "Spot, right-sizing and Graviton together", total, "All that those three assume.")

    def _on_architecture(self, architecture: str) -> Scenario:
        families = None
        if self._scenario.is_realistic:
            families = usual_families(self._catalog, self._scenario.prices.region)
        rules = replace(self._scenario.rules, architecture=architecture, prefixes=None, families=families)
        return replace(self._scenario, rules=rules)

    def regions(self, use: HourlyUse, commitment: Commitment) -> list[Lever]:
        """Price the same jobs in each other region. The cheapest with a commitment comes first."""
        rules = self._scenario.rules
        if self._scenario.is_realistic:
            rules = replace(rules, families=frozenset(instance_type.family for instance_type in self._scenario.types))
        unpaid = use.settle(commitment).unpaid.sum(axis=1) * use.prices
        on_spot = float(unpaid[use.prices < 1].sum() + use.fixed_spot.sum())
        home_bill = np.array([commitment.per_hour * use.hours, unpaid[use.prices == 1].sum(), on_spot])
        home_levels = self._price_levels(self._per_job, commitment)
        rented_here = {rented.instance_type.name for rented in self._per_job.rented}
        levers = []
        for region, prices in self._catalog.items():
            if region == self._scenario.prices.region:
                continue
            scenario = replace(self._scenario, list_prices=prices, rules=rules)
            outcome = self._outcome(scenario) if scenario.types else None
            assumption = f"{prices.description}."
            lacking = sorted(rented_here - {instance_type.name for instance_type in prices.types})
            if lacking:
                assumption += f" Its list lacks {first_few(lacking)}, so that work is priced on other types."
            lever = self._moved(f"region:{region}", region, outcome, assumption)
            if outcome and lever.total is not None:
                # Plans there cover the same work, so each part of the bill moves with that region's prices.
                ratios = np.divide(
                    self._price_levels(outcome, commitment), home_levels, np.ones(3), where=home_levels > 0
                )
                lever = lever._replace(with_commitment=float(home_bill @ ratios))
            levers.append(lever)
        return sorted(levers, key=lambda lever: (lever.total is None, lever.with_commitment, lever.key))

    def _price_levels(self, outcome: PerJobOutcome, commitment: Commitment) -> Series:
        """Price the baseline's on-demand work at plan rates and at list rates, and its spot work."""
        home = self._per_job
        at_plan_rates = np.where(
            outcome.offers.is_priced, _at_plan_rates(outcome, commitment), _at_plan_rates(home, commitment)
        )
        costs = self._costs(outcome)
        is_spot = home.offers.spot
        return np.array([at_plan_rates[home.offers.is_priced].sum(), costs[~is_spot].sum(), costs[is_spot].sum()])

    def _moved(self, key: str, title: str, outcome: PerJobOutcome | None, assumption: str) -> Lever:
        if outcome is None or not outcome.offers.is_priced.any():
            return Lever(key, title, None, "No instance type there holds these jobs.")
        staying = self._per_job.costs[~outcome.offers.is_priced].sum()
        if staying:
            share = percent(staying / self._per_job.total, 1)
            assumption += f" Jobs that fit no type there, {share} of the cost, keep their baseline price."
        return Lever(key, title, self._total(outcome), assumption)

    def _outcome(self, scenario: Scenario) -> PerJobOutcome:
        return PerJobOutcome(self._baseline.runs, scenario)

    def _costs(self, outcome: PerJobOutcome) -> Series:
        """Return the cost of each request. One that the outcome cannot place keeps its baseline cost."""
        return np.where(outcome.offers.is_priced & self._per_job.offers.is_priced, outcome.costs, self._per_job.costs)

    def _total(self, outcome: PerJobOutcome) -> float:
        return float(self._baseline.total * self._costs(outcome).sum() / (self._per_job.total or 1))


def _at_plan_rates(outcome: PerJobOutcome, commitment: Commitment) -> Series:
    """Return what each request's work would cost under a plan."""
    offers = outcome.on_demand_offers or outcome.offers
    rates = []
    for instance_type in outcome.scenario.types:
        own_rate = instance_type.instance_plan.get(str(commitment.terms.instance))
        compute_rate = instance_type.compute_plan.get(str(commitment.terms.compute))
        if commitment.instance_plans and own_rate:
            rates.append(own_rate)
        else:
            rates.append(compute_rate or instance_type.on_demand)
    hours = offers.instances * outcome.requests.seconds / offers.speed / 3600
    return np.asarray(np.array(rates)[offers.type_number] * hours)

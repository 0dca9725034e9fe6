"""Prices each way to spend less over the period, beside the baseline. The result calls such a way a lever."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._common.formatting import percent
from .._totals.usage import HEADROOM
from .models import Outcome, PerJobOutcome
from .models.hourly import Series
from .scenario import Scenario
from .settings import PriceSettings


class Lever(NamedTuple):
    """One way to spend less, its cost over the period, and what that rests on."""

    key: str
    title: str
    total: float | None  # None where it cannot be priced
    assumption: str


class Levers:
    """The pricing of ways to spend less. Each is the per-job outcome of a changed scenario.

    A packed baseline changes in the same proportion as the per-job one, since packing again would be slow.
    """

    def __init__(self, baseline: Outcome, settings: PriceSettings) -> None:
        self._baseline = baseline
        self._scenario = baseline.scenario
        self._per_job = baseline.per_job
        self._settings = settings
        self._arm = baseline.scenario.prices.provider.arm

    def purchase_options(self, spot_allowance: float) -> list[Lever]:
        """Price the work with no spot, and with spot for all that can bear it."""
        rework = f"at least {percent(spot_allowance)} of spot time is lost to interruptions and run again"
        on_demand = self._outcome(self._scenario.changed(spot_for="none"))
        all_spot = self._outcome(self._scenario.changed(spot_for="all", spot_rework=spot_allowance))
        return [
            Lever("all_on_demand", "All on demand", self._total(on_demand), "No spot and no commitment."),
            Lever(
                "all_spot",
                "Spot for all but MPI jobs",
                self._total(all_spot),
                f"Spot capacity is always there, long jobs of one node can be run again, and {rework}.",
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
        """Price the same jobs on the provider's Arm processors."""
        assumption = "The software runs on Arm. Where no CPU is known, such a core is as fast as the old one."
        scenario = self._on_architecture("arm64")
        return self._moved("graviton", self._arm, self._outcome(scenario) if scenario.types else None, assumption)

    def combined(self, spot_allowance: float) -> Lever:
        """Price spot for all, right-sizing and Arm at once, since their savings do not add up."""
        scenario = self._on_architecture("any")
        if not scenario.types:
            scenario = self._scenario
        outcome = self._outcome(replace(scenario, spot_for="all", spot_rework=spot_allowance, right_sized=True))
        after = self._baseline.runs.db.value(f"""
            select total(least({outcome.cost_column}, run.cost))
            from {self._per_job.placements} run {outcome.join_offers} where run.cost is not null
        """)
        total = self._baseline.total * (after or 0) / (self._per_job.total or 1)
        return Lever("combined", f"Spot, right-sizing and {self._arm} together", total, "All that those three assume.")

    def _on_architecture(self, architecture: str) -> Scenario:
        families = None
        if self._scenario.is_realistic:
            families = self._settings.usual_families(self._scenario.prices.region)
        rules = replace(self._scenario.rules, architecture=architecture, prefixes=None, families=families)
        return replace(self._scenario, rules=rules)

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

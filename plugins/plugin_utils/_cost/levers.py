"""What each way to spend less would cost, one at a time, beside the baseline."""

from dataclasses import replace
from typing import NamedTuple

from .._common.formatting import percent
from .._prices.model import Catalog
from .commitments import Plan, Terms
from .models import Outcome, PerJobOutcome
from .models.requests import HEADROOM
from .scenario import Scenario


class Lever(NamedTuple):
    """One way to buy, its cost over the period, and what that rests on."""

    key: str
    title: str
    total: float | None  # None where it cannot be priced
    assumption: str


class Levers:
    """Each lever is the per-job outcome of a changed scenario.

    A packed baseline changes in the same proportion as the per-job one, since packing again would be slow.
    """

    def __init__(self, baseline: Outcome) -> None:
        self._baseline = baseline
        self._scenario = baseline.scenario
        self._per_job = PerJobOutcome(baseline.runs, baseline.scenario)

    def purchase_options(self, spot_allowance: float) -> list[Lever]:
        """No spot, spot with its interruptions, and spot for everything."""
        rework = f"{percent(spot_allowance)} of spot time is lost to interruptions and run again"
        on_demand = self._outcome(replace(self._scenario, spot_for="none"))
        all_spot = self._outcome(replace(self._scenario, spot_for="all", spot_rework=spot_allowance))
        return [
            Lever("all_on_demand", "All on demand", self._total(on_demand), "No spot and no commitment."),
            Lever(
                "spot_with_interruptions",
                "Spot for short jobs, with interruptions",
                self._baseline.total + self._baseline.hourly.cost(spot=True) * spot_allowance,
                f"As the baseline, and {rework}.",
            ),
            Lever(
                "all_spot",
                "Spot for all jobs, with interruptions",
                self._total(all_spot),
                f"Spot capacity is always there, long jobs can restart from checkpoints, and {rework}.",
            ),
        ]

    def commitment(self, plan: Plan, terms: Terms) -> Lever:
        """The baseline under a plan."""
        total = plan.cost() + self._baseline.hourly.cost(spot=True)
        assumption = f"Savings Plans, {terms}. Use stays as it was for the whole term."
        return Lever("commitment", "The best commitment", total, assumption)

    def right_sizing(self, waste: float, measured_share: float) -> Lever:
        """The baseline without its waste."""
        title = "Right-sizing to measured use"
        if not measured_share:
            return Lever("right_sizing", title, None, "The logs hold no measured CPU or memory use.")
        assumption = (
            f"Each job asks for {HEADROOM:g} times its average cores and peak memory, and takes no longer. "
            f"Use was measured for {percent(measured_share)} of the cost."
        )
        return Lever("right_sizing", title, self._baseline.total - waste, assumption)

    def graviton(self) -> Lever:
        """The same jobs on AWS's own Arm processors."""
        rules = replace(self._scenario.rules, architecture="arm64", prefixes=None)
        assumption = "The software runs on Arm, and a Graviton core is as fast as the core that it replaces."
        return self._moved("graviton", "Graviton", replace(self._scenario, rules=rules), assumption)

    def regions(self, catalog: Catalog) -> list[Lever]:
        """The same jobs in each other region of the catalog, cheapest first."""
        levers = []
        for region, prices in catalog.items():
            if region != self._scenario.prices.region:
                scenario = replace(self._scenario, list_prices=prices)
                levers.append(self._moved(f"region:{region}", region, scenario, f"{prices.description}."))
        return sorted(levers, key=lambda lever: (lever.total is None, lever.total, lever.key))

    def _moved(self, key: str, title: str, scenario: Scenario, assumption: str) -> Lever:
        outcome = self._outcome(scenario)
        if not outcome.costs:
            return Lever(key, title, None, "No instance type there holds these jobs.")
        costs = self._per_job.costs
        staying = sum(cost for request, cost in costs.items() if request not in outcome.costs)
        if staying:
            share = percent(staying / sum(costs.values()), 1)
            assumption += f" Jobs that fit no type there, {share} of the cost, keep their baseline price."
        return Lever(key, title, self._total(outcome), assumption)

    def _outcome(self, scenario: Scenario) -> PerJobOutcome:
        return PerJobOutcome(self._baseline.runs, scenario)

    def _total(self, outcome: PerJobOutcome) -> float:
        """Of the runs that the baseline prices. Those that the outcome cannot place keep their cost."""
        before = sum(self._per_job.costs.values())
        after = sum(outcome.costs.get(request, cost) for request, cost in self._per_job.costs.items())
        return self._baseline.total * after / (before or 1)

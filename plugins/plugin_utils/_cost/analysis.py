"""From the runs and the settings to everything that the views show."""

from dataclasses import dataclass

from .._prices.model import PriceList
from .._totals.model import Totals
from .breakdowns import Breakdowns, break_down
from .histogram import Histogram, histogram_of
from .levers import Lever, Levers
from .models import Outcome
from .notices import fleet_notices, notices_of
from .purchase.assumptions import assumptions_of
from .purchase.bill import Commitment, HourlyUse, use_of
from .purchase.cases import Cases
from .purchase.optimum import cheapest_commitment
from .purchase.recommendation import Recommendation, recommend
from .settings import CostSettings
from .window import Window, complete_window


@dataclass(frozen=True)
class Analysis:
    """What the views show. Costs are over the whole period, but for the recommendation's."""

    settings: CostSettings
    totals: Totals
    baseline: Outcome  # with no commitment
    histogram: Histogram
    breakdowns: Breakdowns
    use: HourlyUse
    cheapest_plan: Commitment  # on the configured terms
    compute_only_plan: Commitment
    window: Window
    recommendation: Recommendation | None  # None if nothing is priced
    levers: list[Lever]
    regions: list[Lever]
    notices: list[str]

    @property
    def prices(self) -> PriceList:
        """The prices of the baseline."""
        return self.baseline.scenario.prices

    @property
    def plan(self) -> Commitment:
        """The user's commitment, or else the cheapest."""
        return self.settings.commitment or self.cheapest_plan

    @property
    def utilization(self) -> float | None:
        """The share of the cluster's cores that jobs held, if there is a census.

        If the jobs outgrew every description of the cluster, it is of the described cores, beside a notice.
        """
        if not self.settings.fleet:
            return None
        size, utilization = self.totals.size, self.totals.utilization()
        if size.is_known or utilization is None:
            return utilization
        return utilization * size.cores / size.described.cores if size.described else None

    def per_year(self, total: float | None) -> float | None:
        """Scale a cost over the period to a year at the pace of the complete window."""
        if total is None or not self.recommendation:
            return None
        return total / self.baseline.total * self.recommendation.compute_per_year

    def rented_hours(self, spot: bool) -> float:
        """Add up the period's instance-hours, on spot or on demand."""
        return sum((use.hours for use in self.baseline.rented if use.spot == spot), 0.0)

    @property
    def instance_utilization(self) -> float | None:
        """The share of the rented core-hours that jobs hold."""
        capacity = self.baseline.scenario.rules.capacity
        rented = sum(use.hours * capacity(use.instance_type).cores for use in self.baseline.rented)
        if not rented:
            return None
        return float(self.breakdowns.overall["held_core_seconds"] / 3600 / rented)

    @property
    def like_for_like(self) -> float | None:
        """The cost of one on-demand instance for each node of the census, through the whole period."""
        fleet = self.settings.fleet
        return fleet and fleet.usd_per_hour * self.baseline.hourly.period_hours


def analyse(totals: Totals, baseline: Outcome, settings: CostSettings) -> Analysis:
    """Find what to buy for the baseline, price the levers, and sum up the runs."""
    history, pricing = totals.history, settings.pricing
    levers = Levers(baseline, pricing.catalog)
    breakdowns = break_down(baseline, totals.months)
    window = complete_window(history.runs, history.gaps)
    use = use_of(baseline.hourly, pricing.terms)
    cheapest = cheapest_commitment(use, pricing.terms)
    notices = [*history.records.warnings, *totals.site.notices]
    notices += notices_of(baseline.per_job, breakdowns.overall, baseline.hourly, use, window)
    if settings.fleet:
        notices += [*totals.size.notices, *fleet_notices(settings.fleet, totals)]
    recommendation = None
    if baseline.total and window.days:
        years = max(term.years for term in pricing.terms)
        cases = Cases(baseline, window, years, pricing.growth_per_year, pricing.other_costs)
        assumptions = list(assumptions_of(baseline.per_job, pricing.given_options))
        recommendation = recommend(cases, assumptions, pricing.terms, window, settings.commitment)
    return Analysis(
        settings=settings,
        totals=totals,
        baseline=baseline,
        histogram=histogram_of(history.runs, settings.bins),
        breakdowns=breakdowns,
        use=use,
        cheapest_plan=cheapest,
        compute_only_plan=cheapest_commitment(use, pricing.terms, compute_only=True),
        window=window,
        recommendation=recommendation,
        levers=[
            *levers.purchase_options(pricing.spot_allowance),
            levers.right_sizing(breakdowns.overall["right_sizing"] or 0, breakdowns.overall["measured_share"]),
            levers.graviton(),
            levers.combined(pricing.spot_allowance),
        ],
        regions=levers.regions(use, cheapest),
        notices=notices,
    )

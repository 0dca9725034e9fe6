"""From the runs and the settings to everything that the views show."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .._jobs.history import RecordCounts
from .._prices.model import PriceList
from .._totals.model import Totals
from .breakdowns import Breakdowns, break_down
from .histogram import Bins, Histogram, histogram_of
from .levers import Lever, Levers
from .models import Outcome
from .models.hourly import Hourly, Series
from .models.outcome import Rented
from .node_prices import Fleet
from .notices import fleet_notices, notices_of
from .purchase.assumptions import assumptions_of
from .purchase.bill import Commitment, Use, use_of
from .purchase.cases import Cases
from .purchase.optimum import cheapest_commitment
from .purchase.recommendation import Recommendation, recommend
from .settings import Settings
from .window import Window, complete_window


class Plan(NamedTuple):
    """A commitment, and the use over the whole period that it is held against."""

    commitment: Commitment
    use: Use

    def cost(self) -> float:
        """Return the USD over the period, spot included."""
        return self.use.cost(self.commitment)


class Comparisons(NamedTuple):
    """What job_cost's own options add to the report."""

    bins: Bins
    commitment: Commitment | None
    fleet: Fleet | None
    on_premises_usd_per_month: float | None


@dataclass(frozen=True)
class Analysis:
    """Plain figures: the views need no database. Costs are over the whole period, but for the recommendation's."""

    settings: Settings
    records: RecordCounts
    timezone: str
    log_timezones: list[str]  # in which times without a zone were read
    usage: dict[str, Any]
    histogram: Histogram
    breakdowns: Breakdowns
    total: float  # with no commitment
    spot_cost: float
    hourly: Hourly
    hourly_core_hours: Series
    rented: list[Rented]
    plan: Plan  # the user's, or else the cheapest on the configured terms
    cheapest_plan: Plan
    compute_only_plan: Plan
    window: Window
    recommendation: Recommendation | None  # None if nothing is priced
    peak_vcpus: dict[str, dict[str, int]] | None
    fleet: Fleet | None
    utilization: float | None  # of the cluster, if there is a census
    on_premises_usd_per_month: float | None
    levers: list[Lever]
    regions: list[Lever]
    notices: list[str]

    @property
    def prices(self) -> PriceList:
        """The prices of the baseline."""
        return self.settings.scenario.prices

    def per_year(self, total: float | None) -> float | None:
        """Scale a cost over the period to a year at the pace of the complete window."""
        if total is None or not self.recommendation:
            return None
        return total / self.total * self.recommendation.compute_per_year

    def rented_hours(self, spot: bool) -> float:
        """Add up the period's instance-hours, on spot or on demand."""
        return sum((use.hours for use in self.rented if use.spot == spot), 0.0)

    @property
    def instance_utilization(self) -> float | None:
        """The share of the rented core-hours that jobs hold."""
        capacity = self.settings.scenario.rules.capacity
        rented = sum(use.hours * capacity(use.instance_type).cores for use in self.rented)
        if not rented:
            return None
        return float(self.breakdowns.overall["held_core_seconds"] / 3600 / rented)

    @property
    def like_for_like(self) -> float | None:
        """The cost of one on-demand instance for each node of the census, through the whole period."""
        return self.fleet and self.fleet.usd_per_hour * self.hourly.period_hours


def analyse(totals: Totals, baseline: Outcome, settings: Settings, comparisons: Comparisons) -> Analysis:
    """Find what to buy for the baseline, price the levers, and sum up the runs."""
    history, fleet = totals.history, comparisons.fleet
    levers = Levers(baseline, settings.catalog)
    breakdowns = break_down(baseline, totals.months)
    window = complete_window(history.runs, history.gaps)
    use = use_of(baseline.hourly, settings.terms)
    cheapest = cheapest_commitment(use, settings.terms)
    notices = [*history.records.warnings, *totals.site.notices]
    notices += notices_of(baseline.per_job, breakdowns.overall, baseline.hourly, use, window)
    if fleet:
        notices += [*totals.size.notices, *fleet_notices(fleet, totals)]
    return Analysis(
        settings=settings,
        records=history.records,
        timezone=totals.site.timezone,
        log_timezones=sorted({source.timezone for source in history.logs.sources}),
        usage=totals.usage,
        histogram=histogram_of(history.runs, comparisons.bins),
        breakdowns=breakdowns,
        total=baseline.total,
        spot_cost=baseline.spot_cost,
        hourly=baseline.hourly,
        hourly_core_hours=baseline.hourly_core_hours(),
        rented=baseline.rented(),
        plan=Plan(comparisons.commitment or cheapest, use),
        cheapest_plan=Plan(cheapest, use),
        compute_only_plan=Plan(cheapest_commitment(use, settings.terms, compute_only=True), use),
        window=window,
        recommendation=_recommendation(baseline, settings, window, comparisons.commitment),
        peak_vcpus=baseline.peak_vcpus(),
        fleet=fleet,
        utilization=_utilization(totals) if fleet else None,
        on_premises_usd_per_month=comparisons.on_premises_usd_per_month,
        levers=[
            *levers.purchase_options(settings.spot_allowance),
            levers.right_sizing(breakdowns.overall["right_sizing"] or 0, breakdowns.overall["measured_share"]),
            levers.graviton(),
            levers.combined(settings.spot_allowance),
        ],
        regions=levers.regions(use, cheapest),
        notices=notices,
    )


def _utilization(totals: Totals) -> float | None:
    """If the jobs outgrew every description of the cluster, it is of the described cores, beside a notice."""
    size, utilization = totals.size, totals.utilization()
    if size.is_known or utilization is None:
        return utilization
    return size.described and utilization * size.cores / size.described.cores


def _recommendation(
    baseline: Outcome, settings: Settings, window: Window, named: Commitment | None
) -> Recommendation | None:
    if not baseline.total or not window.days:
        return None
    years = max(term.years for term in settings.terms)
    cases = Cases(baseline, window, years, settings.growth_per_year, settings.other_costs)
    return recommend(
        cases, list(assumptions_of(baseline.per_job, settings.given_options)), settings.terms, window, named
    )

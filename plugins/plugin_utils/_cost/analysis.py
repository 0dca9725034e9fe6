"""From the runs and the settings to everything that the views show."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._jobs.history import History, RecordCounts
from .._jobs.pseudonyms import disguise_of
from .._prices.model import HOURS_PER_MONTH, Catalog, PriceList
from .._usage.histogram import Bins, Histogram, histogram_of
from .._usage.totals import usage_of
from .breakdowns import Breakdowns, break_down
from .levers import Lever, Levers
from .like_for_like import LikeForLike, like_for_like
from .models import Outcome
from .models.hourly import Hourly, Series
from .models.outcome import Rented
from .node_prices import Fleet
from .notices import notices_of
from .purchase.assumptions import assumptions_of
from .purchase.bill import Commitment, Terms, Use, use_of
from .purchase.cases import Cases
from .purchase.optimum import cheapest_commitment
from .purchase.recommendation import Recommendation, recommend
from .settings import Settings
from .window import Window, complete_window


class Plan(NamedTuple):
    """A commitment, and the use over the whole period that it is held against."""

    commitment: Commitment
    use: Use

    def cost(self, use: float = 1) -> float:
        """USD over the period, spot included, if use is that many times what it was."""
        return self.use.times(use).cost(self.commitment)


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
    timezones: list[str]
    usage: dict[str, Any]
    histogram: Histogram
    breakdowns: Breakdowns
    total: float  # with no commitment
    spot_cost: float
    hourly: Hourly
    hourly_core_hours: Series
    rented: list[Rented]
    plan: Plan  # the user's, or else the cheapest on the configured terms
    plans: dict[Terms, Plan]  # the cheapest for the configured terms, and for one and three years
    compute_only_plan: Plan
    window: Window
    recommendation: Recommendation | None  # None if nothing is priced
    peak_vcpus: dict[str, dict[str, int]] | None
    census: LikeForLike | None
    on_premises_usd_per_month: float | None
    levers: list[Lever]
    regions: list[Lever]
    notices: list[str]

    @property
    def prices(self) -> PriceList:
        """Those of the baseline."""
        return self.settings.scenario.prices

    def per_year(self, total: float | None) -> float | None:
        """A cost of compute over the period, for a year at the pace of the complete window."""
        if total is None or not self.recommendation:
            return None
        return total / self.total * self.recommendation.compute_per_year

    def rented_hours(self, spot: bool) -> float:
        """Instance-hours over the period, on spot or on demand."""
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
    def extras(self) -> dict[str, float | None]:
        """Costs over the period that are not in its totals."""
        others = self.settings.other_costs
        months = self.hourly.period_hours / HOURS_PER_MONTH
        on_premises = self.on_premises_usd_per_month
        return {
            "ebs": others.ebs(float(self.hourly.instance_hours.sum())),
            "fixed": (others.fixed_usd_per_month or 0) * months,
            "on_premises": on_premises and on_premises * months,
        }


def analyse(
    history: History, baseline: Outcome, settings: Settings, catalog: Catalog, comparisons: Comparisons
) -> Analysis:
    """Find what to buy for the baseline, price the levers, and sum up the runs."""
    levers = Levers(baseline, catalog)
    with ThreadPoolExecutor() as threads:
        # DuckDB sums up the runs on the cores that the search for plans leaves idle.
        summing = threads.submit(break_down, baseline)
        window = complete_window(history.runs, history.gaps)
        plans = _cheapest_plans(baseline.hourly, settings.terms)
        cheapest = plans[settings.terms]
        use = cheapest.use
        compute_only = cheapest_commitment(use, settings.terms, compute_only=True)
        # By now the breakdown has listed the right-sized requests, which this would otherwise list again.
        combining = threads.submit(levers.combined, settings.spot_allowance)
        recommendation = _recommendation(baseline, settings, window, comparisons.commitment)
        purchase_options = levers.purchase_options(settings.spot_allowance)
        regions = levers.regions(use, cheapest.commitment)
        hourly_core_hours = baseline.hourly_core_hours()
    breakdowns = summing.result()
    usage = usage_of(history.runs)
    census = comparisons.fleet and like_for_like(comparisons.fleet, usage, baseline)
    notices = notices_of(baseline.per_job, breakdowns.overall, baseline.hourly, use, window)
    in_hindsight = f"Savings Plans, {settings.terms}. Use stays as it was for the whole term."
    return Analysis(
        settings=settings,
        records=history.records,
        timezones=history.timezones,
        usage=disguise_of(history.runs.db).usage(usage),
        histogram=histogram_of(history.runs, comparisons.bins),
        breakdowns=breakdowns,
        total=baseline.total,
        spot_cost=baseline.spot_cost,
        hourly=baseline.hourly,
        hourly_core_hours=hourly_core_hours,
        rented=baseline.rented(),
        plan=Plan(comparisons.commitment or cheapest.commitment, use),
        plans=plans,
        compute_only_plan=Plan(compute_only, use),
        window=window,
        recommendation=recommendation,
        peak_vcpus=baseline.peak_vcpus(),
        census=census,
        on_premises_usd_per_month=comparisons.on_premises_usd_per_month,
        levers=[
            *purchase_options,
            Lever("commitment", "The best commitment in hindsight", cheapest.cost(), in_hindsight),
            levers.right_sizing(breakdowns.overall["right_sizing"] or 0, breakdowns.overall["measured_share"]),
            levers.graviton(),
            combining.result(),
        ],
        regions=regions,
        notices=[*history.records.warnings, *notices, *(census.warnings() if census else ())],
    )


def _cheapest_plans(hourly: Hourly, configured: Terms) -> dict[Terms, Plan]:
    plans = {}
    for terms in sorted({configured, configured.lasting(1), configured.lasting(3)}):
        use = use_of(hourly, terms)
        plans[terms] = Plan(cheapest_commitment(use, terms), use)
    return plans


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

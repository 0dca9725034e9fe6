"""From the runs and the settings to everything that the views show."""

from dataclasses import dataclass
from typing import Any

from .._jobs.history import RecordCounts
from .._prices.model import HOURS_PER_MONTH, HOURS_PER_YEAR, Catalog, PriceList
from .._usage.histogram import Histogram, histogram_of
from .._usage.totals import usage_of
from .breakdowns import Breakdowns, break_down
from .commitments import Plan, Terms, best_plan, families_for
from .levers import Lever, Levers
from .like_for_like import LikeForLike, like_for_like
from .models import Outcome
from .models.hourly import Hourly
from .node_prices import Fleet
from .settings import Settings


@dataclass(frozen=True)
class Analysis:
    """Plain figures: the views need no database."""

    settings: Settings
    records: RecordCounts
    timezones: list[str]
    usage: dict[str, Any]
    histogram: Histogram
    breakdowns: Breakdowns
    total: float  # with no commitment
    hourly: Hourly
    plans: dict[Terms, Plan]  # for the configured terms, and for one and three years
    peak_vcpus: dict[str, dict[str, int]] | None
    census: LikeForLike | None
    levers: list[Lever]
    regions: list[Lever]

    @property
    def prices(self) -> PriceList:
        """Those of the baseline."""
        return self.settings.scenario.prices

    @property
    def plan(self) -> Plan:
        """The best plan on the configured terms."""
        return self.plans[self.settings.terms]

    @property
    def months(self) -> float:
        """The length of the period."""
        return self.hourly.period_hours / HOURS_PER_MONTH

    def per_year(self, total: float | None) -> float | None:
        """A cost over the period, for a year at the same pace."""
        if total is None or not self.hourly.period_hours:
            return None
        return total * HOURS_PER_YEAR / self.hourly.period_hours

    def total_with(self, plan: Plan, use: float = 1) -> float:
        """The cost of the period under a plan, spot included, if use is that many times what it was."""
        return plan.cost(use) + self.hourly.cost(spot=True) * use

    @property
    def instance_utilization(self) -> float | None:
        """The share of the rented core-hours that jobs hold."""
        capacity = self.settings.scenario.rules.capacity
        rented = sum(hours * capacity(offer.instance_type).cores for offer, hours, _ in self.hourly.rented)
        if not rented:
            return None
        held_seconds = self.usage["core_seconds"] - self.breakdowns.overall["unpriced_core_seconds"]
        return float(held_seconds / 3600 / rented)

    @property
    def extras(self) -> dict[str, float | None]:
        """Costs over the period that are not in any total."""
        settings = self.settings
        instance_months = float(self.hourly.instance_hours.sum()) / HOURS_PER_MONTH
        on_premises = None
        if settings.on_premises_usd_per_month is not None:
            on_premises = settings.on_premises_usd_per_month * self.months
        return {
            "ebs": settings.ebs_gib * settings.ebs_usd_per_gib_month * instance_months,
            "fixed": settings.fixed_usd_per_month * self.months,
            "on_premises": on_premises,
        }


def analyse(
    baseline: Outcome,
    settings: Settings,
    catalog: Catalog,
    records: RecordCounts,
    timezones: list[str],
    fleet: Fleet | None,
) -> Analysis:
    """Find the best commitments for the baseline, price the levers, and sum up the runs."""
    hourly = baseline.hourly
    usage = usage_of(baseline.runs)
    breakdowns = break_down(baseline)
    plans = {}
    for terms in {settings.terms, settings.terms.lasting(1), settings.terms.lasting(3)}:
        plans[terms] = best_plan(families_for(hourly, terms), hourly.period_hours)
    levers = Levers(baseline)
    return Analysis(
        settings=settings,
        records=records,
        timezones=timezones,
        usage=usage,
        histogram=histogram_of(baseline.runs, settings.bins),
        breakdowns=breakdowns,
        total=baseline.total,
        hourly=hourly,
        plans=dict(sorted(plans.items())),
        peak_vcpus=baseline.peak_vcpus(),
        census=fleet and like_for_like(fleet, usage, baseline),
        levers=[
            *levers.purchase_options(settings.spot_allowance),
            levers.commitment(plans[settings.terms], settings.terms),
            levers.right_sizing(breakdowns.overall["waste"] or 0, breakdowns.overall["measured_share"]),
            levers.graviton(),
        ],
        regions=levers.regions(catalog),
    )

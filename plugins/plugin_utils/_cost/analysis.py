"""From the chosen runs and the prices to everything that the views show."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from .._common.errors import InsightError
from .._common.formatting import counted, duration, number
from .._jobs.database import Database
from .._jobs.history import Account
from .._jobs.selection import Selection
from .._jobs.usage import Histogram, histogram_of, usage_of
from .._prices.catalog import prices_in
from .._prices.matching import Matcher
from .._prices.model import HOURS_PER_MONTH, Catalog, PriceList, Term
from .breakdowns import Breakdowns, break_down
from .commitments import Plan, best_plan, families_for
from .hourly import Hourly, spread_over_hours
from .levers import Lever, Levers
from .like_for_like import LikeForLike, like_for_like
from .packed import pack_runs, peak_vcpus
from .per_job import price_each_run
from .settings import Settings

if TYPE_CHECKING:
    from .node_prices import Fleet

_HOURS_TO_COMMIT_ON = 90 * 24
_WEEK = 7 * 24


class Terms(NamedTuple):
    instance: Term
    compute: Term

    def __str__(self) -> str:
        return str(self.compute) if self.instance == self.compute else f"{self.instance} and {self.compute}"


@dataclass
class Analysis:
    settings: Settings
    prices: PriceList
    account: Account
    usage: dict[str, Any]
    histogram: Histogram
    breakdowns: Breakdowns
    hourly: Hourly
    plans: dict[Terms, Plan]  # the configured terms, then one and three years
    instance_utilization: float | None
    peak_vcpus: dict[str, dict[str, int]] | None
    census: LikeForLike | None
    levers: list[Lever] = field(default_factory=list)
    regions: list[Lever] = field(default_factory=list)
    timezones: list[str] = field(default_factory=list)

    @property
    def total(self) -> float:
        return self.hourly.cost(spot=False) + self.hourly.cost(spot=True)

    @property
    def terms(self) -> Terms:
        return next(iter(self.plans))

    @property
    def plan(self) -> Plan:
        return self.plans[self.terms]

    @property
    def months(self) -> float:
        return self.hourly.period_hours / HOURS_PER_MONTH

    def total_with(self, plan: Plan, use: float = 1) -> float:
        return plan.cost(use) + self.hourly.cost(spot=True) * use

    @property
    def extras(self) -> dict[str, float | None]:
        """Costs over the period that are not in any total."""
        instance_months = float(self.hourly.instance_hours.sum()) / HOURS_PER_MONTH
        on_premises = self.settings.on_premises_usd_per_month
        return {
            "ebs": self.settings.ebs_gib * self.settings.ebs_usd_per_gib_month * instance_months,
            "fixed": self.settings.fixed_usd_per_month * self.months,
            "on_premises": None if on_premises is None else on_premises * self.months,
        }

    @property
    def warnings(self) -> list[str]:
        of_census = self.census.warnings() if self.census else ()
        return [*self.account.warnings, *self._cost_warnings(), *self._commitment_warnings(), *of_census]

    def _cost_warnings(self) -> Iterator[str]:
        overall = self.breakdowns.overall
        if not self.usage["runs"]:
            yield "No finished job is left to cost. See the account of records, the window and the filters."
        if overall["unpriced_jobs"] or overall["unpriced_core_seconds"]:
            yield (
                f"Not priced: {counted(overall['unpriced_jobs'], 'job')} with "
                f"{number(overall['unpriced_core_seconds'] / 3600, 1)} core-hours, which no allowed instance type "
                "holds. Allow larger or GPU families in instance_prefixes."
            )
        if lacking := [each.name for each in self.plan.families if not (each.instance_ratio and each.compute_ratio)]:
            yield f"The catalog lacks Savings Plan rates for {', '.join(lacking)}, so a plan may save more than shown."

    def _commitment_warnings(self) -> Iterator[str]:
        if not self.plan.per_hour:
            return
        hours, period = self.hourly.hours, self.hourly.period_hours
        if period < _HOURS_TO_COMMIT_ON:
            yield f"The history covers {duration(period * 3600)}, which is too short to commit on. Use 90 days or more."
        # In whole weeks, so that a quiet weekend is not taken for a gap.
        edge, demand = max(period // 20 // _WEEK, 1) * _WEEK, self.hourly.all_on_demand
        for side, is_in_edge in (("first", hours < edge), ("last", hours >= period - edge)):
            if period >= 4 * edge and demand[is_in_edge].sum() / edge < demand.sum() / period / 2:
                yield (
                    f"Use in the {side} {duration(edge * 3600)} is under half the average, so the history may be "
                    "incomplete there and the commitment too low. Set start and end to the part that is complete."
                )


def matcher_for(catalog: Catalog, settings: Settings) -> Matcher:
    matcher = Matcher(prices_in(catalog, settings.region).discounted(settings.discount).types, settings.rules)
    if not matcher.types:
        rules = settings.rules
        families = (
            "a recent family" if rules.prefixes is None else f"a name that starts with {', '.join(rules.prefixes)}"
        )
        raise InsightError(
            f"No {rules.architecture} instance type in {settings.region} has {families} and {rules.minimum_ghz:g} GHz "
            "or more. Change instance_prefixes, architecture or minimum_cpu_ghz."
        )
    return matcher


def analyse(
    db: Database, account: Account, selection: Selection, catalog: Catalog, settings: Settings, fleet: Fleet | None
) -> Analysis:
    matcher = matcher_for(catalog, settings)
    needs = price_each_run(db, matcher, settings)
    if is_packed := settings.model == "packed":
        pack_runs(db, matcher, settings, selection)
    configured = Terms(settings.instance_plan, settings.compute_plan)
    compared = [Terms(*(term._replace(years=years) for term in configured)) for years in (1, 3)]
    # Each side's queries run while the other side is in Python.
    with db.for_thread() as beside, ThreadPoolExecutor(1) as executor:
        breaking_down = executor.submit(break_down, beside, matcher)
        hourly = spread_over_hours(db, {kind.name: kind for kind in matcher.types}, selection)
        totals, histogram = usage_of(db, "chosen"), histogram_of(db, "chosen", settings.bins)
        plans = {
            terms: best_plan(families_for(hourly, *terms), hourly.period_hours)
            for terms in dict.fromkeys([configured, *compared])
        }
        breakdowns = breaking_down.result()
    rented_core_hours = sum(hours * settings.rules.capacity(offer.kind).cores for offer, hours in hourly.rented)
    priced_core_hours = (totals["core_seconds"] - breakdowns.overall["unpriced_core_seconds"]) / 3600
    analysis = Analysis(
        settings=settings,
        prices=catalog[settings.region],
        account=account,
        usage=totals,
        histogram=histogram,
        breakdowns=breakdowns,
        hourly=hourly,
        plans=plans,
        instance_utilization=priced_core_hours / rented_core_hours if rented_core_hours else None,
        peak_vcpus=peak_vcpus(db, matcher) if is_packed else None,
        census=like_for_like(fleet, totals, selection, hourly.period_hours, settings.rules.hyperthreading)
        if fleet
        else None,
    )
    levers = Levers(settings, matcher, hourly, needs)
    commitment = Lever(
        "commitment",
        "The best commitment",
        analysis.total_with(analysis.plan),
        f"Savings Plans, {configured}. Use stays as it was for the whole term.",
    )
    analysis.levers = [
        *levers.purchase_options(),
        commitment,
        levers.right_sizing(breakdowns.overall["waste"] or 0, breakdowns.overall["measured_share"]),
        levers.graviton(catalog),
    ]
    analysis.regions = levers.regions(catalog)
    return analysis

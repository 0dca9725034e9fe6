"""From the runs and the settings to the figures and the warnings that the views show."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .._common.formatting import counted, duration, first_few, instant, number, percent
from .._jobs.database import Row
from .._prices.hardware import core_score, gpu_named
from .._prices.model import PriceList
from .._prices.quote import Vendor
from .._totals.model import Totals
from .breakdowns import Breakdowns, Histogram, break_down, histogram_of
from .levers import Lever, Levers
from .models import Outcome, PerJobOutcome
from .models.hourly import Hourly
from .node_prices import Fleet, fleet_of
from .purchase.bill import Commitment, HourlyUse, use_of
from .purchase.optimum import cheapest_commitment
from .purchase.recommendation import Recommendation, recommend
from .regions.comparison import Comparison, comparison_for
from .settings import CostSettings
from .window import LEAST_DAYS, Window

_NAMES_SHOWN = 4
_LEAST_SHARE_LEFT_OUT = 0.05  # of the period. Less is only in the report's assumptions.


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
    regions: Comparison
    fleet: Fleet | None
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
        if not self.fleet:
            return None
        size, utilization = self.totals.size, self.totals.utilization()
        if size.is_known or utilization is None:
            return utilization
        return utilization * size.cores / size.described.cores if size.described else None

    def per_year(self, total: float | None) -> float | None:
        """Scale a cost over the period to a year at the pace of the complete part of the log."""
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
        fleet = self.fleet
        return fleet and fleet.usd_per_hour * self.baseline.hourly.period_hours


def analyse(totals: Totals, settings: CostSettings) -> Analysis:
    """Choose the region, find what to buy there, price the levers, and sum up the runs."""
    history, census = totals.history, totals.site.census
    regions = comparison_for(history, settings.pricing)
    baseline, pricing, buyer = regions.home.outcome, regions.home.settings, regions.home.buyer
    named = settings.commitment and replace(settings.commitment, terms=pricing.terms)
    fleet = fleet_of(census.nodes, pricing.scenario.prices) if census.folders else None
    levers = Levers(baseline, pricing)
    breakdowns = break_down(baseline, totals.months)
    window = regions.window
    use = use_of(baseline.hourly, pricing.terms)
    cheapest = cheapest_commitment(use, pricing.terms)
    notices = [*history.records.warnings, *totals.site.notices, *totals.unit_notices]
    notices += _cost_notices(baseline.per_job, breakdowns.overall, baseline.hourly, use, window)
    notices += _quote_notices(regions)
    if fleet:
        notices += [*totals.size.notices, *_fleet_notices(fleet, totals)]
    return Analysis(
        settings=replace(settings, pricing=pricing, commitment=named),
        totals=totals,
        baseline=baseline,
        histogram=histogram_of(history.runs, settings.bins),
        breakdowns=breakdowns,
        use=use,
        cheapest_plan=cheapest,
        compute_only_plan=cheapest_commitment(use, pricing.terms, compute_only=True),
        window=window,
        recommendation=recommend(buyer, named) if buyer else None,
        levers=[
            *levers.purchase_options(pricing.spot_allowance),
            levers.right_sizing(breakdowns.overall["right_sizing"] or 0, breakdowns.overall["measured_share"]),
            levers.graviton(),
            levers.combined(pricing.spot_allowance),
        ],
        regions=regions,
        fleet=fleet,
        notices=notices,
    )


def _cost_notices(
    outcome: PerJobOutcome, overall: Row, hourly: Hourly, use: HourlyUse, window: Window
) -> Iterator[str]:
    """Warn of the jobs that are not priced, the hardware, the catalog and the complete part of the log."""
    if not len(outcome.requests):
        yield "No finished job is left to cost. See the account of records, the period and the filters."
    if overall["unpriced_jobs"] or overall["unpriced_core_seconds"]:
        yield (
            f"Not priced: {counted(overall['unpriced_jobs'], 'job')} with "
            f"{number(overall['unpriced_core_seconds'] / 3600, 1)} core-hours, which no allowed instance type "
            "holds. Allow larger or GPU families in instance_prefixes, or choose a region that has them."
        )
    yield from hardware_notices(outcome)
    lacking = sorted({tier.family for tier in use.tiers if not (tier.instance_ratio or tier.compute_ratio)})
    if lacking:
        plan = outcome.scenario.prices.provider.plan
        yield f"No {plan} rate on these terms is known for {first_few(lacking)}, so one may save more than is shown."
    if not outcome.total:
        return
    if hourly.period_hours - 24 * window.days > max(_LEAST_SHARE_LEFT_OUT * hourly.period_hours, 24):
        yield window_text(window, hourly)
    if window.days < LEAST_DAYS:
        yield (
            f"The history covers {duration(window.days * 86400)}, which is too short to commit on. "
            f"Use {LEAST_DAYS} days or more."
        )


def _quote_notices(regions: Comparison) -> Iterator[str]:
    quotes = [row for row in regions.rows if isinstance(row.prices.provider, Vendor)]
    yield from dict.fromkeys(notice for row in quotes for notice in row.prices.notices)
    for row in quotes:
        if not row.may_be_cheapest:
            share = percent(row.figures.unfit_share if row.figures else 1)
            yield f"{row.prices.region} cannot run {share} of the work. Check its sizes, GPUs and network."


def hardware_notices(outcome: PerJobOutcome) -> Iterator[str]:
    """Warn of CPUs and GPUs that are not known, and of jobs that lack a fast network."""
    requests, offers, types = outcome.requests, outcome.offers, outcome.scenario.types
    cpus = {work.cpu_model for work in requests.works if work.cpu_model and not work.workload.speedup}
    unknown_cpus = sorted(cpu for cpu in cpus if not core_score(cpu))
    if unknown_cpus:
        yield (
            f"The speed of the CPU {first_few(unknown_cpus)} is not known, so its jobs are taken to run as long as "
            "they did. Set speedup in workloads, or name a similar cpu_model."
        )
    rented = [types[index] for index in np.unique(offers.type_number[offers.is_priced])]
    unrated = sorted({each.family for each in rented if not (each.core_score or each.gpus)})
    if cpus.difference(unknown_cpus) and unrated:
        yield f"The speed of {first_few(unrated)} is not known, so jobs are taken to run there as long as they did."
    if not outcome.scenario.is_realistic:
        return
    gpus = {requests.works[index].gpu_model for index in np.unique(requests.work[requests.gpus > 0])}
    unknown_gpus = sorted(gpu for gpu in gpus if gpu and not gpu_named(gpu))
    if unknown_gpus:
        yield (
            f"The GPU model {first_few(unknown_gpus)} is not known, so its jobs get an {outcome.scenario.unknown_gpu} "
            "or better. Name a similar gpu_model in workloads."
        )
    slow = outcome.costs[outcome.lacks_fast_network].sum()
    if slow:
        yield (
            f"Multi-node jobs with {percent(slow / outcome.total)} of the cost are on instances without "
            f"{outcome.scenario.prices.provider.fast_network}, since no allowed type that suits them has it. They may "
            "run slower. Allow more in instance_prefixes."
        )


def _fleet_notices(fleet: Fleet, totals: Totals) -> Iterator[str]:
    """Warn where the comparison with a census is not whole."""
    if totals.size.counts_threads and not totals.site.hyperthreading:
        yield "The jobs fit the census only if the scheduler counts threads as cores. If it does, set hyperthreading."
    if fleet.scheduler_cpus and fleet.unscheduled_nodes:
        nodes = counted(fleet.unscheduled_nodes, "node")
        yield f"Utilization leaves out {nodes} of the census for which the scheduler counts no CPUs."
    for count, cause in (
        (fleet.unreachable_nodes, "that the census could not reach"),
        (fleet.unpriced_nodes, "that no instance type is like"),
    ):
        if count:
            yield f"The like-for-like fleet leaves out {counted(count, 'node')} {cause}."
    if fleet.undersized_nodes:
        nodes = counted(fleet.undersized_nodes, "node")
        yield f"The like-for-like fleet prices {nodes} as a smaller instance, since none is large enough."


def window_text(window: Window, hourly: Hourly) -> str:
    """Say what the yearly figures rest on, and what they leave out."""
    text = f"The yearly figures rest on {duration(window.days * 86400)} in which the log is complete."
    left_out = window.left_out_of(hourly.first_hour, hourly.first_hour + hourly.period_hours)
    if not left_out:
        return text
    longest = sorted(sorted(left_out, key=lambda stretch: stretch[0] - stretch[1])[:_NAMES_SHOWN])
    stretches = [f"{instant(first * 3600)} to {instant(end * 3600)}" for first, end in longest]
    if len(left_out) > len(longest):
        stretches.append(f"and {len(left_out) - len(longest)} shorter stretches")
    return (
        f"{text} They leave out {', '.join(stretches)}, where it holds only some jobs or none, as with a lead-in of "
        "long jobs, a stray date or a hole. Set start and end to choose for yourself."
    )

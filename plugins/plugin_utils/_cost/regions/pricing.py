"""One region's price for the work: quickly from a sample of the hours, or in full."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._jobs.database import Column
from ..._jobs.selection import Runs
from ..._prices.model import HOURS_PER_YEAR, PriceList
from ..models import Outcome, PerJobOutcome
from ..models.hourly import Hourly
from ..models.packed import PackedOutcome
from ..models.requests import Requests
from ..purchase.bill import Commitment, use_of
from ..purchase.cases import Cases, Change, OtherCosts, assumptions_of
from ..purchase.optimum import GAP, cheapest_commitment
from ..purchase.recommendation import Buyer
from ..settings import PriceSettings
from ..window import Window
from .sample import Sample

NEGLIGIBLE_SHARE = 0.01  # A region that cannot run more of the work is never called the cheapest.
_QUICK_GAP = 2e-3
_LEAST_TIER = 0.004  # of the cost. A sample leaves a smaller one out of the search for a commitment.
_CORES_FOR_A_GPU = 16


@dataclass(frozen=True)
class Figures:
    """What some work costs in a region: over the period without and with the best commitment, and in a year."""

    total: float
    with_commitment: float | None  # None if no rate for one is known
    uncommitted_per_year: float | None
    per_year: float | None
    unpriced_share: float  # of the core time
    slow_share: float  # of the work, which would span instances that have no fast network
    unfit_share: float  # of the work with its GPUs, for either reason

    def times(self, total: float, with_commitment: float, uncommitted_per_year: float, per_year: float) -> "Figures":
        """Return the figures, each multiplied by a factor of its own."""
        return replace(
            self,
            total=self.total * total,
            with_commitment=self.with_commitment and self.with_commitment * with_commitment,
            uncommitted_per_year=self.uncommitted_per_year and self.uncommitted_per_year * uncommitted_per_year,
            per_year=self.per_year and self.per_year * per_year,
        )


class Region:
    """The work on one region's own types, with its own commitment. Nothing is worked out before it is needed."""

    def __init__(self, runs: Runs, settings: PriceSettings, window: Window) -> None:
        self.settings = settings
        self.per_job = PerJobOutcome(runs, settings.scenario)
        self._window = window

    @property
    def prices(self) -> PriceList:
        """Its prices, after any discount."""
        return self.settings.scenario.prices

    @cached_property
    def outcome(self) -> Outcome:
        """The outcome by the scenario's model."""
        return PackedOutcome(self.per_job) if self.settings.scenario.model == "packed" else self.per_job

    @cached_property
    def buyer(self) -> Buyer | None:
        """The choice of a commitment on all hours, unless nothing is priced."""
        if not (self.per_job.total and self._window.days):
            return None
        return self._buyer(Cases(self.outcome, self._window.hours, *self._case_settings), GAP)

    @property
    def _case_settings(self) -> tuple[int, float, OtherCosts]:
        settings = self.settings
        return max(term.years for term in settings.terms), settings.growth_per_year, settings.other_costs

    def _buyer(self, cases: Cases, gap: float) -> Buyer:
        assumptions = list(assumptions_of(self.per_job, self.settings.given_options))
        return Buyer(cases, assumptions, self.settings.terms, self._window.may_be_committed_on, gap)

    @cached_property
    def _sample(self) -> Sample:
        requests = self.per_job.requests
        return requests.runs.remembered((requests.table, "sample"), lambda: Sample(requests, self._window))

    @cached_property
    def in_full(self) -> Figures:
        """The figures of a run in this region."""
        return self._figures(self.outcome, self.buyer, self.outcome.hourly)

    @cached_property
    def quickly(self) -> Figures:
        """The figures for each job on its own, with the commitment chosen on a sample of the hours."""
        if not (self.per_job.total and self._window.days):
            return self._figures(self.per_job, None, None)
        cases = _SampledCases(self.per_job, self._sample.hours, *self._case_settings)
        cases.sample = self._sample
        # Outside the window, as in a log's lead-in, a commitment is paid for too.
        return self._figures(self.per_job, self._buyer(cases, _QUICK_GAP), self._over_the_period())

    @cached_property
    def for_gpu_work(self) -> Figures:
        """The figures for the GPU work alone. Its year has the commitment that would have cost least."""
        requests, outcome = self.per_job.requests, self.per_job
        has_gpus = requests.gpus > 0
        total = float(outcome.costs[has_gpus].sum())
        if not (total and self._window.days):
            return Figures(total, None, None, None, *self._shares(has_gpus))
        use = use_of(self._sample.spread(outcome, has_gpus), self.settings.terms)
        years = use.hours / HOURS_PER_YEAR
        least = use.cost(cheapest_commitment(use, self.settings.terms, gap=_QUICK_GAP))
        has_rates = any(tier.instance_ratio or tier.compute_ratio for tier in use.tiers)
        with_commitment = total * least / use.cost() if has_rates else None
        return Figures(total, with_commitment, use.cost() / years, least / years, *self._shares(has_gpus))

    def _over_the_period(self) -> Hourly:
        requests = self.per_job.requests
        sample = requests.runs.remembered((requests.table, "period"), lambda: Sample(requests, _whole_period(requests)))
        return _without_specks(sample.spread(self.per_job))

    def _figures(self, outcome: Outcome, buyer: Buyer | None, hourly: Hourly | None) -> Figures:
        shares = self._shares(np.ones(len(self.per_job.requests), dtype=bool))
        if not (buyer and hourly):
            return Figures(outcome.total, None, None, None, *shares)
        with_commitment = None
        if buyer.has_rates:
            use = use_of(hourly, buyer.terms)
            with_commitment = (
                outcome.total * use.cost(cheapest_commitment(use, buyer.terms, gap=buyer.gap)) / use.cost()
            )
        uncommitted = buyer.cases.per_year(Change(), Commitment(buyer.terms))
        return Figures(outcome.total, with_commitment, uncommitted, buyer.per_year, *shares)

    def _shares(self, among: Column) -> tuple[float, float, float]:
        requests, offers = self.per_job.requests, self.per_job.offers
        core_time = requests.cores * requests.seconds * among
        work = core_time + _CORES_FOR_A_GPU * requests.gpus * requests.gpu_share * requests.seconds * among
        is_slow = self.per_job.lacks_fast_network
        unpriced = float(core_time[~offers.is_priced].sum() / (core_time.sum() or 1))
        slow, unfit = (float(work[mask].sum() / (work.sum() or 1)) for mask in (is_slow, is_slow | ~offers.is_priced))
        return unpriced, slow, max(unfit, unpriced)

    @cached_property
    def families(self) -> frozenset[str]:
        """The families that have a noticeable part of the cost."""
        outcome = self.per_job
        costs = np.bincount(np.maximum(outcome.offers.type_number, 0), outcome.costs, len(outcome.scenario.types))
        return frozenset(
            outcome.scenario.types[number].family for number in np.flatnonzero(costs > 0.02 * outcome.total)
        )

    @cached_property
    def uncovered_share(self) -> float:
        """The share of the cost on types for which no rate is known on the terms that were asked for."""
        instance, compute = map(str, self.settings.terms)
        return self.per_job.share_on(
            lambda each: instance not in each.instance_plan and compute not in each.compute_plan
        )


class _SampledCases(Cases):
    sample: Sample

    def _spread(self, outcome: Outcome) -> Hourly:
        return _without_specks(self.sample.spread(outcome.per_job))


def _without_specks(hourly: Hourly) -> Hourly:
    """Count the smallest tiers as a fixed cost, since each makes the search slower."""
    least = _LEAST_TIER * (hourly.all_on_demand.sum() + hourly.spot.sum())
    on_demand = {family: usd for family, usd in hourly.on_demand.items() if usd.sum() >= least}
    kept = replace(
        hourly, on_demand=on_demand, movable_spot=[use for use in hourly.movable_spot if use.demand.sum() >= least]
    )
    return replace(
        kept, fixed_spot=hourly.fixed_spot + hourly.all_on_demand - kept.all_on_demand + hourly.spot - kept.spot
    )


def _whole_period(requests: Requests) -> Window:
    timing, selection = requests.timing, requests.runs.selection
    start = timing.since.min() if selection.start is None else selection.start
    end = (timing.since + timing.seconds).max() if selection.end is None else selection.end
    return Window([(int(start // 3600), max(math.ceil(end / 3600), int(start // 3600) + 1))])

"""The bill from AWS for all the jobs or for those that burst, by the engine and the rules of job_cost."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._cost.models import Outcome, PerJobOutcome, price_runs
from ..._cost.models.hourly import Clock, Hourly, Rentals, hourly_costs
from ..._cost.purchase.bill import Commitment, HourlyUse
from ..._cost.purchase.cases import Cases, Change, assumptions_of, mean_instances, use_in
from ..._cost.purchase.optimum import CommitmentChooser, cheapest_commitment, sample_of
from ..._cost.settings import PriceSettings
from ..._cost.window import Window, complete_window
from ..._jobs.database import Column
from ..._jobs.history import History
from ..._jobs.selection import Runs
from ..._prices.model import HOURS_PER_YEAR
from ..demand import Demand
from ..replay import Schedule
from .owning import Flow, Horizon

_ESTIMATE_GAP = 1e-3


@dataclass(frozen=True)
class AwsBill:
    """The likely flows, and their net present cost in the low and the high case."""

    outcome: Outcome
    commitment: Commitment
    flows: list[Flow]
    low_npv: float
    high_npv: float


class Cloud:
    """The pricing of the selected runs, or of any part of them. Nothing is worked out before it is needed."""

    def __init__(self, history: History, settings: PriceSettings, horizon: Horizon) -> None:
        self._history = history
        self._settings = settings
        self._horizon = horizon

    @cached_property
    def as_logged(self) -> PerJobOutcome:
        """The outcome of every selected run, started when the log says."""
        return PerJobOutcome(self._history.runs, replace(self._settings.scenario, starts="logged"))

    @cached_property
    def window(self) -> Window:
        """The complete part of the log, on which the yearly figures rest."""
        return complete_window(self._history)

    @cached_property
    def _is_priced(self) -> Column:
        return np.asarray(self.as_logged.offers.is_priced[self.as_logged.requests.timing.request])

    def holds(self, demand: Demand) -> Column:
        """Say for each job whether an allowed instance type holds it. One that is not selected is taken to fit."""
        is_held = np.ones(len(demand), dtype=bool)
        is_held[demand.selected_by_position] = self._is_priced
        return is_held

    @cached_property
    def move(self) -> AwsBill | None:
        """The bill for all the runs, or None if none can be priced."""
        return self._bill(price_runs(self._history.runs, self._settings.scenario), share=1)

    def burst(self, schedule: Schedule, share: float) -> AwsBill | None:
        """Price the runs that leave, from the moment at which they do. They have that share of the core time."""
        runs, demand = self._history.runs, schedule.demand
        leaving = np.flatnonzero(schedule.bursts & demand.is_selected)
        delays = np.rint(schedule.start - demand.logged_start)[leaving].astype(np.int64)
        rows = zip(demand.position[leaving].tolist(), delays.tolist(), strict=True)
        table = runs.db.load("leaving", {"position": "bigint", "delay": "bigint"}, rows)
        view = runs.db.new_view(
            "bursting",
            f"""
            select run.* replace (started + delay as started, ended + delay as ended, since + delay as since)
            from {runs.table} run join {table} using (position)
            """,
        )
        in_cloud = Runs(runs.db, view, runs.unfiltered, runs.selection)
        return self._bill(price_runs(in_cloud, self.as_logged.scenario), share)

    def _bill(self, outcome: Outcome, share: float) -> AwsBill | None:
        if not outcome.total or not self.window.days:
            return None
        settings, terms = self._settings, self._settings.terms
        assumptions = list(assumptions_of(outcome.per_job, {*settings.given_options, "starts"}))
        low = sum((assumption.low for assumption in assumptions), Change())
        high = sum((assumption.high for assumption in assumptions), Change())
        # Plans can be topped up as use grows, but not given back as it falls.
        years, fall = max(term.years for term in terms), min(settings.growth_per_year, 0)
        cases = Cases(outcome, self.window.hours, years, fall, settings.other_costs)
        commitment = Commitment(terms)
        if self.window.may_be_committed_on:
            commitment = CommitmentChooser(cases, low, high, terms).safest()

        def flows(change: Change) -> list[Flow]:
            hourly, packing = cases.hourly(change)
            use = cases.logged_use(change, commitment.terms).at_other_rates(change.plan_rates, change.spot_rates)
            return self._flows(
                use.times(packing), commitment, packing * mean_instances(self.window.hours, hourly), share
            )

        likely = flows(Change())
        costs = [self._horizon.npv(case) for case in (flows(low), likely, flows(high))]
        return AwsBill(outcome, commitment, likely, min(costs), max(costs))

    def estimate(self, schedule: Schedule, share: float) -> float:
        """Estimate the net present cost of `burst` far more quickly, with plans as cautious as those for a move."""
        leaving = schedule.bursts[schedule.demand.selected_by_position][self._is_priced]
        if not self.move or not leaving.any():
            return 0
        delays = (schedule.start - schedule.demand.logged_start)[schedule.demand.selected_by_position]
        offer, since, seconds, padding = (column[leaving] for column in self.as_logged.all_rentals)
        hourly = self._hourly(Rentals(offer, since + delays[self._is_priced][leaving], seconds, padding))
        packing = self.move.outcome.total / self.as_logged.total
        use = sample_of(use_in(self.window.hours, hourly, self.move.commitment.terms)).times(packing)
        commitment = self.move.commitment
        if commitment.per_hour:
            commitment = cheapest_commitment(use, commitment.terms, gap=_ESTIMATE_GAP).times(self._caution)
        return self._horizon.npv(
            self._flows(use, commitment, packing * mean_instances(self.window.hours, hourly), share)
        )

    @cached_property
    def _caution(self) -> float:
        """What is recommended for a move, over what would have cost least."""
        if not self.move:
            return 0
        recommended = self.move.commitment
        use = sample_of(use_in(self.window.hours, self.move.outcome.hourly, recommended.terms))
        cheapest = cheapest_commitment(use, recommended.terms, gap=_ESTIMATE_GAP)
        return min(recommended.per_hour / (cheapest.per_hour or 1), 1)

    def _hourly(self, rentals: Rentals) -> Hourly:
        outcome, offers = self.as_logged, self.as_logged.offers
        billed_hours = np.bincount(rentals.offer, rentals.seconds + rentals.padding, len(offers.rate)) / 3600
        costs = offers.instances * offers.rate * billed_hours
        clock = Clock(lambda: [rentals], outcome.runs.selection)
        return hourly_costs(clock, outcome.scenario.types, offers, outcome.on_demand_offers, costs)

    def _flows(self, use: HourlyUse, commitment: Commitment, instances: float, share: float) -> list[Flow]:
        """List the yearly payments to AWS.

        Shared storage and data sent out go by the share of the work that is on AWS. Fixed costs are paid in full.
        """
        others = self._settings.other_costs
        whole = others.per_year(0)
        factors = self._horizon.use_by_year
        volumes = others.ebs(instances * HOURS_PER_YEAR)
        return [
            *compute_flows(use, commitment, factors),
            Flow("storage", [whole["storage"] * share + volumes * factor for factor in factors]),
            Flow("egress", [whole["egress"] * share] * len(factors)),
            Flow("fixed", [whole["fixed"]] * len(factors)),
        ]


def compute_flows(use: HourlyUse, commitment: Commitment, factors: list[float]) -> list[Flow]:
    """List the payments for plans and instances, for use that is each of `factors` times as large in turn.

    Plans are topped up as use grows, and bought afresh when their term is over. Years after the last are not counted.
    """
    term = commitment.years or 1
    per_year = commitment.per_hour * HOURS_PER_YEAR
    upfront_share = commitment.upfront / (commitment.owed or 1)
    upfront, hourly, instances = [], [], []
    cost_by_load: dict[float, float] = {}
    size = 0.0  # of the plans, as a multiple of the commitment
    for year, factor in enumerate(factors):
        earlier_size = size if year % term else 0
        size = max(factor, earlier_size)
        years_left = min(term - year % term, len(factors) - year)
        upfront.append(upfront_share * per_year * (size - earlier_size) * years_left)
        hourly.append((1 - upfront_share) * per_year * size)
        load = factor / size
        if load not in cost_by_load:
            cost_by_load[load] = use.times(load).cost(commitment) / use.hours * HOURS_PER_YEAR - per_year
        instances.append(size * max(cost_by_load[load], 0))
    return [Flow("plans_upfront", upfront, in_advance=True), Flow("plans", hourly), Flow("instances", instances)]

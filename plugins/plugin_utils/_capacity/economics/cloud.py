"""The cloud's bill for all the jobs or for those that burst, by the engine and the rules of job_cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._cost.models import Outcome, PerJobOutcome, price_runs
from ..._cost.models.hourly import Clock, Hourly, Rentals, hourly_costs
from ..._cost.purchase.bill import Commitment, HourlyUse
from ..._cost.purchase.cases import Cases, Change, OtherCosts, assumptions_of, mean_instances, use_in
from ..._cost.purchase.optimum import cheapest_commitment, sample_of
from ..._cost.purchase.recommendation import Buyer
from ..._cost.regions.comparison import Comparison
from ..._jobs.database import Column
from ..._jobs.selection import Runs
from ..._prices.model import HOURS_PER_YEAR
from ..demand import Demand
from ..replay import Schedule
from .owning import Flow, Horizon

_ESTIMATE_GAP = 1e-3
INSTANCE_FLOWS = ("plans_upfront", "plans", "instances", "plans_left")  # A discount comes off these.


@dataclass(frozen=True, eq=False)
class Bill:
    """Some of the runs in the cloud, with what to commit to for them."""

    buyer: Buyer
    share: float  # of the core time
    others: OtherCosts
    caution: float = 1  # Only this share of the recommended commitment is bought.

    @property
    def outcome(self) -> Outcome:
        """What is rented."""
        return self.buyer.cases.baseline

    @cached_property
    def cases(self) -> list[tuple[HourlyUse, float]]:
        """The use and the mean number of instances, in the low, the likely and the high case."""
        cases, (low, high), found = self.buyer.cases, self.buyer.extremes, []
        for change in (low, Change(), high):
            hourly, packing = cases.hourly(change)
            use = cases.logged_use(change, self.buyer.commitment.terms)
            use = use.at_other_rates(change.plan_rates, change.spot_rates).times(packing)
            found.append((use, packing * mean_instances(cases.hours, hourly)))
        return found


def cloud_flows(bills: Sequence[Bill | None], horizon: Horizon, case: int = 1) -> list[Flow]:
    """List the payments for a bill in each year, or none. `case` is 0 for the low one and 2 for the high."""
    if not any(bills):
        return []
    factors = horizon.use_by_year
    years = [(bill.cases[case][0], bill.buyer.commitment.times(bill.caution)) if bill else None for bill in bills]
    others = [
        _other_costs(bill.others, bill.cases[case][1] * factor, bill.share) if bill else {}
        for bill, factor in zip(bills, factors, strict=True)
    ]
    keys = ("storage", "egress", "fixed")
    return [*compute_flows(years, factors), *(Flow(key, [year.get(key, 0.0) for year in others]) for key in keys)]


def _other_costs(others: OtherCosts, instances: float, share: float) -> dict[str, float]:
    """Shared storage and data sent out go by the share of the work in the cloud. Fixed costs are paid in full."""
    whole = others.per_year(0)
    storage = whole["storage"] * share + others.ebs(instances * HOURS_PER_YEAR)
    return {"storage": storage, "egress": whole["egress"] * share, "fixed": whole["fixed"]}


def compute_flows(years: Sequence[tuple[HourlyUse, Commitment] | None], factors: Sequence[float]) -> list[Flow]:
    """List the payments for plans and instances, for each year's use at its factor.

    Plans are topped up as use grows, and bought afresh when their term is over. What is left of it earns a credit.
    """
    upfront, hourly, instances = [], [], []
    held = upfront_share = 0.0  # an hour
    years_left = 0
    for year, factor in zip(years, factors, strict=True):
        held = held if years_left else 0
        added = max(year[1].per_hour * factor - held, 0) if year else 0
        if year and added and not years_left:
            years_left, upfront_share = year[1].years, round(year[1].upfront / year[1].owed, 12)
        held += added
        upfront.append(upfront_share * added * years_left * HOURS_PER_YEAR)
        hourly.append((1 - upfront_share) * held * HOURS_PER_YEAR)
        years_left = max(years_left - 1, 0)
        beyond_plans = 0.0
        if year:
            use, commitment = year
            plans = commitment.times(held / factor / (commitment.per_hour or np.inf))
            beyond_plans = factor * max(use.cost(plans) / use.hours - plans.per_hour, 0)
        instances.append(beyond_plans * HOURS_PER_YEAR)
    left = Horizon(len(years), 0, 0).credit("plans_left", upfront_share * held * years_left * HOURS_PER_YEAR)
    return [Flow("plans_upfront", upfront, in_advance=True), Flow("plans", hourly), Flow("instances", instances), left]


class Cloud:
    """The pricing of the selected runs in job_cost's region. Nothing is worked out before it is needed."""

    def __init__(self, regions: Comparison) -> None:
        self._regions = regions
        self.home = regions.home
        self.window = regions.window
        self._settings = self.home.settings
        # Plans can be topped up as use grows, but not given back as it falls.
        self._fall = min(self._settings.growth_per_year, 0)

    @cached_property
    def as_logged(self) -> PerJobOutcome:
        """The outcome of every selected run, started when the log says."""
        if self._settings.scenario.starts == "logged":
            return self.home.per_job
        return PerJobOutcome(self.home.per_job.runs, self._settings.scenario.changed(starts="logged"))

    @cached_property
    def _is_priced(self) -> Column:
        return np.asarray(self.as_logged.offers.is_priced[self.as_logged.requests.timing.request])

    def holds(self, demand: Demand) -> Column:
        """Say for each job whether an allowed instance type holds it. One that is not selected is taken to fit."""
        is_held = np.ones(len(demand), dtype=bool)
        is_held[demand.selected_by_position] = self._is_priced
        return is_held

    @cached_property
    def move(self) -> Bill | None:
        """The bill for all the runs, started as in job_cost, or None if none can be priced."""
        buyer = self.home.buyer
        if buyer and self._settings.growth_per_year <= 0:
            return Bill(buyer, 1, self._settings.other_costs)
        return self._bill(self.home.outcome, 1)

    def sooner(self, demand: Demand, wait: Column) -> Bill | None:
        """Price all the runs with other waits than the log's."""
        delays = np.nan_to_num(wait - demand.logged_wait)
        return self._bill(self._priced_later(demand, demand.is_selected, delays), 1)

    def burst(self, schedule: Schedule, share: float) -> Bill | None:
        """Price the runs that leave, from the moment at which they do. They have that share of the core time."""
        demand = schedule.demand
        if not (schedule.bursts & demand.is_selected).any():
            return None
        outcome = self._priced_later(demand, schedule.bursts & demand.is_selected, schedule.start - demand.logged_start)
        return self._bill(outcome, share, "starts")

    def _priced_later(self, demand: Demand, jobs: Column, delays: Column) -> Outcome:
        runs = self.as_logged.runs
        columns = {"position": demand.position[jobs], "delay": np.rint(delays[jobs]).astype(np.int64)}
        view = runs.db.new_view(
            "delayed",
            f"""
            select run.* replace (
                started + delay as started, ended + delay as ended, since + delay as since, wait + delay as wait
            )
            from {runs.table} run join {runs.db.load_columns("delays", columns)} using (position)
            """,
        )
        return price_runs(Runs(runs.db, view, runs.unfiltered, runs.selection), self.as_logged.scenario)

    def _bill(self, outcome: Outcome, share: float, *settled: str) -> Bill | None:
        if not outcome.total or not self.window.days:
            return None
        settings, terms = self._settings, self._settings.terms
        assumptions = list(assumptions_of(outcome.per_job, {*settings.given_options, *settled}))
        cases = Cases(outcome, self.window.hours, max(term.years for term in terms), self._fall, settings.other_costs)
        return Bill(Buyer(cases, assumptions, terms, self.window.may_be_committed_on), share, settings.other_costs)

    def estimate(self, schedule: Schedule, share: float) -> float:
        """Estimate a year of `burst` far more quickly, with plans as cautious as those for a move."""
        leaving = schedule.bursts[schedule.demand.selected_by_position][self._is_priced]
        if not self.move or not leaving.any():
            return 0
        delays = (schedule.start - schedule.demand.logged_start)[schedule.demand.selected_by_position]
        offer, since, seconds, padding = (column[leaving] for column in self.as_logged.all_rentals)
        hourly = self._hourly(Rentals(offer, since + delays[self._is_priced][leaving], seconds, padding))
        packing = self.move.outcome.total / self.as_logged.total
        commitment = self.move.buyer.commitment
        use = sample_of(use_in(self.window.hours, hourly, commitment.terms)).times(packing)
        if commitment.per_hour:
            commitment = cheapest_commitment(use, commitment.terms, gap=_ESTIMATE_GAP).times(self._caution)
        others = _other_costs(self._settings.other_costs, packing * mean_instances(self.window.hours, hourly), share)
        return use.cost(commitment) / use.hours * HOURS_PER_YEAR + sum(others.values())

    @cached_property
    def _caution(self) -> float:
        """What is recommended for a move, over what would have cost least."""
        if not self.move:
            return 0
        recommended = self.move.buyer.commitment
        use = sample_of(use_in(self.window.hours, self.move.outcome.hourly, recommended.terms))
        cheapest = cheapest_commitment(use, recommended.terms, gap=_ESTIMATE_GAP)
        return min(recommended.per_hour / (cheapest.per_hour or 1), 1)

    def _hourly(self, rentals: Rentals) -> Hourly:
        outcome, offers = self.as_logged, self.as_logged.offers
        billed_hours = np.bincount(rentals.offer, rentals.seconds + rentals.padding, len(offers.rate)) / 3600
        costs = offers.instances * offers.rate * billed_hours
        clock = Clock(lambda: [rentals], outcome.runs.selection)
        return hourly_costs(clock, outcome.scenario.types, offers, outcome.on_demand_offers, costs)

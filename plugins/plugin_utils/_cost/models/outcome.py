"""What a cost model returns, and the per_job model, in which each run has instances of its own while it lasts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._jobs.database import Column, quoted
from ..._jobs.selection import Runs
from ..._prices.model import InstanceType
from ..scenario import Scenario
from .hourly import Clock, Hourly, Rentals, Series, hourly_costs
from .offers import NO_TYPE, Offers, match_as_the_simulator, match_realistically
from .requests import requests_of

_RUNS_AT_ONCE = 2**16  # Arrays of this size stay in the processor's cache.


class Rented(NamedTuple):
    """All use of one instance type, on demand or on spot."""

    instance_type: InstanceType
    spot: bool
    hours: float
    cost: float


class BaseOutcome(ABC):
    """Where runs went in one scenario, and what was rented for them. Any number can exist at once."""

    runs: Runs
    scenario: Scenario
    offers: Offers  # what is rented, which each rental refers to
    on_demand_offers: Offers | None  # for the same work, if a Savings Plan may take it off spot

    @property
    @abstractmethod
    def billed_seconds(self) -> Column:
        """The seconds for which each offer is billed in all."""

    @abstractmethod
    def rentals(self) -> Iterator[Rentals]:
        """Yield what the cloud would bill, in parts."""

    @property
    @abstractmethod
    def placements(self) -> str:
        """A table of the runs, each with its `instance_type`, `spot`, `instances`, `rate`, `speed` and `cost`.

        `own_rate` is USD for a logged hour on instances of the run's own. All are null if no instance holds the run.
        """

    @cached_property
    def all_rentals(self) -> Rentals:
        """All the parts of `rentals` in one."""
        return Rentals(*map(np.concatenate, zip(*self.rentals(), strict=True)))

    @cached_property
    def costs(self) -> Column:
        """The USD for each offer."""
        return np.asarray(self.offers.instances * self.offers.rate * self.billed_seconds / 3600)

    @property
    def total(self) -> float:
        """The USD with no commitment."""
        return float(self.costs.sum())

    @property
    def spot_cost(self) -> float:
        """The part of the total that is on spot."""
        return float(self.costs[self.offers.spot].sum())

    @cached_property
    def _clock(self) -> Clock:
        return Clock(self.rentals, self.runs.selection)

    @cached_property
    def hourly(self) -> Hourly:
        """The cost in each clock hour."""
        return hourly_costs(self._clock, self.scenario.types, self.offers, self.on_demand_offers, self.costs)

    def hourly_core_hours(self) -> Series:
        """Return the instances' physical cores, in each of the hours of `hourly`."""
        cores = np.array([instance_type.cores for instance_type in self.scenario.types])
        ((series,),) = self._clock.spread([(None, self.offers.instances * cores[self.offers.type_number])])
        return np.asarray(series)

    @cached_property
    def rented(self) -> list[Rented]:
        """The use of each type, the dearest first."""
        hours = self.offers.instances * self.billed_seconds / 3600
        rented = []
        for number in np.unique(self.offers.type_number[hours > 0]):
            for spot in (False, True):
                members = (self.offers.type_number == number) & (self.offers.spot == spot)
                figures = float(hours[members].sum()), float(self.costs[members].sum())
                if figures[0]:
                    rented.append(Rented(self.scenario.types[number], spot, *figures))
        return sorted(rented, key=lambda use: -use.cost)

    def peak_vcpus(self) -> dict[str, dict[str, int]] | None:
        """Return the most vCPUs at once in each family, on demand and on spot. Only a packed cluster knows them."""
        return None


class PerJobOutcome(BaseOutcome):
    """An outcome with an offer for each request. Its table is a view, since a copy of a long history would be slow."""

    def __init__(self, runs: Runs, scenario: Scenario) -> None:
        self.runs = runs
        self.scenario = scenario
        self.requests = requests_of(runs, scenario)
        if scenario.is_realistic:
            self.offers, self.on_demand_offers = match_realistically(self.requests, scenario)
        else:
            self.offers, self.on_demand_offers = match_as_the_simulator(self.requests, scenario), None

    @property
    def per_job(self) -> "PerJobOutcome":
        """This outcome itself. A packed outcome has the one that it started from under this name."""
        return self

    def share_on(self, is_wanted: Callable[[InstanceType], object]) -> float:
        """Return the share of the cost that is on some of the types."""
        wanted = np.array([bool(is_wanted(each)) for each in self.scenario.types])
        return float(self.costs[wanted[self.offers.type_number]].sum() / (self.total or 1))

    @cached_property
    def lacks_fast_network(self) -> Column:
        """Whether each request is spread over instances without the network that it needs."""
        has_network = np.array([each.fast_network for each in self.scenario.types])[self.offers.type_number]
        return np.asarray(
            self.requests.is_coupled & (self.offers.instances > 1) & ~has_network & self.scenario.is_realistic
        )

    @cached_property
    def billed_seconds(self) -> Column:
        """The seconds for which each offer is billed in all, with the minimum for each run."""
        speed = self.offers.speed
        request, run_seconds, count = self.requests.shorter_than(
            self.scenario.minimum_billed_seconds * speed.max(initial=1)
        )
        padding = self._padding(run_seconds, speed[request]) * count
        return np.asarray(self.requests.seconds / speed + np.bincount(request, padding, len(speed)))

    def _padding(self, run_seconds: Column, speed: Column) -> Column:
        return np.asarray(np.maximum(self.scenario.minimum_billed_seconds - run_seconds / speed, 0))

    def rentals(self) -> Iterator[Rentals]:
        """Yield a rental for each priced run, in parts."""
        timing = self.requests.timing
        is_priced = self.offers.is_priced
        for first in range(0, len(timing.request), _RUNS_AT_ONCE):
            part: slice | Column = slice(first, first + _RUNS_AT_ONCE)
            if not is_priced.all():
                part = first + np.flatnonzero(is_priced[timing.request[part]])
            request, since, seconds, run_seconds, wait = (column[part] for column in timing)
            if self.scenario.starts == "submitted":
                since = np.maximum(since - wait, self.runs.selection.bounds[0])
            speed = self.offers.speed[request]
            yield Rentals(request, since, seconds / speed, self._padding(run_seconds, speed))

    @cached_property
    def join_offers(self) -> str:
        """An SQL join that gives a run what it rents and its request's `number`, as `offer`."""
        db = self.runs.db
        type_names = ", ".join(quoted(instance_type.name) for instance_type in self.scenario.types)
        offers = db.load_columns("offers", {"number": np.arange(len(self.requests)), **self.offers._asdict()})
        table = db.new_table(
            "offers_by_request",
            f"""
            select *, [{type_names}][type_number + 1]::varchar as instance_type
            from {offers} join {self.requests.table} using (number) where type_number <> {NO_TYPE}
            """,
        )
        return f"left join {table} offer on {self.requests.is_of_run}"

    @property
    def cost_column(self) -> str:
        """The SQL for a run's cost, after `join_offers`."""
        lacking = f"greatest({float(self.scenario.minimum_billed_seconds)} - run_seconds / offer.speed, 0)"
        billed = f"seconds / offer.speed + case when since = started then {lacking} else 0 end"
        return f"offer.instances * offer.rate * ({billed}) / 3600"

    @cached_property
    def placements(self) -> str:
        """A view of the runs with their instances and costs, as in BaseOutcome."""
        return self.runs.db.new_view(
            "placements",
            f"""
            select run.*, instance_type, spot, instances, speed, rate, instances * rate / speed as own_rate,
                {self.cost_column} as cost
            from {self.runs.table} run {self.join_offers}
            """,
        )

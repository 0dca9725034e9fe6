"""What a model returns."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._jobs.database import Column
from ..._jobs.selection import Runs
from ..._prices.model import InstanceType
from ..scenario import Scenario
from .hourly import Clock, Hourly, Rentals, Series, hourly_costs
from .offers import Offers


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
        """For how long each offer is billed in all."""

    @abstractmethod
    def rentals(self) -> Iterator[Rentals]:
        """What EC2 would bill, in parts."""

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
        """USD for each offer."""
        return np.asarray(self.offers.instances * self.offers.rate * self.billed_seconds / 3600)

    @property
    def total(self) -> float:
        """USD with no commitment."""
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
        """The instances' physical cores, in each of the hours of `hourly`."""
        cores = np.array([instance_type.cores for instance_type in self.scenario.types])
        ((series,),) = self._clock.spread([(None, self.offers.instances * cores[self.offers.type_number])])
        return np.asarray(series)

    @cached_property
    def rented(self) -> list[Rented]:
        """By type, dearest first."""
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
        """The most vCPUs at once in each family, on demand and on spot. Only a packed cluster knows them."""
        return None

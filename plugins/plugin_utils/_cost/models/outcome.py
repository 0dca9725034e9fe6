"""What a model returns."""

from abc import ABC, abstractmethod
from functools import cached_property

from ..._jobs.selection import Runs
from ..scenario import Scenario
from .hourly import Hourly, spread_over_hours


class Outcome(ABC):
    """Where runs went in one scenario, and what was rented for them.

    Its tables have names of their own, so any number of outcomes can exist at once.
    """

    runs: Runs
    scenario: Scenario

    @property
    @abstractmethod
    def placements(self) -> str:
        """A table of the runs, each with its `instance_type`, `spot`, `instances`, `rate` and `cost`.

        `own_rate` is USD an hour for instances of the run's own. All are null if no instance holds the run.
        """

    @property
    @abstractmethod
    def rentals(self) -> str:
        """A table of what EC2 would bill.

        A row has `instances` of an `instance_type`, on `spot` or not, from `since` for `seconds`. Its `padding` is
        the seconds that bring it up to the minimum billed time.
        """

    @cached_property
    def hourly(self) -> Hourly:
        """The rentals in each clock hour."""
        return spread_over_hours(self.runs, self.rentals, self.scenario)

    @property
    def total(self) -> float:
        """USD with no commitment."""
        return self.hourly.cost(spot=False) + self.hourly.cost(spot=True)

    def peak_vcpus(self) -> dict[str, dict[str, int]] | None:
        """The most vCPUs at once in each family, on demand and on spot. Only a packed cluster knows them."""
        return None

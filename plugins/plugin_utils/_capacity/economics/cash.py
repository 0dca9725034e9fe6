"""Yearly cash flows, and their net present cost."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Flow(NamedTuple):
    """USD in each year, for one thing."""

    key: str
    amounts: Sequence[float]
    in_advance: bool = False  # It is paid as the year starts, and not as it ends.


@dataclass(frozen=True)
class Horizon:
    """The years over which choices are compared."""

    years: int
    discount_rate: float
    growth_per_year: float

    @property
    def use_by_year(self) -> list[float]:
        """As a multiple of the log's."""
        return [(1 + self.growth_per_year) ** year for year in range(self.years)]

    def worth_today(self, year: int, in_advance: bool) -> float:
        """Of a dollar that is paid in a year, counted from 0."""
        return 1 / (1 + self.discount_rate) ** (year + (not in_advance))

    def npv(self, flows: Iterable[Flow]) -> float:
        """What all the payments are worth today."""
        total = 0.0
        for flow in flows:
            for year, amount in enumerate(flow.amounts):
                total += amount * self.worth_today(year, flow.in_advance)
        return total

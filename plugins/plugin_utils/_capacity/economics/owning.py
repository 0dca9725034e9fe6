"""Yearly cash flows with their net present cost, and those of owned nodes: buying them, their power and their site."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..._prices.model import HOURS_PER_YEAR
from ..._site.cluster import Cluster


class Flow(NamedTuple):
    """The USD that one thing costs in each year."""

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
        """The use in each year, as a multiple of the log's."""
        return [(1 + self.growth_per_year) ** year for year in range(self.years)]

    def worth_today(self, year: int, in_advance: bool) -> float:
        """Return today's worth of a dollar that is paid in a year, counted from 0."""
        return 1 / (1 + self.discount_rate) ** (year + (not in_advance))

    def npv(self, flows: Iterable[Flow]) -> float:
        """Return what all the payments are worth today."""
        total = 0.0
        for flow in flows:
            for year, amount in enumerate(flow.amounts):
                total += amount * self.worth_today(year, flow.in_advance)
        return total


@dataclass(frozen=True)
class Owning:
    """The option `site`. None means that it was not given, and so is left out."""

    horizon: Horizon
    life_years: int
    pue: float | None
    usd_per_kwh: float | None
    usd_per_year: float | None

    def nodes_in_use(self, nodes: int) -> list[int]:
        """Count the nodes in use in each year. The cluster keeps pace with use."""
        return [math.ceil(round(nodes * use, 6)) for use in self.horizon.use_by_year]

    def nodes_bought(self, nodes: int) -> list[int]:
        """Count the nodes bought as each year starts, for growth or in place of those whose life is over."""
        bought: list[int] = []
        for year, needed in enumerate(self.nodes_in_use(nodes)):
            alive = sum(bought[max(year + 1 - self.life_years, 0) :])
            bought.append(max(needed - alive, 0))
        return bought

    def flows(self, cluster: Cluster) -> list[Flow]:
        """List the yearly payments for a cluster. Nodes with no price add nothing."""
        years = self.horizon.years
        if not any(cluster.counts):
            return []
        purchases, kilowatts = [0.0] * years, [0.0] * years
        for group in cluster.groups:
            in_use, bought = self.nodes_in_use(group.nodes), self.nodes_bought(group.nodes)
            for year in range(years):
                purchases[year] += bought[year] * (group.usd or 0)
                kilowatts[year] += in_use[year] * (group.watts or 0) / 1000
        usd_per_kilowatt = (self.pue or 1) * HOURS_PER_YEAR * (self.usd_per_kwh or 0)
        return [
            Flow("nodes", purchases, in_advance=True),
            Flow("power", [draw * usd_per_kilowatt for draw in kilowatts]),
            Flow("site", [self.usd_per_year or 0.0] * years),
        ]

    def npv_per_dollar(self, nodes: int) -> float:
        """Return how much the net present cost rises if each of so many nodes costs a dollar more."""
        return self.horizon.npv([Flow("nodes", self.nodes_bought(nodes), in_advance=True)])

    def unused_life(self, cluster: Cluster) -> float:
        """Return today's worth of the life that nodes have left after the last year. No cost is reduced by it."""
        usd = 0.0
        for group in cluster.groups:
            for year, bought in enumerate(self.nodes_bought(group.nodes)):
                years_left = max(year + self.life_years - self.horizon.years, 0)
                usd += bought * (group.usd or 0) * years_left / self.life_years
        return usd * self.horizon.worth_today(self.horizon.years, in_advance=True)

    def not_given(self, cluster: Cluster) -> list[str]:
        """List each cost that is left out, with the option that adds it."""
        items = []
        if self.usd_per_kwh is None or any(group.watts is None for group in cluster.groups):
            items.append("power (watts in node_groups, and usd_per_kwh in site)")
        elif self.pue is None:
            items.append("cooling (pue in site)")
        if self.usd_per_year is None:
            items.append("staff, space, storage and network (usd_per_year in site)")
        return items

"""Yearly cash flows with their net present cost, and those of owned nodes: buying them, their power and their site."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..._prices.model import HOURS_PER_YEAR
from ..._site.cluster import MAX_NODES, Cluster, NodeGroup

Counts = tuple[int, ...]  # of the nodes in each group
NODE_FLOWS = ("nodes", "nodes_left")  # These follow the price of a node.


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

    def credit(self, key: str, usd: float) -> Flow:
        """Give back at the very end what was paid for and is not used up."""
        return Flow(key, [*[0.0] * (self.years - 1), 0.0 - usd])


@dataclass(frozen=True)
class Owning:
    """The options `site` and `spare_share`. None means that it was not given, and so is left out."""

    horizon: Horizon
    life_years: int
    pue: float | None
    usd_per_kwh: float | None
    usd_per_year: float | None
    spare_share: float = 0

    def _nodes_for_one(self, year: int) -> float:
        """Count the nodes that a year needs for each that works in a replay of the log."""
        return self.horizon.use_by_year[year] / (1 - self.spare_share)

    def most_working(self, cluster: Cluster, year: int) -> Counts:
        """Return the most nodes of each group that a replay for this year may have."""
        counts = []
        for group in cluster.groups:
            most = group.most_in(year)
            counts.append(MAX_NODES if most is None else math.floor(round(most / self._nodes_for_one(year), 6)))
        return tuple(counts)

    def with_spares(self, working: Counts, year: int) -> Counts:
        """Return the nodes to own in a year. They keep pace with use."""
        return tuple(math.ceil(round(count * self._nodes_for_one(year), 6)) for count in working)

    def nodes_bought(self, group: NodeGroup, in_use: Sequence[int]) -> list[int]:
        """Count the nodes bought as each year starts, for growth or in place of those whose life is over."""
        bought: list[int] = []
        for year, needed in enumerate(in_use):
            alive = sum(bought[max(year + 1 - self.life_years, 0) :])
            bought.append(0 if group.is_owned else max(needed - alive, 0))
        return bought

    def lives_left(self, bought: Sequence[int]) -> float:
        """Return how many new nodes are worth as much as what is left of these after the last year."""
        years_left = (max(year + self.life_years - len(bought), 0) for year in range(len(bought)))
        return sum(count * left for count, left in zip(bought, years_left, strict=True)) / self.life_years

    def _power(self, group: NodeGroup) -> float:
        return (group.watts or 0) / 1000 * (self.pue or 1) * HOURS_PER_YEAR * (self.usd_per_kwh or 0)

    def flows(self, cluster: Cluster, in_use: Sequence[Counts]) -> list[Flow]:
        """List the yearly payments for so many nodes in each year. Nodes with no price add nothing."""
        if not any(map(any, in_use)):
            return []
        purchases, power, upkeep = ([0.0] * len(in_use) for _ in range(3))
        left = 0.0
        for group, counts in zip(cluster.groups, zip(*in_use, strict=True), strict=True):
            bought = self.nodes_bought(group, counts)
            left += self.lives_left(bought) * (group.usd or 0)
            for year, count in enumerate(counts):
                purchases[year] += bought[year] * (group.usd or 0)
                power[year] += count * self._power(group)
                upkeep[year] += count * (group.usd_per_year or 0)
        return [
            Flow("nodes", purchases, in_advance=True),
            Flow("power", power),
            Flow("upkeep", upkeep),
            Flow("site", [(self.usd_per_year or 0.0) * any(counts) for counts in in_use]),
            self.horizon.credit("nodes_left", left),
        ]

    def node_year(self, group: NodeGroup) -> float:
        """Return the equal sum at the end of each year that pays for one working node, with its share of spares."""
        years = self.horizon.years
        alone = self.flows(Cluster([group], ""), [(1,)] * years)
        cost = self.horizon.npv(flow for flow in alone if flow.key != "site")
        return cost / self.horizon.npv([Flow("", [1] * years)]) / (1 - self.spare_share)

    def not_given(self, cluster: Cluster) -> list[str]:
        """List each cost that is left out, with the option that adds it."""
        items = []
        if self.usd_per_kwh is None or any(group.watts is None for group in cluster.groups):
            items.append("power (watts in node_groups, and usd_per_kwh in site)")
        elif self.pue is None:
            items.append("cooling (pue in site)")
        if any(group.is_owned and group.usd_per_year is None for group in cluster.groups):
            items.append("the old nodes' upkeep (usd_per_year in node_groups)")
        if self.usd_per_year is None:
            items.append("staff, space, storage and network (usd_per_year in site)")
        return items


def is_within(counts: Counts, most: Counts) -> bool:
    """Say whether no group has more nodes than `most`."""
    return all(count <= limit for count, limit in zip(counts, most, strict=True))

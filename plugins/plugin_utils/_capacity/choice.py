"""One way to run the work through all the years, and what it costs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from .._site.cluster import Cluster
from .economics.cloud import Bill, cloud_flows
from .economics.owning import NODE_FLOWS, Counts, Flow, Owning, is_within
from .waits import Waits

Way = Literal["move", "burst", "buy"]


@dataclass(frozen=True, eq=False)
class Stage:
    """How the log's work is run in some of the years."""

    working: Counts  # the nodes that the log needs, without spares and growth
    burst_after: float | None
    waits: Waits
    wait_range: Callable[[], tuple[float, float] | None]  # It takes a replay.
    bill: Bill | None = None
    rare_jobs: int = 0  # which run nowhere


@dataclass(frozen=True, eq=False)
class Choice:
    """A stage for each year. Its costs are None if nodes that it buys have no price."""

    way: Way
    node_groups: Cluster
    stages: Sequence[Stage]
    owning: Owning
    given: Counts | None = None  # The cluster as given has these in its first year, however many work.

    @cached_property
    def in_use(self) -> list[Counts]:
        """The nodes of each year. An old node that is needed later is kept until then."""
        needed = [self.owning.with_spares(stage.working, year) for year, stage in enumerate(self.stages)]
        by_group = []
        for number, (group, counts) in enumerate(zip(self.node_groups.groups, zip(*needed, strict=True), strict=True)):
            if self.given and group.is_owned:
                by_group.append([group.most_in(year) or 0 for year in range(len(counts))])
            elif self.given:
                without_spares = replace(self.owning, spare_share=0)
                by_group.append([without_spares.with_spares(self.given, year)[number] for year in range(len(counts))])
            elif group.is_owned:
                kept = [
                    (group.most_in(year) or 0) if count and self._has_all(number, year) else count
                    for year, count in enumerate(counts)
                ]
                by_group.append([max(kept[year:]) for year in range(len(kept))])
            else:
                by_group.append(list(counts))
        return list(zip(*by_group, strict=True))

    def _has_all(self, group: int, year: int) -> bool:
        """Say whether only rounding would leave any of a group's nodes unused."""
        return self.stages[year].working[group] == self.owning.most_working(self.node_groups, year)[group]

    @cached_property
    def bought(self) -> list[Counts]:
        """The nodes that are bought as each year starts."""
        by_group = map(self.owning.nodes_bought, self.node_groups.groups, zip(*self.in_use, strict=True))
        return list(zip(*by_group, strict=True))

    @property
    def cluster(self) -> Cluster:
        """The nodes of the first year."""
        return self.node_groups.with_counts(self.in_use[0])

    @property
    def is_possible(self) -> bool:
        """Whether the site can have that many nodes in every year."""
        mosts = (self.owning.most_working(self.node_groups, year) for year in range(len(self.stages)))
        return all(is_within(stage.working, most) for stage, most in zip(self.stages, mosts, strict=True))

    @property
    def is_priced(self) -> bool:
        """Whether every node that it buys has a price."""
        groups = self.node_groups.groups
        return not any(
            count and group.lacks_price for year in self.bought for count, group in zip(year, groups, strict=True)
        )

    @property
    def slowest(self) -> Stage:
        """The stage with the longest waits."""
        return max(self.stages, key=lambda stage: stage.waits.p95 or 0)

    @property
    def waits(self) -> Waits:
        """The waits of that stage."""
        return self.slowest.waits

    def p95_of(self, queue: str) -> float | None:
        """Return a queue's 95th percentile in its worst year."""
        by_stage = [stage.waits.p95_by_queue for stage in self.stages]
        return max((p95s[queue] for p95s in by_stage if queue in p95s), default=None)

    @property
    def cloud_stage(self) -> Stage | None:
        """The first stage that uses the cloud."""
        return next((stage for stage in self.stages if stage.bill), None)

    @property
    def bill(self) -> Bill | None:
        """The bill of that stage."""
        return self.cloud_stage.bill if self.cloud_stage else None

    @property
    def burst_share(self) -> float:
        """The share of the core time that is in the cloud, on average."""
        return sum(stage.bill.share for stage in self.stages if stage.bill) / len(self.stages)

    def _flows(self, case: int) -> list[Flow]:
        in_cloud = cloud_flows([stage.bill for stage in self.stages], self.owning.horizon, case)
        return [*self.owning.flows(self.node_groups, self.in_use), *in_cloud]

    @cached_property
    def flows(self) -> list[Flow]:
        """The payments that are known."""
        return self._flows(1)

    @property
    def yearly_totals(self) -> list[float]:
        """The sum of those payments in each year."""
        return [sum(flow.amounts[year] for flow in self.flows) for year in range(len(self.stages))]

    def npv_of(self, keys: Sequence[str]) -> float:
        """Return the net present cost of some of the payments."""
        return self.owning.horizon.npv(flow for flow in self.flows if flow.key in keys)

    @cached_property
    def known_npv(self) -> float:
        """The net present cost without the nodes that have no price."""
        return self.owning.horizon.npv(self.flows)

    @property
    def npv(self) -> float | None:
        """The net present cost."""
        return self.known_npv if self.is_priced else None

    @property
    def per_year(self) -> float | None:
        """The mean of the payments a year, with no discounting."""
        return sum(self.yearly_totals) / len(self.stages) if self.is_priced else None

    @cached_property
    def npv_range(self) -> tuple[float, float]:
        """`known_npv` for the low and the high estimate of the cloud's bill."""
        costs = [self.known_npv, *(self.owning.horizon.npv(self._flows(case)) for case in (0, 2))]
        return min(costs), max(costs)

    def break_even_usd(self, move: "Choice | None") -> float | None:
        """Return the node price at which this choice costs as much as a move.

        It is the price of each node that has none. If all have a price, it is the mean price of all.
        """

        def nodes_npv(usd: float) -> float:
            groups = self.node_groups.groups
            groups = [replace(group, usd=usd) if group.lacks_price or self.is_priced else group for group in groups]
            flows = self.owning.flows(replace(self.node_groups, groups=groups), self.in_use)
            return self.owning.horizon.npv(flow for flow in flows if flow.key in NODE_FLOWS)

        per_dollar = nodes_npv(1) - nodes_npv(0)
        if not move or per_dollar < 1e-6:
            return None
        return (move.known_npv - self.known_npv + self.npv_of(NODE_FLOWS) - nodes_npv(0)) / per_dollar

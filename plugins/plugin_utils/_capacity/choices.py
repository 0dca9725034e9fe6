"""Prices the cheapest way to move, to burst and to buy, and finds the best trade-offs between cost and wait.

Those trade-offs are the (Pareto) frontier: the choices that no other beats on both.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np

from .._site.cluster import Cluster
from .economics.cloud import AwsBill, Cloud
from .economics.owning import Flow, Owning
from .search import Search, Trial, scale_counts
from .waits import Waits

Way = Literal["move", "burst", "buy"]
_FINALISTS = 3  # The search only estimates the bill from AWS, so its best few are priced in full.
_FRONTIER_POINTS = 8
_EXAMPLE_SIZE = 0.75  # As a share of a cluster that needs no bursting.
_PROHIBITIVE_PRICE = 1e9  # At this price for a node, the cheapest cluster is the one with the fewest nodes.


@dataclass(frozen=True)
class Choice:
    """One way to run the work. Its costs are None if its nodes have no price."""

    way: Way
    cluster: Cluster
    burst_after: float | None
    waits: Waits
    burst_share: float
    aws: AwsBill | None
    owning: Owning

    @property
    def flows(self) -> list[Flow]:
        """List the payments that are known."""
        return [*self.owning.flows(self.cluster), *(self.aws.flows if self.aws else ())]

    @property
    def yearly_totals(self) -> list[float]:
        """The sum of those payments in each year."""
        return [sum(flow.amounts[year] for flow in self.flows) for year in range(self.owning.horizon.years)]

    @property
    def known_npv(self) -> float:
        """Return the net present cost without the nodes that have no price."""
        return self.owning.horizon.npv(self.flows)

    @property
    def npv(self) -> float | None:
        """Return the net present cost, or None if a node has no price."""
        return self.known_npv if self.cluster.is_priced else None

    @property
    def per_year(self) -> float | None:
        """Return the mean of the payments a year, with no discounting."""
        return (
            sum(sum(flow.amounts) for flow in self.flows) / self.owning.horizon.years
            if self.cluster.is_priced
            else None
        )

    @property
    def npv_range(self) -> tuple[float, float]:
        """Return `known_npv` for the low and the high estimate of the bill from AWS."""
        owned = self.owning.horizon.npv(self.owning.flows(self.cluster))
        if not self.aws:
            return owned, owned
        return owned + self.aws.low_npv, owned + self.aws.high_npv

    def break_even_usd(self, move: "Choice | None") -> float | None:
        """Return the node price at which this choice costs as much as a move.

        It is the price of each node that has none. If all have a price, it is the mean price of all.
        """
        groups = [group for group in self.cluster.groups if group.usd is None or self.cluster.is_priced]
        per_dollar = [self.owning.npv_per_dollar(group.nodes) for group in groups]
        if not move or not sum(per_dollar):
            return None
        paid = sum(weight * (group.usd or 0) for weight, group in zip(per_dollar, groups, strict=True))
        return (move.known_npv - self.known_npv + paid) / sum(per_dollar)


@dataclass(frozen=True)
class Decision:
    """The best choice for each way, which is None if that way cannot meet the wait target."""

    choices: dict[Way, Choice | None]
    frontier: list[Choice]  # No other choice has both a lower cost and a shorter wait. The shortest wait is first.
    sizes: list[Choice]  # The clusters without bursting that were tried, the smallest first.
    replays: int
    is_cut_short: bool

    @property
    def distinct(self) -> list[Choice]:
        """List the choices that were found. A burst that sends no job to the cloud is only a purchase."""
        choices = [choice for choice in self.choices.values() if choice]
        if self.choices["buy"]:
            return [choice for choice in choices if choice.way != "burst" or choice.aws]
        return choices

    @property
    def ranked(self) -> list[Choice]:
        """List the choices with the cheapest first, or none if one of them has no price."""
        if any(choice.npv is None for choice in self.distinct):
            return []
        return sorted(self.distinct, key=lambda choice: choice.known_npv)

    @property
    def best(self) -> Choice | None:
        """Return the cheapest choice."""
        return next(iter(self.ranked), None)

    @property
    def best_on_ec2(self) -> Choice | None:
        """Return the cheapest choice that uses EC2, or the move if nodes have no price."""
        return next((choice for choice in (*self.ranked, *self.choices.values()) if choice and choice.aws), None)


def decide(
    search: Search,
    node_groups: Cluster,
    owning: Owning,
    cloud: Cloud,
    move: Choice | None,
    may_buy: bool,
    thresholds: Sequence[float] | None,
) -> Decision:
    """Find the cheapest counts of `node_groups` to buy and to burst from. Without `thresholds`, no job can burst."""

    @cache
    def priced(trial: Trial) -> Choice:
        cluster, replayed = node_groups.with_counts(trial.counts), trial.replayed
        choice = Choice("buy", cluster, trial.burst_after, replayed.waits, replayed.burst_share, None, owning)
        if trial.burst_after is None:
            return choice
        aws = cloud.burst(search.schedule(cluster, trial.burst_after), replayed.burst_share)
        return replace(choice, way="burst", aws=aws)

    for_search = node_groups if node_groups.has_all_prices else node_groups.with_price(_PROHIBITIVE_PRICE)
    purchase = search.cheapest_to_buy(for_search) if may_buy else None
    bursts = [] if thresholds is None else _bursts_to_price(search, node_groups, purchase, thresholds)
    keeping_up = [trial for trial in search.trials.values() if trial.keeps_up]
    estimated_frontier = _estimated_frontier(search, node_groups, keeping_up) if node_groups.has_all_prices else []
    # Priced in full, one of these may be cheaper than the finalists.
    bursts += [trial for trial in estimated_frontier if trial.burst_after is not None and search.meets_wait(trial)]
    burst = min(map(priced, bursts), key=lambda choice: choice.known_npv, default=None)
    buy = priced(purchase) if purchase else None

    candidates = [choice for choice in (move, buy, burst, *map(priced, estimated_frontier)) if choice]
    candidates = [choice for choice in candidates if choice.npv is not None]
    frontier = _pareto_optimal((choice.waits.p95 or 0, choice.known_npv) for choice in candidates)
    sizes = [priced(trial) for trial in keeping_up if trial.burst_after is None]
    return Decision(
        choices={"move": move, "burst": burst, "buy": buy},
        frontier=[candidates[number] for number in frontier],
        sizes=sorted(sizes, key=lambda choice: choice.cluster.cores),
        replays=len(search.trials),
        is_cut_short=search.is_cut_short,
    )


def _bursts_to_price(
    search: Search, node_groups: Cluster, purchase: Trial | None, thresholds: Sequence[float]
) -> list[Trial]:
    full_size = purchase.counts if purchase else tuple(max(count, 1) for count in node_groups.counts)
    if node_groups.has_all_prices:
        return search.cheapest_to_burst(node_groups, full_size, thresholds)[:_FINALISTS]
    # With no price there is no cheapest size, so one is shown as an example.
    example = search.trial(node_groups, scale_counts(full_size, _EXAMPLE_SIZE), search.longest_threshold)
    if search.meets_wait(example):
        return [example]
    return search.cheapest_to_burst(node_groups.with_price(_PROHIBITIVE_PRICE), full_size, thresholds)[:1]


def _pareto_optimal(waits_and_costs: Iterable[tuple[float, float]]) -> list[int]:
    """Return the indexes of the points that no other beats on both wait and cost, the shortest wait first."""
    points = list(waits_and_costs)
    numbers: list[int] = []
    for number in sorted(range(len(points)), key=points.__getitem__):
        if not numbers or points[number][1] < points[numbers[-1]][1]:
            numbers.append(number)
    return numbers


def _estimated_frontier(search: Search, node_groups: Cluster, trials: list[Trial]) -> list[Trial]:
    """Pick a few evenly spaced trials that no other beats on both wait and estimated cost."""
    numbers = _pareto_optimal((trial.replayed.waits.p95 or 0, search.cost(node_groups, trial)) for trial in trials)
    positions = np.linspace(0, len(numbers) - 1, min(len(numbers), _FRONTIER_POINTS))
    return [trials[numbers[round(index)]] for index in positions]

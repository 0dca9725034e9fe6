"""The cheapest way to move, to burst and to buy, each priced in full, and the frontier of cost against wait."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np

from .._site.cluster import Cluster
from .economics.cash import Flow
from .economics.cloud import AwsBill, Cloud
from .economics.owning import Owning
from .search import Search, Trial, scaled
from .waits import Waits

Way = Literal["move", "burst", "buy"]
_FINALISTS = 3  # The search only estimates the bill from AWS, so its best few are priced in full.
_FRONTIER_POINTS = 8
_EXAMPLE_SIZE = 0.75  # of a cluster that does not burst
_DEARER_THAN_ANY_BILL = 1e9  # At this price for a node, the cheapest cluster is the one with the fewest nodes.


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
        """Those that are known."""
        return [*self.owning.flows(self.cluster), *(self.aws.flows if self.aws else ())]

    @property
    def known_npv(self) -> float:
        """Without the nodes that have no price."""
        return self.owning.horizon.npv(self.flows)

    @property
    def npv(self) -> float | None:
        """The net present cost."""
        return self.known_npv if self.cluster.is_priced else None

    @property
    def per_year(self) -> float | None:
        """The plain mean of the payments."""
        return self.owning.horizon.per_year(self.flows) if self.cluster.is_priced else None

    @property
    def npv_range(self) -> tuple[float, float]:
        """`known_npv`, with the bill from AWS in its low and in its high case."""
        owned = self.owning.horizon.npv(self.owning.flows(self.cluster))
        if not self.aws:
            return owned, owned
        return owned + self.aws.low_npv, owned + self.aws.high_npv

    def break_even_usd(self, move: "Choice | None") -> float | None:
        """The price for each node that has none, or else the mean price for all, at which it costs what a move does."""
        groups = [group for group in self.cluster.groups if group.usd is None or self.cluster.is_priced]
        per_dollar = [self.owning.npv_per_dollar(group.nodes) for group in groups]
        if not move or not sum(per_dollar):
            return None
        paid = sum(weight * (group.usd or 0) for weight, group in zip(per_dollar, groups, strict=True))
        return (move.known_npv - self.known_npv + paid) / sum(per_dollar)


@dataclass(frozen=True)
class Decision:
    """A choice is None if it cannot meet the wait."""

    choices: dict[Way, Choice | None]
    frontier: list[Choice]  # the shortest wait first
    sizes: list[Choice]  # the clusters without bursting that were tried, the smallest first
    replays: int
    is_cut_short: bool

    @property
    def distinct(self) -> list[Choice]:
        """Those that were found. A burst in which no job leaves is only a purchase."""
        choices = [choice for choice in self.choices.values() if choice]
        if self.choices["buy"]:
            return [choice for choice in choices if choice.way != "burst" or choice.aws]
        return choices

    @property
    def ranked(self) -> list[Choice]:
        """The cheapest first, and none if one has no price."""
        if any(choice.npv is None for choice in self.distinct):
            return []
        return sorted(self.distinct, key=lambda choice: choice.known_npv)

    @property
    def best(self) -> Choice | None:
        """The cheapest."""
        return next(iter(self.ranked), None)

    @property
    def best_on_ec2(self) -> Choice | None:
        """The cheapest that uses EC2, or a move if nodes have no price."""
        return next((choice for choice in (*self.ranked, *self.choices.values()) if choice and choice.aws), None)


def decide(
    search: Search,
    kinds: Cluster,
    owning: Owning,
    cloud: Cloud,
    move: Choice | None,
    may_buy: bool,
    thresholds: Sequence[float] | None,
) -> Decision:
    """`kinds` has the node groups to choose counts for. With no `thresholds`, no job can burst."""

    @cache
    def priced(trial: Trial) -> Choice:
        cluster, replayed = kinds.with_counts(trial.counts), trial.replayed
        choice = Choice("buy", cluster, trial.burst_after, replayed.waits, replayed.burst_share, None, owning)
        if trial.burst_after is None:
            return choice
        aws = cloud.burst(search.schedule(cluster, trial.burst_after), replayed.burst_share)
        return replace(choice, way="burst", aws=aws)

    for_search = kinds if kinds.has_all_prices else kinds.with_price(_DEARER_THAN_ANY_BILL)
    purchase = search.cheapest_to_buy(for_search) if may_buy else None
    bursts = [] if thresholds is None else _bursts_to_price(search, kinds, purchase, thresholds)
    workable = [trial for trial in search.trials.values() if trial.keeps_up]
    likely_frontier = _likely_frontier(search, kinds, workable) if kinds.has_all_prices else []
    # Priced in full, one of the frontier may beat the finalists.
    bursts += [trial for trial in likely_frontier if trial.burst_after is not None and search.meets_wait(trial)]
    burst = min(map(priced, bursts), key=lambda choice: choice.known_npv, default=None)
    buy = priced(purchase) if purchase else None

    candidates = [choice for choice in (move, buy, burst, *map(priced, likely_frontier)) if choice]
    candidates = [choice for choice in candidates if choice.npv is not None]
    frontier = _unbeaten((choice.waits.p95 or 0, choice.known_npv) for choice in candidates)
    sizes = [priced(trial) for trial in workable if trial.burst_after is None]
    return Decision(
        choices={"move": move, "burst": burst, "buy": buy},
        frontier=[candidates[number] for number in frontier],
        sizes=sorted(sizes, key=lambda choice: choice.cluster.cores),
        replays=len(search.trials),
        is_cut_short=search.is_cut_short,
    )


def _bursts_to_price(
    search: Search, kinds: Cluster, purchase: Trial | None, thresholds: Sequence[float]
) -> list[Trial]:
    full_size = purchase.counts if purchase else tuple(max(count, 1) for count in kinds.counts)
    if kinds.has_all_prices:
        return search.cheapest_to_burst(kinds, full_size, thresholds)[:_FINALISTS]
    # With no price there is no cheapest size, so one is shown as an example.
    example = search.trial(kinds, scaled(full_size, _EXAMPLE_SIZE), search.longest_threshold)
    if search.meets_wait(example):
        return [example]
    return search.cheapest_to_burst(kinds.with_price(_DEARER_THAN_ANY_BILL), full_size, thresholds)[:1]


def _unbeaten(waits_and_costs: Iterable[tuple[float, float]]) -> list[int]:
    """The numbers of the points that none beats on both, the shortest wait first."""
    points = list(waits_and_costs)
    numbers: list[int] = []
    for number in sorted(range(len(points)), key=points.__getitem__):
        if not numbers or points[number][1] < points[numbers[-1]][1]:
            numbers.append(number)
    return numbers


def _likely_frontier(search: Search, kinds: Cluster, trials: list[Trial]) -> list[Trial]:
    """A few of those that none beats by the estimates, evenly spaced."""
    numbers = _unbeaten((trial.replayed.waits.p95 or 0, search.cost(kinds, trial)) for trial in trials)
    places = np.linspace(0, len(numbers) - 1, min(len(numbers), _FRONTIER_POINTS))
    return [trials[numbers[round(place)]] for place in places]

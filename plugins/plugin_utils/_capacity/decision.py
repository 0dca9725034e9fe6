"""Prices the cheapest way to move, to burst and to buy, and finds the best trade-offs between cost and wait.

Those trade-offs are the (Pareto) frontier: the choices that no other beats on both. Old nodes end, so the years are
searched in stages, each with the nodes that the site can have then.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from .choice import Choice, Stage, Way
from .economics.owning import Counts, Owning, is_within
from .search import Search, Trial, scale_counts

WORTH_BUILDING = 0.05  # Bursting must save this share of what buying costs.
_FINALISTS = 3  # The search only estimates the cloud's bill, so its best few are priced in full.
_FRONTIER_POINTS = 8
_OTHER_PRICES = (0.5, 2, 4)  # times those of nodes. The burst that is best at each is priced too.
_EXAMPLE_SIZE = 0.75  # as a share of a cluster that needs no bursting
_LEAST_BURST = 0.001  # of the core time


@dataclass(frozen=True)
class Decision:
    """The best choice for each way, which is None if that way cannot meet the limits or is no real choice."""

    choices: dict[Way, Choice | None]
    best: Choice | None  # None if there is no verdict
    candidates: list[Choice]  # All that were priced in full. Those of `choices` are first.
    meeting: list[Choice]  # those of them that meet the limits
    frontier: list[Choice]  # The shortest wait is first.
    sizes: list[Choice]  # the clusters without bursting that were tried, the smallest first
    moving_now: Choice | None  # The best move may keep the old nodes first.
    replacing_now: Choice | None  # the purchase if the old nodes were retired at once
    keeping_rare_jobs: Choice | None  # the purchase that runs every job, if the cheapest does not
    burst_is_a_purchase: bool
    replays: int
    is_cut_short: bool

    @property
    def found(self) -> list[Choice]:
        """List the choices that were found."""
        return [choice for choice in self.choices.values() if choice]

    @property
    def best_in_cloud(self) -> Choice | None:
        """Return the cheapest choice that uses the cloud, or the move if nodes have no price."""
        in_cloud = [choice for choice in self.found if choice.bill]
        return min(in_cloud, key=lambda choice: choice.known_npv if choice.is_priced else np.inf, default=None)


def verdict(choices: Sequence[Choice], cost: Callable[[Choice], float]) -> Choice:
    """Return the cheapest choice, but no burst that saves too little to be worth building."""
    buying = min((cost(choice) for choice in choices if choice.way == "buy"), default=np.inf)
    return min(
        (each for each in choices if each.way != "burst" or cost(each) < (1 - WORTH_BUILDING) * buying), key=cost
    )


class Planner:
    """Turns the trials of a search into choices. Without `thresholds`, no job can burst."""

    def __init__(self, search: Search, owning: Owning, move: Stage | None, thresholds: Sequence[float] | None) -> None:
        self._search = search
        self._owning = owning
        self._move = move
        self._thresholds = thresholds
        self._groups = search.node_groups
        self._mosts = [owning.most_working(self._groups, year) for year in range(owning.horizon.years)]
        self._stage = cache(search.stage)
        self._purchase = cache(search.cheapest_to_buy)

    def decide(self, may_buy: bool, gives_verdict: bool) -> Decision:
        """Search for each way, and compare them."""
        search = self._search
        moving_now = self._choice([self._move] * len(self._mosts)) if self._move else None
        replacing_now = self._buying(self._only(owned=False)) if may_buy and self._groups.owned else None
        plans = [moving_now, self._buying(self._mosts) if may_buy else None, replacing_now]
        plans.append(self._mixed(self._mosts, may_buy, may_burst=True))
        if self._groups.owned:  # The old nodes may serve until they end, with none bought after them.
            plans += [self._mixed(self._only(owned=True), may_buy, may_burst) for may_burst in (False, True)]
        buy = _cheapest(plans, "buy")
        keeping = self._buying(self._mosts, keeps_all=True) if buy and any(s.rare_jobs for s in buy.stages) else None

        lasting = [trial for trial in search.trials.values() if trial.keeps_up and self._lasts(trial)]
        others = [self._throughout(self._stage(trial)) for trial in self._worth_pricing(lasting)]
        # Priced in full, one of these may be cheaper than the finalists.
        burst = _cheapest([*plans, *filter(self._meets, others)], "burst")
        is_purchase = bool(burst and _is_a_purchase(burst, plans))
        choices: dict[Way, Choice | None] = {
            "move": _cheapest(plans, "move"),
            "burst": None if is_purchase else burst,
            "buy": buy,
        }
        found = [choice for choice in choices.values() if choice]
        candidates = _distinct(
            [*found, *(each for each in (*plans, *others) if each and not _is_a_purchase(each, plans))]
        )
        priced = [choice for choice in candidates if choice.is_priced]
        is_decided = found and gives_verdict and all(choice.is_priced for choice in found)
        sizes = [self._throughout(self._stage(trial)) for trial in lasting if trial.burst_after is None]
        return Decision(
            choices=choices,
            best=verdict(found, lambda choice: choice.known_npv) if is_decided else None,
            candidates=candidates,
            meeting=list(filter(self._meets, candidates)),
            frontier=[priced[number] for number in _pareto_optimal((c.waits.p95 or 0, c.known_npv) for c in priced)],
            sizes=sorted(sizes, key=lambda choice: choice.cluster.cores),
            moving_now=moving_now,
            replacing_now=replacing_now,
            keeping_rare_jobs=keeping,
            burst_is_a_purchase=is_purchase,
            replays=len(search.trials),
            is_cut_short=search.is_cut_short,
        )

    def _meets(self, choice: Choice) -> bool:
        return all(self._search.limits.are_met_by(stage.waits) for stage in choice.stages)

    def _lasts(self, trial: Trial) -> bool:
        return all(is_within(trial.counts, most) for most in self._mosts)

    def _only(self, owned: bool) -> list[Counts]:
        """Return the most nodes of each year, with only the old or only the new ones."""
        is_kept = [group.is_owned == owned for group in self._groups.groups]
        return [tuple(count * keep for count, keep in zip(most, is_kept, strict=True)) for most in self._mosts]

    def _choice(self, stages: list[Stage]) -> Choice:
        way: Way = "move" if self._move in stages else "buy"
        if any(stage.burst_after is not None and stage is not self._move for stage in stages):
            way = "burst"
        return Choice(way, self._groups, stages, self._owning)

    def _throughout(self, stage: Stage) -> Choice:
        return self._choice([stage] * len(self._mosts))

    def _buying(self, mosts: list[Counts], keeps_all: bool = False) -> Choice | None:
        trials = [self._purchase(most, keeps_all) for most in mosts]
        if not all(trials):
            return None
        return Choice("buy", self._groups, [self._stage(trial) for trial in trials if trial], self._owning)

    def _mixed(self, mosts: list[Counts], may_buy: bool, may_burst: bool) -> Choice | None:
        """Take the cheapest way for each stage. A plan of one stage bursts if it may, and none starts with a move."""
        best: dict[Counts, Stage] = {}
        for most in dict.fromkeys(mosts):
            purchase = self._purchase(most, False) if may_buy else None
            bursts = self._bursts_to_price(most, purchase) if may_burst and self._thresholds is not None else []
            options = list(map(self._stage, bursts))
            are_priced = self._groups.has_all_prices or mosts == self._only(owned=True)
            if purchase and (not may_burst or (len(set(mosts)) > 1 and are_priced)):
                options.append(self._stage(purchase))
            if self._move and best and (are_priced or not options):
                options = [self._move] if self._move in best.values() else [*options, self._move]
            if not options:
                return None
            best[most] = min(options, key=lambda stage: self._throughout(stage).known_npv)
        return self._choice([best[most] for most in mosts])

    def _bursts_to_price(self, most: Counts, purchase: Trial | None) -> list[Trial]:
        search = self._search
        if not any(most):
            return []
        full_size = purchase.counts if purchase else search.first_guess(most)
        if not self._groups.has_all_prices:  # There is then no cheapest size, so one is shown as an example.
            example = search.trial(scale_counts(full_size, _EXAMPLE_SIZE), search.longest_threshold)
            if search.meets_limits(example):
                return [example]
        trials = search.cheapest_to_burst(most, full_size, self._thresholds or ())
        return trials[: _FINALISTS if self._groups.has_all_prices else 1]

    def _worth_pricing(self, trials: list[Trial]) -> list[Trial]:
        """Pick a few trials that no other beats on wait and estimated cost, and those that other prices favour."""
        search = self._search
        if not self._groups.has_all_prices:
            return []
        numbers = _pareto_optimal((trial.replayed.waits.p95 or 0, search.cost(trial)) for trial in trials)
        positions = np.linspace(0, len(numbers) - 1, min(len(numbers), _FRONTIER_POINTS))
        picked = [trials[numbers[round(index)]] for index in positions]
        bursting = [trial for trial in trials if trial.burst_after is not None and search.meets_limits(trial)]
        for factor in _OTHER_PRICES if bursting else ():
            costs = [factor * search.owning_cost(trial.counts) + trial.cloud_estimate for trial in bursting]
            picked.append(bursting[np.argmin(costs)])
        return picked


def _cheapest(choices: Iterable[Choice | None], way: Way) -> Choice | None:
    """Where nodes have no price, the first is taken."""
    found = [choice for choice in choices if choice and choice.way == way]
    if not all(choice.is_priced for choice in found):
        return found[0]
    return min(found, key=lambda choice: choice.known_npv, default=None)


def _is_a_purchase(choice: Choice, plans: Iterable[Choice | None]) -> bool:
    """Say whether a burst is one only in name: it sends next to nothing away, or owns as much as a plan without it."""
    others = [plan for plan in plans if plan and plan.way != "burst" and any(plan.in_use[0])]
    if choice.way != "burst" or not others:
        return False
    share = max(stage.bill.share if stage.bill and any(stage.working) else 0 for stage in choice.stages)
    return share < _LEAST_BURST or any(
        all(map(is_within, plan.in_use, choice.in_use)) and plan.known_npv <= choice.known_npv for plan in others
    )


def _distinct(choices: list[Choice]) -> list[Choice]:
    by_stages: dict[tuple[Stage, ...], Choice] = {}
    for choice in choices:
        by_stages.setdefault(tuple(choice.stages), choice)
    return list(by_stages.values())


def _pareto_optimal(waits_and_costs: Iterable[tuple[float, float]]) -> list[int]:
    """Return the indexes of the points that no other beats on both wait and cost, the shortest wait first."""
    points = list(waits_and_costs)
    numbers: list[int] = []
    for number in sorted(range(len(points)), key=points.__getitem__):
        if not numbers or points[number][1] < points[numbers[-1]][1]:
            numbers.append(number)
    return numbers

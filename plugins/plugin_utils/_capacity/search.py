"""Looks for the cheapest node counts and burst threshold that meet the wait, with a replay for each trial.

Costs and waits are rough functions of the counts, so it takes large steps first and halves them when none helps.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, permutations

import numpy as np

from .._common.formatting import counted
from .._site.cluster import MAX_NODES, Cluster
from .economics.cloud import Cloud
from .economics.owning import Owning
from .fitting import Fit
from .replay import Replayer, Schedule
from .waits import Replayed, summarise

Counts = tuple[int, ...]
THRESHOLDS = (0, 900, 3600, 4 * 3600, 12 * 3600, 86400, 3 * 86400)
_FIRST_SIZES = (1, 0.85, 0.7, 0.55, 0.4, 0.25, 0.1)  # of a cluster that bursts, over one that does not
_SIZES_FOR_THE_FRONTIER = (0.9, 1.1, 1.25, 1.5, 2, 3)
_GROUPS_TRADED = 4  # Only the dearest are tried against each other.
_LARGEST_TRADE = 256  # nodes for one
_MOST_REPLAYS = 2000
_MOST_JOBS_REPLAYED = 250_000_000
_PROGRESS_SECONDS = 5
_BACKLOG_SHARE = 0.1  # of the log's length


@dataclass(frozen=True)
class Trial:
    """A cluster and a threshold that were replayed."""

    counts: Counts
    burst_after: float | None
    replayed: Replayed
    aws_estimate: float
    keeps_up: bool  # It runs every job that such nodes can, and its queue does not grow without end.


class Search:
    """`trials` keeps every replay. If `is_cut_short`, it stopped at its limit of replays."""

    def __init__(
        self, replayer: Replayer, fit: Fit, owning: Owning, cloud: Cloud, max_wait: float, show: Callable[[str], None]
    ) -> None:
        self._replayer = replayer
        self._fit = fit
        self._owning = owning
        self._cloud = cloud
        self._max_wait = max_wait
        self.longest_threshold = math.floor(max_wait)  # With a fraction, rounding would put such waits over the limit.
        self._show = show
        self._last_shown = time.monotonic()
        demand = replayer.demand
        self._most_replays = min(_MOST_REPLAYS, max(_MOST_JOBS_REPLAYED // len(demand), 100))
        logged_backlog = demand.logged_start.max() - demand.arrival[-1]
        self._longest_backlog = fit.extra_seconds + max(
            max_wait, logged_backlog, _BACKLOG_SHARE * np.ptp(demand.arrival), 86400
        )
        self.trials: dict[tuple[Counts, float | None], Trial] = {}
        self.is_cut_short = False

    def schedule(self, cluster: Cluster, burst_after: float | None) -> Schedule:
        """The fitted replay."""
        return self._fit.applied_to(self._replayer.replay(cluster, burst_after))

    def meets_wait(self, trial: Trial) -> bool:
        """Whether it is a choice at all."""
        return trial.keeps_up and (trial.replayed.waits.p95 or 0) <= self._max_wait

    def cost(self, kinds: Cluster, trial: Trial) -> float:
        """Its estimated net present cost, at the prices of `kinds`."""
        return self._owning_cost(kinds, trial.counts) + trial.aws_estimate

    def cheapest_to_buy(self, kinds: Cluster) -> Trial | None:
        """With no bursting. None if no number of these nodes meets the wait."""
        start = tuple(max(count, 1) for count in kinds.counts)
        too_small, enough = 0.0, 1.0
        while not self.meets_wait(self.trial(kinds, scaled(start, enough), None)):
            too_small, enough = enough, 2 * enough
            if sum(scaled(start, enough)) > MAX_NODES:
                return None
        while (enough - too_small) * max(start) > 1 and enough - too_small > enough / 32:
            middle = (too_small + enough) / 2
            if self.meets_wait(self.trial(kinds, scaled(start, middle), None)):
                enough = middle
            else:
                too_small = middle
        best = self.trial(kinds, scaled(start, enough), None)
        first_step = 1 / 2 if len(start) > 1 else 1 / 64  # One group may be far too large for the others.
        best = self._descend(kinds, best, best.counts, first_step, 0)
        for size in _SIZES_FOR_THE_FRONTIER:
            self.trial(kinds, scaled(best.counts, size), None)
        return self._cheapest(kinds, (trial for trial in self.trials.values() if trial.burst_after is None))

    def cheapest_to_burst(self, kinds: Cluster, full_size: Counts, thresholds: Iterable[float]) -> list[Trial]:
        """Those that meet the wait, the cheapest first. `full_size` is a cluster that could do without bursting."""
        # The longest wait that is allowed is the likeliest threshold, and the others start from what it finds.
        best = self._cheapest_of(kinds, [scaled(full_size, size) for size in _FIRST_SIZES], self.longest_threshold)
        if best:
            best = self._descend(kinds, best, full_size, 1 / 4 if len(full_size) > 1 else 1 / 8, 1 / 32)
        for burst_after in sorted(thresholds):
            found = self._cheapest_of(kinds, [full_size, best.counts if best else full_size], burst_after)
            if found and burst_after > self.longest_threshold:
                found = self._descend(kinds, found, full_size, 1 / 8, 1 / 32, is_thorough=False)
            best = self._cheapest(kinds, filter(None, (best, found)))
        if best:
            self._descend(kinds, best, full_size, 1 / 16, 1 / 256)
        bursting = [trial for trial in self.trials.values() if trial.burst_after is not None]
        return sorted(filter(self.meets_wait, bursting), key=lambda trial: self.cost(kinds, trial))

    def _cheapest(self, kinds: Cluster, trials: Iterable[Trial]) -> Trial | None:
        return min(filter(self.meets_wait, trials), key=lambda trial: self.cost(kinds, trial), default=None)

    def _cheapest_of(self, kinds: Cluster, clusters: Iterable[Counts], burst_after: float) -> Trial | None:
        return self._cheapest(kinds, (self.trial(kinds, counts, burst_after) for counts in clusters))

    def _descend(
        self, kinds: Cluster, best: Trial, full_size: Counts, step: float, last_step: float, is_thorough: bool = True
    ) -> Trial:
        """Steps are shares of `full_size`. Unless it is thorough, it only takes nodes away."""
        while step >= last_step:
            steps = [max(round(count * step), 1) for count in full_size]
            neighbours = _neighbours(best.counts, steps, self._node_costs(kinds))
            better = self._first_better(kinds, best, islice(neighbours, None if is_thorough else len(steps)))
            if better:
                best = better
            elif max(steps) == 1:
                break
            else:
                step /= 2
        return best

    def _first_better(self, kinds: Cluster, best: Trial, neighbours: Iterable[Counts]) -> Trial | None:
        least = self.cost(kinds, best)
        for counts in neighbours:
            if min(counts) < 0 or not 0 < sum(counts) <= MAX_NODES or self._owning_cost(kinds, counts) >= least:
                continue
            if len(self.trials) >= self._most_replays:
                self.is_cut_short = True
                return None
            trial = self.trial(kinds, counts, best.burst_after)
            if self.meets_wait(trial) and self.cost(kinds, trial) < least:
                return trial
        return None

    def _owning_cost(self, kinds: Cluster, counts: Counts) -> float:
        # The tiny term prefers fewer nodes where they are free.
        return self._owning.horizon.npv(self._owning.flows(kinds.with_counts(counts))) + 1e-3 * sum(counts)

    def _node_costs(self, kinds: Cluster) -> list[float]:
        """What one more node of each group costs. A hundred are priced, since growth rounds counts up."""
        costs = []
        for group in kinds.groups:
            alone = Cluster([group], kinds.source)
            costs.append((self._owning_cost(alone, (200,)) - self._owning_cost(alone, (100,))) / 100)
        return costs

    def trial(self, kinds: Cluster, counts: Counts, burst_after: float | None) -> Trial:
        """Replay those nodes, unless that has been done."""
        if (counts, burst_after) not in self.trials:
            schedule = self.schedule(kinds.with_counts(counts), burst_after)
            replayed = summarise(schedule)
            could_run = self._replayer.fits(kinds.with_counts([MAX_NODES] * len(counts))) & schedule.demand.is_selected
            keeps_up = not schedule.is_too_large[could_run].any() and replayed.backlog_seconds <= self._longest_backlog
            estimate = 0.0 if burst_after is None else self._cloud.estimate(schedule, replayed.burst_share)
            self.trials[counts, burst_after] = Trial(counts, burst_after, replayed, estimate, bool(keeps_up))
            self._show_progress(counts, burst_after)
        return self.trials[counts, burst_after]

    def _show_progress(self, counts: Counts, burst_after: float | None) -> None:
        if time.monotonic() - self._last_shown >= _PROGRESS_SECONDS:
            self._last_shown = time.monotonic()
            choice = "buying" if burst_after is None else "bursting"
            self._show(
                f"Replayed {counted(len(self.trials), 'cluster')}; now {choice}, at {counted(sum(counts), 'node')}"
            )


def scaled(counts: Counts, size: float) -> Counts:
    """A cluster of the same mix, rounded up."""
    return tuple(math.ceil(count * size) for count in counts)


def _neighbours(counts: Counts, steps: list[int], node_costs: list[float]) -> Iterator[Counts]:
    """Fewer or more of one group, and then some of one group in place of some of another."""

    def changed(changes: dict[int, int]) -> Counts:
        return tuple(count + changes.get(number, 0) for number, count in enumerate(counts))

    dearest_first = sorted(range(len(counts)), key=lambda number: -node_costs[number] * max(counts[number], 1))
    # One node more or less can go either way by chance, so the smallest step also looks a little further.
    for reach in (1, 2, 3) if max(steps) == 1 else (1,):
        for number in dearest_first:
            yield changed({number: -min(reach * steps[number], counts[number])})
        for number in dearest_first:
            yield changed({number: reach * steps[number]})
    for fewer, more in permutations(dearest_first[:_GROUPS_TRADED], 2):
        exchange_rate = float(np.clip(node_costs[fewer] / node_costs[more], 1 / _LARGEST_TRADE, _LARGEST_TRADE))
        # Each trade is tried with the other group's number rounded both ways.
        for rounded in (math.floor, math.ceil):
            yield changed({fewer: -steps[fewer], more: rounded(steps[fewer] * exchange_rate - 1e-6)})
            yield changed({fewer: -rounded(steps[more] / exchange_rate + 1e-6), more: steps[more]})

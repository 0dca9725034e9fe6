"""Finds the cheapest node counts and burst threshold that meet the wait target, with a replay for each trial.

Costs and waits are noisy in the counts, so the search takes large steps first and halves them when none helps.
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
_FIRST_SIZES = (1, 0.85, 0.7, 0.55, 0.4, 0.25, 0.1)  # As shares of a cluster that needs no bursting.
_SIZES_TO_COMPARE = (0.9, 1.1, 1.25, 1.5, 2, 3)  # These show what a shorter or longer wait would cost.
_GROUPS_SWAPPED = 4  # Only the most expensive groups' nodes are swapped for each other.
_LARGEST_SWAP = 256  # The most nodes that are swapped for one.
_MOST_REPLAYS = 2000
_MOST_JOBS_REPLAYED = 250_000_000
_PROGRESS_SECONDS = 5
_BACKLOG_SHARE = 0.1  # Of the log's length.


@dataclass(frozen=True)
class Trial:
    """The outcome of replaying one set of node counts with one burst threshold."""

    counts: Counts
    burst_after: float | None
    replayed: Replayed
    aws_estimate: float
    keeps_up: bool  # It runs every job that such nodes can, and its queue does not grow without end.


class Search:
    """A search by replays. It keeps every replay in `trials`, and sets `is_cut_short` at its limit of replays."""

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
        """Replay the jobs on a cluster, and correct the waits by the fit."""
        return self._fit.applied_to(self._replayer.replay(cluster, burst_after))

    def meets_wait(self, trial: Trial) -> bool:
        """Tell whether the cluster keeps up, with a 95th percentile of waits within the target."""
        return trial.keeps_up and (trial.replayed.waits.p95 or 0) <= self._max_wait

    def cost(self, node_groups: Cluster, trial: Trial) -> float:
        """Estimate a trial's net present cost, at the prices of `node_groups`."""
        return self._owning_cost(node_groups, trial.counts) + trial.aws_estimate

    def cheapest_to_buy(self, node_groups: Cluster) -> Trial | None:
        """Return the cheapest cluster that meets the wait target without bursting, or None if there is none."""
        start = tuple(max(count, 1) for count in node_groups.counts)
        too_small, large_enough = 0.0, 1.0
        while not self.meets_wait(self.trial(node_groups, scale_counts(start, large_enough), None)):
            too_small, large_enough = large_enough, 2 * large_enough
            if sum(scale_counts(start, large_enough)) > MAX_NODES:
                return None
        while (large_enough - too_small) * max(start) > 1 and large_enough - too_small > large_enough / 32:
            middle = (too_small + large_enough) / 2
            if self.meets_wait(self.trial(node_groups, scale_counts(start, middle), None)):
                large_enough = middle
            else:
                too_small = middle
        best = self.trial(node_groups, scale_counts(start, large_enough), None)
        first_step = 1 / 2 if len(start) > 1 else 1 / 64  # One group may be far too large for the others.
        best = self._local_search(node_groups, best, best.counts, first_step=first_step, last_step=0)
        for size in _SIZES_TO_COMPARE:
            self.trial(node_groups, scale_counts(best.counts, size), None)
        return self._cheapest(node_groups, (trial for trial in self.trials.values() if trial.burst_after is None))

    def cheapest_to_burst(self, node_groups: Cluster, full_size: Counts, thresholds: Iterable[float]) -> list[Trial]:
        """List the bursting trials that meet the wait target, cheapest first. `full_size` would need no bursting."""
        # The longest wait that is allowed is the likeliest threshold, and the others start from what it finds.
        sizes = [scale_counts(full_size, size) for size in _FIRST_SIZES]
        best = self._cheapest(node_groups, (self.trial(node_groups, size, self.longest_threshold) for size in sizes))
        if best:
            first_step = 1 / 4 if len(full_size) > 1 else 1 / 8
            best = self._local_search(node_groups, best, full_size, first_step=first_step, last_step=1 / 32)
        for burst_after in sorted(thresholds):
            sizes = [full_size, best.counts if best else full_size]
            found = self._cheapest(node_groups, (self.trial(node_groups, size, burst_after) for size in sizes))
            if found and burst_after > self.longest_threshold:
                found = self._local_search(
                    node_groups, found, full_size, first_step=1 / 8, last_step=1 / 32, only_fewer=True
                )
            best = self._cheapest(node_groups, filter(None, (best, found)))
        if best:
            self._local_search(node_groups, best, full_size, first_step=1 / 16, last_step=1 / 256)
        bursting = [trial for trial in self.trials.values() if trial.burst_after is not None]
        return sorted(filter(self.meets_wait, bursting), key=lambda trial: self.cost(node_groups, trial))

    def _cheapest(self, node_groups: Cluster, trials: Iterable[Trial]) -> Trial | None:
        return min(filter(self.meets_wait, trials), key=lambda trial: self.cost(node_groups, trial), default=None)

    def _local_search(
        self,
        node_groups: Cluster,
        best: Trial,
        full_size: Counts,
        first_step: float,
        last_step: float,
        only_fewer: bool = False,
    ) -> Trial:
        """Move to cheaper neighbours, and halve the step when there is none. Steps are shares of `full_size`."""
        step = first_step
        while step >= last_step:
            steps = [max(round(count * step), 1) for count in full_size]
            neighbours = _neighbours(best.counts, steps, self._node_costs(node_groups))
            cheaper = self._first_cheaper(node_groups, best, islice(neighbours, len(steps) if only_fewer else None))
            if cheaper:
                best = cheaper
            elif max(steps) == 1:
                break
            else:
                step /= 2
        return best

    def _first_cheaper(self, node_groups: Cluster, best: Trial, neighbours: Iterable[Counts]) -> Trial | None:
        least = self.cost(node_groups, best)
        for counts in neighbours:
            if min(counts) < 0 or not 0 < sum(counts) <= MAX_NODES or self._owning_cost(node_groups, counts) >= least:
                continue
            if len(self.trials) >= self._most_replays:
                self.is_cut_short = True
                return None
            trial = self.trial(node_groups, counts, best.burst_after)
            if self.meets_wait(trial) and self.cost(node_groups, trial) < least:
                return trial
        return None

    def _owning_cost(self, node_groups: Cluster, counts: Counts) -> float:
        # The tiny term prefers fewer nodes where they are free.
        return self._owning.horizon.npv(self._owning.flows(node_groups.with_counts(counts))) + 1e-3 * sum(counts)

    def _node_costs(self, node_groups: Cluster) -> list[float]:
        """Return what one more node of each group costs. A hundred are priced, since growth rounds counts up."""
        costs = []
        for group in node_groups.groups:
            alone = Cluster([group], node_groups.source)
            costs.append((self._owning_cost(alone, (200,)) - self._owning_cost(alone, (100,))) / 100)
        return costs

    def trial(self, node_groups: Cluster, counts: Counts, burst_after: float | None) -> Trial:
        """Replay the jobs on so many nodes, unless that has been done before."""
        if (counts, burst_after) not in self.trials:
            schedule = self.schedule(node_groups.with_counts(counts), burst_after)
            replayed = summarise(schedule)
            could_run = (
                self._replayer.fits(node_groups.with_counts([MAX_NODES] * len(counts))) & schedule.demand.is_selected
            )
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


def scale_counts(counts: Counts, size: float) -> Counts:
    """Multiply the node count of each group by `size`, and round up."""
    return tuple(math.ceil(count * size) for count in counts)


def _neighbours(counts: Counts, steps: list[int], node_costs: list[float]) -> Iterator[Counts]:
    """Yield counts with fewer nodes in one group, then with more, and then with one group's swapped for another's."""

    def changed(changes: dict[int, int]) -> Counts:
        return tuple(count + changes.get(number, 0) for number, count in enumerate(counts))

    dearest_first = sorted(range(len(counts)), key=lambda number: -node_costs[number] * max(counts[number], 1))
    # One node more or less can go either way by chance, so the smallest step also looks a little further.
    for reach in (1, 2, 3) if max(steps) == 1 else (1,):
        for number in dearest_first:
            yield changed({number: -min(reach * steps[number], counts[number])})
        for number in dearest_first:
            yield changed({number: reach * steps[number]})
    for fewer, more in permutations(dearest_first[:_GROUPS_SWAPPED], 2):
        exchange_rate = float(np.clip(node_costs[fewer] / node_costs[more], 1 / _LARGEST_SWAP, _LARGEST_SWAP))
        # Each swap is tried with the other group's number rounded both ways.
        for rounded in (math.floor, math.ceil):
            yield changed({fewer: -steps[fewer], more: rounded(steps[fewer] * exchange_rate - 1e-6)})
            yield changed({fewer: -rounded(steps[more] / exchange_rate + 1e-6), more: steps[more]})

"""Finds the cheapest node counts and burst threshold that meet the limits, with a replay for each trial.

Costs and waits are noisy in the counts, so the search takes large steps first and halves them when none helps.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, permutations

import numpy as np

from .._common.formatting import counted
from .._jobs.database import Column
from .._site.cluster import MAX_NODES, Cluster
from .choice import Stage
from .economics.owning import Counts, Owning, is_within
from .limits import Limits
from .replay import GaveUp, Patience, Schedule, pieces_per_node
from .replay.ahead import WorkAhead
from .stages import Stages
from .waits import Replayed, Waits, summarise

THRESHOLDS = (0, 900, 3600, 4 * 3600, 12 * 3600, 86400, 3 * 86400)
RARE_SHARE = (
    0.005  # Jobs that are too large for a cluster do not size it, if they are no more of the jobs and the work.
)
_PROHIBITIVE_PRICE = 1e9  # At this price for a node, the cheapest cluster is the one with the fewest nodes.
_FIRST_SIZES = (1, 0.85, 0.7, 0.55, 0.4, 0.25, 0.1)  # As shares of a cluster that needs no bursting.
_SIZES_TO_COMPARE = (0.9, 0.93, 0.96, 1.1, 1.25, 1.5, 2, 3)  # These also show what another wait would cost.
_GROUPS_SWAPPED = 4  # Only the most expensive groups' nodes are swapped for each other.
_LARGEST_SWAP = 256  # The most nodes that are swapped for one.
_MOST_REPLAYS = 2000
_MOST_JOBS_REPLAYED = 250_000_000
_PROGRESS_SECONDS = 5
_BACKLOG_SHARE = 0.1  # Of the log's length.
_HOPELESS = 10  # times the wait limit. A replay stops once its 95th percentile is sure to be above that, and a day.
_GIVEN_UP = Replayed(Waits(p95=math.inf), None, 0, 0, math.inf)
_Setting = tuple[Counts, float | None]  # with the burst threshold


@dataclass(frozen=True, eq=False)
class Trial:
    """The outcome of replaying one set of node counts with one burst threshold."""

    counts: Counts
    burst_after: float | None
    replayed: Replayed
    cloud_estimate: float  # for a year
    rare_jobs: int  # More nodes of these kinds could run them, but they run nowhere.
    keeps_up: bool  # Those are rare indeed, and its queue does not grow without end.


class Search:
    """A search by replays. It keeps every replay in `trials`, and sets `is_cut_short` at its limit of replays.

    Its methods take `most`, which is the most nodes that each group may have.
    """

    def __init__(
        self, stages: Stages, node_groups: Cluster, owning: Owning, limits: Limits, show: Callable[[str], None]
    ) -> None:
        self._stages = stages
        self.node_groups = node_groups
        self.limits = limits
        # With a fraction, rounding would put such waits over the limit.
        self.longest_threshold = math.floor(limits.tightest)
        priced = node_groups if node_groups.has_all_prices else node_groups.with_price(_PROHIBITIVE_PRICE)
        # The tiny term prefers fewer nodes where they are free.
        self._node_costs = [owning.node_year(group) + 1e-3 for group in priced.groups]
        self._show = show
        self._last_shown = time.monotonic()
        self._demand = demand = stages.replayer.demand
        self._most_replays = min(_MOST_REPLAYS, max(_MOST_JOBS_REPLAYED // len(demand), 100))
        self._length = max(demand.arrival[-1] - demand.first_arrival, 86400)
        logged_backlog = demand.logged_start.max() - demand.arrival[-1]
        longest_extra = max((extra.seconds for extra in stages.fit.extras), default=0)
        self._longest_backlog = longest_extra + max(
            limits.overall, logged_backlog, _BACKLOG_SHARE * self._length, 86400
        )
        least_factor = min((extra.factor for extra in stages.fit.extras), default=1)
        hopeless = max(_HOPELESS * limits.overall, 86400) / least_factor
        self._patience = Patience(hopeless, math.ceil(0.05 * demand.is_counted.sum()), demand.is_counted)
        self._ahead = WorkAhead(self._replay, len(demand), self._show_progress)
        self._doing = ""
        self.trials: dict[_Setting, Trial] = {}
        self.is_cut_short = False

    def stage(self, trial: Trial) -> Stage:
        """Price a trial in full."""
        cluster = self.node_groups.with_counts(trial.counts)
        return self._stages.on(cluster, trial.burst_after, trial.replayed, trial.rare_jobs)

    def meets_limits(self, trial: Trial) -> bool:
        """Tell whether the cluster keeps up, with waits within the limits."""
        return trial.keeps_up and self.limits.are_met_by(trial.replayed.waits)

    def owning_cost(self, counts: Counts) -> float:
        """Return what so many working nodes cost in a year."""
        return float(np.dot(counts, self._node_costs))

    def cost(self, trial: Trial) -> float:
        """Estimate what a trial costs in a year."""
        return self.owning_cost(trial.counts) + trial.cloud_estimate

    def first_guess(self, most: Counts) -> Counts:
        """Keep all old nodes, and buy for the mean load, with each job on the kind of node that is cheapest for it.

        The counts that the user gave play no part, so they cannot change the answer.
        """
        demand, groups = self._demand, self.node_groups.groups
        cheapest = np.full(len(demand), np.inf)
        chosen, nodes = np.zeros(len(demand), dtype=int), np.zeros(len(demand))
        for number, group in enumerate(groups):
            if most[number] and not group.is_owned:
                with np.errstate(divide="ignore"):
                    taken = demand.pieces / (pieces_per_node(demand, group) * group.speed)
                is_cheaper = taken * self._node_costs[number] < cheapest
                cheapest[is_cheaper] = taken[is_cheaper] * self._node_costs[number]
                chosen[is_cheaper], nodes[is_cheaper] = number, taken[is_cheaper]
        loads = np.bincount(chosen, nodes * demand.run_seconds, len(groups)) / self._length
        return tuple(
            limit if group.is_owned else min(max(math.ceil(load), 1), limit)
            for group, load, limit in zip(groups, loads, most, strict=True)
        )

    def cheapest_to_buy(self, most: Counts, keeps_all: bool) -> Trial | None:
        """Return the cheapest cluster that meets the limits without bursting, and with `keeps_all` runs rare jobs."""
        if not any(most):
            return None
        start = self.first_guess(most)

        def is_enough(trial: Trial) -> bool:
            return self.meets_limits(trial) and not (keeps_all and trial.rare_jobs) and is_within(trial.counts, most)

        def sized(size: float, counts: Counts = start) -> Counts:
            groups = zip(self.node_groups.groups, counts, scale_counts(counts, size), most, strict=True)
            return tuple(old if group.is_owned else min(new, limit) for group, old, new, limit in groups)

        too_small, large_enough = 0.0, 1.0
        while not is_enough(self.trial(sized(large_enough), None, [sized(2 * large_enough)] * (not too_small))):
            too_small, large_enough = large_enough, 2 * large_enough
            if sum(sized(large_enough)) > MAX_NODES or sized(large_enough) == sized(too_small):
                return None
        while (large_enough - too_small) * max(start) > 1 and large_enough - too_small > large_enough / 32:
            middle = (too_small + large_enough) / 2
            if is_enough(self.trial(sized(middle), None, [sized((too_small + middle) / 2)])):
                large_enough = middle
            else:
                too_small = middle
        best = self.trial(sized(large_enough), None)
        first_step = 1 / 2 if len(start) > 1 else 1 / 64  # One group may be far too large for the others.
        best = self._local_search(best, best.counts, most, (first_step, 0), is_enough)
        self._trials_of([sized(size, best.counts) for size in _SIZES_TO_COMPARE], None)
        return min((t for t in self.trials.values() if t.burst_after is None and is_enough(t)), key=self.cost)

    def cheapest_to_burst(self, most: Counts, full_size: Counts, thresholds: Iterable[float]) -> list[Trial]:
        """List the bursting trials that meet the limits, cheapest first. `full_size` would need no bursting."""

        def cheapest(trials: Iterable[Trial | None]) -> Trial | None:
            return min((trial for trial in trials if trial and self.meets_limits(trial)), key=self.cost, default=None)

        def improved(trial: Trial, steps: tuple[float, float], only_fewer: bool = False) -> Trial:
            return self._local_search(trial, full_size, most, steps, self.meets_limits, only_fewer)

        # The longest wait that is allowed is the likeliest threshold, and the others start from what it finds.
        best = cheapest(
            self._trials_of([scale_counts(full_size, size) for size in _FIRST_SIZES], self.longest_threshold)
        )
        best = best and improved(best, (1 / 4 if len(full_size) > 1 else 1 / 8, 1 / 32))
        for burst_after in sorted({*thresholds, math.floor(self.limits.overall)}):
            found = cheapest(self._trials_of([full_size, best.counts if best else full_size], burst_after))
            if found and burst_after > self.longest_threshold:
                found = improved(found, (1 / 8, 1 / 32), only_fewer=True)
            best = cheapest([best, found])
        if best:
            improved(best, (1 / 16, 1 / 256))
        bursting = [t for t in self.trials.values() if t.burst_after is not None and is_within(t.counts, most)]
        return sorted(filter(self.meets_limits, bursting), key=self.cost)

    def _local_search(
        self,
        best: Trial,
        full_size: Counts,
        most: Counts,
        first_and_last_step: tuple[float, float],
        is_enough: Callable[[Trial], bool],
        only_fewer: bool = False,
    ) -> Trial:
        """Move to cheaper neighbours, and halve the step when there is none. Steps are shares of `full_size`."""
        step, last_step = first_and_last_step
        while step >= last_step:
            steps = [max(round(count * step), 1) for count in full_size]
            neighbours = islice(_neighbours(best.counts, steps, self._node_costs), len(steps) if only_fewer else None)
            cheaper = self._first_cheaper(best, (each for each in neighbours if is_within(each, most)), is_enough)
            if cheaper:
                best = cheaper
            elif max(steps) == 1:
                break
            else:
                step /= 2
        return best

    def _first_cheaper(
        self, best: Trial, neighbours: Iterable[Counts], is_enough: Callable[[Trial], bool]
    ) -> Trial | None:
        least = self.cost(best)
        possible = [each for each in neighbours if min(each) >= 0 and 0 < sum(each) <= MAX_NODES]
        hopeful = [each for each in possible if self.owning_cost(each) < least]
        for number, counts in enumerate(hopeful, 1):
            if len(self.trials) >= self._most_replays:
                self.is_cut_short = True
                return None
            trial = self.trial(counts, best.burst_after, hopeful[number:])
            if is_enough(trial) and self.cost(trial) < least:
                return trial
        return None

    def trial(self, counts: Counts, burst_after: float | None, likely_next: Sequence[Counts] = ()) -> Trial:
        """Replay the jobs on so many nodes, unless that has been done before."""
        if (counts, burst_after) not in self.trials:
            self._doing = f"{'buying' if burst_after is None else 'bursting'}, at {counted(sum(counts), 'node')}"
            others = ((each, burst_after) for each in likely_next if each != counts and 0 < sum(each) <= MAX_NODES)
            schedule = self._ahead.outcome((counts, burst_after), (each for each in others if each not in self.trials))
            self.trials[counts, burst_after] = self._judged(counts, burst_after, schedule)
        return self.trials[counts, burst_after]

    def _trials_of(self, sizes: list[Counts], burst_after: float | None) -> list[Trial]:
        return [self.trial(counts, burst_after, sizes[number:]) for number, counts in enumerate(sizes, 1)]

    def _replay(self, setting: _Setting) -> Schedule | None:
        try:
            return self._stages.replayer.replay(self.node_groups.with_counts(setting[0]), setting[1], self._patience)
        except GaveUp:
            return None

    def _judged(self, counts: Counts, burst_after: float | None, unfitted: Schedule | None) -> Trial:
        if unfitted is None:
            return Trial(counts, burst_after, _GIVEN_UP, 0, 0, keeps_up=False)
        schedule = self._stages.fit.applied_to(unfitted)
        replayed = summarise(schedule)
        left_out, are_rare = self._left_out(schedule)
        keeps_up = are_rare and replayed.backlog_seconds <= self._longest_backlog
        estimate = 0.0 if burst_after is None else self._stages.cloud.estimate(schedule, replayed.burst_share)
        return Trial(counts, burst_after, replayed, estimate, left_out, bool(keeps_up))

    @cached_property
    def _could_run(self) -> Column:
        largest = self.node_groups.with_counts([MAX_NODES] * len(self._node_costs))
        return np.asarray(self._stages.replayer.fits(largest) & self._demand.is_selected)

    def _left_out(self, schedule: Schedule) -> tuple[int, bool]:
        """Count the jobs that lack only more nodes, and say whether they are rare, in all and in their queues."""
        demand, jobs = self._demand, schedule.is_too_large & self._could_run
        count = int(jobs.sum())
        if not count:
            return 0, True
        is_few = count <= max(RARE_SHARE * len(demand), 1) and demand.work[jobs].sum() <= RARE_SHARE * demand.work.sum()
        return count, bool(is_few and all(jobs[members].mean() <= 0.05 for members in demand.main_queues.values()))

    def _show_progress(self) -> None:
        if time.monotonic() - self._last_shown >= _PROGRESS_SECONDS:
            self._last_shown = time.monotonic()
            done, left = counted(len(self.trials), "cluster"), max(self._most_replays - len(self.trials), 0)
            self._show(f"Replayed {done}, with about {left:,} more at most; now {self._doing}")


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

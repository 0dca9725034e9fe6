"""An autoscaled cluster, simulated. Runs keep their start times; an instance boots just before its first run."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

from ..._prices.matching import Matcher, Offer, Shape

_LOOK_AHEAD_SECONDS = 120  # Runs that start within one such interval are seen in the queue together.
_SEARCHED_INSTANCES = 16  # in each pool, so that time grows no faster than the number of runs


class Run(NamedTuple):
    """A run, with what it needs on each of its hosts."""

    position: int
    start: float
    end: float
    cores: int
    memory: int
    gpus: float
    offer: Offer  # what it would get on its own


@dataclass(slots=True, eq=False)
class Instance:
    """One instance, from its first run to its last."""

    number: int
    offer: Offer
    rate: float
    free_cores: int
    free_memory: int
    free_gpus: float
    first_start: float
    last_end: float
    planned_end: float  # It was sized for runs that end by then.
    running: int = 0


@dataclass(slots=True)
class _Demand:
    """What some like runs in the queue still need between them."""

    cores: int = 0
    memory: int = 0
    gpus: float = 0
    budget: float = 0  # USD an hour, if each had an instance of its own
    end: float = 0

    def add(self, run: Run) -> None:
        self.cores += run.cores
        self.memory += run.memory
        self.gpus += run.gpus
        self.budget += run.offer.rate
        self.end = max(self.end, run.end)

    def remove(self, run: Run) -> None:
        self.cores -= run.cores
        self.memory -= run.memory
        self.gpus -= run.gpus
        self.budget -= run.offer.rate


class Autoscaler:
    """A simulated cluster that launches the instances that its runs lack. `instances` lists all that it launched."""

    def __init__(self, matcher: Matcher, boot_seconds: float, idle_seconds: float, mixes_families: bool) -> None:
        self.instances: list[Instance] = []
        self._boot_seconds = boot_seconds
        self._idle_seconds = idle_seconds
        # A run may share any instance of its pool: one of its family, or else any that has GPUs if its own has.
        self._pool_of_type: dict[str, object] = {}
        for instance_type in matcher.types:
            self._pool_of_type[instance_type.name] = instance_type.gpus > 0 if mixes_families else instance_type.family
        self._capacity = {instance_type.name: matcher.rules.capacity(instance_type) for instance_type in matcher.types}
        self._sizes: dict[tuple[str, bool], list[Offer]] = defaultdict(list)  # by family and spot, cheapest first
        for offer in sorted(matcher.offers(with_spot=True), key=lambda offer: offer.rate):
            self._sizes[offer.instance_type.family, offer.spot].append(offer)
        # By whether they are on spot, and by pool. A dictionary is a set that keeps the latest last.
        self._with_free_cores: dict[tuple[bool, object], dict[Instance, None]] = defaultdict(dict)
        self._empty: dict[tuple[str, bool], list[Instance]] = defaultdict(list)  # by type and spot
        # A heap of when a run ends, its instance's number, and the cores, memory and GPUs that it frees.
        self._endings: list[tuple[float, int, int, int, float]] = []

    def place(self, runs: Iterable[Run]) -> Iterator[tuple[Run, Instance]]:
        """Place runs, which come in order of their start. A multi-node run is yielded once for each whole instance."""
        for _, interval in groupby(runs, lambda run: run.start // _LOOK_AHEAD_SECONDS):
            for run, demand in _with_demand_of_like_runs(interval):
                self._release(run.start)
                if run.offer.instances == 1:
                    yield run, self._place_on_shared_instance(run, demand)
                    continue
                for _ in range(run.offer.instances):
                    yield run, self._place_on_whole_instance(run)

    def _place_on_shared_instance(self, run: Run, demand: _Demand) -> Instance:
        instance = self._instance_with_room(run)
        if instance is None:
            instance = self._launch(self._size_for(run, demand), run.start, demand.end)
        demand.remove(run)
        self._occupy(instance, run.end, run.cores, run.memory, run.gpus)
        return instance

    def _place_on_whole_instance(self, run: Run) -> Instance:
        instance = self._empty_instance(run)
        if instance is None:
            instance = self._launch(run.offer, run.start, run.end)
        self._occupy(instance, run.end, instance.free_cores, instance.free_memory, instance.free_gpus)
        return instance

    def _instance_with_room(self, run: Run) -> Instance | None:
        """Find the running instance to which the run adds least cost, if no more than one of its own would cost."""
        best = None
        least_added = (run.end - run.start + self._boot_seconds + self._idle_seconds) * run.offer.rate
        for instance in self._latest_running(run):
            if instance.free_cores < run.cores or instance.free_memory < run.memory or instance.free_gpus < run.gpus:
                continue
            paid_until = instance.planned_end if instance.running else instance.last_end
            added = (run.end - paid_until) * instance.rate
            if added <= 0:
                return instance
            if added <= least_added:
                best, least_added = instance, added
        return best

    def _latest_running(self, run: Run) -> Iterator[Instance]:
        """Yield the instances to search for room. A run that may use spot may also use one on demand."""
        own_pool = self._pool_of_type[run.offer.instance_type.name]
        pools = [self._with_free_cores[False, own_pool]]
        if run.offer.spot:
            pools.append(self._with_free_cores[True, own_pool])
        for pool in pools:
            stopped = []
            for instance in islice(reversed(pool), _SEARCHED_INSTANCES):
                if not instance.running and instance.last_end + self._idle_seconds < run.start:
                    stopped.append(instance)
                else:
                    yield instance
            for instance in stopped:
                del pool[instance]

    def _empty_instance(self, run: Run) -> Instance | None:
        candidates = self._empty[run.offer.instance_type.name, run.offer.spot]
        while candidates:
            instance = candidates.pop()
            if not instance.running and instance.last_end + self._idle_seconds >= run.start:
                return instance
        return None

    def _size_for(self, run: Run, demand: _Demand) -> Offer:
        """Pick the smallest size that holds the demand, or else the largest that its runs' own instances pay for."""
        size = run.offer
        if demand.cores <= run.cores:
            return size
        of_run = Shape(run.cores, run.memory, run.gpus)
        of_all = Shape(demand.cores, demand.memory, demand.gpus)
        for offer in self._sizes[run.offer.instance_type.family, run.offer.spot]:
            if offer.rate > demand.budget * 1.001:  # AWS rounds each size's price.
                break
            capacity = self._capacity[offer.instance_type.name]
            if capacity.holds(of_all):
                return offer
            if capacity.holds(of_run):
                size = offer
        return size

    def _launch(self, offer: Offer, start: float, planned_end: float) -> Instance:
        capacity = self._capacity[offer.instance_type.name]
        instance = Instance(len(self.instances), offer, offer.rate, *capacity, start, start, planned_end)
        self.instances.append(instance)
        return instance

    def _occupy(self, instance: Instance, end: float, cores: int, memory: int, gpus: float) -> None:
        instance.running += 1
        instance.last_end = max(instance.last_end, end)
        instance.planned_end = max(instance.planned_end, end)
        self._change_free(instance, -cores, -memory, -gpus)
        heapq.heappush(self._endings, (end, instance.number, cores, memory, gpus))

    def _release(self, now: float) -> None:
        while self._endings and self._endings[0][0] <= now:
            _, number, cores, memory, gpus = heapq.heappop(self._endings)
            instance = self.instances[number]
            instance.running -= 1
            self._change_free(instance, cores, memory, gpus)
            if not instance.running:
                self._empty[instance.offer.instance_type.name, instance.offer.spot].append(instance)

    def _change_free(self, instance: Instance, cores: int, memory: int, gpus: float) -> None:
        instance.free_cores += cores
        instance.free_memory += memory
        instance.free_gpus += gpus
        pool = self._with_free_cores[instance.offer.spot, self._pool_of_type[instance.offer.instance_type.name]]
        pool.pop(instance, None)
        if instance.free_cores:
            pool[instance] = None


def _with_demand_of_like_runs(runs: Iterable[Run]) -> list[tuple[Run, _Demand]]:
    """Pair each run with the demand of those of like length, since a long one would hold a big instance alone."""
    demands: dict[tuple[str, bool, int], _Demand] = defaultdict(_Demand)
    queue = []
    for run in runs:
        length_class = int(run.end - run.start).bit_length()
        demand = demands[run.offer.instance_type.family, run.offer.spot, length_class]
        if run.offer.instances == 1:
            demand.add(run)
        queue.append((run, demand))
    return queue

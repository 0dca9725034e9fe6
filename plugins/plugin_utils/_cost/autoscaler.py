"""An autoscaled cluster, simulated. Runs keep their start times; an instance boots just before its first run."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

from .._prices.matching import Matcher, Offer

_LOOK_AHEAD_SECONDS = 120  # Runs that start within one such interval are seen in the queue together.
_SEARCHED_INSTANCES = 16  # in each pool, so that time grows no faster than the number of runs


class Run(NamedTuple):
    key: int
    start: float
    end: float
    cores: int
    memory: int
    gpus: int
    offer: Offer  # what it would get on its own


@dataclass(slots=True, eq=False)
class Instance:
    number: int
    offer: Offer
    rate: float
    cores: int  # These three are what is free.
    memory: int
    gpus: int
    first_start: float
    last_end: float
    planned_end: float  # It was sized for runs that end by then.
    running: int = 0


class Autoscaler:
    def __init__(self, matcher: Matcher, boot_seconds: float, idle_seconds: float) -> None:
        self.instances: list[Instance] = []
        self._boot, self._idle = boot_seconds, idle_seconds
        self._capacity = {kind.name: matcher.rules.capacity(kind) for kind in matcher.types}
        self._sizes: dict[tuple[str, bool], list[Offer]] = defaultdict(list)
        for offer in sorted(matcher.offers(with_spot=True), key=lambda offer: offer.rate):
            self._sizes[offer.kind.family, offer.spot].append(offer)
        # Instances with room, latest last, by (spot, has GPUs); and empty ones by (type, spot).
        self._open: dict[tuple[bool, bool], dict[Instance, None]] = defaultdict(dict)
        self._empty: dict[tuple[str, bool], list[Instance]] = defaultdict(list)
        self._ending: list[tuple[float, int, int, int, int]] = []

    def place(self, runs: Iterable[Run]) -> Iterator[tuple[Run, Instance]]:
        """Takes runs in order of their start. A multi-node run comes back once for each whole instance."""
        for _, interval in groupby(runs, lambda run: run.start // _LOOK_AHEAD_SECONDS):
            queue = [
                (run, (run.offer.kind.family, run.offer.spot, int(run.end - run.start).bit_length()))
                for run in interval
            ]
            # Only runs of like length are launched for together: a long one would hold a big instance alone.
            batches: dict[object, list[float]] = {}
            for run, alike in queue:
                if run.offer.instances == 1:
                    cores, memory, gpus, budget, end = batches.get(alike) or (0, 0, 0, 0, 0)
                    batches[alike] = [
                        cores + run.cores,
                        memory + run.memory,
                        gpus + run.gpus,
                        budget + run.offer.rate,
                        max(end, run.end),
                    ]
            for run, alike in queue:
                self._release(run.start)
                if run.offer.instances > 1:
                    for _ in range(run.offer.instances):
                        instance = self._empty_instance(run) or self._launch(run.offer, run.start, run.end)
                        yield run, self._occupy(instance, run.end, instance.cores, instance.memory, instance.gpus)
                    continue
                batch = batches[alike]
                instance = self._with_room(run) or self._launch(self._size_for(run, batch), run.start, batch[4])
                batch[:4] = batch[0] - run.cores, batch[1] - run.memory, batch[2] - run.gpus, batch[3] - run.offer.rate
                yield run, self._occupy(instance, run.end, run.cores, run.memory, run.gpus)

    def _with_room(self, run: Run) -> Instance | None:
        """The running instance that the run adds least to, if that is no more than an instance of its own."""
        _, start, end, cores, memory, gpus, offer = run
        best, least = None, (end - start + self._boot + self._idle) * offer.rate
        for spot in (False, True) if offer.spot else (False,):
            pool, stopped = self._open[spot, offer.kind.gpus > 0], []
            for instance in islice(reversed(pool), _SEARCHED_INSTANCES):
                if not instance.running and instance.last_end + self._idle < start:
                    stopped.append(instance)
                elif instance.cores >= cores and instance.memory >= memory and instance.gpus >= gpus:
                    added = (end - (instance.planned_end if instance.running else instance.last_end)) * instance.rate
                    if added <= 0:
                        return instance
                    if added <= least:
                        best, least = instance, added
            for instance in stopped:
                del pool[instance]
        return best

    def _empty_instance(self, run: Run) -> Instance | None:
        candidates = self._empty[run.offer.kind.name, run.offer.spot]
        while candidates:
            instance = candidates.pop()
            if not instance.running and instance.last_end + self._idle >= run.start:
                return instance
        return None

    def _size_for(self, run: Run, batch: list[float]) -> Offer:
        """The smallest size that holds the batch, or else the largest that its runs' own instances would pay for."""
        cores, memory, gpus, budget, _ = batch
        chosen = run.offer
        if cores > run.cores:
            for offer in self._sizes[run.offer.kind.family, run.offer.spot]:
                if offer.rate > budget * 1.001:  # AWS rounds each size's price.
                    break
                has = self._capacity[offer.kind.name]
                if has.cores >= run.cores and has.memory_bytes >= run.memory and has.gpus >= run.gpus:
                    chosen = offer
                    if has.cores >= cores and has.memory_bytes >= memory and has.gpus >= gpus:
                        break
        return chosen

    def _launch(self, offer: Offer, start: float, planned_end: float) -> Instance:
        capacity = self._capacity[offer.kind.name]
        self.instances.append(Instance(len(self.instances), offer, offer.rate, *capacity, start, start, planned_end))
        return self.instances[-1]

    def _occupy(self, instance: Instance, end: float, cores: int, memory: int, gpus: int) -> Instance:
        instance.running += 1
        instance.last_end = max(instance.last_end, end)
        instance.planned_end = max(instance.planned_end, end)
        self._resize(instance, -cores, -memory, -gpus)
        heapq.heappush(self._ending, (end, instance.number, cores, memory, gpus))
        return instance

    def _release(self, now: float) -> None:
        while self._ending and self._ending[0][0] <= now:
            _, number, cores, memory, gpus = heapq.heappop(self._ending)
            instance = self.instances[number]
            instance.running -= 1
            self._resize(instance, cores, memory, gpus)
            if not instance.running:
                self._empty[instance.offer.kind.name, instance.offer.spot].append(instance)

    def _resize(self, instance: Instance, cores: int, memory: int, gpus: int) -> None:
        instance.cores += cores
        instance.memory += memory
        instance.gpus += gpus
        pool = self._open[instance.offer.spot, instance.offer.kind.gpus > 0]
        pool.pop(instance, None)
        if instance.cores:
            pool[instance] = None

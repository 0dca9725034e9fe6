"""Finds the instances for each request, and how fast its work runs on them.

Realistic matching takes the least rate times time, given the work's GPU model, its network and spot's interruptions.
Each of its matrices has a row for each request and a column for each instance type. In the HPC Cost Simulator's
matching, each node keeps its shape, and any GPU stands for any other.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._common.units import GIB, HOURS_PER_MONTH
from ..._jobs.database import Column
from ..._prices.hardware import SMT_GAIN, core_score, gpu_named
from ..._prices.matching import Matcher, Offer, Shape
from ..._prices.model import InstanceType
from ..scenario import Scenario
from .requests import Requests, Work

NO_TYPE = -1
_REQUESTS_AT_ONCE = 250
_USUAL_SHARE_INTERRUPTED = 0.15  # in a month, for a type that the bundled figures lack
_USUAL_NODE_CORES = 64
_LAST_RESORT = 1e9  # This factor puts an instance behind every one that suits better.
_ROUNDING = 1.002  # Providers round each size's price, and a tiny size should not win by that.


class Offers(NamedTuple):
    """Columns with an entry for each request. One that no instance holds has NO_TYPE and no instances."""

    type_number: Column  # an index into the scenario's `types`
    spot: Column
    instances: Column  # GPU work that shares an instance has a part of it.
    speed: Column  # 2 takes half as long as in the log
    rate: Column  # USD for one instance and hour, with the work that interruptions waste

    @property
    def is_priced(self) -> Column:
        """Whether an instance holds the request."""
        return np.asarray(self.type_number != NO_TYPE)

    @property
    def usd_per_logged_hour(self) -> Column:
        """What an hour of the run, as it was logged, costs."""
        return np.asarray(self.instances * self.rate / self.speed)


def may_use_spot(requests: Requests, scenario: Scenario) -> Column:
    """Say for each request whether the scenario lets it go on spot."""
    if scenario.spot_for == "none":
        return np.zeros(len(requests), dtype=bool)
    is_restartable = np.array([work.workload.restartable for work in requests.works], dtype=bool)
    allowed = requests.is_short | is_restartable[requests.work]
    if scenario.spot_for == "all":  # One lost instance ends a whole MPI job, and spot seldom has many side by side.
        spans_nodes = np.where(requests.nodes, requests.nodes > 1, requests.cores > _USUAL_NODE_CORES)
        allowed |= ~(spans_nodes & requests.is_coupled)
    return np.asarray(allowed)


def speeds_of(requests: Requests, scenario: Scenario) -> Column:
    """Return the speed of each kind of work on each type. The first index is 1 for GPU work, and 0 for other work."""
    speeds = np.ones((2, len(requests.works), len(scenario.types)))
    scores = np.array([_score(instance_type, scenario) for instance_type in scenario.types], dtype=float)
    for number, work in enumerate(requests.works):
        old_score = _old_score(work, scenario)
        if work.workload.speedup:
            speeds[:, number] = work.workload.speedup
        elif old_score:
            # A type of unknown speed is taken to be no faster, and GPU work gains nothing from a faster CPU.
            ratios = np.nan_to_num(scores / old_score, nan=1)
            speeds[0, number] = np.where(ratios > 1, ratios**scenario.benchmark_weight, ratios)
        else:
            speeds[:, number] = scenario.unknown_speed
    return speeds


def _score(instance_type: InstanceType, scenario: Scenario) -> float | None:
    score = instance_type.core_score
    if score and scenario.rules.hyperthreading and instance_type.vcpus > instance_type.cores:
        return score * SMT_GAIN / 2
    return score


def _old_score(work: Work, scenario: Scenario) -> float | None:
    score = core_score(work.cpu_model or "")
    if score and scenario.rules.hyperthreading:
        return score * SMT_GAIN / 2
    return score


def match_realistically(requests: Requests, scenario: Scenario) -> tuple[Offers, Offers]:
    """Find the cheapest offers, and the cheapest on demand, which a Savings Plan can pay for."""
    matcher = _Matcher(requests, scenario)
    samples, sample_of_request = matcher.alike_requests()
    parts = np.array_split(samples, len(samples) // _REQUESTS_AT_ONCE + 1)
    cheapest, on_demand = zip(*map(matcher.match, parts), strict=True)
    return _joined(cheapest, sample_of_request), _joined(on_demand, sample_of_request)


def _joined(parts: Sequence[Offers], order: Column) -> Offers:
    return Offers(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))


class _Matcher:
    def __init__(self, requests: Requests, scenario: Scenario) -> None:
        types = scenario.types
        self._requests = requests
        self._as_asked = scenario.as_asked
        self._least_rework = scenario.spot_rework
        self._memory_bytes = requests.memory_bytes(scenario)
        self._may_use_spot = may_use_spot(requests, scenario)
        self._speeds = speeds_of(requests, scenario)
        self._gpu_suits = _suitable_gpus(requests, scenario)
        self._cores, self._memory, self._gpus = np.array(list(map(scenario.rules.capacity, types)), dtype=float).T
        self._fast_network = np.array([instance_type.fast_network for instance_type in types])
        self._on_demand_rates = np.array([instance_type.on_demand for instance_type in types])
        self._spot_rates = np.array([instance_type.spot or np.inf for instance_type in types])
        self._hazards = np.array(list(map(_hazard, types)))
        self._rents_only_gpus = all(instance_type.gpus for instance_type in scenario.prices.types)

    def alike_requests(self) -> tuple[Column, Column]:
        """Return one request of each set that must get the same offer, and each request's set.

        For a job of one node, all that matters of its cores and memory is which types hold them.
        """
        requests = self._requests
        is_single = requests.nodes == 1
        keys = [
            requests.nodes if self._as_asked else np.minimum(requests.nodes, 2),
            np.where(is_single, np.searchsorted(np.unique(self._cores), requests.cores), requests.cores),
            np.where(is_single, np.searchsorted(np.unique(self._memory), self._memory_bytes), self._memory_bytes),
            requests.gpus,
            np.where(requests.gpus > 0, requests.gpu_share + self._memory_bytes, 0),
            requests.is_short & (requests.gpus > 0),
            requests.work,
            np.where(self._may_use_spot, requests.hours, -1),
        ]
        order = np.lexsort(keys)
        starts_set = np.diff(np.array(keys)[:, order], prepend=-2).any(axis=0)
        sets = np.empty(len(order), dtype=int)
        sets[order] = starts_set.cumsum() - 1
        return order[starts_set], sets

    def match(self, rows: Column) -> tuple[Offers, Offers]:
        requests = self._requests
        instances = self._instances_needed(rows)
        speeds = self._speeds[np.sign(requests.gpus[rows]), requests.work[rows]]
        handicaps = self._handicaps(rows, instances)
        instances = np.maximum(self._shared(rows, instances) * requests.gpu_share[rows, None], self._by_memory(rows))
        hours_to_pay = instances / speeds * handicaps
        on_demand = _cheapest(instances, speeds, hours_to_pay, self._on_demand_rates, spot=False)

        allowed = np.flatnonzero(self._may_use_spot[rows])
        instance_hours = instances[allowed] * requests.hours[rows][allowed, None] / speeds[allowed]
        rates = self._spot_rates * np.maximum(
            _time_with_restarts(self._hazards * instance_hours), 1 + self._least_rework
        )
        # A spot instance must suit as well as the one on demand, and cost less.
        spot_costs = (hours_to_pay[allowed] * rates).min(axis=1, initial=np.inf)
        is_cheaper = spot_costs < (hours_to_pay[allowed] * self._on_demand_rates).min(axis=1, initial=np.inf)
        spot = _cheapest(instances[allowed], speeds[allowed], hours_to_pay[allowed], rates, spot=True)
        cheapest = Offers(*(column.copy() for column in on_demand))
        for column, spot_column in zip(cheapest, spot, strict=True):
            column[allowed[is_cheaper]] = spot_column[is_cheaper]
        return cheapest, on_demand

    def _instances_needed(self, rows: Column) -> Column:
        """Count the instances of each type that hold a request, by its memory and by its GPUs or else its cores."""
        gpus = self._requests.gpus[rows, None]
        by_processors = np.where(
            gpus > 0, gpus / np.maximum(self._gpus, 1), self._requests.cores[rows, None] / self._cores
        )
        return np.asarray(np.ceil(np.maximum(by_processors, self._by_memory(rows))))

    def _shared(self, rows: Column, instances: Column) -> Column:
        """Give a job that takes only some of an instance's GPUs its part of it, with its part of what stands idle."""
        requests, shared = self._requests, instances.copy()
        for size in np.unique(self._gpus[self._gpus > 1]):
            gpus = requests.gpus[rows]
            smaller = np.flatnonzero((gpus > 0) & (gpus < size) & (requests.gpu_share[rows] == 1))
            if len(smaller):
                cells = np.ix_(smaller, np.flatnonzero(self._gpus == size))
                taken = np.maximum(requests.gpus[rows[smaller], None] / size, self._by_memory(rows)[cells])
                part = np.minimum(taken * requests.gpu_pools.rented_over_held(int(size), rows[smaller])[:, None], 1)
                shared[cells] = np.where(instances[cells] == 1, part, instances[cells])
        return shared

    def _by_memory(self, rows: Column) -> Column:
        return np.asarray(self._memory_bytes[rows, None] / self._memory)

    def _handicaps(self, rows: Column, instances: Column) -> Column:
        """Return 1 for a type that suits, more for a last resort, and infinity for one that cannot run the work."""
        requests = self._requests
        work = requests.work[rows]
        nodes = requests.nodes[rows, None]
        has_gpus = requests.gpus[rows, None] > 0
        is_split = instances > 1
        handicaps = np.ones_like(instances)
        handicaps[~has_gpus & (self._gpus > 0)] *= np.inf if self._rents_only_gpus else _LAST_RESORT**2
        handicaps[is_split & requests.is_coupled[rows, None] & ~self._fast_network] *= _LAST_RESORT
        # A job that may have had one node is split only if no instance holds it.
        handicaps[is_split & (nodes == 0)] *= _LAST_RESORT
        handicaps[is_split & (nodes == 1)] = np.inf
        handicaps[has_gpus & ~self._gpu_suits[work]] = np.inf
        if self._as_asked:
            needs = (requests.cores, self._memory_bytes, requests.gpus)
            for needed, has in zip(needs, (self._cores, self._memory, self._gpus), strict=True):
                handicaps[(nodes > 0) & (needed[rows, None] > nodes * has)] = np.inf
        return handicaps


def _cheapest(instances: Column, speeds: Column, hours_to_pay: Column, rates: Column, spot: bool) -> Offers:
    """Pick the cheapest type. Near ties go to the fewest instances, then to the least cost, then to the first."""
    costs = hours_to_pay * rates
    least = costs.min(axis=1, keepdims=True)
    fewest = np.where(costs <= least * _ROUNDING, np.ceil(instances), np.inf).min(axis=1, keepdims=True)
    numbers = np.where(np.ceil(instances) == fewest, costs, np.inf).argmin(axis=1)
    is_priced = np.isfinite(least[:, 0])

    def chosen(matrix: Column, otherwise: float) -> Column:
        figures = np.broadcast_to(matrix, costs.shape)[np.arange(len(numbers)), numbers]
        return np.where(is_priced, figures, otherwise)

    return Offers(
        type_number=np.where(is_priced, numbers, NO_TYPE),
        spot=is_priced & spot,
        instances=chosen(instances, 0),
        speed=chosen(speeds, 1),
        rate=chosen(rates, 0),
    )


def _suitable_gpus(requests: Requests, scenario: Scenario) -> Column:
    """Say for each kind of work and each type whether the type has GPUs that are no weaker than the work's."""
    suits = np.zeros((len(requests.works), len(scenario.types)), dtype=bool)
    has_gpus = np.array([instance_type.gpus > 0 for instance_type in scenario.types])
    for number, work in enumerate(requests.works):
        known = gpu_named(work.gpu_model or "")
        needed = known or gpu_named(scenario.unknown_gpu)
        if needed:
            suits[number] = [
                instance_type.gpus and instance_type.has_gpus_to_replace(needed) for instance_type in scenario.types
            ]
        if not known and not suits[number].any():  # A guess must not leave work unpriced.
            suits[number] = True
    return np.asarray(suits & has_gpus)


def _hazard(instance_type: InstanceType) -> float:
    """Return the chance in an hour that a spot instance is interrupted."""
    return -math.log(1 - (instance_type.interrupted_per_month or _USUAL_SHARE_INTERRUPTED)) / HOURS_PER_MONTH


def _time_with_restarts(interruptions: Column) -> Column:
    """Return how many times its length a run takes, if it starts anew whenever any of its instances is lost."""
    expected = np.clip(interruptions, 1e-9, 50)
    return np.asarray(np.expm1(expected) / expected)


def match_as_the_simulator(requests: Requests, scenario: Scenario) -> Offers:
    """Find the cheapest instance for each node of each request."""
    numbers = {instance_type.name: number for number, instance_type in enumerate(scenario.types)}
    type_number = np.full(len(requests), NO_TYPE)
    spot = np.zeros(len(requests), dtype=bool)
    instances = np.zeros(len(requests), dtype=np.int64)
    rate = np.zeros(len(requests))
    columns = [requests.nodes, requests.cores, requests.memory_bytes(scenario), requests.gpus]
    rows = zip(*(column.tolist() for column in columns), may_use_spot(requests, scenario).tolist(), strict=True)
    for index, (nodes, cores, memory_bytes, gpus, with_spot) in enumerate(rows):
        offer = _offer(scenario.matcher, nodes, Shape(cores, memory_bytes, gpus), with_spot)
        if offer:
            type_number[index] = numbers[offer.instance_type.name]
            spot[index] = offer.spot
            instances[index] = offer.instances
            rate[index] = offer.rate
    speed = speeds_of(requests, scenario)[np.sign(requests.gpus), requests.work, type_number]
    return Offers(type_number, spot, instances * requests.gpu_share, speed, rate * (1 + spot * scenario.spot_rework))


def _offer(matcher: Matcher, nodes: int, total: Shape, with_spot: bool) -> Offer | None:
    hosts = nodes or 1
    host_gib = math.ceil(total.memory_bytes / hosts / GIB)
    host = Shape(math.ceil(total.cores / hosts), host_gib * GIB, math.ceil(total.gpus / hosts))
    offer = matcher.cheapest(host, with_spot)
    if offer:
        return Offer(offer.instance_type, offer.spot, hosts)
    if nodes == 1:  # A job of one node cannot be split.
        return None
    return matcher.spread(host.times(hosts), hosts, with_spot)

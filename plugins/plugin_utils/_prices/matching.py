"""The cheapest instances that hold a shape."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .model import InstanceType, PriceList, Provider


class Shape(NamedTuple):
    """What one node has, or must have."""

    cores: int
    memory_bytes: int
    gpus: float = 0

    def holds(self, other: "Shape") -> bool:
        """Say whether it has at least as much of everything."""
        return self.cores >= other.cores and self.memory_bytes >= other.memory_bytes and self.gpus >= other.gpus

    def times(self, count: int) -> "Shape":
        """Return what so many of these nodes have between them."""
        return Shape(self.cores * count, self.memory_bytes * count, self.gpus * count)


class Offer(NamedTuple):
    """Some instances of one type, on demand or on spot."""

    instance_type: InstanceType
    spot: bool = False
    instances: int = 1

    @property
    def rate(self) -> float:
        """The USD an hour for one instance."""
        if self.spot and self.instance_type.spot:
            return self.instance_type.spot
        return self.instance_type.on_demand


@dataclass(frozen=True)
class Rules:
    """The rules for which instance types may be used, and what of each a job can have."""

    prefixes: Sequence[str] | None = None  # None allows the catalog's recent families
    architecture: str = "x86_64"  # or arm64, or any
    hyperthreading: bool = False
    minimum_ghz: float = 2
    os_memory_bytes: int = 0
    families: frozenset[str] | None = None  # These stand in for the recent ones, and narrow the prefixes.
    memory_share: float = 1  # of an instance's, which the scheduler gives out at most

    def capacity(self, instance_type: InstanceType) -> Shape:
        """Return what jobs can use of one instance."""
        cores = instance_type.vcpus if self.hyperthreading else instance_type.cores
        memory = min(instance_type.memory_bytes - self.os_memory_bytes, instance_type.memory_bytes * self.memory_share)
        return Shape(cores, int(memory), instance_type.gpus)

    def allowed(self, prices: PriceList) -> list[InstanceType]:
        """List the types that these rules allow."""
        usable = list(filter(self._is_usable, prices.types))
        families = self.families
        if self.prefixes is not None:
            usable = [instance_type for instance_type in usable if self._is_named(instance_type, prices.provider)]
        elif families is None:
            families = frozenset(prices.provider.recent_families(usable))
        return [instance_type for instance_type in usable if families is None or instance_type.family in families]

    def _is_usable(self, instance_type: InstanceType) -> bool:
        return (
            instance_type.is_modern
            and self.architecture in (instance_type.architecture, "any")
            and (instance_type.ghz or 0) >= self.minimum_ghz
            and instance_type.memory_bytes > self.os_memory_bytes
        )

    def _is_named(self, instance_type: InstanceType, provider: Provider) -> bool:
        for text in self.prefixes or ():
            prefix = text.strip().lower()
            # The empty prefix allows all but the burstable types.
            is_named = any(name.lower().startswith(prefix) for name in provider.spellings(instance_type))
            if is_named and (prefix or not instance_type.burstable):
                return True
        return False


class Matcher:
    """The search for instances that hold shapes. Work without GPUs gets a GPU type only if nothing else holds it."""

    def __init__(self, prices: PriceList, rules: Rules) -> None:
        self.rules = rules
        self.types = rules.allowed(prices)
        self._candidates = {}
        for with_spot in (False, True):
            offers = self.offers(with_spot)
            self._candidates[with_spot] = [(rules.capacity(offer.instance_type), offer) for offer in offers]
        self._shortlists: dict[tuple[int, float, bool], list[tuple[Shape, Offer]]] = {}

    def offers(self, with_spot: bool) -> list[Offer]:
        """List one instance of each type, in order of preference. Ties go to the first name."""
        offers = []
        for instance_type in self.types:
            offers.append(Offer(instance_type))
            if with_spot and instance_type.spot:
                offers.append(Offer(instance_type, spot=True))
        return sorted(offers, key=_preference)

    def cheapest(self, shape: Shape, may_use_spot: bool = False) -> Offer | None:
        """Find the cheapest instance that holds the shape, or return None."""
        for capacity, offer in self._shortlist(shape.cores, shape.gpus, may_use_spot):
            if capacity.memory_bytes >= shape.memory_bytes:
                return offer
        return None

    def _shortlist(self, cores: int, gpus: float, may_use_spot: bool) -> list[tuple[Shape, Offer]]:
        """List the offers with enough cores and GPUs that have more memory than every better one."""
        key = (cores, gpus, may_use_spot)
        if key not in self._shortlists:
            self._shortlists[key] = []
            most_memory = 0
            for capacity, offer in self._candidates[may_use_spot]:
                if capacity.cores >= cores and capacity.gpus >= gpus and capacity.memory_bytes > most_memory:
                    self._shortlists[key].append((capacity, offer))
                    most_memory = capacity.memory_bytes
        return self._shortlists[key]

    def spread(self, total: Shape, at_least: int, may_use_spot: bool = False) -> Offer | None:
        """Find instances of one type that hold `total` between them: the cheapest way, then the fewest."""
        offers = []
        for capacity, offer in self._candidates[may_use_spot]:
            if capacity.gpus or not total.gpus:
                instances = max(at_least, _instances_to_hold(total, capacity))
                offers.append(offer._replace(instances=instances))
        return min(offers, key=_preference_for_spreading, default=None)


def _instances_to_hold(total: Shape, capacity: Shape) -> int:
    return max(math.ceil(needed / has) for needed, has in zip(total, capacity, strict=True) if needed)


def _preference(offer: Offer) -> tuple[bool, float, bool, str]:
    return bool(offer.instance_type.gpus), offer.rate, not offer.spot, offer.instance_type.name


def _preference_for_spreading(offer: Offer) -> tuple[bool, float, int]:
    # Three figures, since a provider rounds each size's price and a tiny size should not win by that.
    rounded_rate = float(f"{offer.rate * offer.instances:.3g}")
    return bool(offer.instance_type.gpus), rounded_rate, offer.instances

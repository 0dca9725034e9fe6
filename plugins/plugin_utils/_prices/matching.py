"""The cheapest instances that hold a shape."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .model import InstanceType

# Plain compute, general and memory families leave out their variants with local disks or a faster network.
_MAIN_FAMILY = re.compile(r"(?:([cmr])(\d+)[aig]|(x|hpc|g|p)(\d+)[a-z0-9-]*)")


class Shape(NamedTuple):
    """What one node must have."""

    cores: int
    memory_bytes: int
    gpus: int = 0


class Offer(NamedTuple):
    kind: InstanceType
    spot: bool = False
    instances: int = 1

    @property
    def rate(self) -> float:
        """USD an hour for one instance."""
        return self.kind.spot if self.spot and self.kind.spot else self.kind.on_demand


@dataclass(frozen=True)
class Rules:
    prefixes: Sequence[str] | None = None  # None allows the catalog's recent families
    architecture: str = "x86_64"  # or arm64, or any
    hyperthreading: bool = False
    minimum_ghz: float = 2
    os_memory_bytes: int = 0

    def capacity(self, kind: InstanceType) -> Shape:
        cores = kind.vcpus if self.hyperthreading else kind.cores
        return Shape(cores, kind.memory_bytes - self.os_memory_bytes, kind.gpus)

    def allowed(self, types: Iterable[InstanceType]) -> list[InstanceType]:
        usable = [
            kind
            for kind in types
            if kind.nitro
            and self.architecture in (kind.architecture, "any")
            and (kind.ghz or 0) >= self.minimum_ghz
            and kind.memory_bytes > self.os_memory_bytes
        ]
        if self.prefixes is None:
            recent = recent_families(usable)
            return [kind for kind in usable if kind.family in recent]
        prefixes = tuple(prefix.strip().lower() for prefix in self.prefixes)
        named = tuple(filter(None, prefixes))  # The empty prefix allows all but the burstable types.
        return [kind for kind in usable if kind.name.startswith(named if kind.burstable else prefixes)]


def recent_families(types: Iterable[InstanceType]) -> set[str]:
    """The two newest generations of each compute, general, memory, hpc and GPU line."""
    lines: dict[tuple[str, str], dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for kind in types:
        if match := _MAIN_FAMILY.fullmatch(kind.family):
            line, generation = filter(None, match.groups())
            if kind.gpus or line not in "gp":  # Some g types have only part of a GPU.
                lines[line, kind.architecture][int(generation)].add(kind.family)
    return {family for line in lines.values() for generation in sorted(line)[-2:] for family in line[generation]}


class Matcher:
    """Ties go to the first name. Work without GPUs gets a GPU type only if nothing else holds it."""

    def __init__(self, types: Iterable[InstanceType], rules: Rules) -> None:
        self.rules = rules
        self.types = rules.allowed(types)
        self._offers = {
            spot: [(*rules.capacity(offer.kind), offer) for offer in self.offers(spot)] for spot in (False, True)
        }
        self._ladders: dict[tuple[int, int, bool], list[tuple[int, Offer]]] = {}

    def cheapest(self, shape: Shape, may_use_spot: bool = False) -> Offer | None:
        """One instance that holds the shape, or None."""
        for memory, offer in self._ladder(shape.cores, shape.gpus, may_use_spot):
            if memory >= shape.memory_bytes:
                return offer
        return None

    def _ladder(self, cores: int, gpus: int, may_use_spot: bool) -> list[tuple[int, Offer]]:
        """The offers with these cores and GPUs that have more memory than every better one."""
        if (ladder := self._ladders.get((cores, gpus, may_use_spot))) is None:
            ladder = self._ladders[cores, gpus, may_use_spot] = []
            for has_cores, memory, has_gpus, offer in self._offers[may_use_spot]:
                if has_cores >= cores and has_gpus >= gpus and (not ladder or memory > ladder[-1][0]):
                    ladder.append((memory, offer))
        return ladder

    def spread(self, total: Shape, at_least: int, may_use_spot: bool = False) -> Offer | None:
        """Instances of one type that hold `total` between them: the cheapest way, then the fewest."""
        offers = [
            offer._replace(instances=max(at_least, *(math.ceil(n / h) for n, h in zip(total, has, strict=True) if n)))
            for *has, offer in self._offers[may_use_spot]
            if offer.kind.gpus or not total.gpus
        ]

        def rank(offer: Offer) -> tuple[bool, float, int]:
            # Three figures, since AWS rounds each size's price and a tiny size should not win by that.
            return bool(offer.kind.gpus), float(f"{offer.rate * offer.instances:.3g}"), offer.instances

        return min(offers, key=rank, default=None)

    def offers(self, with_spot: bool) -> list[Offer]:
        """In order of preference."""
        offers = [Offer(kind) for kind in self.types]
        offers += [Offer(kind, spot=True) for kind in self.types if with_spot and kind.spot]
        return sorted(offers, key=lambda offer: (bool(offer.kind.gpus), offer.rate, not offer.spot, offer.kind.name))

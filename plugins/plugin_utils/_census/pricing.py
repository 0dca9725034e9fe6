"""The nearest EC2 instance type for a node, and the price of a like-for-like fleet."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .._prices.matching import Matcher, Rules, Shape
from .._prices.model import InstanceType, PriceList
from .groups import kinds
from .loading import load_nodes
from .model import REACHABLE, Hardware

HOLDS, SMALLER, BY_CORES = "holds the node", "smaller than the node", "by cores alone"
# The catalog counts GPUs but does not rate them, and eight L4s are no match for eight H100s.
# By PCI id: the prefixes of the types with that GPU or a later one.
_GPU_PREFIXES = {
    f"10de:{device}": prefixes
    for devices, prefixes in (
        ("20b0 20b2 20b5 20f1 20f3", ("p4", "p5", "p6")),  # A100, A800
        ("2321 2322 2324 2330 2331 2339 2342", ("p5", "p6")),  # H100, H800, GH200
        ("2335 233b", ("p5e", "p6")),  # H200
        ("2901", ("p6",)),  # B200
    )
    for device in devices.split()
}


class Match(NamedTuple):
    instance: InstanceType
    fit: str


class Fleet(NamedTuple):
    """The reachable nodes of a census, with one on-demand instance for each."""

    nodes: int
    cores: int
    logical: int
    usd_per_hour: float
    undersized_nodes: int  # No instance holds them; they are priced as the nearest smaller one.
    unpriced_nodes: int  # Their cores are not known, or the price list has nothing like them.
    uncounted_nodes: int  # Their cores are not known, so `cores` leaves them out.
    unreachable_nodes: int  # In none of the other figures.


def read_fleet(folders: Iterable[str | Path], prices: PriceList) -> Fleet:
    everyone, _ = load_nodes(folders)
    nodes = [node for node in everyone if node.status == REACHABLE]
    pricer = Pricer(prices)
    matches = [(pricer.nearest(hardware), len(alike)) for hardware, alike in kinds(nodes).items()]
    return Fleet(
        nodes=len(nodes),
        cores=sum(node.hardware.cores or 0 for node in nodes),
        logical=sum(node.hardware.logical or 0 for node in nodes),
        usd_per_hour=sum(match.instance.on_demand * count for match, count in matches if match),
        undersized_nodes=sum(count for match, count in matches if match and match.fit == SMALLER),
        unpriced_nodes=sum(count for match, count in matches if not match),
        uncounted_nodes=sum(node.hardware.cores is None for node in nodes),
        unreachable_nodes=len(everyone) - len(nodes),
    )


class Pricer:
    def __init__(self, prices: PriceList) -> None:
        self._matcher = cache(lambda rules: Matcher(prices.types, rules))

    def nearest(self, hardware: Hardware) -> Match | None:
        if not hardware.cores:
            return None
        shape = Shape(hardware.cores, hardware.memory_bytes or 0, hardware.gpus or 0)
        is_arm = (hardware.architecture or "").startswith(("aarch64", "arm"))
        # An ARM node with GPUs is bought for the GPUs, and EC2 has next to none like it.
        matcher = self._matcher(Rules(gpu_prefixes(hardware), "arm64" if is_arm and not shape.gpus else "x86_64"))
        if (offer := matcher.cheapest(shape)) and (shape.gpus or not offer.kind.gpus):
            return Match(offer.kind, HOLDS if hardware.memory_bytes else BY_CORES)
        like = [each for each in matcher.types if bool(each.gpus) == bool(shape.gpus)]
        best = min(like, key=lambda each: (*_lack(shape, each), each.on_demand, each.name), default=None)
        return Match(best, SMALLER) if best else None


def gpu_prefixes(hardware: Hardware) -> tuple[str, ...] | None:
    """None if nothing is known of how its GPUs compare with EC2's."""
    return next((_GPU_PREFIXES[gpu] for gpu in hardware.gpu_ids if gpu in _GPU_PREFIXES), None)


def _lack(shape: Shape, instance: InstanceType) -> tuple[int, float]:
    """The GPUs that it lacks, then the larger share that it lacks of the cores and the memory."""
    shares = (instance.cores / shape.cores, instance.memory_bytes / max(shape.memory_bytes, 1))
    return max(0, shape.gpus - instance.gpus), 1 - min(1, *shares)

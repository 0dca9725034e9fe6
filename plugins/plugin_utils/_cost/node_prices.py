"""The nearest instance type for a node of a census, and the price of a like-for-like fleet."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from .._census.analysis.groups import kinds
from .._census.model import REACHABLE, Hardware, Node
from .._census.pricing import BY_CORES, HOLDS, SMALLER, InstanceMatch, NodePricing
from .._prices.hardware import Gpu, gpu_named
from .._prices.matching import Matcher, Rules, Shape
from .._prices.model import InstanceType, PriceList


class Fleet(NamedTuple):
    """The reachable nodes of a census, with one on-demand instance for each."""

    nodes: int
    cores: int
    logical: int
    usd_per_hour: float
    undersized_nodes: int  # No instance holds them; they are priced as the nearest smaller one.
    unpriced_nodes: int  # Their cores are not known, or the price list has nothing like them.
    uncounted_nodes: int  # Their cores are not known, so `cores` leaves them out.
    unreachable_nodes: int  # In none of the other figures but the next.
    scheduler_cpus: int | None = None  # As the scheduler counts them, on all of its nodes, if the census tells.
    unscheduled_nodes: int = 0  # Reachable nodes, such as login nodes, for which it counts none.


def fleet_of(all_nodes: Sequence[Node], prices: PriceList) -> Fleet:
    """Count and price the nodes of a census."""
    nodes = [node for node in all_nodes if node.status == REACHABLE]
    pricing = node_pricing(prices)
    usd_per_hour = 0.0
    undersized_nodes = 0
    unpriced_nodes = 0
    for hardware, alike in kinds(nodes).items():
        match = pricing.nearest(hardware)
        if match is None:
            unpriced_nodes += len(alike)
            continue
        usd_per_hour += match.usd_per_hour * len(alike)
        if match.fit == SMALLER:
            undersized_nodes += len(alike)
    return Fleet(
        nodes=len(nodes),
        cores=sum(node.hardware.cores or 0 for node in nodes),
        logical=sum(node.hardware.logical or 0 for node in nodes),
        usd_per_hour=usd_per_hour,
        undersized_nodes=undersized_nodes,
        unpriced_nodes=unpriced_nodes,
        uncounted_nodes=sum(node.hardware.cores is None for node in nodes),
        unreachable_nodes=len(all_nodes) - len(nodes),
        scheduler_cpus=sum(node.configured.cores or 0 for node in all_nodes) or None,
        unscheduled_nodes=sum(not node.configured.cores for node in nodes),
    )


def node_pricing(prices: PriceList) -> NodePricing:
    """Put a price list in the form that the census takes."""

    @cache
    def matcher_for(architecture: str, gpu: Gpu | None) -> Matcher:
        families = None
        if gpu:  # Eight L4s are no match for eight H100s.
            families = frozenset(instance.family for instance in prices.types if instance.has_gpus_to_replace(gpu))
        return Matcher(prices, Rules(architecture=architecture, families=families))

    def nearest(hardware: Hardware) -> InstanceMatch | None:
        return _nearest(hardware, matcher_for(_architecture(hardware), _gpu_of(hardware)))

    return NodePricing(prices.region, prices.as_of, nearest)


def _nearest(hardware: Hardware, matcher: Matcher) -> InstanceMatch | None:
    """Find the cheapest type that holds the node, or else the one that lacks least. Both have GPUs or neither."""
    if not hardware.cores:
        return None
    shape = Shape(hardware.cores, hardware.memory_bytes or 0, hardware.gpus or 0)
    offer = matcher.cheapest(shape)
    if offer and bool(offer.instance_type.gpus) == bool(shape.gpus):
        return _match(hardware, offer.instance_type, HOLDS if hardware.memory_bytes else BY_CORES)
    candidates = [instance for instance in matcher.types if bool(instance.gpus) == bool(shape.gpus)]
    if not candidates:
        return None
    nearest = min(candidates, key=lambda instance: (_lack(shape, instance), instance.on_demand, instance.name))
    return _match(hardware, nearest, SMALLER)


def _match(hardware: Hardware, instance: InstanceType, fit: str) -> InstanceMatch:
    return InstanceMatch(
        instance_type=instance.name,
        fit=fit,
        gpus_by_number_alone=bool(hardware.gpus) and _gpu_of(hardware) is None,
        cores=instance.cores,
        memory_bytes=instance.memory_bytes,
        gpus=instance.gpus,
        usd_per_hour=instance.on_demand,
    )


def _architecture(hardware: Hardware) -> str:
    is_arm = (hardware.architecture or "").startswith(("aarch64", "arm"))
    # An ARM node with GPUs is bought for the GPUs, and EC2 has next to none like it.
    if is_arm and not hardware.gpus:
        return "arm64"
    return "x86_64"


def _gpu_of(hardware: Hardware) -> Gpu | None:
    """Return the node's GPU, or None if nothing is known of how it compares with EC2's."""
    return gpu_named(" ".join(hardware.gpu_ids))


def _lack(shape: Shape, instance: InstanceType) -> tuple[float, float]:
    """Return the GPUs that an instance lacks, and the larger share that it lacks of the cores and the memory."""
    core_share = instance.cores / shape.cores
    memory_share = instance.memory_bytes / max(shape.memory_bytes, 1)
    return max(0, shape.gpus - instance.gpus), 1 - min(1, core_share, memory_share)

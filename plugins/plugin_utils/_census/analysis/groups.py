"""Kinds of node, families and peers.

A kind is what nodes are. A family has one CPU model in one product, which few faults change. Peers are the nodes of
a family that were meant to be alike: a node that has lost a DIMM is a kind of its own, but still a peer of the nodes
that have theirs. Namesakes are hosts whose names differ only in their numbers.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

from ..._common.grouping import grouped
from ..._common.hostnames import stem
from ..model import Hardware, Node
from .memory_sizes import is_less, typical_sizes

FEWEST_FOR_A_MAJORITY = 3
# Nobody orders 15 DIMMs or 7 GPUs. Above these shares of the usual amount, less is a fault however often it occurs.
_SLIGHT_MEMORY_LOSS = 0.8
_SLIGHT_GPU_LOSS = 0.7


@dataclass(frozen=True)
class _Shape:
    """What a fault can take from a node."""

    cores: int | None
    memory_bytes: int | None
    gpus: int | None
    gpu_ids: tuple[str, ...]


@dataclass(frozen=True)
class _Shares:
    """What one shape has, as shares of what another has."""

    cores: float
    memory: float
    gpus: float

    @property
    def is_slight_loss(self) -> bool:
        return self.cores == 1 and self.memory > _SLIGHT_MEMORY_LOSS and self.gpus > _SLIGHT_GPU_LOSS


@dataclass(frozen=True)
class _Example:
    """The typical one among some namesakes, and the family that they are in."""

    node: Node
    family: list[Node]


def kinds(nodes: list[Node]) -> dict[Hardware, list[Node]]:
    """Group nodes by their hardware, with the most numerous kind first."""
    found: dict[Hardware, list[Node]] = {}
    alike_but_for_memory = grouped(nodes, lambda node: node.hardware._replace(memory_bytes=None))
    for hardware, alike in alike_but_for_memory.items():
        for memory_bytes, same in _by_memory(alike).items():
            found[hardware._replace(memory_bytes=memory_bytes)] = same
    return dict(sorted(found.items(), key=lambda item: len(item[1]), reverse=True))


def families(nodes: list[Node]) -> list[list[Node]]:
    """Group nodes into families. A node that was repaired with another CPU or board stays with its namesakes."""
    found: list[list[Node]] = []
    examples_by_stem: dict[str, list[_Example]] = defaultdict(list)
    for family in sorted(grouped(nodes, _family_key).values(), key=len, reverse=True):
        original_family = _family_before_repair(family, examples_by_stem[stem(family[0].host)])
        if original_family:
            original_family.extend(family)
            continue
        found.append(family)
        if len(family) > 1:
            for name, namesakes in _by_stem(family).items():
                examples_by_stem[name].append(_Example(_median_by_memory(namesakes), family))
    return found


def peer_groups(family: list[Node]) -> list[list[Node]]:
    """Group a family's nodes by the cores, memory and GPUs that they were meant to have."""
    shapes = {}
    for memory_bytes, alike in _by_memory(family).items():
        for node in alike:
            shapes[node.host] = _Shape(node.hardware.cores, memory_bytes, node.hardware.gpus, node.hardware.gpu_ids)

    def shape_of(node: Node) -> _Shape:
        return shapes[node.host]

    # Namesakes come first: gpu17 without its GPU is no CPU node, though it now looks like one.
    for nodes in (*_by_stem(family).values(), family):
        intended = _intended_shapes(grouped(nodes, shape_of))
        for node in nodes:
            shapes[node.host] = intended[shape_of(node)]
    return list(grouped(family, shape_of).values())


def _family_key(node: Node) -> tuple[object, ...]:
    return node.peer_group, node.hardware.architecture, node.hardware.models, node.product


def _by_memory(nodes: list[Node]) -> dict[int | None, list[Node]]:
    typical = typical_sizes(node.hardware.memory_bytes for node in nodes if node.hardware.memory_bytes)
    return grouped(nodes, lambda node: typical.get(node.hardware.memory_bytes or 0))


def _by_stem(nodes: list[Node]) -> dict[str, list[Node]]:
    return grouped(nodes, lambda node: stem(node.host))


def _median_by_memory(nodes: list[Node]) -> Node:
    in_order = sorted(nodes, key=lambda node: node.hardware.memory_bytes or 0)
    return in_order[len(in_order) // 2]


def _family_before_repair(nodes: list[Node], examples: list[_Example]) -> list[Node] | None:
    if len(nodes) >= FEWEST_FOR_A_MAJORITY:
        return None
    for example in examples:
        if len(example.family) > len(nodes) and _is_repaired(nodes[0], example.node):
            return example.family
    return None


def _is_repaired(node: Node, example: Node) -> bool:
    """Whether it is like the example but for another CPU, or for another board and what was lost in the swap."""
    own, usual = node.hardware, example.hardware
    if node.peer_group != example.peer_group or not own.memory_bytes or not usual.memory_bytes:
        return False
    has_more_memory = is_less(usual.memory_bytes, own.memory_bytes)
    has_more_gpus = (own.gpus or 0) > (usual.gpus or 0)
    if has_more_memory or has_more_gpus:
        return False
    if own.models and own.models == usual.models and own.cores == usual.cores:
        return True
    has_same_board = node.product is not None and node.product == example.product
    has_less_memory = is_less(own.memory_bytes, usual.memory_bytes)
    return has_same_board and not has_less_memory and own.gpus == usual.gpus


def _intended_shapes(nodes_by_shape: dict[_Shape, list[Node]]) -> dict[_Shape, _Shape]:
    """For each shape, the nearest larger one that it is a damaged form of, or else itself."""
    intended: dict[_Shape, _Shape] = {}
    wholes: list[_Shape] = []
    for shape in sorted(nodes_by_shape, key=_size, reverse=True):
        nodes = nodes_by_shape[shape]
        nearness = {}
        for whole in wholes:
            shares = _shares(shape, whole)
            if shares and _is_damage(shares, nodes, nodes_by_shape[whole]):
                nearness[whole] = shares.cores * shares.memory * shares.gpus
        nearest = max(nearness, key=nearness.__getitem__, default=shape)
        intended[shape] = intended.get(nearest, shape)
        # Where most nodes have this shape, others may be damaged forms of it in turn.
        if len(nodes) >= len(nodes_by_shape[nearest]):
            wholes.append(shape)
    return intended


def _size(shape: _Shape) -> list[int]:
    return [-1 if amount is None else amount for amount in (shape.cores, shape.memory_bytes, shape.gpus)]


def _is_damage(shares: _Shares, nodes: list[Node], whole_nodes: list[Node]) -> bool:
    stems = set(_by_stem(nodes))
    are_namesakes = not stems.isdisjoint(_by_stem(whole_nodes))
    if shares.is_slight_loss:
        return are_namesakes or len(nodes) <= len(whole_nodes)
    # A large loss is a fault only if it is rare. Nodes with their own name prefix, such as bigmem01 and bigmem02,
    # were bought that way.
    is_rare = len(nodes) <= math.log2(len(whole_nodes))
    has_own_prefix = len(nodes) > len(stems) and not are_namesakes
    return is_rare and not has_own_prefix


def _shares(shape: _Shape, whole: _Shape) -> _Shares | None:
    """None if no loss would turn the whole into this shape."""
    if not set(shape.gpu_ids) <= set(whole.gpu_ids):
        return None
    shares = _Shares(
        cores=_share(shape.cores, whole.cores),
        memory=_share(shape.memory_bytes, whole.memory_bytes),
        gpus=_share(shape.gpus, whole.gpus),
    )
    if max(shares.cores, shares.memory, shares.gpus) > 1:
        return None
    return shares


def _share(amount: int | None, whole: int | None) -> float:
    """What is not known counts as whole, and any amount is more than none."""
    if amount is None:
        return 1
    if not whole:
        return math.inf if amount else 1
    return amount / whole

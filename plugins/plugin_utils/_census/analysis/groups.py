"""Kinds of node, and peers.

A kind is what nodes are. Peers are what they were meant to be: a node that has lost a DIMM is a kind of
its own, but still a peer of the nodes that have theirs.
"""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from ..._common.hostnames import stem
from ..model import Hardware, Node, grouped
from .memory_sizes import is_less, typical_sizes

MAJORITY_NEEDS = 3
# Nobody orders 15 DIMMs or 7 GPUs. Above these shares of the usual amount, less is a fault however often it occurs.
_SLIGHT_MEMORY_LOSS, _SLIGHT_GPU_LOSS = 0.8, 0.7


class Shape(NamedTuple):
    cores: int | None
    memory_bytes: int | None
    gpus: int | None
    gpu_ids: tuple[str, ...]

    def shares_of(self, whole: "Shape") -> list[float] | None:
        """Its cores, memory and GPUs as shares of the whole's, or None if no loss would turn that into this."""
        pairs = list(zip(self[:3], whole[:3], strict=True))
        if any(own is not None and own > (full or 0) for own, full in pairs if own):
            return None
        if not set(self.gpu_ids) <= set(whole.gpu_ids):
            return None
        return [own / full if own is not None and full else 1 for own, full in pairs]


def kinds(nodes: list[Node]) -> dict[Hardware, list[Node]]:
    """The most numerous first."""
    found: dict[Hardware, list[Node]] = {}
    for hardware, alike in grouped(nodes, lambda node: node.hardware._replace(memory_bytes=None)).items():
        for memory, same in _by_memory(alike).items():
            found[hardware._replace(memory_bytes=memory)] = same
    return dict(sorted(found.items(), key=lambda kind: -len(kind[1])))


def families(nodes: list[Node]) -> list[list[Node]]:
    """Nodes with the same CPU model in the same product, which few faults change. A repaired node stays with them."""
    alike = grouped(nodes, lambda n: (n.peer_group, n.hardware.architecture, n.hardware.models, n.product))
    found: list[list[Node]] = []
    examples: dict[str, list[tuple[Node, list[Node]]]] = defaultdict(list)
    for family in sorted(alike.values(), key=len, reverse=True):
        candidates = examples[stem(family[0].host)] if len(family) < MAJORITY_NEEDS else []
        homes = (home for example, home in candidates if len(home) > len(family) and _is_repaired(family[0], example))
        if home := next(homes, None):
            home.extend(family)
            continue
        found.append(family)
        for name, namesakes in _by_stem(family).items() if len(family) > 1 else ():
            by_memory = sorted(namesakes, key=lambda node: node.hardware.memory_bytes or 0)
            examples[name].append((by_memory[len(by_memory) // 2], family))
    return found


def peer_groups(family: list[Node]) -> list[list[Node]]:
    shapes = {
        node.host: Shape(node.hardware.cores, memory, node.hardware.gpus, node.hardware.gpu_ids)
        for memory, alike in _by_memory(family).items()
        for node in alike
    }

    def shape_of(node: Node) -> Shape:
        return shapes[node.host]

    # Namesakes first: gpu17 without its GPU is no CPU node, though it now looks like one.
    for nodes in (*_by_stem(family).values(), family):
        intended = _intended_shapes(grouped(nodes, shape_of))
        shapes.update({node.host: intended[shape_of(node)] for node in nodes})
    return list(grouped(family, shape_of).values())


def _by_memory(nodes: list[Node]) -> dict[int | None, list[Node]]:
    typical = typical_sizes(node.hardware.memory_bytes for node in nodes if node.hardware.memory_bytes)
    return grouped(nodes, lambda node: typical.get(node.hardware.memory_bytes or 0))


def _by_stem(nodes: list[Node]) -> dict[str, list[Node]]:
    return grouped(nodes, lambda node: stem(node.host))


def _is_repaired(node: Node, example: Node) -> bool:
    """Whether it is like the example but for another CPU, or for another board and what was lost in the swap."""
    own, usual = node.hardware, example.hardware
    if node.peer_group != example.peer_group or not (own.memory_bytes and usual.memory_bytes):
        return False
    if is_less(usual.memory_bytes, own.memory_bytes) or (own.gpus or 0) > (usual.gpus or 0):
        return False
    same_cpu = bool(own.models) and (own.models, own.cores) == (usual.models, usual.cores)
    same_board = node.product is not None and node.product == example.product
    return same_cpu or (same_board and not is_less(own.memory_bytes, usual.memory_bytes) and own.gpus == usual.gpus)


def _intended_shapes(nodes: dict[Shape, list[Node]]) -> dict[Shape, Shape]:
    """For each shape, the nearest commoner one that it is a damaged form of, or else itself."""
    stems = {shape: {stem(node.host) for node in alike} for shape, alike in nodes.items()}
    intended: dict[Shape, Shape] = {}
    sound: list[Shape] = []
    for shape, count in Counter({shape: len(alike) for shape, alike in nodes.items()}).most_common():
        nearness = {}
        for whole in sound:
            if count < len(nodes[whole]) and (shares := shape.shares_of(whole)):
                cores, memory, gpus = shares
                is_slight = cores == 1 and memory > _SLIGHT_MEMORY_LOSS and gpus > _SLIGHT_GPU_LOSS
                # Many nodes with the same large loss, or a few with a name of their own, were bought that way.
                is_named_apart = count > len(stems[shape]) and stems[shape].isdisjoint(stems[whole])
                if is_slight or (count <= math.log2(len(nodes[whole])) and not is_named_apart):
                    nearness[whole] = math.prod(shares)
        intended[shape] = max(nearness, key=nearness.__getitem__, default=shape)
        if not nearness:
            sound.append(shape)
    return intended

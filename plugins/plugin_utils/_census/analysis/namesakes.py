"""Namesakes that are too unlike to be peers. They may have been bought that way, or half of them may be damaged."""

from collections import defaultdict
from collections.abc import Iterator

from ..._common.grouping import grouped
from ..._common.hostnames import stem
from ..model import Finding, Node
from .checks import difference
from .memory_sizes import is_less

_RARE_SHARE = 0.1  # A few larger nodes among many were bought that way.
_MOST_IN_A_SMALL_SET = 4


def smaller_than_namesakes(peer_groups: list[list[Node]]) -> Iterator[Finding]:
    """Name the nodes that have less than their namesakes in another of a family's peer groups."""
    parts_by_stem = defaultdict(list)
    for peers in peer_groups:
        for name, namesakes in grouped(peers, lambda node: stem(node.host)).items():
            parts_by_stem[name].append(namesakes)
    for parts in parts_by_stem.values():
        count = sum(map(len, parts))
        examples = [max(part, key=_size) for part in parts if len(part) >= _RARE_SHARE * count]
        for part in parts:
            own = max(part, key=_size)
            larger = [example for example in examples if _losses(own, example)]
            if larger:
                yield from _findings(part, own, min(larger, key=_size), count)


def _size(node: Node) -> tuple[int, int, int]:
    return node.hardware.cores or 0, node.hardware.gpus or 0, node.hardware.memory_bytes or 0


def _losses(node: Node, whole: Node) -> list[str]:
    """The checks in which the node has less. There are none if it has more of anything, or other parts."""
    if node.hardware.models != whole.hardware.models or not set(node.hardware.gpu_ids) <= set(whole.hardware.gpu_ids):
        return []
    losses: list[str] = []
    for check in ("cores", "gpus", "memory"):
        if check in node.traits and check in whole.traits:
            own, other = node.traits[check][""], whole.traits[check][""]
            if _is_less(check, other, own):
                return []
            if _is_less(check, own, other):
                losses.append(check)
    return losses


def _is_less(check: str, value: int, other: int) -> bool:
    return is_less(value, other) if check == "memory" else value < other


def _findings(nodes: list[Node], own: Node, whole: Node, namesake_count: int) -> Iterator[Finding]:
    for check in _losses(own, whole):
        value, other = own.traits[check][""], whole.traits[check][""]
        # Sites often buy one model with two sizes of memory, or with and without GPUs.
        may_be_meant = namesake_count > _MOST_IN_A_SMALL_SET and (check == "memory" or value == 0)
        for node in nodes:
            yield difference(node, check, "", value, "info" if may_be_meant else "warning", "some namesakes", other)

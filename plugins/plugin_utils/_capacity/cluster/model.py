"""A cluster, as groups of nodes that are alike."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..._common.errors import InsightError
from ..._jobs.filters import Filter

MAX_NODES = 1_000_000
MAX_GROUPS = 64


@dataclass(frozen=True)
class NodeGroup:
    """All but `nodes` are for one node."""

    name: str
    nodes: int
    cores: int
    memory_gib: float | None = None  # None is no limit.
    gpus: int = 0
    queues: Sequence[str] = ()  # expressions that match from the start; with none, it takes all
    usd: float | None = None
    watts: float | None = None
    speed: float = 1  # 2 takes half as long as in the log

    @cached_property
    def _filter(self) -> Filter:
        return Filter.by_start(self.queues, f"node_groups, {self.name}")

    def takes(self, queue: str) -> bool:
        """Whether the queue's jobs may run here."""
        return self._filter.keeps(queue)


@dataclass(frozen=True)
class Cluster:
    """`source` is the option that described it, or "log" if it was inferred."""

    groups: Sequence[NodeGroup]
    source: str

    @property
    def counts(self) -> tuple[int, ...]:
        """The number of nodes in each group."""
        return tuple(group.nodes for group in self.groups)

    @property
    def cores(self) -> int:
        """Of all its nodes."""
        return sum(group.nodes * group.cores for group in self.groups)

    @property
    def is_priced(self) -> bool:
        """Whether every node has a price."""
        return all(group.usd is not None for group in self.groups if group.nodes)

    @property
    def has_all_prices(self) -> bool:
        """Whether every group has a price, also one with no nodes."""
        return all(group.usd is not None for group in self.groups)

    def with_counts(self, counts: Iterable[int]) -> "Cluster":
        """The same kinds of node, in other numbers."""
        groups = [replace(group, nodes=count) for group, count in zip(self.groups, counts, strict=True)]
        return replace(self, groups=groups)

    def with_price(self, usd: float) -> "Cluster":
        """The same, if every node cost that much."""
        return replace(self, groups=[replace(group, usd=usd) for group in self.groups])

    def checked(self) -> "Cluster":
        """Itself, unless it is past the limits."""
        if len(self.groups) > MAX_GROUPS or sum(self.counts) > MAX_NODES:
            raise InsightError(
                f"{self.source}: the cluster has {len(self.groups):,} kinds of node and {sum(self.counts):,} nodes, "
                f"and a replay takes {MAX_GROUPS} and {MAX_NODES:,} at most. Describe it more coarsely in node_groups."
            )
        return self


def exactly(queues: Iterable[str]) -> list[str]:
    """Expressions that match these queues and no others."""
    return [re.escape(queue) + "$" for queue in sorted(queues)]


def name_for(hosts: Iterable[str], groups: Sequence[NodeGroup]) -> str:
    """What the hosts' names start with, made to differ from the names of the groups."""
    prefixes = {re.split(r"[-_.]?[0-9]|\.", host)[0] or "nodes" for host in hosts}
    wanted = "+".join(sorted(prefixes)[:3])
    taken = {group.name for group in groups}
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted}-{number}"
    return name

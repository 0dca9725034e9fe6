"""A cluster, as groups of nodes that are alike."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .._common.errors import InsightError
from .._jobs.filters import Filter

MAX_NODES = 1_000_000
MAX_GROUPS = 64
_FIGURES = ("nodes", "cores", "memory_gib", "gpus", "usd", "watts", "usd_per_year", "years_left", "max_nodes")


@dataclass(frozen=True)
class NodeGroup:
    """Nodes that are alike. Every figure but `nodes` is for one node."""

    name: str
    nodes: int
    cores: int
    memory_gib: float | None = None  # None is no limit.
    gpus: int = 0
    queues: Sequence[str] = ()  # expressions that match from the start; with none, it takes all
    usd: float | None = None
    watts: float | None = None
    speed: float = 1  # 2 takes half as long as in the log
    cpu_model: str | None = None  # It is given only if the speed is to follow from it.
    usd_per_year: float | None = None  # of upkeep
    years_left: int | None = None  # It is given only for nodes that the site owns.
    max_nodes: int | None = None
    threads_per_core: int = 1  # how many of `cores` make one physical core
    # Of "shard" and "mps", also with a type as in "shard:a100", and of "gpu" where that means MIG slices.
    shares_per_gpu: Mapping[str, float] = field(default_factory=dict, hash=False)

    @cached_property
    def _filter(self) -> Filter:
        return Filter.by_start(self.queues, f"node_groups, {self.name}")

    @property
    def is_owned(self) -> bool:
        """Whether these nodes are there already, and so can be retired but not bought."""
        return self.years_left is not None

    @property
    def lacks_price(self) -> bool:
        """Whether it is not known what having more of them costs."""
        return self.usd is None and not self.is_owned

    def most_in(self, year: int) -> int | None:
        """Return the most that the site can have in a year, counted from 0, or None if there is no limit."""
        if self.years_left is None:
            return self.max_nodes
        return min(self.nodes, self.max_nodes or self.nodes) if year < self.years_left else 0

    def takes(self, queue: str) -> bool:
        """Say whether a queue's jobs may run here."""
        return self._filter.keeps(queue)


@dataclass(frozen=True)
class Cluster:
    """Groups of nodes. `source` is the option that described them, or "log" if they were inferred."""

    groups: Sequence[NodeGroup]
    source: str
    # By queue, how many jobs may hold one core at once: always, and if they ask to. Other queues share no cores.
    jobs_per_core: Mapping[str, int] = field(default_factory=dict, hash=False)
    jobs_per_core_on_request: Mapping[str, int] = field(default_factory=dict, hash=False)
    notices: Sequence[str] = ()  # on what its source has and it has not

    @property
    def counts(self) -> tuple[int, ...]:
        """The number of nodes in each group."""
        return tuple(group.nodes for group in self.groups)

    @property
    def cores(self) -> int:
        """The cores of all its nodes."""
        return sum(group.nodes * group.cores for group in self.groups)

    @property
    def most_held(self) -> int:
        """The cores that jobs can hold at once, with a shared core counted for each job on it."""
        held = 0
        for group in self.groups:
            jobs = max((count for queue, count in self.jobs_per_core.items() if group.takes(queue)), default=1)
            held += group.nodes * group.cores * jobs
        return held

    @property
    def has_all_prices(self) -> bool:
        """Whether every group that may be bought has a price, also one with no nodes."""
        return not any(group.lacks_price for group in self.groups)

    @property
    def owned(self) -> "Cluster | None":
        """The groups that the site says that it owns, if there are any."""
        groups = [group for group in self.groups if group.is_owned]
        return replace(self, groups=groups) if groups else None

    def with_counts(self, counts: Iterable[int]) -> "Cluster":
        """Return the same kinds of node in other numbers."""
        groups = [replace(group, nodes=count) for group, count in zip(self.groups, counts, strict=True)]
        return replace(self, groups=groups)

    def with_price(self, usd: float) -> "Cluster":
        """Return the same cluster with one price for every node that may be bought."""
        return replace(self, groups=[group if group.is_owned else replace(group, usd=usd) for group in self.groups])

    def with_numbered_groups(self) -> "Cluster":
        """Hide the groups' names, since nodes are often named for the people who bought them."""
        groups = []
        for number, group in enumerate(self.groups, start=1):
            groups.append(group if group.name in ("cpu", "gpu") else replace(group, name=f"group-{number}"))
        return replace(self, groups=groups)

    def checked(self) -> "Cluster":
        """Return the cluster, or refuse it if it is too large to replay."""
        if len(self.groups) > MAX_GROUPS or sum(self.counts) > MAX_NODES:
            raise InsightError(
                f"{self.source}: the cluster has {len(self.groups):,} kinds of node and {sum(self.counts):,} nodes, "
                f"and a replay takes {MAX_GROUPS} and {MAX_NODES:,} at most. Describe it more coarsely in node_groups."
            )
        return self


def cluster_from(entries: Sequence[Mapping[str, Any]]) -> Cluster:
    """Make a cluster from the option node_groups."""
    groups: list[NodeGroup] = []
    for number, entry in enumerate(entries, start=1):
        name = entry["name"] or f"group{number}"
        if any(group.name == name for group in groups):
            raise InsightError(f"node_groups: two groups are called {name!r}. Give each a name of its own.")
        figures = {key: entry[key] for key in _FIGURES}
        cpu_model = None if entry["speedup"] else entry["cpu_model"]
        group = NodeGroup(
            name, queues=entry["queues"] or (), speed=entry["speedup"] or 1, cpu_model=cpu_model, **figures
        )
        group.takes("")  # A wrong expression fails now, and not after a long read.
        groups.append(group)
    return Cluster(groups, "node_groups").checked()


def exactly(queues: Iterable[str]) -> list[str]:
    """Make expressions that match these queues and no others."""
    return [re.escape(queue) + "$" for queue in sorted(queues)]


def name_for(hosts: Iterable[str], groups: Sequence[NodeGroup]) -> str:
    """Name a new group by what its hosts' names start with."""
    prefixes = {re.split(r"[-_.]?[0-9]|\.", host)[0] or "nodes" for host in hosts}
    wanted = "+".join(sorted(prefixes)[:3])
    taken = {group.name for group in groups}
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted}-{number}"
    return name

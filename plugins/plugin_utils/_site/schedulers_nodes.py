"""The nodes as the scheduler counts them: whether its CPUs are threads, and into how many parts it cuts a GPU."""

from collections.abc import Sequence
from dataclasses import dataclass

from .census import Census
from .cluster import Cluster, NodeGroup


@dataclass(frozen=True)
class SchedulersNodes:
    """The option hyperthreading, which wins if it is set, and the groups of the slurm.conf or else of the census."""

    hyperthreading: bool | None
    groups: Sequence[NodeGroup]

    @classmethod
    def of(cls, hyperthreading: bool | None, slurm_conf: Cluster | None, census: Census) -> "SchedulersNodes":
        """Take a census only if it says what the scheduler counts, or the option does."""
        if slurm_conf:
            return cls(hyperthreading, slurm_conf.groups)
        if hyperthreading or any(node.configured.cores for node in census.nodes):
            return cls(hyperthreading, census.cluster(set(), bool(hyperthreading)).groups)
        return cls(hyperthreading, ())

    @property
    def are_mostly_threads(self) -> bool:
        """Whether over half of the CPUs are threads."""
        if self.hyperthreading is not None:
            return self.hyperthreading
        return sum(group.nodes * group.cores * (1 if group.threads_per_core > 1 else -1) for group in self.groups) > 0

    def threads_per_core(self, queue: str) -> int:
        """Count a core's CPUs. Where a queue's nodes differ, the most are taken, so that no busy job is called idle."""
        if self.hyperthreading is False:
            return 1
        threads = max((group.threads_per_core for group in self._groups_of(queue)), default=1)
        if self.hyperthreading and all(group.threads_per_core == 1 for group in self.groups):
            return 2
        return threads

    def shares_per_gpu(self, queue: str, kind: str) -> float | None:
        """Count the shards or MPS units of a GPU. Where nodes differ, the most are taken, so that nobody overpays."""
        if kind == "gpu":  # A GPU of no stated model is a slice only if the queue has no other.
            return min((group.shares_per_gpu.get(kind, 1) for group in self._groups_of(queue) if group.gpus), default=1)
        for groups in (self._groups_of(queue), self.groups):
            counts = [group.shares_per_gpu[kind] for group in groups if kind in group.shares_per_gpu]
            if counts:
                return max(counts)
        return None

    def _groups_of(self, queue: str) -> Sequence[NodeGroup]:
        return [group for group in self.groups if group.takes(queue)] or self.groups

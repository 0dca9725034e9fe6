"""What is known of the work beyond the log: the option `workloads`, and the hardware that a census found."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._census.model import REACHABLE, Node
from .._jobs.selection import Filter


@dataclass(frozen=True)
class Workload:
    """One entry of `workloads`. With no `queues`, it is for all."""

    queues: Filter | None = None
    cpu_model: str | None = None
    speedup: float | None = None
    gpu_model: str | None = None
    tightly_coupled: bool = True
    restartable: bool = False
    on_premises: bool = False


@dataclass(frozen=True)
class NodeKind:
    """Nodes of a census that have the same CPU and GPU."""

    hosts: tuple[str, ...] = ()
    cpu_model: str | None = None
    gpu_model: str | None = None


@dataclass(frozen=True)
class Workloads:
    """The site's workloads. The first of `node_kinds` stands for a run whose node is not known."""

    entries: Sequence[Workload] = ()
    node_kinds: Sequence[NodeKind] = (NodeKind(),)

    def of_queue(self, queue: str) -> Workload:
        """Return the first entry that matches a queue."""
        for workload in self.entries:
            if workload.queues is None or workload.queues.keeps(queue):
                return workload
        return Workload()


def workloads_from(entries: Iterable[Mapping[str, Any]], nodes: Iterable[Node]) -> Workloads:
    """Combine the option `workloads` with the nodes of any census."""
    return Workloads(list(map(_workload, entries)), _node_kinds(nodes))


def _workload(entry: Mapping[str, Any]) -> Workload:
    fields = {**entry, "queues": Filter.by_start(entry["queues"], "workloads") if entry["queues"] else None}
    return Workload(**fields)


def _node_kinds(nodes: Iterable[Node]) -> list[NodeKind]:
    hosts = defaultdict(list)
    cores_by_cpu: dict[str | None, int] = defaultdict(int)
    gpus_by_model: dict[str | None, int] = defaultdict(int)
    for node in nodes:
        if node.status != REACHABLE:
            continue
        hardware = node.hardware
        cpu = next(iter(hardware.models), None)
        gpu = None
        if hardware.gpus:
            gpu = " ".join([node.gpu_name, *hardware.gpu_ids]).strip() or None
            gpus_by_model[gpu] += hardware.gpus
        cores_by_cpu[cpu] += hardware.cores or 0
        hosts[cpu, gpu].append(node.host.partition(".")[0])
    usual_cpu = max(cores_by_cpu, key=cores_by_cpu.__getitem__, default=None)
    usual_gpu = max(gpus_by_model, key=gpus_by_model.__getitem__, default=None)
    kinds = [NodeKind((), usual_cpu, usual_gpu)]
    for (cpu, gpu), names in hosts.items():
        if (cpu, gpu or usual_gpu) != (usual_cpu, usual_gpu):
            kinds.append(NodeKind(tuple(names), cpu, gpu or usual_gpu))
    return kinds

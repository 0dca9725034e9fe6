"""The one description of the site and of its workloads, which all job reports share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any

from dateutil import tz

from .._census.model import REACHABLE, Node
from .._common.errors import InsightError, message_of
from .._common.money import Currency, currency_from
from .._jobs.filters import Filter
from .._jobs.units import Units
from .census import Census, read_census
from .cluster import Cluster, cluster_from
from .schedulers_nodes import SchedulersNodes
from .slurm_conf import read_slurm_conf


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


@dataclass(frozen=True)
class Site:
    """What the options say about the cluster and its work."""

    timezone: str = "UTC"
    currency: Currency = field(default_factory=Currency)
    pseudonymize: bool = False
    hyperthreading: bool = False  # whether most of the scheduler's CPUs are threads
    knows_threads: bool = False
    units: Units = field(default_factory=Units)
    cluster_cores: int | None = None
    census: Census = field(default_factory=Census)
    workloads: Workloads = field(default_factory=Workloads)
    node_groups: Cluster | None = None
    slurm_conf: Cluster | None = None
    # Only a plan cannot do without the last two, so a fault in them stops no other report.
    cluster_fault: str | None = None
    notices: list[str] = field(default_factory=list)

    @cached_property
    def zone(self) -> tzinfo:
        """The time zone, for dates that people read."""
        return tz.gettz(self.timezone) or UTC

    def day_of(self, instant: float) -> str:
        """Return the date at the site, as 2026-03-31."""
        return f"{datetime.fromtimestamp(instant, self.zone):%Y-%m-%d}"


def site_from(options: Mapping[str, Any], fetched_slurm_conf: Path | None = None) -> Site:
    """Read the files that describe the site. A slurm.conf from the head node serves if none is given."""
    census = read_census([folder for folder in options["census"] or () if folder])
    node_groups = slurm_conf = fault = None
    notices = []
    path = options["slurm_conf"] or fetched_slurm_conf
    try:
        node_groups = cluster_from(options["node_groups"]) if options["node_groups"] else None
        slurm_conf = read_slurm_conf(Path(path), options["encoding"]) if path else None
    except (InsightError, OSError) as error:
        cause = message_of(error)
        is_given = options["slurm_conf"] or (options["node_groups"] and not node_groups)
        fault = cause if is_given else None
        notices.append("The cluster's description is left out" + ("." if options["pseudonymize"] else f": {cause}"))
    if slurm_conf:
        notices += slurm_conf.notices
        if node_groups:  # New nodes would be scheduled as the old ones are.
            node_groups = replace(node_groups, jobs_per_core=slurm_conf.jobs_per_core)
        if not slurm_conf.groups:
            slurm_conf = None
    nodes = SchedulersNodes.of(options["hyperthreading"], slurm_conf, census)
    schedules_memory = slurm_conf is not None and all(group.memory_gib for group in slurm_conf.groups)
    return Site(
        timezone=options["timezone"],
        currency=currency_from(options["currency"], options["currency_per_usd"]),
        pseudonymize=options["pseudonymize"],
        hyperthreading=nodes.are_mostly_threads,
        knows_threads=nodes.hyperthreading is not None or bool(nodes.groups),
        units=Units(nodes.threads_per_core, nodes.shares_per_gpu, schedules_memory),
        cluster_cores=options["cluster_cores"],
        census=census,
        workloads=workloads_from(options.get("workloads") or (), census.nodes),
        node_groups=node_groups,
        slurm_conf=slurm_conf,
        cluster_fault=fault,
        notices=notices,
    )

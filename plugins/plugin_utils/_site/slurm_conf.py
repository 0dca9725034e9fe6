"""Node groups from the NodeName, NodeSet and PartitionName lines of a slurm.conf."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._common import hostnames
from .._common.errors import InsightError
from .._common.formatting import counted
from .cluster import Cluster, NodeGroup, exactly, name_for
from .slurm_lines import ConfFiles, Line
from .slurm_node import has_wrong_cpus, shape_of

_ABSENT_STATES = {
    "cloud": "with State=CLOUD, since such nodes are rented on demand",
    "future": "with State=FUTURE, since such nodes are not there yet",
    "external": "with State=EXTERNAL, since such nodes are not the cluster's own",
}
_IN_NO_PARTITION = "in no partition, since such nodes run no jobs"
_FUNCTION = re.compile(r"(\w+)\{([^{}]*)\}")
_USUAL_JOBS_PER_CORE = 4


def read_slurm_conf(path: Path, encoding: str | None) -> Cluster:
    """Group the site's own nodes by their size and partitions. The notices tell which nodes are left out."""
    conf = ConfFiles(path, encoding)
    nodes: dict[str, Line] = {}
    for line in conf.records("nodename"):
        nodes.update(dict.fromkeys(line.hosts(line.settings["nodename"]), line))
        if len(nodes) > hostnames.MAX_HOSTS:
            raise InsightError(
                f"{line.location}: this makes more than {hostnames.MAX_HOSTS:,} nodes. Check the ranges."
            )
    if not nodes:
        raise InsightError(f"{path}: it has no NodeName line. Give the slurm.conf that lists the nodes.")
    partitions = {line.settings["partitionname"]: line for line in conf.records("partitionname")}
    queues_by_host = _partitions_by_host(conf, nodes)
    left_out = _left_out(conf, nodes, queues_by_host)
    own = {host: line for host, line in nodes.items() if host not in left_out}
    lines = {line.location: line for line in own.values()}
    shapes = {location: shape_of(line) for location, line in lines.items()}
    hosts_by_group = defaultdict(list)
    for host, line in own.items():
        hosts_by_group[shapes[line.location], frozenset(queues_by_host.get(host, ()))].append(host)
    groups: list[NodeGroup] = []
    for (shape, queues), hosts in hosts_by_group.items():
        figures: dict[str, Any] = shape._asdict() | {"shares_per_gpu": dict(shape.shares_per_gpu)}
        if not _schedules_memory(conf, [partitions[queue] for queue in queues]):
            figures["memory_gib"] = None
        groups.append(NodeGroup(name_for(hosts, groups), len(hosts), queues=exactly(queues), **figures))
    miscounted = {location for location, line in lines.items() if has_wrong_cpus(line)}
    notices = _notices(
        left_out,
        undefined=len(queues_by_host.keys() - nodes.keys()),
        miscounted=sum(line.location in miscounted for line in own.values()),
        has_dynamic_nodes=any(line.count("maxnodecount", 0) > len(nodes) for line in conf.lines),
    )
    forced, on_request = (_jobs_per_core(partitions, mode) for mode in ("force", "yes"))
    return Cluster(groups, "slurm_conf", forced, on_request, tuple(notices)).checked()


def _partitions_by_host(conf: ConfFiles, nodes: dict[str, Line]) -> dict[str, set[str]]:
    node_sets = {}
    for line in conf.records("nodeset"):
        node_sets[line.settings["nodeset"]] = _listed(line, nodes) + _with_feature(line.settings.get("feature"), nodes)
    partitions = defaultdict(set)
    for line in conf.records("partitionname"):
        for name in _listed(line, nodes):
            for host in node_sets.get(name, [name]):
                partitions[host].add(line.settings["partitionname"])
    if partitions and not partitions.keys() & nodes.keys():
        raise InsightError(f"{line.location}: no partition has a node that a NodeName line names. Give the whole file.")
    return dict(partitions)


def _listed(line: Line, nodes: dict[str, Line]) -> list[str]:
    """Expand a line's Nodes, which may hold ALL and feature{name}."""
    text = line.settings.get("nodes", "")
    names = []
    for name in line.hosts(_FUNCTION.sub("", text)):
        names += list(nodes) if name.upper() == "ALL" else [name]
    for function, argument in _FUNCTION.findall(text):
        if function != "feature":
            raise InsightError(
                f"{line.location}: only the topology tells which nodes {function}{{{argument}}} has. Put the nodes "
                "that scontrol show partition lists in its place."
            )
        names += _with_feature(argument, nodes)
    return names


def _with_feature(feature: str | None, nodes: dict[str, Line]) -> list[str]:
    if not feature:
        return []
    return [host for host, line in nodes.items() if feature in line.settings.get("feature", "").split(",")]


def _left_out(conf: ConfFiles, nodes: dict[str, Line], queues_by_host: dict[str, set[str]]) -> dict[str, str]:
    """Give the reason for each node that is no part of the cluster. One that is down or drained is still a part."""
    states = {host: line.settings.get("state", "").lower() for host, line in nodes.items()}
    for line in conf.records("downnodes"):
        if line.settings.get("state", "").lower() == "future":
            states.update(dict.fromkeys(line.hosts(line.settings["downnodes"]), "future"))
    reasons = {}
    for host in nodes:
        if states[host] in _ABSENT_STATES:
            reasons[host] = _ABSENT_STATES[states[host]]
        elif queues_by_host and host not in queues_by_host:
            reasons[host] = _IN_NO_PARTITION
    return reasons


def _schedules_memory(conf: ConfFiles, partitions: list[Line]) -> bool:
    """Say whether the jobs of any of these partitions wait for free memory."""
    usual = "" if "linear" in conf.setting("selecttype") else "cr_core_memory"
    parameters = conf.setting("selecttypeparameters") or usual
    if partitions and re.search(r"cr_(core|socket)(_memory)?\b", parameters):  # Only then may a partition differ.
        return any("memory" in line.settings.get("selecttypeparameters", parameters).lower() for line in partitions)
    return "memory" in parameters


def _jobs_per_core(partitions: dict[str, Line], mode: str) -> dict[str, int]:
    """Find the partitions whose OverSubscribe, which was once called Shared, has this mode."""
    counts = {}
    for name, (_, settings) in partitions.items():
        value = settings.get("oversubscribe", settings.get("shared", ""))
        if sharing := re.fullmatch(mode + r"(?::([0-9]{1,5}))?", value.lower()):
            counts[name] = int(sharing[1] or _USUAL_JOBS_PER_CORE)
    return {name: count for name, count in counts.items() if count > 1}


def _notices(left_out: dict[str, str], undefined: int, miscounted: int, has_dynamic_nodes: bool) -> Iterator[str]:
    """Give counts and no names, which a report with pseudonyms may not show."""
    for reason, count in Counter(left_out.values()).items():
        yield f"The cluster is counted without the slurm.conf's {counted(count, 'node')} {reason}."
    if undefined:
        yield (
            f"The cluster is counted without {counted(undefined, 'node')} that the slurm.conf has in a partition but "
            "on no NodeName line. Give the whole file."
        )
    if has_dynamic_nodes:
        yield (
            "MaxNodeCount in the slurm.conf allows dynamic nodes, which the file does not list. If the site owns any, "
            "add NodeName lines for them to a copy."
        )
    if miscounted:
        yield (
            f"For {counted(miscounted, 'node')} in the slurm.conf, CPUs does not agree with Sockets, CoresPerSocket "
            "and ThreadsPerCore. Like Slurm, this report goes by the product of those three."
        )

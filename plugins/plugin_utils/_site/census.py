"""What a census knows of the nodes: their sizes, and what is wrong with them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from .._census.analysis.groups import kinds
from .._census.model import REACHABLE, Node
from .._census.store.loading import load_nodes
from .._common.documents import read_json
from .._common.errors import InsightError
from .._common.grouping import grouped
from .cluster import Cluster, NodeGroup, name_for


@dataclass(frozen=True)
class Census:
    """The nodes of a census, known by their names without a domain, in which scheduler and inventory may differ."""

    nodes: Sequence[Node] = ()
    findings: Mapping[str, list[str]] = field(default_factory=dict)  # It has every host, also those with none.
    folders: Sequence[Path] = ()

    def findings_of(self, host: str) -> list[str] | None:
        """List what is wrong with a host, or return None if the census does not have it."""
        return self.findings.get(short_name(host))

    def cpus_of(self, hosts: Iterable[str], counts_threads: bool) -> int | None:
        """Add up the CPUs of some hosts, or return None if the census lacks any of them."""
        nodes = [self._by_name.get(name) for name in set(map(short_name, hosts))]
        counts = [_cpus(node, counts_threads) if node else 0 for node in nodes]
        return sum(counts) if counts and all(counts) else None

    @cached_property
    def _by_name(self) -> dict[str, Node]:
        return {short_name(node.host): node for node in self.nodes}

    def cluster(self, logged_stems: set[str], counts_threads: bool) -> Cluster:
        """Group the nodes that run jobs by their hardware.

        Those are the ones that the scheduler has. If the census does not tell, they are the ones that are named like
        the log's, whose names have a # for each number in `logged_stems`.
        """
        scheduled = [node for node in self.nodes if node.configured.cores]
        namesakes = [node for node in self.nodes if re.sub("[0-9]+", "#", short_name(node.host)) in logged_stems]
        nodes = scheduled or namesakes or list(self.nodes)
        # A node that was down when the census was taken is taken to be like the others of its size.
        usual = {_cpus(node, counts_threads): node.hardware for node in reversed(nodes) if node.hardware.memory_bytes}
        for index, node in enumerate(nodes):
            if not node.hardware.memory_bytes:
                nodes[index] = replace(node, hardware=usual.get(_cpus(node, counts_threads), node.hardware))
        groups: list[NodeGroup] = []
        for hardware, alike in kinds(nodes).items():
            for cores, members in grouped(alike, lambda node: _cpus(node, counts_threads)).items():
                memory_bytes = hardware.memory_bytes or members[0].configured.memory_bytes
                gpus = members[0].configured.gpus if hardware.gpus is None else hardware.gpus
                if cores:
                    name = name_for((node.host for node in members), groups)
                    memory_gib = memory_bytes and round(memory_bytes / 2**30, 3)
                    threads = _threads_per_core(members[0], cores)
                    groups.append(NodeGroup(name, len(members), cores, memory_gib, gpus or 0, threads_per_core=threads))
        return Cluster(groups, "census")


def _cpus(node: Node, counts_threads: bool) -> int:
    hardware = node.hardware
    return node.configured.cores or (hardware.logical if counts_threads else None) or hardware.cores or 0


def _threads_per_core(node: Node, cpus: int) -> int:
    """Count the CPUs that make one physical core. A scheduler may also have more CPUs than the node has threads."""
    cores, logical = node.hardware.cores, node.hardware.logical
    return logical // cores if cores and logical and cpus > cores and logical > cores else 1


def short_name(host: str) -> str:
    """Return a host's name without its domain. An address stays whole."""
    if host[:1].isdigit():
        return host
    return host.partition(".")[0]


def read_census(folders: Sequence[str]) -> Census:
    """Read each node's own faults from its file, and how it differs from its peers from any census.json."""
    if not folders:
        return Census()
    paths = [Path(folder).expanduser().absolute() for folder in folders]
    reported = _reported_findings(paths)
    nodes, _ = load_nodes(folders)
    findings = {}
    for node in nodes:
        own = [_sentence(finding.severity, finding.message, finding.detail) for finding in node.health]
        if node.status != REACHABLE:
            own.append(_sentence(node.status, node.reason, ""))
        findings[short_name(node.host)] = reported.get(node.host, own)
    return Census(nodes, findings, paths)


def _reported_findings(folders: Sequence[Path]) -> dict[str, list[str]]:
    by_host = defaultdict(list)
    for folder in folders:
        path = folder / "census.json"
        if not path.is_file():
            continue
        try:
            for finding in read_json(path)["findings"]:
                for host in finding["hosts"]:
                    detail = finding.get("details", {}).get(host, "")
                    by_host[host].append(_sentence(finding["severity"], finding["message"], detail))
        except (KeyError, TypeError, AttributeError):
            raise InsightError(f"{path}: this is not the report of a census. Take the census again.") from None
    return by_host


def _sentence(severity: str, message: str, detail: str) -> str:
    if detail:
        return f"{severity}: {message} ({detail})"
    return f"{severity}: {message}"

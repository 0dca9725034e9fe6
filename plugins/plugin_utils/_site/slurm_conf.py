"""Node groups from the NodeName, NodeSet and PartitionName lines of a slurm.conf."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .._common import hostnames
from .._common.errors import InsightError
from .._common.text import open_text
from .cluster import Cluster, NodeGroup, exactly, name_for

_MAX_CHARACTERS = 50_000_000
_MAX_FILES = 1000
_SETTING = re.compile(r'(?<!\S)(\w+)\s*=\s*("[^"]*"|\S*)')
_SYNONYMS = {"procs": "cpus", "features": "feature"}


class _Line(NamedTuple):
    location: str  # the file and the line, for messages
    settings: dict[str, str]  # by their names in lower case

    def count(self, name: str, default: int = 1) -> int:
        text = self.settings.get(name, str(default))
        if not re.fullmatch(r"[0-9]{1,9}", text):
            raise InsightError(f"{self.location}: {name} is {text!r}. Give a whole number.")
        return int(text)

    def hosts(self, text: str) -> list[str]:
        try:
            return hostnames.expand(text)
        except InsightError as error:
            raise InsightError(f"{self.location}: {error}") from None


class _Shape(NamedTuple):
    cores: int
    memory_gib: float | None
    gpus: int
    threads_per_core: int
    shares_per_gpu: tuple[tuple[str, float], ...]


def read_slurm_conf(path: Path, encoding: str | None) -> Cluster:
    """Group the nodes by their size and partitions. Those in no partition run nothing, and are left out."""
    lines = list(_lines(path, encoding, []))
    nodes: dict[str, _Line] = {}
    for line in _with_defaults(lines, "nodename"):
        if line.settings.get("state", "").lower() != "future":
            nodes.update(dict.fromkeys(line.hosts(line.settings["nodename"]), line))
        if len(nodes) > hostnames.MAX_HOSTS:
            raise InsightError(
                f"{line.location}: this makes more than {hostnames.MAX_HOSTS:,} nodes. Check the ranges."
            )
    if not nodes:
        raise InsightError(f"{path}: it has no NodeName line. Give the slurm.conf that lists the nodes.")
    partitions = _partitions_by_host(lines, nodes)
    shapes = {line.location: _shape(line) for line in {line.location: line for line in nodes.values()}.values()}
    hosts_by_group = defaultdict(list)
    for host, line in nodes.items():
        if host in partitions or not partitions:
            hosts_by_group[shapes[line.location], frozenset(partitions.get(host, ()))].append(host)
    groups: list[NodeGroup] = []
    for (shape, queues), hosts in hosts_by_group.items():
        figures = shape._asdict() | {"shares_per_gpu": dict(shape.shares_per_gpu)}
        groups.append(NodeGroup(name_for(hosts, groups), len(hosts), queues=exactly(queues), **figures))
    return Cluster(groups, "slurm_conf").checked()


def _lines(path: Path, encoding: str | None, opened: list[Path]) -> Iterator[_Line]:
    opened.append(path)
    with open_text(path, encoding) as file:
        text = file.read(_MAX_CHARACTERS)
    if len(text) == _MAX_CHARACTERS or len(opened) > _MAX_FILES:
        raise InsightError(f"{path}: this is too long for a slurm.conf. Give a file with only its node lines.")
    pending: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], start=1):
        pending.append(re.split(r"(?<!\\)#", line)[0].rstrip())
        if pending[-1].endswith("\\"):
            pending[-1] = pending[-1][:-1]
            continue
        location = f"{path}, line {number + 1 - len(pending)}"
        whole, pending = "".join(pending), []
        included = re.fullmatch(r"\s*include\s+(.+)", whole, re.IGNORECASE)
        if included:
            for other in _included_files(path, included[1], location, opened):
                yield from _lines(other, encoding, opened)
        else:
            yield _Line(location, _settings(whole))


def _settings(text: str) -> dict[str, str]:
    settings = {}
    for name, value in _SETTING.findall(text):
        settings[_SYNONYMS.get(name.lower(), name.lower())] = value.strip('"')
    return settings


def _included_files(path: Path, name: str, location: str, opened: list[Path]) -> list[Path]:
    """Find an include's files. A copy from a head node names paths that are not here, so also look beside it."""
    pattern = Path(name.strip('"').replace("%c", "*"))
    for folder in (path.parent / pattern.parent, path.parent):
        found = sorted(folder.glob(pattern.name or "."))
        if found:
            return [other for other in found if not any(map(other.samefile, opened))]
    raise InsightError(f"{location}: the included file {name} is not here. Copy it beside {path.name}.")


def _with_defaults(lines: list[_Line], keyword: str) -> Iterator[_Line]:
    defaults: dict[str, str] = {}
    for location, settings in lines:
        if next(iter(settings), None) != keyword:
            continue
        if settings[keyword].upper() == "DEFAULT":
            defaults = defaults | settings
        else:
            yield _Line(location, defaults | settings)


def _shape(line: _Line) -> _Shape:
    sockets = line.count("sockets", line.count("boards") * line.count("socketsperboard"))
    threads = line.count("threadspercore")
    cpus = line.count("cpus", sockets * line.count("corespersocket") * threads)
    for_jobs = cpus - line.count("corespeccount", 0) * threads
    if for_jobs < 1:
        raise InsightError(f"{line.location}: these nodes have no CPU for jobs. Correct CPUs.")
    memory_mib = line.count("realmemory") - line.count("memspeclimit", 0)
    counts: dict[str, int] = defaultdict(int)
    for gres in re.sub(r"\([^)]*\)", "", line.settings.get("gres", "")).split(","):
        name, *fields = gres.split(":")
        counts[name.lower()] += int(fields[-1]) if fields and re.fullmatch(r"[0-9]{1,6}", fields[-1]) else 1
    gpus = counts["gpu"]
    shares = tuple((name, counts[name] / gpus) for name in ("shard", "mps") if gpus and counts[name])
    if "cpus" in line.settings and cpus == sockets * line.count("corespersocket"):
        threads = 1
    # With no RealMemory, Slurm assumes 1 MiB, which only a site that does not schedule memory leaves so.
    return _Shape(for_jobs, round(memory_mib / 1024, 3) if memory_mib > 1 else None, gpus, threads, shares)


def _partitions_by_host(lines: list[_Line], nodes: dict[str, _Line]) -> dict[str, set[str]]:
    node_sets = {"ALL": list(nodes)}
    for line in _with_defaults(lines, "nodeset"):
        members = line.hosts(line.settings.get("nodes", ""))
        for host, node in nodes.items():
            if line.settings.get("feature") in node.settings.get("feature", "").split(","):
                members.append(host)
        node_sets[line.settings["nodeset"]] = members
    partitions = defaultdict(set)
    for line in _with_defaults(lines, "partitionname"):
        for name in line.hosts(line.settings.get("nodes", "")):
            for host in node_sets.get("ALL" if name.lower() == "all" else name, [name]):
                partitions[host].add(line.settings["partitionname"])
    if partitions and not partitions.keys() & nodes.keys():
        raise InsightError(f"{line.location}: no partition has a node that a NodeName line names. Give the whole file.")
    return dict(partitions)

"""Holds each node against the majority of its peers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ..model import Finding, Node, grouped
from .checks import CHECKS
from .groups import MAJORITY_NEEDS, families, peer_groups
from .memory_sizes import typical_sizes

_SETTINGS = [name for name, check in CHECKS.items() if check.is_setting]


def find_drift(nodes: list[Node]) -> tuple[list[Finding], list[str]]:
    """The findings, and the hosts that have too few peers for a majority."""
    findings: list[Finding] = []
    alone = []
    for family in families(nodes):
        few = []
        for peers in peer_groups(family):
            if len(peers) >= MAJORITY_NEEDS:
                findings += _compare(peers, peers, CHECKS)
            else:
                few += peers
        if few:  # A lone large-memory node should still run the kernel that its family runs.
            findings += _compare(few, family, _SETTINGS)
            alone += [node.host for node in few]
    return _without_consequences(findings), alone


def _compare(judged: list[Node], peers: list[Node], names: Iterable[str]) -> Iterator[Finding]:
    hosts = {node.host for node in judged}
    for name in names:
        check = CHECKS[name]
        voters = [node for node in peers if name in node.traits]
        values: dict[str, dict[str, Any]] = defaultdict(dict)
        for node in voters:
            for subject, value in node.traits[name].items():
                values[subject][node.host] = value
        for subject, by_host in values.items():
            if check.absent is not None and len(by_host) < len(voters):
                if 2 * len(by_host) < len(voters) and not check.is_worse(next(iter(by_host.values())), check.absent):
                    continue  # Few have it, and to have it is no fault. Skipping keeps the time linear.
                by_host = {node.host: by_host.get(node.host, check.absent) for node in voters}
            if name == "memory":
                typical = typical_sizes(by_host.values())
                by_host = {host: typical[size] for host, size in by_host.items()}
            votes = Counter(by_host.values())
            if len(votes) == 1:
                continue
            usual = _commonest(votes)
            has_majority = 2 * votes[usual] > len(by_host)
            others = "peers" if has_majority else "no majority; some peers"
            for node in voters:
                if node.host in hosts and node.host in by_host and check.is_worse(by_host[node.host], usual):
                    message = f"{check.name(subject)}: {check.show(by_host[node.host])} ({others}: {check.show(usual)})"
                    severity, place = check.severity if has_majority else "info", node.places.get((name, subject), "")
                    yield Finding(severity, "drift", name, subject, message, node.host, place)


def _commonest(votes: Counter[Any]) -> Any:
    """In a tie, the greater: more memory, a later version."""
    most = max(votes.values())
    return max(value for value, count in votes.items() if count == most)


def _without_consequences(findings: list[Finding]) -> list[Finding]:
    kept = []
    for of_host in grouped(findings, lambda finding: finding.host).values():
        explained = {name for finding in of_host for name in CHECKS[finding.check].explains}
        kept += [finding for finding in of_host if finding.check not in explained]
    return kept

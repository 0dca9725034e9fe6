"""Holds each node against the majority of its peers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ..model import Finding, Node, grouped
from .checks import CHECKS, Check, explained_by
from .groups import FEWEST_FOR_A_MAJORITY, families, peer_groups
from .memory_sizes import typical_sizes

_SETTINGS = [name for name, check in CHECKS.items() if check.is_setting]

_ValueByHost = dict[str, Any]


def find_drift(nodes: list[Node]) -> tuple[list[Finding], list[str]]:
    """Return the findings, and the hosts that have too few peers for a majority."""
    findings: list[Finding] = []
    hosts_without_peers = []
    for family in families(nodes):
        without_peers = []
        for peers in peer_groups(family):
            if len(peers) >= FEWEST_FOR_A_MAJORITY:
                findings += _compare(peers, peers, CHECKS)
            else:
                without_peers += peers
        if without_peers:
            # A lone large-memory node should still run the kernel that its family runs.
            findings += _compare(without_peers, family, _SETTINGS)
            hosts_without_peers += [node.host for node in without_peers]
    return _without_consequences(findings), hosts_without_peers


def _compare(judged: list[Node], peers: list[Node], check_names: Iterable[str]) -> Iterator[Finding]:
    for name in check_names:
        voters = [node for node in peers if name in node.traits]
        for subject, values in _values_by_subject(name, voters).items():
            comparable = _comparable(CHECKS[name], values, voters)
            yield from _worse_than_usual(name, subject, comparable, judged)


def _values_by_subject(check_name: str, voters: list[Node]) -> dict[str, _ValueByHost]:
    values: dict[str, _ValueByHost] = defaultdict(dict)
    for node in voters:
        for subject, value in node.traits[check_name].items():
            values[subject][node.host] = value
    return values


def _comparable(check: Check, values: _ValueByHost, voters: list[Node]) -> _ValueByHost:
    """The values to vote with: those that are absent filled in, and memory sizes evened out."""
    if check.is_memory_size:
        typical = typical_sizes(values.values())
        return {host: typical[size] for host, size in values.items()}
    if check.absent is None or len(values) == len(voters):
        return values
    few_have_it = 2 * len(values) < len(voters)
    example = next(iter(values.values()))
    if few_have_it and not check.is_worse(example, check.absent):
        return {}  # To have it is no fault. Not filling it in for every other node keeps the time linear.
    return {node.host: values.get(node.host, check.absent) for node in voters}


def _worse_than_usual(check_name: str, subject: str, values: _ValueByHost, judged: list[Node]) -> Iterator[Finding]:
    votes = Counter(values.values())
    if len(votes) < 2:
        return
    check = CHECKS[check_name]
    usual = _commonest(votes)
    if 2 * votes[usual] > len(values):
        severity, others = check.severity, "peers"
    else:
        severity, others = "info", "no majority; some peers"
    for node in judged:
        if node.host in values and check.is_worse(values[node.host], usual):
            message = f"{check.name(subject)}: {check.show(values[node.host])} ({others}: {check.show(usual)})"
            place = node.places.get((check_name, subject), "")
            yield Finding(severity, "drift", check_name, subject, message, node.host, place)


def _commonest(votes: Counter[Any]) -> Any:
    """In a tie, the greater: more memory, a later version."""
    most_votes = max(votes.values())
    return max(value for value, count in votes.items() if count == most_votes)


def _without_consequences(findings: list[Finding]) -> list[Finding]:
    """A node that lost a socket also lost cores, which goes without saying."""
    kept = []
    for host_findings in grouped(findings, lambda finding: finding.host).values():
        explained = explained_by(finding.check for finding in host_findings)
        for finding in host_findings:
            if finding.check not in explained:
                kept.append(finding)
    return kept

"""Puts together what a node's own facts, its peers and its expected state say."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..._common.grouping import grouped
from ..model import MISSING, REACHABLE, Expectation, Finding, Node
from .checks import CHECKS
from .counters import COUNTED
from .drift import find_drift
from .expected import compare_with_expected
from .health import HEALTH_CHECKS

CHECK_NAMES = sorted({*CHECKS, *HEALTH_CHECKS, *COUNTED})
_OF_SERVERS_AND_SWITCHES = ("dead_mount", "mount", "mount_access", "mount_type", "active_ports", "site", "clock")
_MANY, _VERY_MANY = 3, 16
_SAME_OCCASION = 3600  # seconds between two nodes' facts


@dataclass(frozen=True)
class Judgement:
    """The findings of the nodes that are reported on."""

    findings: list[Finding]
    without_peers: list[str]
    met_checks: dict[str, dict[str, set[str]]]  # by host, the checks in which it is as expected
    notes: list[str]
    shared: set[tuple[str, str, str]]  # the keys of the findings that drain nobody


def judge(
    nodes: list[Node],
    everyone: list[Node],
    expectations: Sequence[Expectation],
    severity_of: Mapping[str, str] | None = None,
) -> Judgement:
    """Judge `nodes`, whose peers are among `everyone`."""
    hosts = {node.host for node in nodes}
    drift, without_peers = find_drift([node for node in everyone if node.status == REACHABLE])
    expected = compare_with_expected([node for node in nodes if node.status == REACHABLE], expectations)
    others = [node for node in everyone if node.host not in hosts and node.status == REACHABLE]
    candidates = expected.findings + drift + compare_with_expected(others, expectations).findings
    for node in [*nodes, *others]:
        candidates += node.health
    candidates = [_as_the_site_rates(finding, severity_of or {}) for finding in candidates]

    findings = []
    for same_fault in grouped(candidates, lambda finding: finding.key).values():
        if expected.settles(same_fault[0]):
            continue
        if same_fault[0].check in CHECKS:  # It may have been found in several ways.
            findings.append(min(same_fault, key=lambda finding: finding.rank))
        else:
            findings += same_fault
    shared = _shared(findings, everyone, hosts)
    findings = [finding for finding in findings if finding.host in hosts]
    common = grouped((finding for finding in findings if finding.key in shared), lambda finding: finding.key[1:])
    notes = [
        f"Many nodes share this, so look for one cause. It drains none: {each[0].message}" for each in common.values()
    ]
    lone = [host for host in without_peers if host in hosts]
    return Judgement(findings, lone, expected.met, expected.notes + notes, shared)


def _as_the_site_rates(finding: Finding, severity_of: Mapping[str, str]) -> Finding:
    names = (finding.subject if finding.check == "kernel_log" else "", finding.check)
    severity = next((severity_of[name] for name in names if name in severity_of), finding.severity)
    if (
        finding.basis == "expected"
        and finding.key[1:] == ("active_ports", "Ethernet")
        and finding.check not in severity_of
    ):
        severity = "warning"  # The node has answered, and a draft may have counted a port that no job needs.
    return replace(finding, severity=severity) if severity != finding.severity else finding


def _shared(findings: list[Finding], everyone: list[Node], hosts: set[str]) -> set[tuple[str, str, str]]:
    """Find the critical faults that so many nodes of a kind have that their cause must lie elsewhere."""
    kind_of = {node.host: (node.hardware.models, node.hardware.gpu_ids, node.peer_group) for node in everyone}
    sizes = Counter(kind_of[node.host] for node in everyone if node.status == REACHABLE)
    since = min((node.collected_at or 0 for node in everyone if node.host in hosts), default=0) - _SAME_OCCASION
    witnesses = {node.host for node in everyone if (node.collected_at or 0) >= since and not _is_in_repair(node)}
    critical = [
        each for each in findings if each.severity == "critical" and each.check != MISSING and each.host in witnesses
    ]
    shared: set[tuple[str, str, str]] = set()
    for (check, *_), alike in grouped(critical, _cause).items():
        sick = {finding.host for finding in alike}
        kinds = Counter(kind_of[host] for host in sick)
        peers = sum(sizes[kind] for kind in kinds)
        if check in _OF_SERVERS_AND_SWITCHES:
            is_many = len(sick) >= min(max(_MANY, peers / 4), _VERY_MANY) or len(sick) == peers > 1
        else:
            is_many = len(sick) >= _MANY and len(sick) > peers / 2
        if is_many:
            shared.update(finding.key for finding in alike)
    return shared


def _is_in_repair(node: Node) -> bool:
    reason = node.configured.reason or ""
    return node.configured.state == "drained" and not reason.startswith("hpc.insight ")


def _cause(finding: Finding) -> tuple[str, ...]:
    return finding.check, finding.subject, *re.findall(r"Xid \S+ (\d+)", finding.mark)

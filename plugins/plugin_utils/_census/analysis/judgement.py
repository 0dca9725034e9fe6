"""Puts together what a node's own facts, its peers and its expected state say, and what follows for draining it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..._common.grouping import grouped
from ..._common.hostnames import in_natural_order
from ..model import MISSING, REACHABLE, Expectation, Finding, Node
from .checks import CHECKS
from .counters import COUNTED
from .drift import find_drift
from .expected import compare_with_expected
from .health import HEALTH_CHECKS

CHECK_NAMES = sorted({*CHECKS, *HEALTH_CHECKS, *COUNTED})


@dataclass(frozen=True)
class Judgement:
    """The findings of the nodes that are reported on."""

    findings: list[Finding]
    without_peers: list[str]
    met_checks: dict[str, dict[str, set[str]]]  # by host, the checks in which it is as expected
    notes: list[str]


def judge(nodes: list[Node], everyone: list[Node], expectations: Sequence[Expectation]) -> Judgement:
    """Judge `nodes`, whose peers are among `everyone`."""
    hosts = {node.host for node in nodes}
    drift, without_peers = find_drift([node for node in everyone if node.status == REACHABLE])
    expected = compare_with_expected([node for node in nodes if node.status == REACHABLE], expectations)
    candidates = expected.findings + [finding for finding in drift if finding.host in hosts]
    for node in nodes:
        candidates += node.health

    findings = []
    for same_fault in grouped(candidates, lambda finding: finding.key).values():
        if expected.settles(same_fault[0]):
            continue
        if same_fault[0].check in CHECKS:  # It may have been found in several ways.
            findings.append(min(same_fault, key=lambda finding: finding.rank))
        else:
            findings += same_fault
    return Judgement(findings, [host for host in without_peers if host in hosts], expected.met, expected.notes)


def verdicts(nodes: list[Node], judgement: Judgement) -> dict[str, Any]:
    """Say which nodes should be drained, and which are clean in all but the checks that could not be made."""
    findings_by_host = grouped(judgement.findings, lambda finding: finding.host)
    without_peers = set(judgement.without_peers)
    sick = {}
    clean: dict[tuple[str, ...], list[str]] = {}
    for node in nodes:
        findings = sorted(findings_by_host.get(node.host, []))
        critical = [finding for finding in findings if finding.severity == "critical" and not finding.acknowledgement]
        if critical and node.status != MISSING:  # That a slice did not run says nothing against its nodes.
            sick[node.host] = {"checks": sorted(set(map(_tag, critical))), "message": critical[0].message}
        elif node.status == REACHABLE and not any(map(_bars_resuming, findings)):
            unchecked = _unchecked(node, node.host not in without_peers, judgement)
            clean.setdefault(unchecked, []).append(node.host)
    clean_sets = [{"hosts": in_natural_order(hosts), "unchecked": list(tags)} for tags, hosts in sorted(clean.items())]
    return {"sick": sick, "clean": clean_sets}


def _tag(finding: Finding) -> str:
    """A node that was drained for how it compares can be resumed only by another comparison."""
    return f"{finding.check}/drift" if finding.category == "drift" else finding.check


def _bars_resuming(finding: Finding) -> bool:
    """A critical fault is still there when it is acknowledged."""
    return finding.severity == "critical" or (finding.severity == "warning" and not finding.acknowledgement)


def _unchecked(node: Node, has_peers: bool, judgement: Judgement) -> tuple[str, ...]:
    tags = [name for name, check in HEALTH_CHECKS.items() if node.unreadable.keys() & check.reads]
    if not any((node.configured.cores, node.configured.memory_bytes, node.configured.gpus)):
        tags.append("below_scheduler")
    met = judgement.met_checks.get(node.host, {})
    for name, check in CHECKS.items():
        is_compared = name in node.traits and (has_peers or name in met)
        if check.severity == "critical" and not is_compared:
            tags.append(f"{name}/drift")
    return tuple(sorted(set(tags)))

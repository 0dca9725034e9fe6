"""The whole analysis, as the one document that every view shows. It is also the content of census.json."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from ..._common.grouping import grouped
from ..._common.hostnames import fold, in_natural_order, natural_order
from ..._common.units import HOURS_PER_MONTH
from ..model import REACHABLE, SEVERITIES, STATUSES, Finding, Hardware, Node
from ..pricing import SMALLER, NodePricing
from .changes import Change
from .groups import kinds
from .judgement import Judgement
from .slurm_lines import corrected_lines
from .verdicts import verdicts

FORMAT_VERSION = 1
Summary = dict[str, Any]
_FINDING_FIELDS = ("severity", "category", "check", "subject", "message", "detail")
_SUMMED_FIELDS = ("sockets", "cores", "logical", "memory_bytes", "gpus")


def summarize(
    nodes: list[Node],
    judgement: Judgement,
    changes: list[Change] | None,
    pricing: NodePricing,
    notes: list[str],
    is_limited: bool,
) -> Summary:
    """Add up the nodes, and merge what several hosts share. `changes` is None if there is no earlier census."""
    reachable = [node for node in nodes if node.status == REACHABLE]
    node_kinds = [_node_kind(hardware, alike, pricing) for hardware, alike in kinds(reachable).items()]
    times = [node.collected_at for node in nodes if node.collected_at is not None]
    merged_findings = _merged_findings(judgement.findings)
    return {
        "format_version": FORMAT_VERSION,
        "collected": {"first": min(times, default=None), "last": max(times, default=None)},
        "status": {status: _host_set(node.host for node in nodes if node.status == status) for status in STATUSES},
        "totals": _totals(reachable) | {"hosts_without_facts": len(nodes) - len(reachable)},
        "kinds": node_kinds,
        "severities": _severity_counts(merged_findings),
        "findings": merged_findings,
        "not_checked": _not_checked(reachable),
        "without_peers": _host_set(judgement.without_peers),
        "changes": None if changes is None else _merged_changes(changes),
        "price": _price(node_kinds, pricing),
        "notes": notes,
        "limited": is_limited,
        "slurm_lines": corrected_lines(nodes, judgement.findings),
        "verdicts": verdicts(nodes, judgement),
    }


def _host_set(names: Iterable[str]) -> Summary:
    hosts = in_natural_order(set(names))
    return {"count": len(hosts), "folded": fold(hosts), "hosts": hosts}


def _totals(nodes: list[Node]) -> Summary:
    """Sums over the nodes that tell. `unknown` counts those that do not."""
    sums = {}
    unknown = {}
    for name in _SUMMED_FIELDS:
        values = [getattr(node.hardware, name) for node in nodes]
        known = [value for value in values if value is not None]
        sums[name] = sum(known) if known else None
        unknown[name] = len(values) - len(known)
    return {"nodes": len(nodes), **sums, "unknown": unknown}


def _node_kind(hardware: Hardware, nodes: list[Node], pricing: NodePricing) -> Summary:
    ec2 = None
    match = pricing.nearest(hardware)
    if match:
        ec2 = asdict(match)
        ec2["usd_per_month"] = round(match.usd_per_hour * HOURS_PER_MONTH * len(nodes), 2)
    return {
        "cpu": hardware.cpu,
        "architecture": hardware.architecture,
        "sockets": hardware.sockets,
        "cores": hardware.cores,
        "logical": hardware.logical,
        "memory_bytes": hardware.memory_bytes,
        "gpus": hardware.gpus,
        "gpu": max(node.gpu_name for node in nodes) or None,
        **_host_set(node.host for node in nodes),
        "ec2": ec2,
    }


def _price(node_kinds: Sequence[Summary], pricing: NodePricing) -> Summary:
    priced = [node_kind for node_kind in node_kinds if node_kind["ec2"]]
    usd_per_hour = sum(node_kind["ec2"]["usd_per_hour"] * node_kind["count"] for node_kind in priced)
    return {
        "usd_per_hour": round(usd_per_hour, 4) if priced else None,
        "usd_per_month": round(usd_per_hour * HOURS_PER_MONTH, 2) if priced else None,
        "undersized_nodes": sum(node_kind["count"] for node_kind in priced if node_kind["ec2"]["fit"] == SMALLER),
        "unpriced_nodes": sum(node_kind["count"] for node_kind in node_kinds if not node_kind["ec2"]),
        "region": pricing.region,
        "prices_as_of": pricing.as_of,
    }


def open_findings(summary: Summary) -> list[Summary]:
    """List the findings that nobody has acknowledged."""
    return [finding for finding in summary["findings"] if not finding["acknowledged"]]


def _merged_findings(findings: list[Finding]) -> list[Summary]:
    """One entry for the hosts that share a finding. The most severe come first, and the acknowledged last."""

    def shared_part(finding: Finding) -> tuple[object, ...]:
        what = finding.category, finding.check, finding.subject, finding.message
        return finding.severity, *what, finding.acknowledgement

    def order(entry: Summary) -> tuple[bool, int, str, str]:
        return bool(entry["acknowledged"]), SEVERITIES.index(entry["severity"]), entry["check"], entry["message"]

    merged = []
    for alike in grouped(findings, shared_part).values():
        first = min(alike, key=lambda finding: natural_order(finding.host))
        entry = {name: getattr(first, name) for name in _FINDING_FIELDS}
        entry["details"] = _details_by_host(alike)
        entry["acknowledged"] = None
        if first.acknowledgement:
            entry["acknowledged"] = {"until": first.acknowledgement.until, "note": first.acknowledgement.note}
        merged.append(entry | _host_set(finding.host for finding in alike))
    return sorted(merged, key=order)


def _details_by_host(alike: list[Finding]) -> dict[str, str]:
    """A host has a finding twice if, say, two dead mounts lie on the same mount point."""
    by_host = grouped((finding for finding in alike if finding.detail), lambda finding: finding.host)
    return {
        host: "; ".join(dict.fromkeys(found.detail for found in by_host[host])) for host in in_natural_order(by_host)
    }


def _severity_counts(merged_findings: list[Summary]) -> dict[str, int]:
    counts = Counter(entry["severity"] for entry in merged_findings if not entry["acknowledged"])
    return {severity: counts[severity] for severity in SEVERITIES}


def _merged_changes(changes: list[Change]) -> list[Summary]:
    by_change = grouped(changes, lambda change: (change.check, change.subject, change.message))
    merged = []
    for (check, subject, message), alike in sorted(by_change.items()):
        hosts = _host_set(change.host for change in alike)
        merged.append({"check": check, "subject": subject, "message": message, **hosts})
    return merged


def _not_checked(nodes: list[Node]) -> list[Summary]:
    gaps = []
    for subset in sorted({subset for node in nodes for subset in node.unreadable}):
        reasons = {node.host: node.unreadable[subset] for node in nodes if subset in node.unreadable}
        (reason, *others) = dict.fromkeys(reasons.values())
        reason += f" (on {next(iter(reasons))}; others give other reasons)" * bool(others)
        gaps.append({"subset": subset, "reason": reason, **_host_set(reasons)})
    return gaps

"""The whole analysis, as the one document that every view shows. It is also the content of census.json."""

from collections import Counter, defaultdict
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
from .judgement import Judgement, verdicts
from .slurm_lines import corrected_lines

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
        "status": _hosts_by_status(nodes),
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


def _hosts_by_status(nodes: list[Node]) -> Summary:
    by_status = {}
    for status in STATUSES:
        by_status[status] = _host_set(node.host for node in nodes if node.status == status)
    return by_status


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
    hourly_prices = []
    undersized_nodes = 0
    unpriced_nodes = 0
    for node_kind in node_kinds:
        ec2 = node_kind["ec2"]
        if ec2 is None:
            unpriced_nodes += node_kind["count"]
            continue
        hourly_prices.append(ec2["usd_per_hour"] * node_kind["count"])
        if ec2["fit"] == SMALLER:
            undersized_nodes += node_kind["count"]
    usd_per_hour = None
    usd_per_month = None
    if hourly_prices:
        usd_per_hour = round(sum(hourly_prices), 4)
        usd_per_month = round(sum(hourly_prices) * HOURS_PER_MONTH, 2)
    return {
        "usd_per_hour": usd_per_hour,
        "usd_per_month": usd_per_month,
        "undersized_nodes": undersized_nodes,
        "unpriced_nodes": unpriced_nodes,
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
    details: dict[str, list[str]] = defaultdict(list)
    for finding in alike:
        if finding.detail and finding.detail not in details[finding.host]:
            details[finding.host].append(finding.detail)
    return {host: "; ".join(details[host]) for host in in_natural_order(details)}


def _severity_counts(merged_findings: list[Summary]) -> dict[str, int]:
    counts = Counter(entry["severity"] for entry in merged_findings if not entry["acknowledged"])
    return {severity: counts[severity] for severity in SEVERITIES}


def _merged_changes(changes: list[Change]) -> list[Summary]:
    hosts_by_change = defaultdict(list)
    for change in changes:
        hosts_by_change[change.check, change.subject, change.message].append(change.host)
    merged = []
    for (check, subject, message), hosts in sorted(hosts_by_change.items()):
        merged.append({"check": check, "subject": subject, "message": message, **_host_set(hosts)})
    return merged


def _not_checked(nodes: list[Node]) -> list[Summary]:
    hosts_by_subset = defaultdict(list)
    first_reasons: dict[str, str] = {}
    for node in nodes:
        for subset, reason in node.unreadable.items():
            hosts_by_subset[subset].append(node.host)
            first_reasons.setdefault(subset, reason)
    gaps = []
    for subset, hosts in sorted(hosts_by_subset.items()):
        gaps.append({"subset": subset, "reason": first_reasons[subset], **_host_set(hosts)})
    return gaps

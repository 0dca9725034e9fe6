"""The whole analysis, as the one document that every view shows."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from ..._common.hostnames import fold, natural_order
from ..model import REACHABLE, SEVERITIES, STATUSES, Finding, Hardware, Node, grouped
from ..pricing import HOURS_PER_MONTH, SMALLER, NodePricing
from .changes import Change
from .groups import kinds

FORMAT_VERSION = 1
Summary = dict[str, Any]
_TOTALS = ("sockets", "cores", "logical", "memory_bytes", "gpus")


def summarize(
    nodes: list[Node],
    findings: list[Finding],
    without_peers: list[str],
    changes: list[Change] | None,
    pricing: NodePricing,
    notes: list[str],
) -> Summary:
    reachable = [node for node in nodes if node.status == REACHABLE]
    composition = [_kind(hardware, alike, pricing) for hardware, alike in kinds(reachable).items()]
    times = [node.collected_at for node in nodes if node.collected_at is not None]
    merged = _merged_findings(findings)
    return {
        "format_version": FORMAT_VERSION,
        "collected": {"first": min(times, default=None), "last": max(times, default=None)},
        "status": {status: _hosts(node.host for node in nodes if node.status == status) for status in STATUSES},
        "totals": _totals(reachable) | {"hosts_without_facts": len(nodes) - len(reachable)},
        "kinds": composition,
        "severities": {level: sum(each["severity"] == level for each in merged) for level in SEVERITIES},
        "findings": merged,
        "not_checked": _not_checked(reachable),
        "without_peers": _hosts(without_peers),
        "changes": None if changes is None else _merged_changes(changes),
        "price": _price(composition, pricing),
        "notes": notes,
    }


def _hosts(names: Iterable[str]) -> Summary:
    hosts = sorted(set(names), key=lambda host: (natural_order(host), host))
    return {"count": len(hosts), "folded": fold(hosts), "hosts": hosts}


def _totals(nodes: list[Node]) -> Summary:
    """Sums over the nodes that tell. `unknown` counts those that do not."""
    known = {key: [value for node in nodes if (value := getattr(node.hardware, key)) is not None] for key in _TOTALS}
    return {
        "nodes": len(nodes),
        **{key: sum(values) if values else None for key, values in known.items()},
        "unknown": {key: len(nodes) - len(values) for key, values in known.items()},
    }


def _kind(hardware: Hardware, nodes: list[Node], pricing: NodePricing) -> Summary:
    match = pricing.nearest(hardware)
    return {
        "cpu": hardware.cpu,
        "architecture": hardware.architecture,
        **{key: getattr(hardware, key) for key in _TOTALS},
        "gpu": max(node.gpu_name for node in nodes) or None,
        **_hosts(node.host for node in nodes),
        "ec2": match and asdict(match) | {"usd_per_month": round(match.usd_per_hour * HOURS_PER_MONTH * len(nodes), 2)},
    }


def _price(composition: Sequence[Summary], pricing: NodePricing) -> Summary:
    priced = [kind for kind in composition if kind["ec2"]]
    hourly = sum(kind["ec2"]["usd_per_hour"] * kind["count"] for kind in priced)
    return {
        "usd_per_hour": round(hourly, 4) if priced else None,
        "usd_per_month": round(hourly * HOURS_PER_MONTH, 2) if priced else None,
        "undersized_nodes": sum(kind["count"] for kind in priced if kind["ec2"]["fit"] == SMALLER),
        "unpriced_nodes": sum(kind["count"] for kind in composition if not kind["ec2"]),
        "region": pricing.region,
        "prices_as_of": pricing.as_of,
    }


def _merged_findings(findings: list[Finding]) -> list[Summary]:
    merged = []
    for alike in grouped(findings, lambda finding: finding[:5]).values():
        first = min(alike, key=lambda finding: natural_order(finding.host))
        shared = {key: value for key, value in first._asdict().items() if key != "host"}
        merged.append(shared | _hosts(finding.host for finding in alike))
    return sorted(merged, key=lambda each: (SEVERITIES.index(each["severity"]), each["check"], each["message"]))


def _merged_changes(changes: list[Change]) -> list[Summary]:
    return [
        {"check": check, "subject": subject, "message": message, **_hosts(change.host for change in alike)}
        for (check, subject, message), alike in sorted(grouped(changes, lambda change: change[:3]).items())
    ]


def _not_checked(nodes: list[Node]) -> list[Summary]:
    gaps = ((subset, reason, node.host) for node in nodes for subset, reason in node.unreadable.items())
    return [
        {"subset": subset, "reason": alike[0][1], **_hosts(host for *_, host in alike)}
        for subset, alike in sorted(grouped(gaps, lambda gap: gap[0]).items())
    ]

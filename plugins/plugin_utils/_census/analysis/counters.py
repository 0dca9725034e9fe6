"""Counts of errors since boot. A high one is a finding, and one that grows is a change."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ..model import Facts, Finding, Node
from .traits import port_name


@dataclass(frozen=True)
class _Limits:
    """When a count is high. A switch's restart or a hot day raises some counters on every node."""

    above_peers: int
    anyway: float = math.inf


@dataclass(frozen=True)
class Counted:
    """How a check's counters are named, and the subsets of the facts that hold them."""

    label: str
    reads: tuple[str, ...]


_PORT_LIMITS = {
    "symbol_error": _Limits(100, anyway=1000),
    "link_error_recovery": _Limits(10, anyway=100),
    "local_link_integrity_errors": _Limits(10, anyway=10),
    "port_rcv_errors": _Limits(100, anyway=1000),
    "link_downed": _Limits(10),
    "excessive_buffer_overrun_errors": _Limits(10),
    "port_rcv_remote_physical_errors": _Limits(1000),
    "port_xmit_discards": _Limits(1000),
    "local_ack_timeout_err": _Limits(1000),
    "out_of_sequence": _Limits(10_000),
    "packet_seq_err": _Limits(10_000),
    "req_transport_retries_exceeded": _Limits(100),
    "rx_crc_errors": _Limits(100, anyway=1000),
    "rx_errors": _Limits(1000),
    "tx_errors": _Limits(1000),
}
_THERMAL_LIMITS = _Limits(100, anyway=1000)
COUNTED = {
    "memory_errors": Counted("The count of {} memory errors", ("memory", "memory.edac")),
    "port_errors": Counted("The counter {}", ("fabric",)),
    "thermal": Counted("The count of thermal throttling", ("cpu",)),
}


def add_counters(node: Node, facts: Facts) -> None:
    """Fill in `node.counters`, but for those of the kernel log."""
    edac = (facts.get("memory") or {}).get("edac") or {}
    for name in ("corrected", "uncorrected"):
        _add(node, "memory_errors", name, edac.get(name))
    throttling = (facts.get("cpu") or {}).get("throttling")
    if throttling:  # A count of 0 is kept, to tell it from one that was not measured.
        node.counters["thermal", ""] = int(max(throttling.values()))
    for port in facts.get("fabric") or []:
        for name, count in port["errors"].items():
            if name in _PORT_LIMITS:
                _add(node, "port_errors", f"{name} of {port_name(port)}", count)


def high_counters(peers: list[Node]) -> Iterator[Finding]:
    """Name the nodes whose ports count many errors, or whose CPUs were often throttled."""
    counts_by_key: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for node in peers:
        for key, count in node.counters.items():
            counts_by_key[key][node.host] = count
    for (check, subject), counts in counts_by_key.items():
        if check == "thermal":
            limits, message = _THERMAL_LIMITS, "The CPUs were often throttled for their heat"
        elif check == "port_errors":
            limits, message = _PORT_LIMITS[subject.partition(" ")[0]], f"The counter {subject} is high"
        else:
            continue
        usual = _lower_quartile(list(counts.values()), len(peers))
        for host, count in counts.items():
            if count >= min(limits.above_peers + 2 * usual, limits.anyway):
                yield Finding("warning", "health", check, subject, message, host, f"{count:,} since boot", count)


def _add(node: Node, check: str, subject: str, count: int | None) -> None:
    if count:
        node.counters[check, subject] = int(count)


def _lower_quartile(counts: list[int], node_count: int) -> int:
    """Return the lower quartile, where a node that `counts` lacks has 0. For a lone node it is 0."""
    index = node_count // 4 - (node_count - len(counts))
    if index < 0 or node_count == 1:
        return 0
    return sorted(counts)[index]

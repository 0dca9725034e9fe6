"""The stored form of a node: one JSON object, in one file."""

from typing import Any

from ....module_utils._node.gather import SUBSETS
from ..._common.errors import InsightError
from ..analysis.health import diagnose
from ..analysis.traits import add_traits
from ..model import FAILED, MISSING, REACHABLE, UNREACHABLE, Facts, Hardware, Node

FORMAT_VERSION = 1


def make_record(host: str, result: Facts, collected_at: float | None, scheduler: Facts, peer_group: str = "") -> Facts:
    """From the registered result of node_facts."""
    facts = (result.get("ansible_facts") or {}).get("hpc_node")
    reason = str(result.get("msg") or "the task gave no facts").strip()[:500]
    return {
        "format_version": FORMAT_VERSION,
        "host": host,
        "status": REACHABLE if facts else UNREACHABLE if result.get("unreachable") else FAILED,
        "reason": None if facts else reason,
        "collected_at": collected_at,
        "peer_group": peer_group,
        "scheduler": scheduler,
        "facts": facts and {name: value for name, value in facts.items() if name != "raw"},
    }


def missing_node(host: str, reason: str) -> Node:
    """A host that should be in the census, and was not even tried."""
    node = Node(host, MISSING, reason)
    node.health = diagnose(node, {}, {})
    return node


def to_node(record: Any, place: str) -> Node:
    cure = "Take it out of the folder, or run the census again."
    if not isinstance(record, dict) or not {"format_version", "host", "status"} <= record.keys():
        raise InsightError(f"{place}: this is not a node's file from the role node_census. {cure}")
    if record["format_version"] != FORMAT_VERSION:
        raise InsightError(
            f"{place}: the file has format version {record['format_version']!r}, and this release reads "
            f"version {FORMAT_VERSION}. Upgrade hpc.insight."
        )
    try:
        return _node(record)
    except KeyError as error:
        raise InsightError(f"{place}: the node's facts lack {error}. {cure}") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InsightError(f"{place}: the node's facts cannot be read: {error}. {cure}") from None


def _node(record: Facts) -> Node:
    facts = record.get("facts") or {}
    if record["status"] not in (REACHABLE, UNREACHABLE, FAILED):
        raise ValueError(f"{record['status']!r} is no status")
    kernel, gpus = facts.get("kernel") or {}, facts.get("gpus") or []
    node = Node(
        host=_text(record["host"]),
        status=record["status"],
        reason=_text(record.get("reason") or ""),
        collected_at=_count(record.get("collected_at"), below=2**37),
        peer_group=_text(record.get("peer_group") or ""),
        hardware=_hardware(facts),
        gpu_name=" + ".join(sorted({gpu["name"] or _gpu_id(gpu) for gpu in gpus})),
        product=_text((kernel.get("product") or {}).get("name") or "") or None,
    )
    if node.status == REACHABLE:
        not_gathered = {name: "not gathered" for name in SUBSETS if name not in facts}
        node.unreadable = not_gathered | {name: _text(why) for name, why in facts.get("unreadable", {}).items()}
        add_traits(node, facts)
        hash(tuple(value for values in node.traits.values() for value in values.values()))  # They will be counted.
    node.health = diagnose(node, facts, record.get("scheduler") or {})
    return node


def _hardware(facts: Facts) -> Hardware:
    cpu, gpus = facts.get("cpu") or {}, facts.get("gpus")
    return Hardware(
        models=tuple(sorted({" ".join(name.split()) for name in cpu.get("models", ())})),
        architecture=_text(cpu.get("architecture") or "") or None,
        sockets=_count(cpu.get("sockets")),
        cores=_count(cpu.get("cores")),
        logical=_count(cpu.get("logical")),
        memory_bytes=_count((facts.get("memory") or {}).get("total_bytes")),
        gpus=None if gpus is None else len(gpus),
        gpu_ids=tuple(sorted(set(map(_gpu_id, gpus or [])))),
    )


def _gpu_id(gpu: Facts) -> str:
    return f"{gpu['vendor_id']}:{gpu['device_id']}" if gpu["vendor_id"] else "unnamed GPU"


def _count(value: Any, below: float = 2**63) -> Any:
    if value is None or (type(value) in (int, float) and 0 <= value < below):
        return value
    raise ValueError(f"{value!r} stands where a count belongs")


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{value!r} stands where text belongs")
    return value

"""The stored form of a node, its record: one JSON object, in one file.

A record is reduced to a Node as soon as it is read, because the facts of thousands of nodes would fill the memory.
"""

import re
from hashlib import sha256
from pathlib import Path
from typing import Any

from ....module_utils._node.gather import SUBSETS
from ..._common.documents import read_json
from ..._common.errors import InsightError
from ..analysis import written_values
from ..analysis.checks import CHECKS
from ..analysis.counters import add_counters
from ..analysis.health import diagnose
from ..analysis.health.evidence import EVENT_AGE, Evidence
from ..analysis.health.kernel_log import add_log_counts
from ..analysis.health.silence import NO_ANSWER, OLD_PYTHON
from ..analysis.traits import add_traits, find_cards, is_permanent
from ..model import FAILED, MISSING, REACHABLE, UNREACHABLE, Configured, Facts, Hardware, Node
from .layout import file_name
from .upgrade import upgrade_from_format_1

FORMAT_VERSION = 2
_REASON_CHARACTERS = 500
# Ansible says so itself only if the node's Python can still parse its wrapper.
_SIGNS_OF_OLD_PYTHON = re.compile(
    r"requires (a minimum of )?Python( version)? 3|SyntaxError|No module named '?dataclasses"
)
_LATEST_TIME = 2**37  # In the year 6325. A time much later than that cannot be shown as a date.


def make_record(host: str, result: Facts, collected_at: float | None, scheduler: Facts, peer_group: str = "") -> Facts:
    """Make a host's record from the registered result of node_facts."""
    facts = node_facts_in(result)
    reason = None
    if facts:
        status = REACHABLE
        facts = {name: value for name, value in facts.items() if name != "raw"}
    else:
        status = UNREACHABLE if result.get("unreachable") else FAILED
        reason = _why_no_facts(result)[:_REASON_CHARACTERS]
    return {
        "format_version": FORMAT_VERSION,
        "host": host,
        "status": status,
        "reason": reason,
        "collected_at": collected_at,
        "peer_group": peer_group,
        "scheduler": scheduler,
        "facts": facts,
    }


def _why_no_facts(result: Facts) -> str:
    message = str(result.get("msg") or "the task gave no facts").strip()
    if result.get("unreachable"):
        message = _without_ssh_noise(message)
    output = f"{result.get('module_stdout') or ''}\n{result.get('module_stderr') or ''}".strip()
    if _SIGNS_OF_OLD_PYTHON.search(f"{message}\n{output}"):
        return OLD_PYTHON
    timed_out = re.search(r"(?:expected time frame \(|[Tt]imed out after )(\d+)", message)
    if timed_out and not result.get("unreachable"):
        return f"{NO_ANSWER} in {timed_out[1]} s. Look for a dead mount that a login needs, or for a full memory."
    if output:
        return f"{message.splitlines()[0]} Its last words: {output.splitlines()[-1].strip()}"
    return message


def _without_ssh_noise(message: str) -> str:
    """ssh prints its warnings and the host's banner first, and the cause last."""
    start, colon, rest = message.partition("via ssh: ")
    lines = [line.strip() for line in rest.splitlines() if line.strip() and "Permanently added" not in line]
    causes = [
        line for line in lines if re.search(r"ssh: |denied|failed|closed|reset|refused|timed out|[Tt]oo many", line)
    ]
    return start + colon + " ".join(causes[-2:] or lines[-1:]) if lines else message


def is_own_file(path: Path) -> bool:
    """Say whether the census wrote this file: it is a record, under its host's name."""
    try:
        record = read_json(path)
    except (InsightError, IsADirectoryError):
        return False
    return _is_record(record) and file_name(str(record["host"])) == path.stem


def _is_record(document: Any) -> bool:
    return isinstance(document, dict) and {"format_version", "host", "status"} <= document.keys()


def node_facts_in(result: Facts) -> Facts | None:
    """Find the facts in the registered result of node_facts. A task that failed has none."""
    ansible_facts: dict[str, Facts] = result.get("ansible_facts") or {}
    return ansible_facts.get("hpc_node")


def missing_node(host: str, reason: str) -> Node:
    """Make the node for a host that should be in the census, and was not even tried."""
    node = Node(host, MISSING, reason)
    node.health = diagnose(Evidence(node, facts={}))
    return node


def to_node(record: Any, path: str, event_age: float = EVENT_AGE) -> Node:
    """Check a record, and reduce it to a node with its traits and health. An error names the `path`."""
    cure = "Take it out of the folder, or run the census again."
    if not _is_record(record):
        raise InsightError(f"{path}: this is not a node's file from the role node_census. {cure}")
    if record["format_version"] not in (1, FORMAT_VERSION):
        raise InsightError(
            f"{path}: the file has format version {record['format_version']!r}, and this release reads "
            f"up to version {FORMAT_VERSION}. Upgrade hpc.insight."
        )
    try:
        if record["format_version"] == 1:
            upgrade_from_format_1(record)
        return _node(record, event_age)
    except KeyError as error:
        raise InsightError(f"{path}: the node's facts lack {error}. {cure}") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InsightError(f"{path}: the node's facts cannot be read: {error}. {cure}") from None


def _node(record: Facts, event_age: float) -> Node:
    if record["status"] not in (REACHABLE, UNREACHABLE, FAILED):
        raise ValueError(f"{record['status']!r} is no status")
    facts = record.get("facts") or {}
    node = Node(
        host=_text(record["host"]),
        status=record["status"],
        reason=_text(record.get("reason") or ""),
        collected_at=_count(record.get("collected_at"), below=_LATEST_TIME),
        peer_group=_text(record.get("peer_group") or ""),
        hardware=_hardware(facts),
        configured=_configured(record.get("scheduler") or {}),
        gpu_name=_gpu_name(facts),
        product=_product(facts),
    )
    cards = find_cards(facts.get("pci") or [], facts.get("gpus") or [])
    if node.status == REACHABLE:
        node.unreadable = _unreadable(facts)
        _add_what_draining_needs(node, facts)
        add_traits(node, facts, cards)
        add_counters(node, facts)
        add_log_counts(node, facts)
        _check_traits(node)
    node.health = diagnose(Evidence(node, facts, cards, event_age))
    return node


def _add_what_draining_needs(node: Node, facts: Facts) -> None:
    kernel = facts.get("kernel") or {}
    if kernel.get("boot_id"):
        node.boot = "b" + sha256(_text(kernel["boot_id"]).encode()).hexdigest()[:6]
    elif kernel.get("uptime_seconds") is not None and node.collected_at:
        node.boot = f"t{max(round((node.collected_at - kernel['uptime_seconds']) / 60), 0)}"
    mounts = filter(is_permanent, facts.get("mounts") or [])
    points = [mount["mount"] for mount in mounts if mount["responding"] is None]
    node.unasked = tuple((check, point) for point in points for check in ("dead_mount", "full_mount"))
    if not facts.get("gpu_health"):
        has_counters = all(gpu.get("ras") for gpu in facts.get("gpus") or [])
        node.unasked += (("gpu_state", ""), *[("gpu_errors", "")] * (not has_counters))
    node.site_checks = (
        *(("site", name) for name, check in (facts.get("site_checks") or {}).items() if check["passed"]),
        *(("kernel_log", name) for name in (facts.get("kernel_log") or {}).get("patterns", ())),
    )
    answers = (facts.get("gpu_health") or {}).get("gpus") or []
    modes = {gpu.get("partition") for gpu in facts.get("gpus") or []}
    node.has_partitioned_gpus = bool(modes - {None, "SPX"}) or any(gpu.get("is_partitioned") for gpu in answers)


def _hardware(facts: Facts) -> Hardware:
    cpu = facts.get("cpu") or {}
    memory = facts.get("memory") or {}
    gpus = facts.get("gpus")
    models = {" ".join(name.split()) for name in cpu.get("models", ())}
    gpu_ids = set(map(_gpu_id, gpus or []))
    return Hardware(
        models=tuple(sorted(models)),
        architecture=_text(cpu.get("architecture") or "") or None,
        sockets=_count(cpu.get("sockets")),
        cores=_count(cpu.get("cores")),
        logical=_count(cpu.get("logical")),
        memory_bytes=_count(memory.get("total_bytes")),
        gpus=None if gpus is None else len(gpus),
        gpu_ids=tuple(sorted(gpu_ids)),
    )


def _configured(scheduler: Facts) -> Configured:
    values: Facts = {}
    for name in Configured._fields:
        if scheduler.get(name) is not None:
            check = _text if name in ("type", "gres", "state", "reason") else _count
            values[name] = check(scheduler[name])
    return Configured(**values)


def _gpu_id(gpu: Facts) -> str:
    if not gpu["vendor_id"]:
        return "unnamed GPU"
    return f"{gpu['vendor_id']}:{gpu['device_id']}"


def _gpu_name(facts: Facts) -> str:
    return " + ".join(sorted({gpu["name"] or _gpu_id(gpu) for gpu in facts.get("gpus") or []}))


def _product(facts: Facts) -> str | None:
    kernel = facts.get("kernel") or {}
    product = kernel.get("product") or {}
    return _text(product.get("name") or "") or None


def _unreadable(facts: Facts) -> dict[str, str]:
    reasons = {subset: "not gathered" for subset in SUBSETS if subset not in facts}
    for subset, reason in facts.get("unreadable", {}).items():
        reasons[subset] = _text(reason)
    return reasons


def _check_traits(node: Node) -> None:
    """Raise an error for a value that cannot be counted or shown, while the file can still be named."""
    for name, values in node.traits.items():
        check = CHECKS[name]
        for value in set(values.values()):
            check.show(value)
            if check.parse is written_values.text:  # They are put in order.
                _text(value)
            if check.is_worse:
                check.is_worse(value, value)


def _count(value: Any, below: float = 2**63) -> Any:
    if value is None:
        return None
    if type(value) not in (int, float) or not 0 <= value < below:
        raise ValueError(f"{value!r} stands where a count belongs")
    return value


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{value!r} stands where text belongs")
    return value

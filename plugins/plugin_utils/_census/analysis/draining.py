"""Decides which nodes to drain and which to resume, from a census's verdicts and Slurm's own list.

Why a node is out stands in its reason, so that it holds wherever the next census runs. A memory is needed only
for a node that a person has resumed, and for one with a fault of its hardware that waits for a place.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

from ....module_utils._scheduler.nodes.node import Node as SlurmNode
from ..._common.hostnames import natural_order
from .health.kernel_log import DESCRIPTIONS

Memory = dict[str, dict[str, Any]]  # by host, its `boot`, its `fault` as in the verdicts, and whether it `waits`
_MESSAGE_CHARACTERS = 120
_USUAL_SHARE, _USUAL_NODES = 0.1, 2
_BOOT_TIME_SLACK = 10  # minutes
_ADDED_BY_SLURM = r"(?i: : (reboot (issued|asap|requested|timed out|cancell?ed)|not responding|node unexpectedly \w+))"
_OWN_REASON = re.compile(
    rf"(?P<text>hpc\.insight (?P<tags>[\w/,]+): .*?(?: @(?P<boot>\w+))?) #(?P<seal>[0-9a-f]{{6}})"
    rf"(?P<added>{_ADDED_BY_SLURM}*)"
)


@dataclass(frozen=True)
class Policy:
    """How much the census may do."""

    max_nodes: int = 5  # in one run
    max_share: float | None = None
    checks: Sequence[str] | None = None

    def most_out(self, partition_size: int) -> int:
        """Return how many nodes of a partition may be out on the census's word."""
        if self.max_share is None:
            return max(math.floor(_USUAL_SHARE * partition_size + 1e-9), _USUAL_NODES)
        return max(math.floor(self.max_share * partition_size + 1e-9), int(self.max_share > 0))


@dataclass
class Plan:
    """What to tell Slurm, and which nodes are left as they are."""

    drain: dict[str, str] = field(default_factory=dict)  # reasons by host
    reword: dict[str, str] = field(default_factory=dict)  # for the census's own drains whose faults have changed
    resume: list[str] = field(default_factory=list)
    over_cap: list[str] = field(default_factory=list)
    left_alone: dict[str, str] = field(default_factory=dict)  # why, by host
    memory: Memory = field(default_factory=dict, compare=False)  # as it is once the plan is carried out


class _OwnDrain(NamedTuple):
    tags: set[str]
    boot: str | None  # It is given if the fault lasts until a restart.
    was_rebooted: bool  # by Slurm

    def awaits_restart(self, boot: str | None) -> bool:
        return bool(self.boot) and not self.was_rebooted and not _is_another_boot(self.boot, boot)


def plan_drains(verdicts: dict[str, Any], slurm_nodes: Iterable[SlurmNode], policy: Policy, memory: Memory) -> Plan:
    """Plan to resume the census's own drains that are well, and to drain the worst of the sick within the limits."""
    plan = Plan(memory=dict(memory))
    nodes = {node.name: node for node in slurm_nodes}
    sick, boots = verdicts["sick"], verdicts.get("boots", {})
    for host, message in verdicts.get("shared", {}).items():
        plan.left_alone[host] = f"many nodes share its fault: {message}"
    clean = {host: hosts for hosts in verdicts["clean"] for host in hosts["hosts"]}
    sick = _still_waiting(plan, nodes, clean, boots) | sick
    _plan_resumes(plan, [node for node in nodes.values() if node.name not in sick], clean, boots)

    sizes = Counter(partition for node in nodes.values() for partition in _partitions(node))
    are_out = [node for node in nodes.values() if _own_drain(node) and _has_drain_flag(node)]
    out = Counter(partition for node in are_out if node.name not in plan.resume for partition in _partitions(node))
    for host in sorted(
        sick, key=lambda host: (not sick[host].get("lasts"), -len(sick[host]["checks"]), natural_order(host))
    ):
        fault, boot = sick[host], boots.get(host)
        if why := _why_not_drain(nodes.get(host), fault, policy, memory.get(host), boot):
            plan.left_alone[host] = why
            continue
        node = nodes[host]
        reason = _reason_for(fault, _own_drain(node), boot)
        if node in are_out:
            plan.left_alone[host] = f"it stays drained: {fault['message']}"
            if reason != node.reason:
                plan.reword[host] = reason
        elif len(plan.drain) < policy.max_nodes and all(
            out[name] < policy.most_out(sizes[name]) for name in _partitions(node)
        ):
            plan.drain[host] = reason
            out.update(_partitions(node))
        else:
            plan.over_cap.append(host)
            if not fault.get("lasts"):
                continue
        plan.memory[host] = {"boot": boot, "fault": fault, "waits": host in plan.over_cap}
    return plan


def _still_waiting(
    plan: Plan, nodes: dict[str, SlurmNode], clean: dict[str, Any], boots: dict[str, str]
) -> dict[str, dict[str, Any]]:
    """Recall the faults that found no place, until their node restarts or a person sees to it."""
    faults = {}
    for host, known in list(plan.memory.items()):
        if known["waits"] and host in clean and host in nodes:
            is_seen_to = _has_drain_flag(nodes[host]) or _still_found(known["fault"]["checks"], clean[host])
            if is_seen_to or not known["boot"] or _is_another_boot(known["boot"], boots.get(host)):
                del plan.memory[host]
            else:
                faults[host] = known["fault"]
    return faults


def _plan_resumes(plan: Plan, well: list[SlurmNode], clean: dict[str, Any], boots: dict[str, str]) -> None:
    for node in well:
        own, facts = _own_drain(node), clean.get(node.name)
        if own and _has_drain_flag(node):
            if why := _why_it_stays_out(node, own, facts, boots.get(node.name)):
                plan.left_alone[node.name] = why
            else:
                plan.resume.append(node.name)
                plan.left_alone.pop(node.name, None)
                plan.memory.pop(node.name, None)
        elif facts and not own and node.name in plan.memory:
            tags = plan.memory[node.name]["fault"]["checks"]
            if not _still_found(tags, facts) and all(_was_checked(tag, facts) for tag in tags):
                del plan.memory[node.name]


def own_reason(tags: Iterable[str], message: str, boot: str | None = None) -> str:
    """Make a reason that ends in a digest of itself, so that one which a person has added to is theirs."""
    plain_message = " ".join(re.sub(r"[^\w '().,:;/+-]", " ", message, flags=re.ASCII)[:_MESSAGE_CHARACTERS].split())
    text = f"hpc.insight {','.join(sorted(tags))}: {plain_message}{f' @{boot}' if boot else ''}"
    return f"{text} #{_seal(text)}"


def _seal(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:6]


def _own_drain(node: SlurmNode) -> _OwnDrain | None:
    reason = _OWN_REASON.fullmatch(node.reason or "")
    if not reason or reason["seal"] != _seal(reason["text"]):
        return None
    return _OwnDrain(set(reason["tags"].split(",")), reason["boot"], reason["added"].endswith("reboot issued"))


def _reason_for(fault: dict[str, Any], own: _OwnDrain | None, boot: str | None) -> str:
    """The earlier tags stay, since each of those checks must be made again before the node is resumed."""
    until = (boot or "unknown") if fault.get("lasts") else None
    if own and own.awaits_restart(boot):
        until = own.boot if own.boot != "unknown" else until or own.boot
    return own_reason({*fault["checks"], *(own.tags if own else ())}, fault["message"], until)


def _has_drain_flag(node: SlurmNode) -> bool:
    return "drain" in (node.native_state or "")


def _is_rebooting(node: SlurmNode) -> bool:
    return bool(re.search(r"reboot|[@^]", node.native_state or ""))


def _partitions(node: SlurmNode) -> Sequence[str]:
    return node.partitions or [""]


def _marks(fault: dict[str, Any]) -> list[str]:
    return list(fault.get("marks") or fault["checks"])


def _is_another_boot(earlier: str | None, now: str | None) -> bool:
    """A boot is known by "b" and its id, or else by "t" and its minute, which is worked out and so wanders."""
    if not (earlier and now and earlier[0] == now[0]):
        return False
    return int(now[1:]) - int(earlier[1:]) > _BOOT_TIME_SLACK if now[0] == "t" else now != earlier


def _why_not_drain(
    node: SlurmNode | None, fault: dict[str, Any], policy: Policy, remembered: dict[str, Any] | None, boot: str | None
) -> str | None:
    if node is None:
        return "Slurm has no node of this name"
    own = _own_drain(node)
    if _is_rebooting(node):
        return "it is being rebooted"
    if not own and (node.reason or _has_drain_flag(node)):
        return f"it has another's reason: {node.reason or 'none'}"
    if own:
        return None
    if policy.checks is not None and not any(tag.partition("/")[0] in policy.checks for tag in fault["checks"]):
        return f"{', '.join(fault['checks'])} is not among the checks that may drain"
    if not remembered or remembered["waits"] or _is_another_boot(remembered["boot"], boot):
        return None
    if set(_marks(fault)) <= set(_marks(remembered["fault"])):
        return f"somebody resumed it, and nothing new has happened since: {fault['message']}"
    return None


def _why_it_stays_out(node: SlurmNode, own: _OwnDrain, clean: dict[str, Any] | None, boot: str | None) -> str | None:
    if _is_rebooting(node):
        return "it is being rebooted"
    if clean is None:
        return "this census has no facts of it"
    if still := _still_found(own.tags, clean):
        return f"it was drained for {', '.join(sorted(still))}, which is still found"
    if unchecked := sorted(tag for tag in own.tags if not _was_checked(tag, clean)):
        return f"it was drained for {', '.join(unchecked)}, which was not checked now"
    if own.awaits_restart(boot):
        return "a fault of its hardware holds until it restarts, or until somebody resumes it"
    if "down" in node.states or (node.native_state or "").startswith("unknown"):  # Its slurmd is silent.
        return f"Slurm has it as {node.native_state}"
    return None


def _still_found(tags: Iterable[str], clean: dict[str, Any]) -> list[str]:
    """A fault is the same however it is found. A tag with no subject stands for all."""
    found = [_without_basis(tag) for tag in clean.get("still", ())]
    return [tag for tag in tags if any(f"{each}/".startswith(f"{_without_basis(tag)}/") for each in found)]


def _without_basis(tag: str) -> str:
    return re.sub(r"^(\w+)/(drift|expected)\b", r"\1", tag)


def _was_checked(tag: str, clean: dict[str, Any]) -> bool:
    parts = tag.split("/")
    is_own_pattern = parts[0] == "kernel_log" and len(parts) > 1 and parts[1] not in DESCRIPTIONS
    if is_own_pattern or parts[1:2] == ["expected"] or (parts[0] == "site" and parts[1:2] != ["drift"]):
        return tag in clean.get("passed", ())
    return not any("/".join(parts[:count]) in clean["unchecked"] for count in range(1, len(parts) + 1))

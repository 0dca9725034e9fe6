"""Decides which nodes to drain and which to resume, from a census's verdicts and Slurm's own list."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from ....module_utils._scheduler.nodes.node import Node as SlurmNode
from ..._common.hostnames import in_natural_order

_MESSAGE_CHARACTERS = 120
_OWN_REASON = re.compile(r"(?P<text>hpc\.insight (?P<checks>[\w/,]+): .*) #(?P<seal>[0-9a-f]{6})")


@dataclass
class Plan:
    """What to tell Slurm, and which nodes are left as they are."""

    drain: dict[str, str] = field(default_factory=dict)  # reasons by host
    reword: dict[str, str] = field(default_factory=dict)  # for the census's own drains whose faults have changed
    resume: list[str] = field(default_factory=list)
    over_cap: list[str] = field(default_factory=list)
    left_alone: dict[str, str] = field(default_factory=dict)  # why, by host


def plan_drains(verdicts: dict[str, Any], slurm_nodes: Iterable[SlurmNode], max_nodes: int) -> Plan:
    """Plan to drain at most `max_nodes` sick nodes, and to resume the census's own drains that are clean."""
    plan = Plan()
    by_name = {node.name: node for node in slurm_nodes}
    for host in in_natural_order(verdicts["sick"]):
        _plan_sick_node(plan, host, by_name.get(host), verdicts["sick"][host], max_nodes)
    for clean in verdicts["clean"]:
        for host in clean["hosts"]:
            if host in by_name:
                _plan_clean_node(plan, by_name[host], clean["unchecked"])
    return plan


def own_reason(checks: Iterable[str], message: str) -> str:
    """Make a reason that ends in a digest of itself, so that one which a person has added to is theirs."""
    plain_message = " ".join(re.sub(r"[^\w ().,:;/+-]", " ", message, flags=re.ASCII)[:_MESSAGE_CHARACTERS].split())
    text = f"hpc.insight {','.join(sorted(checks))}: {plain_message}"
    return f"{text} #{_seal(text)}"


def _seal(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:6]


def _own_checks(node: SlurmNode) -> set[str]:
    """The checks for which the census drained the node. There are none if it did not."""
    reason = _OWN_REASON.fullmatch(node.reason or "")
    if not reason or reason["seal"] != _seal(reason["text"]):
        return set()
    return set(reason["checks"].split(","))


def _has_drain_flag(node: SlurmNode) -> bool:
    return "drain" in (node.native_state or "")


def _plan_sick_node(plan: Plan, host: str, node: SlurmNode | None, fault: dict[str, Any], max_nodes: int) -> None:
    if node is None:
        plan.left_alone[host] = "Slurm has no node of this name"
        return
    own_checks = _own_checks(node)
    # The earlier checks stay in the reason, since each must be made again before the node is resumed.
    reason = own_reason(own_checks.union(fault["checks"]), fault["message"])
    if own_checks and _has_drain_flag(node):
        if reason != node.reason:
            plan.reword[host] = reason
    elif not own_checks and (node.reason or _has_drain_flag(node)):
        plan.left_alone[host] = f"it has another's reason: {node.reason or 'none'}"
    elif len(plan.drain) < max_nodes:
        plan.drain[host] = reason
    else:
        plan.over_cap.append(host)


def _plan_clean_node(plan: Plan, node: SlurmNode, unchecked: list[str]) -> None:
    own_checks = _own_checks(node)
    if not own_checks or not _has_drain_flag(node):
        return
    not_repeated = own_checks.intersection(unchecked)
    if not_repeated:
        plan.left_alone[node.name] = f"it was drained for {', '.join(sorted(not_repeated))}, which was not checked now"
    elif "down" in node.states or (node.native_state or "").startswith("unknown"):  # Its slurmd is silent.
        plan.left_alone[node.name] = f"Slurm has it as {node.native_state}"
    else:
        plan.resume.append(node.name)

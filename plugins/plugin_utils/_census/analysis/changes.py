"""What is different from an earlier census."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..model import REACHABLE, Node
from .checks import AUTOMOUNTED, CHECKS, Check, explained_by
from .health import HEALTH_CHECKS
from .memory_sizes import is_less


@dataclass(frozen=True)
class Change:
    """One thing that is different about one host."""

    check: str
    subject: str
    message: str
    host: str


def find_changes(earlier: list[Node], now: list[Node]) -> list[Change]:
    """List the hosts that came and went, and what is different about the others."""
    unmatched = {node.host: node for node in earlier}
    changes = []
    for node in now:
        old = unmatched.pop(node.host, None)
        if old is None:
            changes.append(Change("added", "", "New in the census", node.host))
        elif old.status != node.status:
            changes.append(Change("status", "", f"Was {old.status}, now {node.status}", node.host))
        elif node.status == REACHABLE:
            changes += _trait_changes(old, node)
            changes += _health_changes(old, node)
    for host in unmatched:
        changes.append(Change("removed", "", "No longer in the census", host))
    return changes


def _trait_changes(old: Node, new: Node) -> list[Change]:
    changes = []
    for name in old.traits.keys() & new.traits.keys():
        check = CHECKS[name]
        for subject in old.traits[name].keys() | new.traits[name].keys():
            was = old.traits[name].get(subject, check.absent)
            now = new.traits[name].get(subject, check.absent)
            if _is_change(check, was, now):
                message = f"{check.name(subject)}: was {check.show(was)}, now {check.show(now)}"
                changes.append(Change(name, subject, message, new.host))
    explained = explained_by(change.check for change in changes)
    return [change for change in changes if change.check not in explained]


def _is_change(check: Check, was: Any, now: Any) -> bool:
    if was == now or was is None or now is None:
        return False
    if AUTOMOUNTED in (was, now):  # It comes and goes with use.
        return False
    if check.is_memory_size:
        return is_less(min(was, now), max(was, now))
    return True


def _health_changes(old: Node, new: Node) -> Iterator[Change]:
    before = _health_messages(old)
    after = _health_messages(new)
    for (check, subject), message in after.items() - before.items():
        yield Change(check, subject, f"New: {message}", new.host)
    for check, subject in before.keys() - after.keys():
        # What can no longer be read has not been mended.
        is_unreadable = new.unreadable.keys() & HEALTH_CHECKS[check].reads
        verdict = "No longer checked" if is_unreadable else "Gone"
        yield Change(check, subject, f"{verdict}: {before[check, subject]}", new.host)
    for subset in new.unreadable.keys() - old.unreadable.keys():
        yield Change("unreadable", subset, f"Now unreadable: {subset}", new.host)


def _health_messages(node: Node) -> dict[tuple[str, str], str]:
    return {(finding.check, finding.subject): finding.message for finding in node.health}

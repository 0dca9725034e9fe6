"""What is different from an earlier census."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..model import REACHABLE, Finding, Node
from .checks import AUTOMOUNTED, CHECKS, Check, explained_by
from .counters import COUNTED
from .health import HEALTH_CHECKS
from .health.kernel_log import DESCRIPTIONS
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
            changes += _changes_of_node(old, node)
    for host in unmatched:
        changes.append(Change("removed", "", "No longer in the census", host))
    return changes


def _changes_of_node(old: Node, new: Node) -> list[Change]:
    """List one change for each subject. A new finding needs no word that its counter rose."""
    changes: dict[tuple[str, str], Change] = {}
    for change in (*_trait_changes(old, new), *_health_changes(old, new), *_counter_changes(old, new)):
        changes.setdefault((change.check, change.subject), change)
    return list(changes.values())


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
    before = _worst_findings(old)
    after = _worst_findings(new)
    for key, finding in after.items():
        if key not in before or before[key].message != finding.message:
            yield Change(*key, f"New: {finding.message}", new.host)
        elif finding.rank < before[key].rank:
            yield Change(*key, f"Now {finding.severity}: {finding.message}", new.host)
    for check, subject in before.keys() - after.keys():
        # What can no longer be read has not been fixed.
        is_unreadable = new.unreadable.keys() & HEALTH_CHECKS[check].reads
        verdict = "No longer checked" if is_unreadable else "Gone"
        yield Change(check, subject, f"{verdict}: {before[check, subject].message}", new.host)
    for subset in new.unreadable.keys() - old.unreadable.keys():
        yield Change("unreadable", subset, f"Now unreadable: {subset}", new.host)


def _worst_findings(node: Node) -> dict[tuple[str, str], Finding]:
    mildest_first = sorted(node.health, key=lambda finding: finding.rank, reverse=True)
    return {(finding.check, finding.subject): finding for finding in mildest_first}


def _counter_changes(old: Node, new: Node) -> Iterator[Change]:
    for (check, subject), count in new.counters.items():
        was = old.counters.get((check, subject), count if check == "thermal" else 0)
        if check == "kernel_log":
            # The count can stand still while a full log moves on.
            lines, old_lines = new.log_lines[subject], old.log_lines.get(subject, frozenset())
            if count > was or (lines - old_lines and old_lines - lines):
                yield Change(check, subject, f"New in the kernel log: {DESCRIPTIONS.get(subject, subject)}", new.host)
        elif count > was and not old.unreadable.keys() & COUNTED[check].reads:
            label = COUNTED[check].label.format(subject)
            yield Change(check, subject, f"{label} rose from {was:,} to {count:,}", new.host)

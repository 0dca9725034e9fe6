"""What is different from an earlier census."""

from collections.abc import Iterator
from typing import NamedTuple

from ..model import REACHABLE, Node
from .checks import AUTOMOUNTED, CHECKS
from .memory_sizes import is_less

_READ_FROM = {
    "dead_mount": ("mounts", "mounts.space"),
    "full_mount": ("mounts", "mounts.space"),
    "kernel_log": ("kernel_log",),
    "memory_errors": ("memory", "memory.edac"),
    "below_scheduler": ("cpu", "memory", "gpus"),
}


class Change(NamedTuple):
    check: str
    subject: str
    message: str
    host: str


def find_changes(earlier: list[Node], now: list[Node]) -> list[Change]:
    before = {node.host: node for node in earlier}
    changes = [Change("removed", "", "No longer in the census", host) for host in before.keys() - {n.host for n in now}]
    for node in now:
        old = before.get(node.host)
        if not old:
            changes.append(Change("added", "", "New in the census", node.host))
        elif old.status != node.status:
            changes.append(Change("status", "", f"Was {old.status}, now {node.status}", node.host))
        elif node.status == REACHABLE:
            changes += [*_traits(old, node), *_health(old, node)]
    return changes


def _traits(old: Node, new: Node) -> Iterator[Change]:
    found = []
    for name in new.traits.keys() & old.traits.keys():
        check, before, after = CHECKS[name], old.traits[name], new.traits[name]
        for subject in () if before == after else before.keys() | after.keys():
            pair = was, now = before.get(subject, check.absent), after.get(subject, check.absent)
            if was == now or None in pair or AUTOMOUNTED in pair or (name == "memory" and not is_less(*sorted(pair))):
                continue
            message = f"{check.name(subject)}: was {check.show(was)}, now {check.show(now)}"
            found.append(Change(name, subject, message, new.host))
    explained = {name for change in found for name in CHECKS[change.check].explains}
    yield from (change for change in found if change.check not in explained)


def _health(old: Node, new: Node) -> Iterator[Change]:
    before, after = ({(f.check, f.subject): f.message for f in node.health} for node in (old, new))
    for key, message in after.items() - before.items():
        yield Change(*key, f"New: {message}", new.host)
    for key in before.keys() - after.keys():
        # What can no longer be read has not been mended.
        verdict = "No longer checked" if new.unreadable.keys() & _READ_FROM.get(key[0], ()) else "Gone"
        yield Change(*key, f"{verdict}: {before[key]}", new.host)
    for name in new.unreadable.keys() - old.unreadable.keys():
        yield Change("unreadable", name, f"Now unreadable: {name}", new.host)

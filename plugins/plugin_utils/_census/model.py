"""A node as the analysis sees it, and what can be found about one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

SEVERITIES = ("critical", "warning", "info")
STATUSES = REACHABLE, UNREACHABLE, FAILED, MISSING = "reachable", "unreachable", "failed", "missing"

Facts = dict[str, Any]
_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)


class Finding(NamedTuple):
    """Findings that differ only in `host` and `detail` are shown as one."""

    severity: str
    category: str  # drift or health
    check: str
    subject: str
    message: str
    host: str
    detail: str = ""


class Hardware(NamedTuple):
    """None stands for what is not known."""

    models: tuple[str, ...] = ()
    architecture: str | None = None
    sockets: int | None = None
    cores: int | None = None
    logical: int | None = None
    memory_bytes: int | None = None
    gpus: int | None = None
    gpu_ids: tuple[str, ...] = ()

    @property
    def cpu(self) -> str:
        return " + ".join(self.models) or f"unnamed {self.architecture or 'unknown'} CPU"


@dataclass
class Node:
    """Far smaller than its facts, so that thousands fit in memory."""

    host: str
    status: str = REACHABLE
    reason: str = ""  # why it has no facts
    collected_at: float | None = None
    peer_group: str = ""
    hardware: Hardware = field(default_factory=Hardware)
    gpu_name: str = ""
    product: str | None = None
    # Values to compare, by check and subject. A check that could not be read is absent.
    traits: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Where to look if a trait proves wrong, by check and subject.
    places: dict[tuple[str, str], str] = field(default_factory=dict)
    health: list[Finding] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)

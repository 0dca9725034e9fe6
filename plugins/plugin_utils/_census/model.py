"""A node as the analysis sees it, and what can be found about one."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

SEVERITIES = ("critical", "warning", "info")  # the worst first

UNKNOWN_BRIDGE = "unknown"  # the `parent` of a PCIe link whose other end was not recorded

REACHABLE = "reachable"
UNREACHABLE = "unreachable"
FAILED = "failed"  # It was reached, but gave no facts.
MISSING = "missing"  # It should be in the census, and was not even tried.
STATUSES = (REACHABLE, UNREACHABLE, FAILED, MISSING)

Facts = dict[str, Any]
Traits = dict[str, dict[str, Any]]  # values by check and subject


@dataclass(frozen=True)
class HostPattern:
    """Hosts as people write them: a list such as node[01-04], and names with * in them."""

    names: frozenset[str]
    globs: tuple[str, ...]

    def matches(self, host: str) -> bool:
        """Whether it stands for this host."""
        return host in self.names or any(fnmatchcase(host, glob) for glob in self.globs)


@dataclass(frozen=True)
class Acknowledgement:
    """Somebody's word that some hosts' findings of one check are known."""

    hosts: HostPattern
    check: str
    subject: str | None  # None for all
    until: float | None
    note: str


@dataclass(frozen=True)
class Expectation:
    """The traits that some hosts should have."""

    hosts: HostPattern
    traits: Traits


@dataclass(frozen=True, order=True)
class Finding:
    """One thing that is wrong with one host. Findings that differ only in `host` and `detail` are shown as one."""

    severity: str
    category: str  # drift or health
    check: str
    subject: str  # such as a mount point; empty if the check has only one
    message: str
    host: str
    detail: str = ""
    # How bad it is, so that a later census can tell whether it got worse: a count, a shortfall, or the wrong value.
    amount: float | str | None = field(default=None, compare=False)
    acknowledgement: Acknowledgement | None = field(default=None, compare=False)
    basis: str = field(default="", compare=False)  # "drift" or "expected", if it was found by a comparison
    mark: str = field(default="", compare=False)  # what tells one event from the next, if `amount` does not

    @property
    def rank(self) -> int:
        """Its place among the severities. The worst is 0."""
        return SEVERITIES.index(self.severity)

    @property
    def key(self) -> tuple[str, str, str]:
        """What is wrong with which host, however it was found."""
        return self.host, self.check, self.subject


class Hardware(NamedTuple):
    """What a node is made of. None stands for what is not known."""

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
        """The name of the CPU, for people to read."""
        if self.models:
            return " + ".join(self.models)
        return f"unnamed {self.architecture or 'unknown'} CPU"


class Configured(NamedTuple):
    """What a scheduler says of a node. None stands for what it does not tell."""

    type: str | None = None
    cores: int | None = None  # CPUs as it counts them, which may be hardware threads
    sockets: int | None = None
    cores_per_socket: int | None = None
    threads_per_core: int | None = None
    memory_bytes: int | None = None
    gpus: int | None = None
    gres: str | None = None
    state: str | None = None
    reason: str | None = None


@dataclass
class Node:
    """What the analysis needs of a node. It is far smaller than the node's facts, so that thousands fit in memory."""

    host: str
    status: str = REACHABLE
    reason: str = ""  # why it has no facts
    collected_at: float | None = None
    peer_group: str = ""
    hardware: Hardware = field(default_factory=Hardware)
    configured: Configured = field(default_factory=Configured)
    gpu_name: str = ""
    product: str | None = None
    boot: str | None = None  # It changes when the node restarts.
    has_partitioned_gpus: bool = False
    unasked: tuple[tuple[str, str], ...] = ()  # checks and subjects that a readable subset leaves open
    site_checks: tuple[tuple[str, str], ...] = ()  # the site's own checks and log patterns that were tried and held
    # Values to compare. A check that could not be read is absent.
    traits: Traits = field(default_factory=dict)
    # Where to look if a trait proves wrong, by check and subject.
    locations: dict[tuple[str, str], str] = field(default_factory=dict)
    # Counts of errors since boot, by check and subject. Most that are 0 are absent.
    counters: dict[tuple[str, str], int] = field(default_factory=dict)
    # The latest line of each severity in the kernel log, by class.
    log_lines: dict[str, frozenset[str]] = field(default_factory=dict)
    health: list[Finding] = field(default_factory=list)
    # Why a subset of the facts could not be read, by its name.
    unreadable: dict[str, str] = field(default_factory=dict)

"""What a profile holds. A figure that was not measured is None."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(slots=True, eq=False)
class Task:
    """One task of one play, for all its hosts and `serial` batches."""

    name: str  # As written, without a role prefix.
    label: str  # As Ansible's banner shows it.
    path: str | None = None
    action: str = ""
    roles: tuple[str, ...] = ()  # Outermost first.
    uuid: str = ""
    no_log: bool = False
    play: str = ""
    number: int = 0  # Its place in the run, from 0.

    @property
    def role(self) -> str | None:
        return self.roles[-1] if self.roles else None


class Item(NamedTuple):
    """One turn of a loop."""

    label: str | None
    status: str | None
    start: float
    end: float


class Remote(NamedTuple):
    """What a task used on the managed node."""

    cpu_seconds: float
    peak_memory_bytes: int


@dataclass(slots=True)
class Result:
    """One task on one host."""

    task: Task
    host: str
    status: str
    start: float
    end: float
    stage: int = 0  # The next stage starts only when every host has finished this one.
    cpu_seconds: float | None = None
    peak_memory_bytes: int | None = None
    peak_pids: int | None = None
    read_bytes: int | None = None
    write_bytes: int | None = None
    packaging_seconds: float | None = None
    packaging_cpu_seconds: float | None = None
    oom_kills: int | None = None
    retries: int = 0
    ignored: bool = False
    delegated_to: str | None = None
    remote: Remote | None = None
    items: Sequence[Item] = ()

    @property
    def own_seconds(self) -> float:
        """Wall time without the packaging of the module, which whichever host comes first pays for all."""
        return max(0.0, self.end - self.start - (self.packaging_seconds or 0.0))

    @property
    def all_cpu_seconds(self) -> float | None:
        return None if self.cpu_seconds is None else self.cpu_seconds + (self.packaging_cpu_seconds or 0.0)


@dataclass(slots=True)
class Controller:
    """The machine that runs Ansible, and Ansible's main process on it."""

    forks: int | None = None
    cores: float | None = None
    available_memory_bytes: int | None = None
    cpu_seconds: float | None = None
    peak_memory_bytes: int | None = None


@dataclass(slots=True)
class Profile:
    meter: str
    start: float
    end: float
    complete: bool = False
    controller: Controller = field(default_factory=Controller)
    results: list[Result] = field(default_factory=list)
    unfinished: list[Result] = field(default_factory=list)

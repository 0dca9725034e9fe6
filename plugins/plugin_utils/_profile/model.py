"""What a profile holds. A figure that was not measured is None."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

MIB = 1 << 20
FATAL_OUTCOMES = ("failed", "killed", "unreachable")
PROCESS_METER = "process"  # The other meters are cgroup-v1 and cgroup-v2.


def name_with_role(role: str | None, name: str) -> str:
    """Put a task's role before its name, as Ansible does."""
    if role:
        return f"{role} : {name}"
    return name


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
        """The role that the task is written in."""
        if not self.roles:
            return None
        return self.roles[-1]

    @property
    def short_action(self) -> str:
        """The action without its collection, such as `setup` for `ansible.builtin.setup`."""
        return self.action.rpartition(".")[2]


class LoopItem(NamedTuple):
    """One item of a task's loop, on one host."""

    label: str | None
    status: str | None
    start: float
    end: float


class RemoteUsage(NamedTuple):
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
    rescued: bool = False
    delegated_to: str | None = None
    remote: RemoteUsage | None = None
    items: Sequence[LoopItem] = ()

    @property
    def outcome(self) -> str:
        """The status, or "ignored" or "rescued" for a failure that the play went on from."""
        if self.ignored:
            return "ignored"
        if self.rescued:
            return "rescued"
        return self.status

    @property
    def own_seconds(self) -> float:
        """Wall time without the packaging of the module, which whichever host comes first pays for all."""
        return max(0.0, self.end - self.start - (self.packaging_seconds or 0.0))

    @property
    def all_cpu_seconds(self) -> float | None:
        """CPU time with the packaging of the module."""
        if self.cpu_seconds is None:
            return None
        return self.cpu_seconds + (self.packaging_cpu_seconds or 0.0)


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
    """The results of one Ansible command, or of one of its playbooks."""

    meter: str
    start: float
    end: float
    complete: bool = False
    controller: Controller = field(default_factory=Controller)
    results: list[Result] = field(default_factory=list)
    unfinished: list[Result] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        """The wall time of the run."""
        return self.end - self.start

    @property
    def all_results(self) -> list[Result]:
        """The finished results, and then the unfinished ones."""
        return self.results + self.unfinished


@dataclass
class TaskPeaks:
    """The peaks of each task's workers taken together, as cgroup_perf_recap shows them.

    Its three features are `memory` in MiB, `cpu` in percent of one core, and `pids`.
    """

    by_task: dict[int, dict[str, float]] = field(default_factory=dict)  # By the task's number, then by feature.
    exact_pids: bool = True
    run_memory_bytes: int | None = None

    def get(self, task_number: int, feature: str) -> float | None:
        """Return one peak, if it was measured."""
        return self.by_task.get(task_number, {}).get(feature)

    def raise_to(self, task_number: int, feature: str, value: float) -> None:
        """Make `value` the peak, unless that is higher already."""
        peaks = self.by_task.setdefault(task_number, {})
        peaks[feature] = max(peaks.get(feature, 0.0), value)


@dataclass(frozen=True)
class AwaitedWorker:
    """A worker whose result has not come yet."""

    task: Task
    host: str
    start: float
    cause_of_death: str | None = None

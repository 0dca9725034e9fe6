"""What a profile holds. A figure that was not measured is None."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

FATAL_OUTCOMES = ("failed", "killed", "unreachable")
WHOLE_SCOPE = "whole"
PROCESS_METER = "process"  # The other meters are cgroup-v1 and cgroup-v2.
RESOURCE_FIELDS = (
    *("cpu_seconds", "packaging_cpu_seconds", "peak_memory_bytes", "peak_pids"),
    *("read_bytes", "write_bytes", "oom_kills", "remote"),
)
# The fields of a result that are None if a hook into Ansible does not fit, by the names in `unmeasured`.
NULL_FIELDS = {
    "workers": (*RESOURCE_FIELDS, "packaging_seconds", "steps", "items", "throttle"),
    "packaging": ("cpu_seconds", "packaging_cpu_seconds", "packaging_seconds", "steps"),
    "items": ("items", "steps"),
    "steps": ("steps", "remote"),
    "variables": ("variables",),
    "outcomes": ("ignored", "rescued"),
}


def name_with_role(role: str | None, name: str) -> str:
    """Put a task's role before its name, as Ansible does."""
    if role:
        return f"{role} : {name}"
    return name


@dataclass(slots=True)
class Play:
    """One play, with all its `serial` batches."""

    name: str = ""
    number: int = 0  # Its position in the run, from 0.
    path: str | None = None
    strategy: str = "linear"
    stops_all_hosts: bool = False  # When some fail, by any_errors_fatal or max_fail_percentage.
    serial_steps: int = 0  # How many batch sizes `serial` lists.
    needs_lockstep: bool = False  # By any task or handler that it has, whether or not that ran.
    has_unread_includes: bool = False

    @property
    def in_lockstep(self) -> bool:
        """Whether each task waits for all hosts."""
        return self.strategy.endswith(("linear", "debug"))

    @property
    def uses_mitogen(self) -> bool:
        """Whether the work is done by Mitogen's own processes, and not by the workers."""
        return "mitogen" in self.strategy


@dataclass(slots=True)
class Keywords:
    """What a task's keywords say about the changes that are possible."""

    run_once: bool = False
    any_errors_fatal: bool = False
    delegates: bool = False
    is_handler: bool = False
    tags: str | None = None  # Equal texts mean the same tags.
    read: str | None = None  # Where the result that it registers is read: "in its file" or "elsewhere".
    items_are_read: bool = False
    by_item: tuple[str, ...] = ()  # The arguments and keywords that use a loop's item.
    throttle_path: str | None = None  # The task, block or play that sets its throttle.
    gathers: str | None = None  # For a play's own gathering of facts: equal texts mean the same facts.


@dataclass(slots=True)
class WrittenText:
    """What the playbook has in a task's loop and `delegate_to`. It is not stored, and is empty under `no_log`."""

    items: tuple[str | None, ...] = ()
    item_label: str | None = None
    delegates: tuple[str, ...] = ()

    def label_of_item(self, index: int, shown: object) -> str | None:
        """Return what Ansible shows for an item, if just that is written out for it."""
        if not isinstance(shown, str | int | float):
            return None
        if str(shown) in (self.item_label, *self.items[index : index + 1]):
            return str(shown)
        return None


@dataclass(slots=True, eq=False)
class Task:
    """One task of one play, for all its hosts and `serial` batches."""

    name: str  # As written, without a role prefix.
    label: str  # As Ansible's banner shows it, but with no template filled in.
    path: str | None = None
    action: str = ""
    roles: tuple[str, ...] = ()  # Outermost first.
    uuid: str = ""
    play: str = ""
    number: int = 0  # Its position in the run, from 0.
    play_number: int = 0
    keywords: Keywords = field(default_factory=Keywords)
    written: WrittenText = field(default_factory=WrittenText)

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

    @property
    def is_include(self) -> bool:
        """Whether the task includes tasks or a role, and so runs no action plugin."""
        return self.short_action in ("include_tasks", "include_role", "include")


class LoopItem(NamedTuple):
    """One item of a task's loop, on one host."""

    label: str | None
    status: str | None
    start: float
    end: float
    command_seconds: float | None = None  # What the modules command and shell say that their command took.


class RemoteUsage(NamedTuple):
    """What a task used on the managed node."""

    cpu_seconds: float
    peak_memory_bytes: int


@dataclass(slots=True)
class Steps:
    """Where a worker's time went. The first five do not overlap, and leave the packaging and the worker's own time."""

    module_seconds: float = 0.0
    login_seconds: float = 0.0
    upload_seconds: float = 0.0
    errand_seconds: float = 0.0  # Of ssh housekeeping: Ansible's own commands, such as making a temporary folder.
    retry_seconds: float = 0.0  # The tries that failed, and the delays after them.
    over_loopback: bool = False  # The host was reached by ssh, and is on the controller's own machine.
    ssh_runs: int = 0
    logins: int = 0  # The runs of ssh that found no open connection.
    persist_seconds: float | None = None  # The ControlPersist of those logins. None is for ever.
    pipelining_seconds: float = 0.0  # What pipelining would spare.
    pipelining_setting: str | None = None  # The variable that keeps it off, whatever ansible.cfg says.
    retry_delay_seconds: float = 0.0
    retried_items: int = 0  # A task without a loop counts as one item.


@dataclass(slots=True)
class VariablesTime:
    """Time in which the main process collected variables."""

    seconds: float = 0.0
    repeated_seconds: float = 0.0  # The part in which vars plugins were asked the same again.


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
    ignored: bool | None = False
    rescued: bool | None = False
    delegated_to: str | None = None
    remote: RemoteUsage | None = None
    items: Sequence[LoopItem] | None = ()
    batch: int = 0  # Each play, or each of its `serial` batches, has the next number.
    throttle: int | None = None
    skip_condition: int | None = None  # Tasks that were skipped for the same `when` have the same number.
    steps: Steps | None = None
    variables: VariablesTime | None = None  # Since the worker before this one started.
    unmeasured: tuple[str, ...] = ()

    def mark_unmeasured(self, groups: Collection[str]) -> None:
        """Set these groups of figures to None."""
        self.unmeasured = tuple(sorted(groups))
        for group in groups:
            for name in NULL_FIELDS[group]:
                setattr(self, name, None)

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
    other_load_cores: float | None = None  # What other programs kept busy, on average.
    free_cores: float | None = None  # What they left of `cores`.


@dataclass(slots=True)
class Startup:
    """The time before the playbook began."""

    seconds: float = 0.0
    inventory_seconds: float = 0.0  # The part in which Ansible waited for a dynamic inventory.
    inventory_path: str | None = None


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
    plays: list[Play] = field(default_factory=list)
    startup: Startup | None = None
    closing_variables: VariablesTime | None = None  # After the last worker started.
    repeated_seconds_by_vars_plugin: dict[str, float] = field(default_factory=dict)  # By the plugin's file.
    gathering: str | None = None  # Ansible's setting of that name.
    scope: str | None = None  # It is the same for runs with the same --check, --tags and --skip-tags.

    @property
    def seconds(self) -> float:
        """The wall time from the start of the playbook."""
        return self.end - self.start

    @property
    def seconds_with_startup(self) -> float:
        """The wall time from the start of the command."""
        if self.startup is None:
            return self.seconds
        return self.seconds + self.startup.seconds

    @property
    def all_results(self) -> list[Result]:
        """The finished results, and then the unfinished ones."""
        return self.results + self.unfinished

    @property
    def unmeasured(self) -> set[str]:
        """The groups of figures that the hooks could not measure on this version of Ansible."""
        return {group for result in self.all_results for group in result.unmeasured}


@dataclass
class TaskPeaks:
    """The peaks of each task's workers taken together, as cgroup_perf_recap shows them.

    Its three features are `memory` in MiB, `cpu` in percent of one core, and `pids`.
    """

    by_task: dict[int, dict[str, float]] = field(default_factory=dict)  # By the task's number, then by feature.
    exact_pids: bool = True
    run_memory_bytes: int | None = None
    misses_work: bool = False  # Some tasks did their work where no meter saw it.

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

"""The two ways to measure workers: process accounting and cgroups.

A meter measures groups, which are named like folders: `playbook-0/task-1/2` is one worker, and `playbook-0/task-1`
is the workers of one task that run at the same time.
"""

import os
import resource
from collections.abc import Callable
from contextlib import ExitStack

from ..model import PROCESS_METER
from .cgroup import ROOT_GROUP, CgroupTree, CgroupUnavailable, make_tree
from .hierarchies import control_group_exists
from .machine import MAXRSS_UNIT_BYTES
from .processes import ProcessTable, can_list_processes, proportional_memory

Figures = dict[str, float]  # By the names of a Result's fields. What was not measured is left out.
_BLOCK_BYTES = 512
_KERNEL_COUNTS_IO = os.path.exists("/proc/self/io")


class ProcessMeter:
    """Measures with process accounting, which needs no privileges. The kernel knows nothing of its groups."""

    name = PROCESS_METER

    def __init__(self, hint: str = "") -> None:
        """`hint` tells the user how to get the better meter."""
        self._hint = hint
        self._cpu_before_task = 0.0
        self._process_table: ProcessTable | None = None
        self._sampled_cpu: dict[str, dict[int, float]] = {}  # By group, then by the worker's pid.

    def description(self) -> str:
        """Return the line that names the meter in a recap."""
        return f"Meter: process accounting (memory is the largest single process). {self._hint}".strip()

    def make_parent(self, group: str) -> None:
        """Make a group that holds other groups."""

    def join(self, group: str) -> None:
        """Start measuring. A new worker calls this."""
        self._cpu_before_task = _cpu_seconds(resource.getrusage(resource.RUSAGE_SELF))

    def figures_from_inside(self, group: str) -> Figures:
        """Return all figures of a worker, which calls this itself when its task is done."""
        own = resource.getrusage(resource.RUSAGE_SELF)
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        figures: Figures = {
            "cpu_seconds": _cpu_seconds(own) + _cpu_seconds(children) - self._cpu_before_task,
            "peak_memory_bytes": max(own.ru_maxrss, children.ru_maxrss) * MAXRSS_UNIT_BYTES,
        }
        # A cgroup would count buffered writes only when they reach the disk, long after a short task.
        if _KERNEL_COUNTS_IO:
            figures["read_bytes"] = (own.ru_inblock + children.ru_inblock) * _BLOCK_BYTES
            figures["write_bytes"] = (own.ru_oublock + children.ru_oublock) * _BLOCK_BYTES
        return figures | self.figures_from_outside(group)

    def figures_from_outside(self, group: str) -> Figures:
        """Return the figures that any process can read, even after the worker was killed."""
        return {}

    def peak_memory(self, group: str) -> int | None:
        """Return the most bytes that the group's workers have held together."""
        return None

    def peak_pids(self, group: str) -> int | None:
        """Return the most processes and threads that the group has had at once."""
        return None

    def start_sampling(self) -> None:
        """Prepare for samples. This must come before the first worker starts."""
        if can_list_processes():
            self._process_table = ProcessTable()

    def refresh(self) -> None:
        """Prepare for one round of samples."""
        if self._process_table:
            self._process_table.refresh()

    def sample(self, feature: str, group: str, worker_pids: list[int]) -> float | None:
        """Return a group's bytes of `memory` or its `pids` now, or its seconds of `cpu` so far."""
        if self._process_table is None:
            return None
        if feature == "cpu":
            return self._sample_cpu(self._process_table, group, worker_pids)
        processes = []
        for pid in worker_pids:
            processes += self._process_table.tree(pid)
        if not processes:
            return None
        if feature == "memory":
            return sum(map(proportional_memory, processes))
        return sum(process.threads for process in processes)

    def _sample_cpu(self, table: ProcessTable, group: str, worker_pids: list[int]) -> float:
        # A worker that has ended keeps its last reading, so that the total never falls.
        cpu_by_worker = self._sampled_cpu.setdefault(group, {})
        for pid in worker_pids:
            cpu_seconds = sum(process.cpu_seconds for process in table.tree(pid))
            cpu_by_worker[pid] = max(cpu_by_worker.get(pid, 0.0), cpu_seconds)
        return sum(cpu_by_worker.values())

    def remove(self, group: str) -> None:
        """Remove a group whose workers have ended."""
        self._sampled_cpu.pop(group, None)

    def close(self) -> None:
        """Leave the machine as it was before the run."""


class CgroupMeter(ProcessMeter):
    """Gives each worker a fresh cgroup, whose peaks the kernel keeps. Process accounting fills the gaps."""

    def __init__(self, tree: CgroupTree, undo: ExitStack) -> None:
        super().__init__()
        self.name = f"cgroup-v{tree.version}"
        self._tree = tree
        self._undo = undo

    def description(self) -> str:
        """Name the cgroup version."""
        return f"Meter: cgroup v{self._tree.version} (exact peaks)."

    def make_parent(self, group: str) -> None:
        """Make a cgroup that holds other cgroups."""
        self._tree.make_parent(group)

    def join(self, group: str) -> None:
        """Move the new worker into a cgroup of its own."""
        super().join(group)
        self._tree.make_and_join(group)

    def figures_from_outside(self, group: str) -> Figures:
        """Read the cgroup's counters."""
        figures = {
            "cpu_seconds": self._tree.cpu_seconds(group),
            "peak_memory_bytes": self.peak_memory(group),
            "peak_pids": self.peak_pids(group),
            "oom_kills": self._tree.read(group, "oom_kills"),
        }
        return {name: value for name, value in figures.items() if value is not None}

    def peak_memory(self, group: str) -> int | None:
        """Read the kernel's peak, which includes the page cache."""
        return self._tree.read(group, "peak_memory")

    def peak_pids(self, group: str) -> int | None:
        """Read the kernel's peak, which older kernels do not keep."""
        return self._tree.read(group, "peak_pids")

    def start_sampling(self) -> None:
        """Prepare process accounting only if a controller is missing."""
        if self._tree.cpu_seconds(ROOT_GROUP) is None or self._tree.read(ROOT_GROUP, "pids") is None:
            super().start_sampling()

    def sample(self, feature: str, group: str, worker_pids: list[int]) -> float | None:
        """Read the cgroup's counter if there is one, and the processes if not."""
        value = self._tree.cpu_seconds(group) if feature == "cpu" else self._tree.read(group, feature)
        if value is None:
            return super().sample(feature, group, worker_pids)
        return value

    def remove(self, group: str) -> None:
        """Remove the cgroup, and those below it."""
        super().remove(group)
        self._tree.remove(group)

    def close(self) -> None:
        """Remove all cgroups of the run."""
        self._undo.close()


Meter = ProcessMeter | CgroupMeter


def choose_meter(wanted: str, control_group: str | None, warn: Callable[[str], None]) -> Meter:
    """Make the best meter that the option `meter` and this machine allow."""
    if wanted == PROCESS_METER:
        return ProcessMeter("For exact peaks, set meter to auto.")
    if control_group and not control_group_exists(control_group):
        warn(f"The control group {control_group} does not exist, so it is not used. Create it, or unset control_group.")
        control_group = None
    with ExitStack() as undo:
        try:
            tree = make_tree(control_group, undo)
        except CgroupUnavailable as error:
            if wanted == "cgroup":
                warn(f"No cgroup can be made here, so the profile uses process accounting. {error}")
            return ProcessMeter(str(error))
        return CgroupMeter(tree, undo.pop_all())


def _cpu_seconds(usage: resource.struct_rusage) -> float:
    return usage.ru_utime + usage.ru_stime

"""The two ways to measure. Groups nest as playbook/crew/worker; a crew is one task's workers that run together."""

import contextlib
import os
import resource
from collections.abc import Callable

from . import cgroup_setup, processes
from .cgroup import CgroupTree
from .machine import MAXRSS_BYTES

Figures = dict[str, float | int | None]  # By the names of a Result's fields.
_BLOCK_BYTES = 512
_COUNTS_IO = os.path.exists("/proc/self/io")


class Meter:
    """Process accounting, which needs no privileges and has no groups."""

    name = "process"

    def __init__(self, cure: str = "") -> None:
        self._cure = cure
        self._cpu_before = 0.0
        self._table: processes.ProcessTable | None = None
        self._cpu_by_worker: dict[str, dict[int, float]] = {}

    def description(self) -> str:
        return f"Meter: process accounting (memory is the largest single process). {self._cure}".strip()

    def make_branch(self, group: str) -> None:
        pass

    def enter(self, group: str) -> None:
        """Called in a new worker."""
        own = resource.getrusage(resource.RUSAGE_SELF)
        self._cpu_before = own.ru_utime + own.ru_stime

    def own_figures(self, group: str) -> Figures:
        """Called in the worker when its task is done."""
        both = resource.getrusage(resource.RUSAGE_SELF), resource.getrusage(resource.RUSAGE_CHILDREN)
        figures: Figures = {
            "cpu_seconds": sum(usage.ru_utime + usage.ru_stime for usage in both) - self._cpu_before,
            "peak_memory_bytes": max(usage.ru_maxrss for usage in both) * MAXRSS_BYTES,
        }
        # A cgroup would count buffered writes only when they reach the disk, long after a short task.
        if _COUNTS_IO:
            figures["read_bytes"] = sum(usage.ru_inblock for usage in both) * _BLOCK_BYTES
            figures["write_bytes"] = sum(usage.ru_oublock for usage in both) * _BLOCK_BYTES
        return figures | self.figures(group)

    def figures(self, group: str) -> Figures:
        """What can be read from outside, even after a worker was killed."""
        return {}

    def peaks(self, group: str) -> tuple[int | None, int | None]:
        """Of memory and of processes, for all workers in the group together."""
        return None, None

    def start_sampling(self) -> None:
        self._table = processes.ProcessTable() if processes.can_sample() else None

    def refresh(self) -> None:
        if self._table:
            self._table.refresh()

    def sample(self, feature: str, group: str, workers: list[int]) -> float | None:
        """Bytes or processes now, or CPU-seconds so far."""
        if self._table is None:
            return None
        trees = {pid: list(self._table.tree(pid)) for pid in workers}
        if feature == "cpu":
            spent = self._cpu_by_worker.setdefault(group, {})
            for pid, tree in trees.items():
                spent[pid] = max(spent.get(pid, 0.0), sum(process.cpu_seconds for process in tree))
            return sum(spent.values())
        found = [process for tree in trees.values() for process in tree]
        values = map(processes.proportional_memory, found) if feature == "memory" else (p.threads for p in found)
        return sum(values) if found else None

    def remove(self, group: str) -> None:
        self._cpu_by_worker.pop(group, None)

    def close(self) -> None:
        pass


class CgroupMeter(Meter):
    """A fresh cgroup for each worker, whose peaks the kernel keeps."""

    def __init__(self, tree: CgroupTree, undo: contextlib.ExitStack) -> None:
        super().__init__()
        self.name = f"cgroup-v{tree.version}"
        self._tree = tree
        self._undo = undo

    def description(self) -> str:
        return f"Meter: cgroup v{self._tree.version} (exact peaks)."

    def make_branch(self, group: str) -> None:
        self._tree.make_branch(group)

    def enter(self, group: str) -> None:
        super().enter(group)
        self._tree.enter_leaf(group)

    def figures(self, group: str) -> Figures:
        memory, pids = self.peaks(group)
        figures: Figures = {
            "cpu_seconds": self._tree.cpu_seconds(group),
            "peak_memory_bytes": memory,
            "peak_pids": pids,
            "oom_kills": self._tree.read(group, "oom_kills"),
        }
        return {name: value for name, value in figures.items() if value is not None}

    def peaks(self, group: str) -> tuple[int | None, int | None]:
        return self._tree.read(group, "peak_memory"), self._tree.read(group, "peak_pids")

    def start_sampling(self) -> None:
        if self._tree.cpu_seconds("") is None or self._tree.read("", "pids") is None:
            super().start_sampling()

    def sample(self, feature: str, group: str, workers: list[int]) -> float | None:
        value = self._tree.cpu_seconds(group) if feature == "cpu" else self._tree.read(group, feature)
        return super().sample(feature, group, workers) if value is None else value

    def remove(self, group: str) -> None:
        super().remove(group)
        self._tree.remove(group)

    def close(self) -> None:
        self._undo.close()


def choose_meter(wanted: str, control_group: str | None, warn: Callable[[str], None]) -> Meter:
    if wanted == "process":
        return Meter("For exact peaks, set meter to auto.")
    if control_group and not cgroup_setup.exists(control_group):
        warn(f"The control group {control_group} does not exist, so it is not used. Create it, or unset control_group.")
        control_group = None
    with contextlib.ExitStack() as undo:
        try:
            return CgroupMeter(cgroup_setup.claim(control_group, undo), undo.pop_all())
        except cgroup_setup.NoCgroup as cure:
            if wanted == "cgroup":
                warn(f"No cgroup can be made here, so the profile uses process accounting. {cure}")
            return Meter(str(cure))

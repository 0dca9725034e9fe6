"""Makes, reads and removes cgroups, v1 or v2."""

import contextlib
import errno
import os
import time
from dataclasses import dataclass

from .hierarchies import find_hierarchies, memory_hierarchy
from .kernel_files import read_number, read_text, write_text


@dataclass(frozen=True)
class _Counter:
    controller: str
    file: str
    key: str = ""  # In a file of "key value" lines.


_COUNTERS_BY_VERSION = {
    1: {
        "cpu": _Counter("cpuacct", "cpuacct.usage"),
        "memory": _Counter("memory", "memory.usage_in_bytes"),
        "peak_memory": _Counter("memory", "memory.max_usage_in_bytes"),
        "oom_kills": _Counter("memory", "memory.oom_control", "oom_kill"),
        "pids": _Counter("pids", "pids.current"),
        "peak_pids": _Counter("pids", "pids.peak"),
    },
    2: {
        "cpu": _Counter("memory", "cpu.stat", "usage_usec"),  # Every v2 group has it, with no cpu controller.
        "memory": _Counter("memory", "memory.current"),
        "peak_memory": _Counter("memory", "memory.peak"),
        "oom_kills": _Counter("memory", "memory.events", "oom_kill"),
        "pids": _Counter("pids", "pids.current"),
        "peak_pids": _Counter("pids", "pids.peak"),
    },
}
_CPU_TICKS_PER_SECOND = {1: 1e9, 2: 1e6}
# On v1, moving one thread through `tasks` spares the kernel a global lock. A new worker has only one.
_JOIN_FILE = {1: "tasks", 2: "cgroup.procs"}
_REMOVAL_TIMEOUT_SECONDS = 2.0

ROOT_GROUP = ""


def member_pids(folder: str) -> list[str]:
    """List the processes that are in a group itself."""
    return read_text(f"{folder}/cgroup.procs").split()


def remove_group(folder: str, survivors_folder: str) -> None:
    """Remove a group and those below it. Survivors, such as ssh's ControlPersist master, are moved out first."""
    deadline = time.monotonic() + _REMOVAL_TIMEOUT_SECONDS
    while True:
        try:
            os.rmdir(folder)
            return
        except FileNotFoundError:
            return
        except OSError as error:
            in_use = error.errno in (errno.EBUSY, errno.ENOTEMPTY)
            if not in_use or time.monotonic() > deadline:
                raise
        with contextlib.suppress(FileNotFoundError):
            _empty_group(folder, survivors_folder)


def _empty_group(folder: str, survivors_folder: str) -> None:
    for entry in list(os.scandir(folder)):
        if entry.is_dir():
            remove_group(entry.path, survivors_folder)
    survivors = member_pids(folder)
    for pid in survivors:
        with contextlib.suppress(ProcessLookupError):
            write_text(f"{survivors_folder}/cgroup.procs", pid)
    if survivors:
        time.sleep(0.001)  # A process that is exiting cannot be moved, only waited for.


class CgroupTree:
    """The cgroups of one run, seen as one hierarchy. A group is named by its path below the tree's root."""

    def __init__(self, version: int, roots: dict[str, str], survivors_folders: dict[str, str]) -> None:
        """`roots` has a folder for each controller, which several may share. `survivors_folders` is by root."""
        self.version = version
        self._roots = roots
        self._survivors_folders = survivors_folders

    def make_parent(self, group: str) -> None:
        """Make a group that holds other groups, and no process."""
        for root in self._survivors_folders:
            os.mkdir(f"{root}/{group}")
            if self.version == 2:
                enable_controllers(f"{root}/{group}", list(self._roots))

    def make_and_join(self, group: str) -> None:
        """Make a group, and move this process into it."""
        for root in self._survivors_folders:
            os.mkdir(f"{root}/{group}")
            write_text(f"{root}/{group}/{_JOIN_FILE[self.version]}", "0")

    def read(self, group: str, counter_name: str) -> int | None:
        """Return one of a group's counters, or None if the tree lacks it."""
        counter = _COUNTERS_BY_VERSION[self.version][counter_name]
        root = self._roots.get(counter.controller)
        if root is None:
            return None
        return read_number(f"{root}/{group}/{counter.file}", counter.key)

    def cpu_seconds(self, group: str) -> float | None:
        """Return the CPU time that a group has used so far."""
        ticks = self.read(group, "cpu")
        if ticks is None:
            return None
        return ticks / _CPU_TICKS_PER_SECOND[self.version]

    def remove(self, group: str) -> None:
        """Remove a group and those below it."""
        for root, survivors_folder in self._survivors_folders.items():
            remove_group(f"{root}/{group}", survivors_folder)


def enable_controllers(folder: str, controllers: list[str]) -> None:
    """Give controllers to the children of a v2 group."""
    write_text(f"{folder}/cgroup.subtree_control", " ".join(f"+{name}" for name in controllers))


def disable_controllers(folder: str, controllers: list[str]) -> None:
    """Take controllers from the children of a v2 group, if the kernel allows it."""
    with contextlib.suppress(OSError):  # It refuses while another run still uses them.
        write_text(f"{folder}/cgroup.subtree_control", " ".join(f"-{name}" for name in controllers))


class ControlGroupPeak:
    """The peak memory of the group that the option `control_group` names."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @classmethod
    def open(cls, control_group: str | None) -> "ControlGroupPeak | None":
        """Return None unless this process runs in that group and may reset its peak."""
        if not control_group:
            return None
        version, hierarchy = memory_hierarchy(find_hierarchies())
        if hierarchy is None or not hierarchy.runs_inside(control_group):
            return None
        folder = hierarchy.folder_of(control_group)
        file = _COUNTERS_BY_VERSION[version]["peak_memory"].file
        try:
            peak = cls(os.open(f"{folder}/{file}", os.O_RDWR))
            peak.reset()
        except OSError:
            return None
        return peak

    def reset(self) -> None:
        """Forget the peak so far. On v2 this holds only for reads through the same descriptor."""
        os.pwrite(self._descriptor, b"0", 0)

    def read(self) -> int:
        """Return the peak since the last reset, in bytes."""
        return int(os.pread(self._descriptor, 64, 0))

"""Makes, reads and removes cgroups, v1 or v2, and undoes whatever it took to be allowed to."""

import contextlib
import errno
import os
import secrets
import time
from contextlib import ExitStack
from dataclasses import dataclass

from .hierarchies import Hierarchy, find_hierarchies, memory_hierarchy
from .kernel_files import read_number, read_text, write_text
from .processes import parent_of

_V1_CONTROLLERS = ("memory", "cpuacct", "pids")
_V2_CONTROLLERS = ("memory", "pids")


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


class CgroupUnavailable(Exception):
    """No cgroup can be made. The text says how to get one."""


def make_tree(control_group: str | None, undo: ExitStack) -> CgroupTree:
    """Make the tree for one run. Closing `undo` removes it, also after CgroupUnavailable."""
    hierarchies = find_hierarchies()
    version, hierarchy = memory_hierarchy(hierarchies)
    if hierarchy is None:
        raise CgroupUnavailable("Exact peaks need Linux cgroups, and none are mounted here")
    name = f"hpc-insight-{os.getpid()}-{secrets.token_hex(3)}"
    try:
        if version == 1:
            tree = _make_v1_tree(hierarchies, control_group, name, undo)
        else:
            tree = _make_v2_tree(hierarchy, control_group, name, undo)
    except OSError as error:
        raise CgroupUnavailable(_how_to_get_a_cgroup(version, hierarchy)) from error
    if tree.read(ROOT_GROUP, "peak_memory") is None:
        raise CgroupUnavailable("Exact peaks on cgroup v2 need memory.peak, from Linux 5.19")
    return tree


def _how_to_get_a_cgroup(version: int, hierarchy: Hierarchy) -> str:
    if os.path.isdir(hierarchy.mount) and os.statvfs(hierarchy.mount).f_flag & os.ST_RDONLY:
        return f"For exact peaks, give this container a writable {hierarchy.mount}"
    if version == 1:
        return "For exact peaks, run as root, or in a cgroup of your own: cgexec -g cpuacct,memory,pids:NAME ..."
    if os.geteuid() == 0:
        return "For exact peaks, run: systemd-run --scope -p Delegate=yes ansible-playbook ..."
    return "For exact peaks, run: systemd-run --user --scope -p Delegate=yes ansible-playbook ..."


def _make_v1_tree(
    hierarchies: dict[str, Hierarchy], control_group: str | None, name: str, undo: ExitStack
) -> CgroupTree:
    memory_parent = hierarchies["memory"].parent_for_workers(control_group)
    if read_number(f"{memory_parent}/memory.use_hierarchy") == 0:
        raise CgroupUnavailable(
            "Exact peaks need memory.use_hierarchy to be 1, or workers would escape this cgroup's limit"
        )
    roots = {}
    survivors_folders = {}
    for controller in _V1_CONTROLLERS:
        if controller not in hierarchies:
            continue
        parent = hierarchies[controller].parent_for_workers(control_group)
        root = f"{parent}/{name}"
        try:
            if root not in survivors_folders:  # Controllers may share a hierarchy.
                _make_v1_root(root, parent, undo)
        except OSError:
            if controller == "memory":
                raise
            continue  # Process accounting stands in for the other controllers.
        roots[controller] = root
        survivors_folders[root] = parent
    return CgroupTree(1, roots, survivors_folders)


def _make_v1_root(root: str, parent: str, undo: ExitStack) -> None:
    # Survivors must be able to go back to the parent, or the tree could never be removed.
    os.close(os.open(f"{parent}/cgroup.procs", os.O_WRONLY))
    os.mkdir(root)
    undo.callback(remove_group, root, parent)


def _make_v2_tree(hierarchy: Hierarchy, control_group: str | None, name: str, undo: ExitStack) -> CgroupTree:
    parent = hierarchy.parent_for_workers(control_group)
    available = read_text(f"{parent}/cgroup.controllers").split()
    if "memory" not in available:
        raise PermissionError(parent)
    controllers = [controller for controller in _V2_CONTROLLERS if controller in available]
    enabled = read_text(f"{parent}/cgroup.subtree_control").split()
    disabled = [controller for controller in controllers if controller not in enabled]

    survivors_folder = hierarchy.own_folder
    if disabled:
        # A group that holds processes cannot enable controllers, except the root, which has no cgroup.type.
        if os.path.exists(f"{parent}/cgroup.type") and member_pids(parent):
            survivors_folder = f"{parent}/{name}-controller"
            _move_own_processes(parent, survivors_folder, undo)
        enable_controllers(parent, disabled)
        undo.callback(disable_controllers, parent, disabled)

    root = f"{parent}/{name}"
    tree = CgroupTree(2, dict.fromkeys(controllers, root), {root: survivors_folder})
    undo.callback(tree.remove, ROOT_GROUP)
    tree.make_parent(ROOT_GROUP)
    return tree


def _move_own_processes(source: str, new_folder: str, undo: ExitStack) -> None:
    """Empty a group into a new one, provided that it holds only this process and its children."""
    pids = member_pids(source)
    for pid in map(int, pids):
        if os.getpid() not in (pid, parent_of(pid)):
            raise PermissionError(source)
    os.mkdir(new_folder)
    undo.callback(remove_group, new_folder, source)
    for member in pids:
        write_text(f"{new_folder}/cgroup.procs", member)

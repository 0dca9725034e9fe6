"""A tree of cgroups, v1 or v2, seen as one hierarchy. A group is named by its path below the tree's root."""

import contextlib
import errno
import os
import time
from typing import NamedTuple


class Counter(NamedTuple):
    controller: str
    file: str
    key: str = ""  # In a file of "key value" lines.


COUNTERS = {
    1: {
        "cpu": Counter("cpuacct", "cpuacct.usage"),
        "memory": Counter("memory", "memory.usage_in_bytes"),
        "peak_memory": Counter("memory", "memory.max_usage_in_bytes"),
        "oom_kills": Counter("memory", "memory.oom_control", "oom_kill"),
        "pids": Counter("pids", "pids.current"),
        "peak_pids": Counter("pids", "pids.peak"),
    },
    2: {
        "cpu": Counter("memory", "cpu.stat", "usage_usec"),  # Every v2 group has it, with no cpu controller.
        "memory": Counter("memory", "memory.current"),
        "peak_memory": Counter("memory", "memory.peak"),
        "oom_kills": Counter("memory", "memory.events", "oom_kill"),
        "pids": Counter("pids", "pids.current"),
        "peak_pids": Counter("pids", "pids.peak"),
    },
}
_CPU_TICKS_PER_SECOND = {1: 1e9, 2: 1e6}
_PATIENCE_SECONDS = 2.0


def read_text(path: str) -> str:
    with open(path, "rb", buffering=0) as file:
        return os.fsdecode(file.read())


def write_text(path: str, text: str) -> None:
    descriptor = os.open(path, os.O_WRONLY)
    try:
        os.write(descriptor, text.encode())
    finally:
        os.close(descriptor)


def read_number(path: str, key: str = "") -> int | None:
    try:
        words = read_text(path).split()
        return int(words[words.index(key) + 1 if key else 0])
    except (OSError, ValueError, IndexError):
        return None


def members(folder: str) -> list[str]:
    return read_text(f"{folder}/cgroup.procs").split()


def remove_group(folder: str, refuge: str) -> None:
    """Remove a group and those below it. Survivors, such as ssh's ControlPersist master, go to `refuge`."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return os.rmdir(folder)
        except FileNotFoundError:
            return
        except OSError as error:
            if error.errno not in (errno.EBUSY, errno.ENOTEMPTY) or time.monotonic() > deadline:
                raise
        with contextlib.suppress(FileNotFoundError):
            for child in [entry.path for entry in os.scandir(folder) if entry.is_dir()]:
                remove_group(child, refuge)
            survivors = members(folder)
            for pid in survivors:
                with contextlib.suppress(ProcessLookupError):
                    write_text(f"{refuge}/cgroup.procs", pid)
            if survivors:
                time.sleep(0.001)  # A process that is exiting cannot be moved, only waited for.


class CgroupTree:
    def __init__(self, version: int, roots: dict[str, str], refuges: dict[str, str]) -> None:
        """`roots` and `refuges` give a folder for each controller. Controllers may share one."""
        self.version = version
        self._roots = roots
        self._refuge_of_root = {root: refuges[controller] for controller, root in roots.items()}
        # On v1, moving one thread through `tasks` spares the kernel a global lock. A new worker has only one.
        self._entrance = "tasks" if version == 1 else "cgroup.procs"

    def make_branch(self, group: str) -> None:
        """A group that holds groups, and no process."""
        for root in self._refuge_of_root:
            os.mkdir(f"{root}/{group}")
            if self.version == 2:
                write_text(f"{root}/{group}/cgroup.subtree_control", " ".join(f"+{name}" for name in self._roots))

    def enter_leaf(self, group: str) -> None:
        for root in self._refuge_of_root:
            os.mkdir(f"{root}/{group}")
            write_text(f"{root}/{group}/{self._entrance}", "0")

    def read(self, group: str, counter: str) -> int | None:
        controller, file, key = COUNTERS[self.version][counter]
        return read_number(f"{self._roots[controller]}/{group}/{file}", key) if controller in self._roots else None

    def cpu_seconds(self, group: str) -> float | None:
        ticks = self.read(group, "cpu")
        return None if ticks is None else ticks / _CPU_TICKS_PER_SECOND[self.version]

    def remove(self, group: str) -> None:
        for root, refuge in self._refuge_of_root.items():
            remove_group(f"{root}/{group}", refuge)

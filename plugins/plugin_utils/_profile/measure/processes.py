"""Process trees, for samples where there is no cgroup. Linux needs no library; elsewhere it takes psutil."""

import os
from collections import defaultdict
from importlib.util import find_spec
from typing import NamedTuple

from .kernel_files import read_number, read_text

_HAS_PROC = os.path.exists("/proc/self/stat")


class Process(NamedTuple):
    """One process at one instant."""

    pid: int
    parent: int
    threads: int
    cpu_seconds: float  # With that of the children that it has waited for.
    resident_bytes: int


def can_list_processes() -> bool:
    """Tell whether a ProcessTable works on this machine."""
    return _HAS_PROC or find_spec("psutil") is not None


def parent_of(pid: int) -> int | None:
    """Return the pid of a process's parent, or None if the process has gone."""
    process = _read_from_proc(pid)
    if process is None:
        return None
    return process.parent


def proportional_memory(process: Process) -> int:
    """Return a process's share of memory. Forks share most pages, so resident sizes would count those many times."""
    kibibytes = read_number(f"/proc/{process.pid}/smaps_rollup", "Pss:")
    if kibibytes is None:
        return process.resident_bytes
    return kibibytes * 1024


class ProcessTable:
    """The processes that have started since the table was made."""

    def __init__(self) -> None:
        # A process older than the run is no worker's child. On a login node that is nearly all of them.
        self._older_pids = _list_pids()
        self._processes: dict[int, Process] = {}
        self._children: dict[int, list[int]] = defaultdict(list)

    def refresh(self) -> None:
        """Read the processes as they are now."""
        pids = _list_pids()
        self._older_pids &= pids  # A pid that has ended may be used again.
        self._processes.clear()
        self._children.clear()
        read_process = _read_from_proc if _HAS_PROC else _read_from_psutil
        # Parents come first, or a child that ends meanwhile would be counted again in its parent.
        for pid in sorted(pids - self._older_pids):
            process = read_process(pid)
            if process:
                self._processes[pid] = process
                self._children[process.parent].append(pid)

    def tree(self, root_pid: int) -> list[Process]:
        """List a process and its descendants, as of the last refresh."""
        if root_pid not in self._processes:
            return []
        tree = []
        to_visit = [root_pid]
        while to_visit:
            pid = to_visit.pop()
            tree.append(self._processes[pid])
            to_visit += self._children[pid]
        return tree


def _list_pids() -> set[int]:
    if _HAS_PROC:
        return {int(name) for name in os.listdir("/proc") if name.isdigit()}
    import psutil

    return set(psutil.pids())


def _read_from_proc(pid: int) -> Process | None:
    try:
        # The command's name may hold spaces, so the fields of proc(5) are counted from its end.
        fields = read_text(f"/proc/{pid}/stat").rpartition(")")[2].split()
        cpu_ticks = sum(map(int, fields[11:15]))  # utime, stime, cutime and cstime
        return Process(
            pid,
            parent=int(fields[1]),
            threads=int(fields[17]),
            cpu_seconds=cpu_ticks / os.sysconf("SC_CLK_TCK"),
            resident_bytes=int(fields[21]) * os.sysconf("SC_PAGESIZE"),
        )
    except (OSError, IndexError):
        return None


def _read_from_psutil(pid: int) -> Process | None:
    import psutil

    try:
        process = psutil.Process(pid)
        times = process.cpu_times()
        return Process(
            pid,
            parent=process.ppid(),
            threads=process.num_threads(),
            cpu_seconds=times.user + times.system + times.children_user + times.children_system,
            resident_bytes=process.memory_info().rss,
        )
    except psutil.Error:
        return None

"""Process trees, for samples where there is no cgroup. Linux needs no library; elsewhere it takes psutil."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterable
from importlib.util import find_spec
from typing import NamedTuple

from .cgroup import read_number, read_text

_HAS_PROC = os.path.exists("/proc/self/stat")


class Process(NamedTuple):
    pid: int
    parent: int
    threads: int
    cpu_seconds: float  # With that of the children that it has waited for.
    resident_bytes: int


def can_sample() -> bool:
    return _HAS_PROC or find_spec("psutil") is not None


def parent_of(pid: int) -> int | None:
    process = _from_proc(pid)
    return process.parent if process else None


def proportional_memory(process: Process) -> int:
    """Forks share most of their pages, so summing resident sizes would count those many times."""
    kibibytes = read_number(f"/proc/{process.pid}/smaps_rollup", "Pss:")
    return process.resident_bytes if kibibytes is None else kibibytes * 1024


class ProcessTable:
    def __init__(self) -> None:
        # A process older than the run is no worker's child. On a login node that is nearly all of them.
        self._older = _pids()
        self._processes: dict[int, Process] = {}
        self._children: dict[int, list[int]] = {}

    def refresh(self) -> None:
        pids = _pids()
        self._older &= pids
        # Parents first, or a child that ends meanwhile would be counted again in its parent.
        found = map(_from_proc if _HAS_PROC else _from_psutil, sorted(pids - self._older))
        self._processes = {process.pid: process for process in found if process}
        self._children = defaultdict(list)
        for process in self._processes.values():
            self._children[process.parent].append(process.pid)

    def tree(self, pid: int) -> Iterable[Process]:
        waiting = [pid] if pid in self._processes else []
        while waiting:
            pid = waiting.pop()
            waiting += self._children.get(pid, ())
            yield self._processes[pid]


def _pids() -> set[int]:
    if _HAS_PROC:
        return {int(name) for name in os.listdir("/proc") if name.isdigit()}
    import psutil

    return set(psutil.pids())


def _from_proc(pid: int) -> Process | None:
    with contextlib.suppress(OSError, IndexError):
        fields = read_text(f"/proc/{pid}/stat").rpartition(")")[2].split()
        cpu_seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        return Process(pid, int(fields[1]), int(fields[17]), cpu_seconds, int(fields[21]) * os.sysconf("SC_PAGESIZE"))
    return None


def _from_psutil(pid: int) -> Process | None:
    import psutil

    with contextlib.suppress(psutil.Error):
        found = psutil.Process(pid)
        return Process(pid, found.ppid(), found.num_threads(), sum(found.cpu_times()[:4]), found.memory_info().rss)
    return None

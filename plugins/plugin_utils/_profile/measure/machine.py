"""The controller: what it offers within its cgroup's limits, what other programs use of it, and Ansible's start-up."""

import os
import resource
import sys
import time
from importlib.util import find_spec

from ..model import Controller, Result, Startup
from .hierarchies import UNIFIED, find_hierarchies, memory_hierarchy
from .kernel_files import read_number, read_text

MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024
_MEMORY_LIMIT_FILE = {1: "memory.limit_in_bytes", 2: "memory.max"}
_USED_MEMORY_KEY = {1: "total_rss", 2: "anon"}
_UNLIMITED_BYTES = sys.maxsize // 2  # v1 shows "no limit" as a number above this.
_SHORTEST_SECONDS = 0.5  # The kernel counts in hundredths of a second.


def own_peak_memory() -> int:
    """Return the most memory that this process has held, in bytes."""
    # On Linux ru_maxrss survives an exec, so it may be that of the program that started Ansible.
    kibibytes = read_number("/proc/self/status", "VmHWM:")
    if kibibytes:
        return kibibytes * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_UNIT_BYTES


def oom_kills() -> int | None:
    """Count the processes that the machine has killed for lack of memory since it booted."""
    return read_number("/proc/vmstat", "oom_kill")


def cores() -> float:
    """Return the cores that this process may use. A quota can make that a fraction."""
    limits: list[float] = [os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits = [len(os.sched_getaffinity(0))]
    hierarchies = find_hierarchies()
    hierarchy = hierarchies.get("cpu") or hierarchies.get(UNIFIED)
    if hierarchy:
        for folder in hierarchy.own_and_parent_folders():
            quota = _quota_in_cores(folder)
            if quota:
                limits.append(quota)
    return min(limits)


def _quota_in_cores(folder: str) -> float | None:
    try:
        if os.path.exists(f"{folder}/cpu.max"):
            quota, period = read_text(f"{folder}/cpu.max").split()
        else:
            quota = read_text(f"{folder}/cpu.cfs_quota_us")
            period = read_text(f"{folder}/cpu.cfs_period_us")
    except OSError:
        return None
    if quota.strip() in ("max", "-1"):
        return None
    return int(quota) / int(period)


def available_memory() -> int | None:
    """Return the bytes that this process and its children could still take."""
    kibibytes = read_number("/proc/meminfo", "MemAvailable:")
    if kibibytes is None:
        return None
    available = kibibytes * 1024
    version, hierarchy = memory_hierarchy(find_hierarchies())
    if hierarchy is None:
        return available
    for folder in hierarchy.own_and_parent_folders():
        limit = read_number(f"{folder}/{_MEMORY_LIMIT_FILE[version]}")
        if limit is not None and limit < _UNLIMITED_BYTES:
            used = read_number(f"{folder}/memory.stat", _USED_MEMORY_KEY[version]) or 0
            available = min(available, max(0, limit - used))
    return available


class OtherLoad:
    """Watches the cores that this process may run on, from the time at which it is made. This takes psutil."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._idle_at_start = _idle_seconds_by_core()

    def fill_in(self, controller: Controller, results: list[Result]) -> None:
        """Set the controller's `other_load_cores` and `free_cores`, if they can be told."""
        elapsed = time.monotonic() - self._start
        idle_now = _idle_seconds_by_core()
        if not idle_now or len(idle_now) != len(self._idle_at_start) or elapsed < _SHORTEST_SECONDS:
            return
        own_seconds = controller.cpu_seconds or 0.0
        for result in results:
            if result.all_cpu_seconds is None:  # Its work would pass for another program's.
                return
            own_seconds += result.all_cpu_seconds
        idle_seconds = sum(idle_now) - sum(self._idle_at_start)
        machine_cores = len(idle_now)
        busy_cores = max(0.0, machine_cores - (idle_seconds + own_seconds) / elapsed)
        # However busy the machine is, the kernel gives a process its turn.
        free_cores = max(machine_cores - busy_cores, min(1.0, machine_cores / (busy_cores + 1)))
        controller.other_load_cores = round(busy_cores, 3)
        controller.free_cores = round(min(free_cores, controller.cores or free_cores), 3)


def _idle_seconds_by_core() -> list[float]:
    if find_spec("psutil") is None:
        return []
    import psutil

    times = psutil.cpu_times(percpu=True)
    usable = set(range(len(times)))
    if hasattr(os, "sched_getaffinity"):
        usable &= os.sched_getaffinity(0)
    return [times[number].idle + getattr(times[number], "iowait", 0.0) for number in usable]


def measure_startup(imported_at: float, dynamic_inventory: str | None) -> Startup:
    """Measure the time so far. `imported_at` is the epoch time at which this process imported Ansible.

    Ansible's own start-up is computing. So the time in which it neither ran nor queued for a core is put down to the
    dynamic inventory, if there is one.
    """
    busy_seconds = time.process_time() + _seconds_queued_for_a_core()
    since_import = max(0.0, time.time() - imported_at)
    seconds = _process_age()
    # A shell that ends with `exec ansible-playbook` hands on its own age.
    if seconds is None or seconds > since_import + busy_seconds:
        seconds = max(since_import, busy_seconds)
    if dynamic_inventory is None:
        return Startup(round(seconds, 6))
    return Startup(round(seconds, 6), round(max(0.0, seconds - busy_seconds), 6), dynamic_inventory)


def _seconds_queued_for_a_core() -> float:
    try:
        return int(read_text("/proc/self/schedstat").split()[1]) / 1e9
    except OSError:
        return 0.0


def _process_age() -> float | None:
    try:
        # The command's name may hold spaces, so the fields of proc(5) are counted from its end.
        start_ticks = int(read_text("/proc/self/stat").rpartition(")")[2].split()[19])
    except OSError:
        return None
    return time.clock_gettime(time.CLOCK_BOOTTIME) - start_ticks / os.sysconf("SC_CLK_TCK")

"""What the controller has to offer, within the limits of its cgroup."""

import os
import resource
import sys

from .hierarchies import UNIFIED, find_hierarchies, memory_hierarchy
from .kernel_files import read_number, read_text

MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024
_MEMORY_LIMIT_FILE = {1: "memory.limit_in_bytes", 2: "memory.max"}
_USED_MEMORY_KEY = {1: "total_rss", 2: "anon"}
_UNLIMITED_BYTES = sys.maxsize // 2  # v1 shows "no limit" as a number above this.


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

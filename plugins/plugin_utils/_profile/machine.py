"""What the controller has to offer, within the limits of its cgroup."""

import contextlib
import os
import resource
import sys
from collections.abc import Iterator

from .cgroup import read_number, read_text
from .cgroup_setup import Hierarchy, hierarchies, memory_hierarchy

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def own_peak_memory() -> int:
    # On Linux ru_maxrss survives an exec, so it may be that of the program that started Ansible.
    if kibibytes := read_number("/proc/self/status", "VmHWM:"):
        return kibibytes * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_BYTES


def oom_kills() -> int | None:
    """Of the whole machine, since it booted."""
    return read_number("/proc/vmstat", "oom_kill")


def cores() -> float:
    limits: list[float] = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    found = hierarchies()
    for folder in _own_and_above(found.get("cpu") or found.get("")):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with contextlib.suppress(OSError, ValueError):
                quota, period = map(int, " ".join(read_text(f"{folder}/{file}") for file in files).split())
                limits += [quota / period] if quota > 0 else []
    return min(limits)


def available_memory() -> int | None:
    kibibytes = read_number("/proc/meminfo", "MemAvailable:")
    if kibibytes is None:
        return None
    limits = [kibibytes * 1024]
    version, hierarchy = memory_hierarchy(hierarchies())
    limit_file, held_key = ("memory.limit_in_bytes", "total_rss") if version == 1 else ("memory.max", "anon")
    for folder in _own_and_above(hierarchy):
        if (limit := read_number(f"{folder}/{limit_file}")) is not None and limit < sys.maxsize // 2:
            limits.append(max(0, limit - (read_number(f"{folder}/memory.stat", held_key) or 0)))
    return min(limits)


def _own_and_above(hierarchy: Hierarchy | None) -> Iterator[str]:
    if hierarchy:
        folder = hierarchy.own
        while len(folder) >= len(hierarchy.mount):
            yield folder
            folder = os.path.dirname(folder)

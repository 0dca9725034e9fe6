"""CPU topology from sysfs, where it means the same on every architecture."""

import os
from collections import Counter
from typing import Dict, Hashable, List, Optional

from .cpuinfo import Cpuinfo, group
from .sysroot import Facts, Sysroot, Unreadable, numbered

CPUS = "/sys/devices/system/cpu"
_HYBRID_TYPES = {"cpu_core": "performance", "cpu_atom": "efficiency", "cpu_lowpower": "low_power"}


def read_cpu(root: Sysroot) -> Facts:
    info = Cpuinfo(root.attempt("cpu.models", lambda root: root.need("/proc/cpuinfo")) or "")
    online = online_cpus(root) or sorted(info.processors)
    if not online:
        raise Unreadable(f"neither {CPUS} nor /proc/cpuinfo lists a CPU")
    # Core and package ids repeat on some machines; the masks of siblings never do.
    cores = _siblings(root, online, "thread_siblings", "core_cpus")
    packages = _siblings(root, online, "core_siblings", "package_cpus")
    if not cores:
        root.unreadable["cpu.topology"] = f"{CPUS} has no topology, so only /proc/cpuinfo was used"
        cores = info.cores()
    facts = info.describe(len(online), cores, len(packages) if packages else info.sockets())
    facts.update(
        architecture=_architecture(root, facts["architecture"]),
        # A kernel built without NUMA has no such folder, and one memory node.
        numa_nodes=len(numbered(root.names("/sys/devices/system/node"), "node")) or (1 if root.exists(CPUS) else None),
        core_types=_core_types(root, info, cores) if cores else None,
        frequency=root.attempt("cpu.frequency", lambda root: _frequency(root, online)),
    )
    return facts


def online_cpus(root: Sysroot) -> List[int]:
    listed = _cpu_list(root.text(f"{CPUS}/online"))
    return listed or [cpu for cpu in numbered(root.names(CPUS), "cpu") if root.text(f"{CPUS}/cpu{cpu}/online") != "0"]


def _cpu_list(text: Optional[str]) -> List[int]:
    ranges = [part.split("-") for part in (text or "").strip("\0\n").split(",") if part]
    if any(int(ends[-1]) > 2**16 for ends in ranges):
        raise Unreadable(f"a list of CPUs goes past {2**16}")
    return [cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)]


def _siblings(root: Sysroot, online: List[int], *file_names: str) -> Optional[List[List[int]]]:
    for name in (*file_names, *(name + "_list" for name in file_names)):
        if root.exists(f"{CPUS}/cpu{online[0]}/topology/{name}"):
            masks: Dict[int, Hashable] = {cpu: root.text(f"{CPUS}/cpu{cpu}/topology/{name}") for cpu in online}
            if all(masks.values()):
                return group(masks)
    return None


def _architecture(root: Sysroot, inferred: Optional[str]) -> Optional[str]:
    if root.is_live:
        return os.uname().machine
    if inferred == "x86_64" and "LowTotal" in (root.text("/proc/meminfo") or ""):
        inferred = "i686"  # Only a 32-bit kernel splits its memory.
    return root.text("/proc/sys/kernel/arch") or inferred


def _core_types(root: Sysroot, info: Cpuinfo, cores: List[List[int]]) -> List[Facts]:
    types = {
        cpu: name for pmu, name in _HYBRID_TYPES.items() for cpu in _cpu_list(root.text(f"/sys/devices/{pmu}/cpus"))
    }
    threads = {core[0]: len(core) for core in cores}
    return [
        {
            "model": info.model(alike[0]),
            "type": types.get(alike[0]),
            "cores": len(alike),
            "threads_per_core": threads[alike[0]],
            "caches": _caches(root, alike[0]),
        }
        for alike in group({cpu: (info.model(cpu), types.get(cpu), count) for cpu, count in threads.items()})
    ]


def _caches(root: Sysroot, cpu: int) -> Optional[Facts]:
    caches = {}
    for index in numbered(root.names(f"{CPUS}/cpu{cpu}/cache"), "index"):
        folder = f"{CPUS}/cpu{cpu}/cache/index{index}"
        level, kind, size, mask = (
            root.text(f"{folder}/{name}") for name in ("level", "type", "size", "shared_cpu_map")
        )
        if level:
            caches["L" + level + {"Data": "d", "Instruction": "i"}.get(kind or "", "")] = {
                "size_bytes": int(size[:-1]) * 1024 if size and size.endswith("K") else None,
                "shared_by": bin(int(mask.replace(",", ""), 16)).count("1") if mask else None,
            }
    return caches or None


def _frequency(root: Sysroot, online: List[int]) -> Facts:
    governors = {cpu: root.text(f"{CPUS}/cpu{cpu}/cpufreq/scaling_governor") for cpu in online}
    folders = [f"{CPUS}/cpu{cpu}/cpufreq" for cpu in online if governors[cpu]]
    if not folders:
        raise Unreadable("no cpufreq driver is loaded")

    def megahertz(name: str) -> List[int]:
        return [round(khz / 1000) for khz in (root.integer(f"{folder}/{name}") for folder in folders) if khz]

    limits = megahertz("scaling_max_freq")
    boost, no_turbo = root.integer(f"{CPUS}/cpufreq/boost"), root.integer(f"{CPUS}/intel_pstate/no_turbo")
    return {
        "driver": root.text(f"{folders[0]}/scaling_driver"),
        "governors": dict(Counter(filter(None, governors.values()))),
        "min_mhz": min(megahertz("scaling_min_freq"), default=None),
        "max_mhz": max(limits, default=None),
        "lowest_max_mhz": min(limits, default=None),
        "hardware_min_mhz": min(megahertz("cpuinfo_min_freq"), default=None),
        "hardware_max_mhz": max(megahertz("cpuinfo_max_freq"), default=None),
        "boost": not no_turbo if no_turbo is not None else None if boost is None else bool(boost),
    }

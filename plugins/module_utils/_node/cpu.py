"""CPU topology from sysfs, where it means the same on every architecture."""

import os
import re
from collections import Counter
from typing import Dict, Hashable, List, Optional

from .cpuinfo import Cpuinfo, CpuSets, group_cpus
from .sysroot import Facts, Sysroot, Unreadable, numbered

CPUS = "/sys/devices/system/cpu"
_NUMA = "/sys/devices/system/node"
_MOST_CPUS = 2**16
# By the name of the performance monitoring unit that Intel's hybrid CPUs have for each type of core.
_HYBRID_TYPES = {"cpu_core": "performance", "cpu_atom": "efficiency", "cpu_lowpower": "low_power"}
_CACHE_SUFFIXES = {"Data": "d", "Instruction": "i"}


def read_cpu(root: Sysroot) -> Facts:
    """Read the subset cpu."""
    cpuinfo = Cpuinfo(root.attempt("cpu.models", root.need, "/proc/cpuinfo") or "")
    online = online_cpus(root) or sorted(cpuinfo.processors)
    if not online:
        raise Unreadable(f"neither {CPUS} nor /proc/cpuinfo lists a CPU")
    # Core and package ids repeat on some machines; the masks of siblings never do.
    cores = _siblings(root, online, "thread_siblings", "core_cpus")
    packages = _siblings(root, online, "core_siblings", "package_cpus")
    if not cores:
        root.unreadable["cpu.topology"] = f"{CPUS} has no topology, so only /proc/cpuinfo was used"
        cores = cpuinfo.cores()
    sockets = len(packages) if packages else cpuinfo.sockets()
    facts = cpuinfo.describe(len(online), cores, sockets)
    facts.update(
        architecture=_architecture(root, facts["architecture"]),
        numa_nodes=_numa_nodes(root),
        numa=_numa(root),
        throttling=_throttling(root, cores, packages),
        power_limit=_power_limit(root),
        core_types=_core_types(root, cpuinfo, cores),
        frequency=root.attempt("cpu.frequency", _frequency, root, online),
    )
    return facts


def online_cpus(root: Sysroot) -> List[int]:
    """List the numbers of the CPUs that are online."""
    listed = _cpu_list(root.text(f"{CPUS}/online"))
    if listed:
        return listed
    present = numbered(root.names(CPUS), "cpu")
    return [cpu for cpu in present if root.text(f"{CPUS}/cpu{cpu}/online") != "0"]


def _cpu_list(text: Optional[str]) -> List[int]:
    """The CPUs of a text such as 0-3,8."""
    cpus: List[int] = []
    for span in (text or "").strip("\0\n").split(","):
        if span:
            ends = span.split("-")
            first, last = int(ends[0]), int(ends[-1])
            if last > _MOST_CPUS:
                raise Unreadable(f"a list of CPUs goes past {_MOST_CPUS}")
            cpus += range(first, last + 1)
    return cpus


def _siblings(root: Sysroot, online: List[int], old_name: str, new_name: str) -> Optional[CpuSets]:
    """The CPUs that have the same text in one file of their topology. Kernels have up to four names for it."""
    for name in (old_name, new_name, f"{old_name}_list", f"{new_name}_list"):
        if root.exists(f"{CPUS}/cpu{online[0]}/topology/{name}"):
            masks = {cpu: root.text(f"{CPUS}/cpu{cpu}/topology/{name}") for cpu in online}
            if all(masks.values()):
                return group_cpus(masks)
    return None


def _architecture(root: Sysroot, inferred: Optional[str]) -> Optional[str]:
    if root.is_live:
        return os.uname().machine
    if inferred == "x86_64" and "LowTotal" in (root.text("/proc/meminfo") or ""):
        inferred = "i686"  # Only a 32-bit kernel splits its memory.
    return root.text("/proc/sys/kernel/arch") or inferred


def _numa_nodes(root: Sysroot) -> Optional[int]:
    nodes = numbered(root.names(_NUMA), "node")
    if nodes:
        return len(nodes)
    if root.exists(CPUS):  # A kernel built without NUMA has no such folder, and one memory node.
        return 1
    return None


def _numa(root: Sysroot) -> List[Facts]:
    nodes = []
    for number in numbered(root.names(_NUMA), "node"):
        total = re.search(r"MemTotal: +(\d+) kB", root.text(f"{_NUMA}/node{number}/meminfo") or "")
        if total:
            cpus = _cpu_list(root.text(f"{_NUMA}/node{number}/cpulist"))
            nodes.append({"node": number, "cpus": len(cpus), "memory_bytes": int(total.group(1)) * 1024})
    return nodes


def _throttling(root: Sysroot, cores: Optional[CpuSets], packages: Optional[CpuSets]) -> Optional[Facts]:
    """How often the hottest core and the hottest package were slowed since boot. Only Intel's CPUs count it."""
    if not cores or not root.exists(f"{CPUS}/cpu{cores[0][0]}/thermal_throttle"):
        return None
    counts = {}
    for part, cpu_sets in (("core", cores), ("package", packages or cores)):
        paths = [f"{CPUS}/cpu{cpus[0]}/thermal_throttle/{part}_throttle_count" for cpus in cpu_sets]
        counts[part] = max(root.integer(path) or 0 for path in paths)
    return counts


def _core_types(root: Sysroot, cpuinfo: Cpuinfo, cores: Optional[CpuSets]) -> Optional[List[Facts]]:
    """Each core is represented by its first CPU."""
    if not cores:
        return None
    hybrid_types = {}
    for unit, name in _HYBRID_TYPES.items():
        for cpu in _cpu_list(root.text(f"/sys/devices/{unit}/cpus")):
            hybrid_types[cpu] = name
    threads = {core[0]: len(core) for core in cores}
    designs: Dict[int, Hashable] = {cpu: (cpuinfo.model(cpu), hybrid_types.get(cpu), threads[cpu]) for cpu in threads}
    core_types = []
    for alike in group_cpus(designs):
        cpu = alike[0]
        core_types.append(
            {
                "model": cpuinfo.model(cpu),
                "type": hybrid_types.get(cpu),
                "cores": len(alike),
                "threads_per_core": threads[cpu],
                "caches": _caches(root, cpu),
            }
        )
    return core_types


def _caches(root: Sysroot, cpu: int) -> Optional[Facts]:
    caches = {}
    for index in numbered(root.names(f"{CPUS}/cpu{cpu}/cache"), "index"):
        folder = f"{CPUS}/cpu{cpu}/cache/index{index}"
        level = root.text(f"{folder}/level")
        if level:
            suffix = _CACHE_SUFFIXES.get(root.text(f"{folder}/type") or "", "")
            caches[f"L{level}{suffix}"] = {
                "size_bytes": _cache_bytes(root.text(f"{folder}/size")),
                "shared_by": _cpus_in_mask(root.text(f"{folder}/shared_cpu_map")),
            }
    return caches or None


def _cache_bytes(size: Optional[str]) -> Optional[int]:
    if not size or not size.endswith("K"):
        return None
    return int(size[:-1]) * 1024


def _cpus_in_mask(mask: Optional[str]) -> Optional[int]:
    if not mask:
        return None
    bits = int(mask.replace(",", ""), 16)
    return bin(bits).count("1")


def _frequency(root: Sysroot, online: List[int]) -> Facts:
    governors = []
    folders = []
    for cpu in online:
        folder = f"{CPUS}/cpu{cpu}/cpufreq"
        governor = root.text(f"{folder}/scaling_governor")
        if governor:
            governors.append(governor)
            folders.append(folder)
    if not folders:
        raise Unreadable("no cpufreq driver is loaded")

    def megahertz(name: str) -> List[int]:
        readings = [root.integer(f"{folder}/{name}") for folder in folders]
        return [round(kilohertz / 1000) for kilohertz in readings if kilohertz]

    limits = megahertz("scaling_max_freq")
    return {
        "driver": root.text(f"{folders[0]}/scaling_driver"),
        "governors": dict(Counter(governors)),
        "min_mhz": min(megahertz("scaling_min_freq"), default=None),
        "max_mhz": max(limits, default=None),
        "lowest_max_mhz": min(limits, default=None),
        "hardware_min_mhz": min(megahertz("cpuinfo_min_freq"), default=None),
        "hardware_max_mhz": max(megahertz("cpuinfo_max_freq"), default=None),
        "boost": _boost(root),
        "fastest_now_mhz": _fastest_now(root, folders),
    }


def _fastest_now(root: Sysroot, folders: List[str]) -> Optional[int]:
    """Ask a few CPUs, since some kernels take 10 ms for each, and the one that runs this and so is not idle."""
    own = (root.text("/proc/self/stat") or "").rpartition(")")[2].split()[36:37]
    asked = folders[:: len(folders) // 4 + 1] + [f"{CPUS}/cpu{cpu}/cpufreq" for cpu in own]
    return max(root.integer(f"{folder}/scaling_cur_freq") or 0 for folder in asked) // 1000 or None


def _power_limit(root: Sysroot) -> Optional[Facts]:
    """Return the lowest long-term limit of any socket, and what that socket is built for, in watts."""
    limits = []
    for name in root.names("/sys/class/powercap"):
        folder = f"/sys/class/powercap/{name}"
        if name.count(":") == 1 and (root.text(f"{folder}/name") or "").startswith("package"):
            limit, most = (root.integer(f"{folder}/constraint_0_{key}_uw") for key in ("power_limit", "max_power"))
            if limit and root.integer(f"{folder}/enabled") != 0:
                limits.append((limit // 10**6, (most or 0) // 10**6))
    return dict(zip(("watts", "rated_watts"), min(limits))) if limits else None


def _boost(root: Sysroot) -> Optional[bool]:
    boost = root.integer(f"{CPUS}/cpufreq/boost")
    no_turbo = root.integer(f"{CPUS}/intel_pstate/no_turbo")
    if no_turbo is not None:
        return not no_turbo
    if boost is not None:
        return bool(boost)
    return None

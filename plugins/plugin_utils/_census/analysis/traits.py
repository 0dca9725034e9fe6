"""Reduces a node's facts to traits: values that are equal on identical, healthy nodes.

Each trait has a row in checks.py, which says how it is compared.
"""

from collections.abc import Iterable

from ..._common.formatting import size
from ..model import Facts, Node
from .checks import AUTOMOUNTED, MOUNTED
from .device_traits import add_pci_traits, add_port_traits

# Other flags come and go with the kernel and the microcode, which are compared themselves.
_INSTRUCTION_SETS = {"aes", "amx_tile", "avx", "avx2", "avx512f", "fma", "sve", "sve2", "svm", "vmx"}
# Those that bear on speed. Others, such as root= and ip=, differ on every node.
_BOOT_PARAMETERS = {
    *("amd_iommu", "amd_pstate", "default_hugepagesz", "hugepages", "hugepagesz", "idle", "intel_idle.max_cstate"),
    *("intel_iommu", "intel_pstate", "iommu", "isolcpus", "maxcpus", "mem", "mitigations", "nohz_full", "nopti"),
    *("nosmt", "numa", "numa_balancing", "pci", "pcie_aspm", "processor.max_cstate", "transparent_hugepage"),
}
# The mounts in these folders come and go with logins, jobs and containers.
_TEMPORARY_FOLDERS = (
    *("/dev/", "/media/", "/proc/", "/run/", "/snap/", "/sys/", "/tmp/", "/var/run/", "/var/snap/", "/var/spool/slurm"),
    *("/var/lib/containerd/", "/var/lib/containers/", "/var/lib/docker/", "/var/lib/kubelet/"),
)


def add_traits(node: Node, facts: Facts) -> None:
    """Fill in `node.traits` and `node.places`. What could not be read gives no trait, and so is not compared."""
    cpu = facts.get("cpu") or {}
    gpus = facts.get("gpus") or []
    _add_cpu_traits(node, cpu)
    _add_frequency_traits(node, cpu.get("frequency"))
    _add_memory_traits(node, facts.get("memory") or {})
    _add_kernel_traits(node, facts.get("kernel") or {})
    _add_gpu_traits(node, gpus)
    if facts.get("pci") is not None:
        add_pci_traits(node, facts["pci"], gpus)
    if facts.get("fabric") is not None:
        add_port_traits(node, facts["fabric"])
    if facts.get("mounts") is not None:
        _add_mount_traits(node, facts["mounts"])


def _add(node: Node, check: str, value: object) -> None:
    """Give the node its value for a check that has only one subject, if the value is known."""
    if value is not None:
        node.traits[check] = {"": value}


def _add_cpu_traits(node: Node, cpu: Facts) -> None:
    _add(node, "cpu_model", _joined(node.hardware.models))
    _add(node, "sockets", node.hardware.sockets)
    _add(node, "cores", node.hardware.cores)
    _add(node, "logical_cpus", node.hardware.logical)
    _add(node, "smt", cpu.get("threads_per_core"))
    _add(node, "numa_nodes", cpu.get("numa_nodes"))
    _add(node, "microcode", cpu.get("microcode"))
    if cpu.get("flags"):
        node.traits["instructions"] = dict.fromkeys(_INSTRUCTION_SETS.intersection(cpu["flags"]), "on")


def _add_frequency_traits(node: Node, frequency: Facts | None) -> None:
    if not frequency:
        if node.unreadable.get("cpu.frequency", "").startswith("no cpufreq"):
            _add(node, "cpufreq_driver", "none")
        return
    _add(node, "cpufreq_driver", frequency["driver"])
    _add(node, "governor", _joined(frequency["governors"]))
    _add(node, "frequency_limit", _frequency_limit(frequency))
    _add(node, "boost", _on_or_off(frequency["boost"]))


def _frequency_limit(frequency: Facts) -> str | None:
    """Such as "3 GHz", or "1.2 GHz to 3 GHz" if the CPUs have different limits."""
    limits = set()
    for megahertz in (frequency["lowest_max_mhz"], frequency["max_mhz"]):
        if megahertz:
            limits.add(round(megahertz, -2) / 1000)
    return " to ".join(f"{gigahertz:g} GHz" for gigahertz in sorted(limits)) or None


def _add_memory_traits(node: Node, memory: Facts) -> None:
    _add(node, "memory", node.hardware.memory_bytes)
    _add(node, "swap", _on_or_off(memory.get("swap_total_bytes")))
    _add(node, "transparent_huge_pages", memory.get("transparent_huge_pages"))
    if memory.get("huge_pages"):
        node.traits["huge_pages"] = {size(pool["size_bytes"]): pool["total"] for pool in memory["huge_pages"]}


def _add_kernel_traits(node: Node, kernel: Facts) -> None:
    operating_system = kernel.get("os") or {}
    bios = kernel.get("bios") or {}
    _add(node, "product", node.product)
    _add(node, "kernel", kernel.get("release"))
    _add(node, "os", operating_system.get("name"))
    _add(node, "bios", bios.get("version"))
    if kernel.get("command_line") is not None:
        node.traits["boot_parameter"] = _boot_parameters(kernel["command_line"])


def _boot_parameters(command_line: str) -> dict[str, str]:
    kernel_part, _, _ = command_line.partition(" -- ")  # The rest is for init.
    parameters = {}
    for word in kernel_part.split():
        name, _, value = word.partition("=")
        if name in _BOOT_PARAMETERS:
            parameters[name] = value or "set"
    return parameters


def _add_gpu_traits(node: Node, gpus: list[Facts]) -> None:
    drivers = []
    for gpu in gpus:
        name = gpu["driver"] or "none"
        version = gpu["driver_version"] or ""
        drivers.append(f"{name} {version}".strip())
    _add(node, "gpus", node.hardware.gpus)
    _add(node, "gpu_driver", _joined(drivers))


def _add_mount_traits(node: Node, mounts: list[Facts]) -> None:
    presence = {}
    access = {}
    for mount in filter(_is_permanent, mounts):
        presence[mount["mount"]] = AUTOMOUNTED if mount["automounted"] else MOUNTED
        access[mount["mount"]] = "read-only" if mount["read_only"] else "read-write"
    node.traits["mount"] = presence
    node.traits["mount_access"] = access


def _is_permanent(mount: Facts) -> bool:
    if mount["mount"] in ("/", "/dev/shm"):
        return True
    return not mount["mount"].startswith(_TEMPORARY_FOLDERS) and mount["fstype"] not in ("overlay", "squashfs")


def _joined(texts: Iterable[str]) -> str | None:
    return " + ".join(sorted(set(texts))) or None


def _on_or_off(value: object) -> str | None:
    if value is None:
        return None
    return "on" if value else "off"

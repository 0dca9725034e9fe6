"""Reduces a node's facts to traits: values that are equal on identical, healthy nodes.

Each trait has a row in checks.py, which says how it is compared.
"""

import re
from collections.abc import Iterable

from ..._common.formatting import size
from ..model import Facts, Node
from .checks import AUTOMOUNTED, MOUNTED, NETWORK_FILE_SYSTEMS, NO_DRIVER
from .device_traits import Card, add_pci_traits, add_port_traits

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
_TEMPORARY_TYPES = (
    *("overlay", "squashfs", "vfat", "exfat", "ntfs", "fuseblk", "iso9660", "udf"),
    *("fuse.sshfs", "fuse.squashfuse", "fuse.fuse-overlayfs", "fuse.rclone"),
)
_TEMPORARY_SOURCES = ("/dev/loop", "beegfs_ondemand")
_JOB_FOLDER = re.compile(r"/(job|slurm)?[_.-]?\d{3,}(\.[^/]*)?(/|$)")
_EVEN_SHARE = 0.8  # Firmware and the kernel take more from the first NUMA node than from the others.
_MODULE_NAMES = {"lustre": "Lustre", "mlx5_core": "OFED (mlx5_core)"}


def add_traits(node: Node, facts: Facts, cards: list[Card]) -> None:
    """Fill in `node.traits` and `node.locations`. What could not be read gives no trait, and so is not compared."""
    cpu = facts.get("cpu") or {}
    gpus = facts.get("gpus") or []
    _add_cpu_traits(node, cpu)
    _add_frequency_traits(node, cpu.get("frequency"))
    _add_memory_traits(node, facts.get("memory") or {})
    _add_kernel_traits(node, facts.get("kernel") or {})
    _add_gpu_traits(node, gpus)
    if facts.get("pci") is not None:
        add_pci_traits(node, facts["pci"], gpus, cards)
    if facts.get("fabric") is not None:
        add_port_traits(node, facts["fabric"])
    if facts.get("mounts") is not None:
        _add_mount_traits(node, facts["mounts"])
    if facts.get("site"):
        node.traits["site"] = {name: value for name, value in facts["site"].items() if value is not None}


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
    _add(node, "numa_memory", _numa_balance(cpu.get("numa") or []))
    _add(node, "microcode", cpu.get("microcode"))
    if cpu.get("flags"):
        node.traits["instructions"] = dict.fromkeys(_INSTRUCTION_SETS.intersection(cpu["flags"]), "on")


def _numa_balance(numa_nodes: list[Facts]) -> str | None:
    """An empty one is a finding of its own."""
    sizes = [numa_node["memory_bytes"] for numa_node in numa_nodes if numa_node["cpus"]]
    if len(sizes) < 2 or not all(sizes):
        return None
    return "even" if min(sizes) > _EVEN_SHARE * max(sizes) else "uneven"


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
    _add(node, "clocksource", kernel.get("clocksource"))
    if kernel.get("modules") is not None:
        _add_module_traits(node, kernel["modules"])
    if kernel.get("ipoib") is not None:
        interfaces = [interface for interface in kernel["ipoib"] if interface["state"] == "up"]
        _add(node, "ipoib", len(interfaces))
        _add(node, "ipoib_mode", _joined(f"{interface['mode']}, MTU {interface['mtu']}" for interface in interfaces))
    if kernel.get("command_line") is not None:
        node.traits["boot_parameter"] = _boot_parameters(kernel["command_line"])


def _add_module_traits(node: Node, versions: dict[str, str | None]) -> None:
    node.traits["module"] = dict.fromkeys(versions, "loaded")
    node.traits["module_version"] = {}
    for module, name in _MODULE_NAMES.items():
        if module in versions:
            node.traits["module_version"][name] = versions[module] or "the kernel's own"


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
        name = gpu["driver"] or NO_DRIVER
        version = gpu["driver_version"] or ""
        drivers.append(f"{name} {version}".strip())
    _add(node, "gpus", node.hardware.gpus)
    _add(node, "gpu_driver", _joined(drivers))


def _add_mount_traits(node: Node, mounts: list[Facts]) -> None:
    node.traits.update(mount={}, mount_access={}, mount_type={}, mount_source={})
    for mount in filter(_is_permanent, mounts):
        point = mount["mount"]
        node.traits["mount"][point] = AUTOMOUNTED if mount["automounted"] else MOUNTED
        node.traits["mount_access"][point] = "read-only" if mount["read_only"] else "read-write"
        node.traits["mount_type"][point] = mount["fstype"]
        # A disk's name depends on the order of discovery, and an automounter may choose among servers.
        if mount["fstype"].startswith(NETWORK_FILE_SYSTEMS) and not mount["automounted"]:
            node.traits["mount_source"][point] = _common_source(mount["source"], node.host)


def _common_source(source: str, host: str) -> str:
    """Without the order of its servers, and with HOST for a folder that is named after the node."""
    servers, separator, path = source.rpartition(":/")
    own_names = (host, host.partition(".")[0])
    folders = ["HOST" if folder in own_names else folder for folder in path.rstrip("/").split("/")]
    return ":".join(sorted(servers.split(":"))) + separator + "/".join(folders)


def _is_permanent(mount: Facts) -> bool:
    point = mount["mount"]
    if point in ("/", "/dev/shm"):
        return True
    if point.startswith(_TEMPORARY_FOLDERS) or mount["fstype"].startswith(_TEMPORARY_TYPES):
        return False
    if mount["source"].startswith(_TEMPORARY_SOURCES):
        return False
    return mount["fstype"].startswith(NETWORK_FILE_SYSTEMS) or not _JOB_FOLDER.search(point)


def _joined(texts: Iterable[str]) -> str | None:
    return " + ".join(sorted(set(texts))) or None


def _on_or_off(value: object) -> str | None:
    if value is None:
        return None
    return "on" if value else "off"

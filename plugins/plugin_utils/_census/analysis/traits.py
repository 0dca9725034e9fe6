"""Reduces a node's facts to traits: values that are equal on identical, healthy nodes.

Each trait has a row in checks.py, which says how it is compared.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._common.formatting import size
from ..._common.grouping import grouped
from ..model import Facts, Node
from .checks import AUTOMOUNTED, MOUNTED, NETWORK_FILE_SYSTEMS, NO_DRIVER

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
_BMC_PORT = re.compile(r"usb\d+|idrac|bmc\w*|enp\w+u\d\w*")
_EVEN_SHARE = 0.8  # Firmware and the kernel take more from the first NUMA node than from the others.
_MODULE_NAMES = {"lustre": "Lustre", "mlx5_core": "OFED (mlx5_core)"}
GPU = "GPU"
_ACTIVE_STATES = ("active", "up")
# By the start of the PCI class. Bridges and the chipset's own devices vary with the slots in use.
_DEVICE_TYPES = {
    "01": "Storage",
    "02": "Network",
    "0680": "Switch",
    "0b40": "Coprocessor",
    "0c04": "Fibre Channel",
    "0c06": "Network",
    "12": "Accelerator",
}


class _Reading(NamedTuple):
    """A width or a speed, and the address or port that has it."""

    value: float
    location: str


@dataclass
class Card:
    """The PCI functions that share one link."""

    model: str  # such as "GPU 10de:2330"
    functions: list[Facts] = field(default_factory=list)


def add_traits(node: Node, facts: Facts, cards: list[Card]) -> None:
    """Fill in `node.traits` and `node.locations`. What could not be read gives no trait, and so is not compared."""
    cpu = facts.get("cpu") or {}
    gpus = facts.get("gpus") or []
    _add_cpu_traits(node, cpu)
    _add_frequency_traits(node, cpu.get("frequency"))
    _add_memory_traits(node, facts.get("memory") or {})
    _add_kernel_traits(node, facts.get("kernel") or {})
    _add_gpu_traits(node, gpus, (facts.get("gpu_health") or {}).get("gpus") or [])
    if facts.get("pci") is not None:
        _add_pci_traits(node, facts["pci"], gpus, cards)
    if facts.get("fabric") is not None:
        _add_port_traits(node, facts["fabric"])
    if facts.get("mounts") is not None:
        _add_mount_traits(node, facts["mounts"])
    if facts.get("site"):
        checks = facts.get("site_checks") or {}
        node.traits["site"] = {
            name: value for name, value in facts["site"].items() if value is not None and name not in checks
        }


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
    _add(node, "power_limit", (cpu.get("power_limit") or {}).get("watts"))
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


def _add_gpu_traits(node: Node, gpus: list[Facts], answers: list[Facts]) -> None:
    drivers = []
    for gpu in gpus:
        name = gpu["driver"] or NO_DRIVER
        version = gpu["driver_version"] or ""
        drivers.append(f"{name} {version}".strip())
    _add(node, "gpus", node.hardware.gpus)
    _add(node, "gpu_driver", _joined(drivers))
    watts = [round(gpu["power_limit_watts"]) for gpu in answers if gpu.get("power_limit_watts")]
    _add(node, "gpu_power_limit", min(watts, default=None))
    if answers and all(gpu.get("links") is not None and not gpu["is_partitioned"] for gpu in answers):
        _add(node, "nvlinks", sum(gpu["links"] for gpu in answers))


def _add_mount_traits(node: Node, mounts: list[Facts]) -> None:
    node.traits.update(mount={}, mount_access={}, mount_type={}, mount_source={})
    for mount in filter(is_permanent, mounts):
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


def is_brought_along(mount: Facts) -> bool:
    """Say whether a mount is a user's own, or an image."""
    if mount["mount"] == "/":
        return False
    is_temporary = mount["fstype"].startswith(_TEMPORARY_TYPES) or mount["source"].startswith(_TEMPORARY_SOURCES)
    return bool(is_temporary or mount.get("mounted_by_user"))


def is_permanent(mount: Facts) -> bool:
    """Say whether a mount is the site's, and no login's, job's or container's."""
    point = mount["mount"]
    if point in ("/", "/dev/shm"):
        return True
    if point.startswith(_TEMPORARY_FOLDERS) or is_brought_along(mount):
        return False
    return mount["fstype"].startswith(NETWORK_FILE_SYSTEMS) or not _JOB_FOLDER.search(point)


def _joined(texts: Iterable[str]) -> str | None:
    return " + ".join(sorted(set(texts))) or None


def _on_or_off(value: object) -> str | None:
    if value is None:
        return None
    return "on" if value else "off"


def find_cards(devices: list[Facts], gpus: list[Facts]) -> list[Card]:
    """List the GPUs, network cards, storage and the like that have a PCIe link."""
    if not devices:  # The GPUs of an old folder of text files have no address.
        return []
    gpu_addresses = {gpu["address"] for gpu in gpus}
    cards_by_slot: dict[str, Card] = {}
    for device in devices:
        device_type = _device_type(device, gpu_addresses)
        if device_type and device["link"]:
            slot, _, _ = device["address"].rpartition(".")
            if slot not in cards_by_slot:
                cards_by_slot[slot] = Card(f"{device_type} {device['vendor_id']}:{device['device_id']}")
            cards_by_slot[slot].functions.append(device)
    return list(cards_by_slot.values())


def _add_pci_traits(node: Node, devices: list[Facts], gpus: list[Facts], all_cards: list[Card]) -> None:
    """Count the devices of each type, and note the links of each model of card, whatever their slots."""
    gpu_addresses = {gpu["address"] for gpu in gpus}
    counts = Counter(_device_type(device, gpu_addresses) for device in devices)
    del counts[None], counts[GPU]  # GPUs have a check of their own.

    node.traits["pci_devices"] = {str(device_type): count for device_type, count in counts.items()}
    node.traits.update(pcie_width={}, pcie_speed={})
    for model, cards in grouped(all_cards, lambda card: card.model).items():
        _add_readings(node, "pcie_width", model, _link_readings(cards, "path_width"))
        if not model.startswith(GPU):  # An idle GPU slows its link.
            _add_readings(node, "pcie_speed", model, _link_readings(cards, "speed_gts"))


def _add_port_traits(node: Node, ports: list[Facts]) -> None:
    """Note the active ports of each type of network, with their speeds, firmware and MTU."""
    node.traits.update(active_ports={}, port_speed={}, port_firmware={}, port_mtu={})
    active = (port for port in ports if port["state"] in _ACTIVE_STATES)
    _add(node, "partition_keys", _joined(key for port in active for key in port.get("partition_keys", ())))
    ports = [port for port in ports if not _BMC_PORT.fullmatch(port["device"])]
    for network, network_ports in grouped(ports, network_type).items():
        physical_ports = [port for port in network_ports if not port["virtual_function"]]
        # On a host, virtual functions come and go. A virtual machine has nothing else.
        _add_network_traits(node, network, physical_ports or network_ports)


def _device_type(device: Facts, gpu_addresses: set[str]) -> str | None:
    """None for a device that is not compared."""
    if device["virtual_function"]:
        return None
    if device["address"] in gpu_addresses:
        return GPU
    pci_class = device["class"] or ""
    return _DEVICE_TYPES.get(pci_class[:4]) or _DEVICE_TYPES.get(pci_class[:2])


def _link_readings(cards: list[Card], key: str) -> list[_Reading]:
    """For each card, the lowest value that any of its functions reports."""
    lowest = []
    for card in cards:
        readings = []
        for function in card.functions:
            if function["link"][key]:  # A link of width 0 is a finding of its own.
                readings.append(_Reading(function["link"][key], function["address"]))
        if readings:
            lowest.append(min(readings))
    return lowest


def _add_network_traits(node: Node, network: str, ports: list[Facts]) -> None:
    active_ports = [port for port in ports if port["state"] in _ACTIVE_STATES]
    node.traits["active_ports"][network] = len(active_ports)
    node.locations["active_ports", network] = port_states(port for port in ports if port["state"] not in _ACTIVE_STATES)

    speeds = [_Reading(port["rate_gbps"], port_name(port)) for port in active_ports if port["rate_gbps"]]
    _add_readings(node, "port_speed", network, speeds)

    versions = {port["firmware"] for port in ports if port["firmware"] is not None}
    if versions:
        node.traits["port_firmware"][network] = tuple(sorted(versions))

    mtus = [port["mtu"] for port in active_ports if port["mtu"]]
    if mtus:
        node.traits["port_mtu"][network] = max(mtus)


def network_type(port: Facts) -> str:
    """Say whether a port is Ethernet, RoCE or InfiniBand, which here includes Omni-Path."""
    if not port["rdma"]:
        return "Ethernet"
    if port["link_layer"] == "Ethernet":
        return "RoCE"
    return "InfiniBand"


def port_name(port: Facts) -> str:
    """Name a port as its own tools do."""
    if port["rdma"]:
        return f"{port['device']} port {port['port']}"
    return str(port["device"])


def port_states(ports: Iterable[Facts]) -> str:
    """Name ports with their states."""
    return ", ".join(f"{port_name(port)} is {port['state']}" for port in ports)


def _add_readings(node: Node, check: str, subject: str, readings: list[_Reading]) -> None:
    """Note the values in rising order, and the locations of those below the best, or else of all."""
    if not readings:
        return
    readings = sorted(readings)
    below_best = [reading for reading in readings if reading.value < readings[-1].value]
    node.traits[check][subject] = tuple(reading.value for reading in readings)
    node.locations[check, subject] = "at " + ", ".join(reading.location for reading in below_best or readings)

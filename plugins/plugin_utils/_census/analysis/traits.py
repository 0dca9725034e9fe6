"""Reduces a node's facts to values that are equal on identical, healthy nodes."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ..._common.formatting import size
from ..model import Facts, Node, grouped
from .checks import AUTOMOUNTED, MOUNTED

# Other flags come and go with the kernel and the microcode, which are compared themselves.
_INSTRUCTION_SETS = {"aes", "amx_tile", "avx", "avx2", "avx512f", "fma", "sve", "sve2", "svm", "vmx"}
# Those that bear on speed. Others, such as root= and ip=, differ on every node.
_BOOT_PARAMETERS = {
    *("amd_iommu", "amd_pstate", "default_hugepagesz", "hugepages", "hugepagesz", "idle", "intel_idle.max_cstate"),
    *("intel_iommu", "intel_pstate", "iommu", "isolcpus", "maxcpus", "mem", "mitigations", "nohz_full", "nopti"),
    *("nosmt", "numa", "numa_balancing", "pci", "pcie_aspm", "processor.max_cstate", "transparent_hugepage"),
}
# By the start of the PCI class. Bridges and the chipset's own devices vary with the slots in use.
_DEVICE_CLASSES = {
    "01": "Storage",
    "02": "Network",
    "0680": "Switch",
    "0b40": "Coprocessor",
    "0c04": "Fibre Channel",
    "0c06": "Network",
    "12": "Accelerator",
}
# Mounts that come and go with logins, jobs and containers.
_PASSING_FOLDERS = (
    *("/dev/", "/media/", "/proc/", "/run/", "/snap/", "/sys/", "/tmp/", "/var/run/", "/var/snap/", "/var/spool/slurm"),
    *("/var/lib/containerd/", "/var/lib/containers/", "/var/lib/docker/", "/var/lib/kubelet/"),
)


def add_traits(node: Node, facts: Facts) -> None:
    cpu, memory, kernel = (facts.get(name) or {} for name in ("cpu", "memory", "kernel"))
    hardware, bios, system = node.hardware, kernel.get("bios") or {}, kernel.get("os") or {}
    swap = memory.get("swap_total_bytes")
    drivers = (f"{gpu['driver'] or 'none'} {gpu['driver_version'] or ''}".strip() for gpu in facts.get("gpus") or [])
    single = {
        "cpu_model": _joined(hardware.models),
        "sockets": hardware.sockets,
        "cores": hardware.cores,
        "smt": cpu.get("threads_per_core"),
        "logical_cpus": hardware.logical,
        "numa_nodes": cpu.get("numa_nodes"),
        "memory": hardware.memory_bytes,
        "gpus": hardware.gpus,
        "product": node.product,
        "kernel": kernel.get("release"),
        "os": system.get("name"),
        "bios": bios.get("version"),
        "microcode": cpu.get("microcode"),
        "transparent_huge_pages": memory.get("transparent_huge_pages"),
        "swap": None if swap is None else _on_or_off(swap),
        "gpu_driver": _joined(drivers),
        **_frequency(cpu, node.unreadable),
    }
    node.traits = {check: {"": value} for check, value in single.items() if value is not None}
    if cpu.get("flags"):
        node.traits["instructions"] = dict.fromkeys(_INSTRUCTION_SETS.intersection(cpu["flags"]), "on")
    if memory.get("huge_pages"):
        node.traits["huge_pages"] = {size(pool["size_bytes"]): pool["total"] for pool in memory["huge_pages"]}
    if kernel.get("command_line") is not None:
        words = (word.partition("=") for word in kernel["command_line"].partition(" -- ")[0].split())
        node.traits["boot_parameter"] = {name: value or "set" for name, _, value in words if name in _BOOT_PARAMETERS}
    if facts.get("pci") is not None:
        _add_pci(node, facts["pci"], facts.get("gpus") or [])
    if facts.get("fabric") is not None:
        _add_ports(node, facts["fabric"])
    if facts.get("mounts") is not None:
        lasting = [mount for mount in facts["mounts"] if _is_lasting(mount)]
        node.traits["mount"] = {each["mount"]: AUTOMOUNTED if each["automounted"] else MOUNTED for each in lasting}
        node.traits["mount_access"] = {m["mount"]: "read-only" if m["read_only"] else "read-write" for m in lasting}


def _joined(texts: Iterable[str]) -> str | None:
    return " + ".join(sorted(set(texts))) or None


def _on_or_off(value: object) -> str:
    return "on" if value else "off"


def _frequency(cpu: Facts, unreadable: dict[str, str]) -> dict[str, Any]:
    if not (frequency := cpu.get("frequency")):
        return {"cpufreq_driver": "none"} if unreadable.get("cpu.frequency", "").startswith("no cpufreq") else {}
    limits = sorted({round(frequency[key], -2) for key in ("lowest_max_mhz", "max_mhz") if frequency[key]})
    return {
        "cpufreq_driver": frequency["driver"],
        "governor": _joined(frequency["governors"]),
        "frequency_limit": " to ".join(f"{mhz / 1000:g} GHz" for mhz in limits) or None,
        "boost": None if frequency["boost"] is None else _on_or_off(frequency["boost"]),
    }


def _add_pci(node: Node, devices: list[Facts], gpus: list[Facts]) -> None:
    gpu_addresses = {gpu["address"] for gpu in gpus}
    counts: Counter[str] = Counter()
    cards: dict[str, tuple[str, list[Facts]]] = {}
    for device in devices:
        code = device["class"] or ""
        kind = _DEVICE_CLASSES.get(code[:4]) or _DEVICE_CLASSES.get(code[:2])
        if device["virtual_function"]:
            continue
        if device["address"] in gpu_addresses:
            kind = "GPU"
        elif kind:
            counts[kind] += 1
        if kind and device["link"]:  # The functions of one card share a link.
            cards.setdefault(device["address"].rpartition(".")[0], (kind, []))[1].append(device)
    node.traits |= {"pci_devices": dict(counts), "pcie_width": {}, "pcie_speed": {}}
    models = grouped(cards.values(), lambda card: "{} {vendor_id}:{device_id}".format(card[0], **card[1][0]))
    for subject, alike in models.items():
        _add_rising(node, "pcie_width", subject, _lowest_of_each(alike, "path_width"))
        if not subject.startswith("GPU"):  # An idle GPU slows its link.
            _add_rising(node, "pcie_speed", subject, _lowest_of_each(alike, "speed_gts"))


def _lowest_of_each(cards: list[tuple[str, list[Facts]]], key: str) -> list[tuple[float, str]]:
    links = (
        [(f["link"][key], f["address"]) for f in functions if f["link"][key] is not None] for _, functions in cards
    )
    return [min(values) for values in links if values]


def _add_ports(node: Node, ports: list[Facts]) -> None:
    def layer(port: Facts) -> str:
        return "Ethernet" if not port["rdma"] else "RoCE" if port["link_layer"] == "Ethernet" else "InfiniBand"

    def name(port: Facts) -> str:
        return f"{port['device']} port {port['port']}" if port["rdma"] else str(port["device"])

    node.traits |= {"active_ports": {}, "port_speed": {}, "port_firmware": {}, "port_mtu": {}}
    # A virtual machine has nothing but virtual functions; on a host they come and go.
    for subject, alike in grouped(ports, layer).items():
        alike = [port for port in alike if not port["virtual_function"]] or alike
        active = [port for port in alike if port["state"] in ("active", "up")]
        node.traits["active_ports"][subject] = len(active)
        node.places["active_ports", subject] = ", ".join(f"{name(p)} is {p['state']}" for p in alike if p not in active)
        _add_rising(node, "port_speed", subject, [(p["rate_gbps"], name(p)) for p in active if p["rate_gbps"]])
        if versions := {port["firmware"] for port in alike} - {None}:
            node.traits["port_firmware"][subject] = tuple(sorted(versions))
        if sizes := [port["mtu"] for port in active if port["mtu"]]:
            node.traits["port_mtu"][subject] = max(sizes)


def _add_rising(node: Node, check: str, subject: str, values: list[tuple[float, str]]) -> None:
    """Sorted, so that it does not matter which slot holds which device."""
    if values:
        values.sort()
        node.traits[check][subject] = tuple(value for value, _ in values)
        below_best = [place for value, place in values if value < values[-1][0]]
        node.places[check, subject] = "at " + ", ".join(below_best or [place for _, place in values])


def _is_lasting(mount: Facts) -> bool:
    if mount["mount"] in ("/", "/dev/shm"):
        return True
    return not mount["mount"].startswith(_PASSING_FOLDERS) and mount["fstype"] not in ("overlay", "squashfs")

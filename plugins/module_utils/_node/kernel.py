"""The kernel, the modules and devices that it runs, and the operating system and firmware around it."""

import re
from typing import Dict, List, Optional

from .fabric import read_bonds, read_ipoib
from .sysroot import Facts, Sysroot, Unreadable, leading_number

_DMI = "/sys/class/dmi/id"
# Those that jobs need and that stay loaded. mlx_compat comes with NVIDIA's OFED, whose version mlx5_core then has.
_MODULES = (
    "nvidia_uvm",
    "lustre",
    "mlx5_core",
    "mlx_compat",
    "ib_uverbs",
    "nvidia_peermem",
    "nv_peer_mem",
    "nvidia_fs",
    "gdrdrv",
)
_NVME = "/sys/class/nvme"


def read_kernel(root: Sysroot) -> Facts:
    """Read the subset kernel."""
    return {
        "release": root.attempt("kernel.release", _release, root),
        "hostname": root.text("/proc/sys/kernel/hostname"),
        "command_line": root.attempt("kernel.command_line", root.need, "/proc/cmdline"),
        "os": root.attempt("kernel.os", _operating_system, root),
        "bios": root.attempt("kernel.bios", _bios, root),
        "product": root.attempt("kernel.product", _product, root),
        "uptime_seconds": uptime_seconds(root),
        "boot_id": root.text("/proc/sys/kernel/random/boot_id"),
        "load": _load(root),
        "tainted": root.integer("/proc/sys/kernel/tainted"),
        "clocksource": root.text("/sys/devices/system/clocksource/clocksource0/current_clocksource"),
        "modules": _modules(root),
        "raid": root.attempt("kernel.raid", _read_raid, root),
        "nvme": _read_nvme(root),
        "bonds": read_bonds(root),
        "ipoib": read_ipoib(root),
    }


def uptime_seconds(root: Sysroot) -> Optional[float]:
    """Return the time since the machine started, if it tells."""
    return leading_number(root.text("/proc/uptime"))


def _load(root: Sysroot) -> Optional[List[float]]:
    """Over 1, 5 and 15 minutes."""
    words = (root.text("/proc/loadavg") or "").split()
    return list(map(float, words[:3])) or None


def _modules(root: Sysroot) -> Optional[Dict[str, Optional[str]]]:
    """The version of each that is loaded. One that came with the kernel has none."""
    loaded = root.names("/sys/module")
    if not loaded:
        return None
    versions = {name: root.text(f"/sys/module/{name}/version") for name in _MODULES if name in loaded}
    if root.text("/sys/module/nvidia/initstate") == "live":
        versions["nvidia"] = root.text("/sys/module/nvidia/version")
    lustre_version = root.text("/sys/fs/lustre/version")
    if lustre_version:
        versions["lustre"] = lustre_version
    return versions


def _release(root: Sysroot) -> str:
    return root.text("/proc/sys/kernel/osrelease") or root.need("/proc/version").split()[2]


def _operating_system(root: Sysroot) -> Facts:
    path = "/etc/os-release"
    if not root.exists(path) and root.text("/usr/lib/os-release"):
        path = "/usr/lib/os-release"
    values = {}
    for line in root.need(path).splitlines():
        key, _, value = line.partition("=")
        values[key] = value.strip().strip("\"'")
    return {"id": values.get("ID"), "version": values.get("VERSION_ID"), "name": values.get("PRETTY_NAME")}


def _bios(root: Sysroot) -> Facts:
    return _dmi(root, vendor="bios_vendor", version="bios_version", date="bios_date")


def _product(root: Sysroot) -> Facts:
    model = root.text("/proc/device-tree/model")
    if model and not root.exists(_DMI):
        return {"vendor": None, "name": model.rstrip("\0")}
    return _dmi(root, vendor="sys_vendor", name="product_name")


def _dmi(root: Sysroot, **file_names: str) -> Facts:
    values = {key: root.text(f"{_DMI}/{name}") for key, name in file_names.items()}
    if not any(values.values()):
        raise Unreadable(f"{_DMI} does not tell")
    return values


def _read_raid(root: Sysroot) -> Optional[List[Facts]]:
    """List the software RAID arrays."""
    text = root.text("/proc/mdstat")
    if not text:
        return None
    arrays = []
    # Each has a paragraph such as "md0 : active raid1 sdb1[1](F) sda1[0] ... [2/1] [U_]".
    for paragraph in re.split(r"\n(?=md)", "\n" + text)[1:]:
        name, _, state = paragraph.split()[:3]
        if state == "inactive" and "external:" in paragraph:  # A container of firmware RAID is never active.
            continue
        counts = re.search(r"\[(\d+)/(\d+)\]", paragraph)
        missing_disks = paragraph.count("(F)")
        if counts:
            missing_disks = int(counts.group(1)) - int(counts.group(2))
        rebuilding = "recovery" in paragraph
        arrays.append({"name": name, "state": state, "missing_disks": missing_disks, "rebuilding": rebuilding})
    return arrays


def _read_nvme(root: Sysroot) -> Optional[Dict[str, Optional[str]]]:
    """Return each NVMe controller's state, such as live or dead."""
    return {name: root.text(f"{_NVME}/{name}/state") for name in root.names(_NVME)} or None

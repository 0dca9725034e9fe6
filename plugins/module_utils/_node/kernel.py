"""The kernel, and the operating system and firmware around it."""

from typing import Optional

from .sysroot import Facts, Sysroot, Unreadable


def read_kernel(root: Sysroot) -> Facts:
    return {
        "release": root.attempt("kernel.release", _release),
        "hostname": root.text("/proc/sys/kernel/hostname"),
        "command_line": root.attempt("kernel.command_line", lambda root: root.need("/proc/cmdline")),
        "os": root.attempt("kernel.os", _operating_system),
        "bios": root.attempt(
            "kernel.bios", lambda root: _dmi(root, vendor="bios_vendor", version="bios_version", date="bios_date")
        ),
        "product": root.attempt("kernel.product", _product),
    }


def _release(root: Sysroot) -> str:
    return root.text("/proc/sys/kernel/osrelease") or root.need("/proc/version").split()[2]


def _operating_system(root: Sysroot) -> Facts:
    text = root.text("/usr/lib/os-release") if not root.exists("/etc/os-release") else None
    pairs = (line.partition("=") for line in (text or root.need("/etc/os-release")).splitlines())
    values = {key: value.strip().strip("\"'") for key, _, value in pairs}
    return {"id": values.get("ID"), "version": values.get("VERSION_ID"), "name": values.get("PRETTY_NAME")}


def _product(root: Sysroot) -> Facts:
    model: Optional[str] = root.text("/proc/device-tree/model")
    if model and not root.exists("/sys/class/dmi/id"):
        return {"vendor": None, "name": model.rstrip("\0")}
    return _dmi(root, vendor="sys_vendor", name="product_name")


def _dmi(root: Sysroot, **files: str) -> Facts:
    values = {key: root.text(f"/sys/class/dmi/id/{name}") for key, name in files.items()}
    if not any(values.values()):
        raise Unreadable("/sys/class/dmi/id does not tell")
    return values

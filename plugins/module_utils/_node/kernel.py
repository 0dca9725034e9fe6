"""The kernel, and the operating system and firmware around it."""

from .sysroot import Facts, Sysroot, Unreadable

_DMI = "/sys/class/dmi/id"


def read_kernel(root: Sysroot) -> Facts:
    """Read the subset kernel."""
    return {
        "release": root.attempt("kernel.release", _release, root),
        "hostname": root.text("/proc/sys/kernel/hostname"),
        "command_line": root.attempt("kernel.command_line", root.need, "/proc/cmdline"),
        "os": root.attempt("kernel.os", _operating_system, root),
        "bios": root.attempt("kernel.bios", _bios, root),
        "product": root.attempt("kernel.product", _product, root),
    }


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

"""What is compared between peers, and between one census and the next.

A new comparison is a row in CHECKS, and a line in traits.py that gives a node its value.
"""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ....module_utils._node.site import MISSING, NO_ANSWER
from ..._common.units import GIB
from ..model import Finding, Node
from .memory_sizes import is_less
from .written_values import frequency, gib, list_of, number, one_of, text, whole_number

# The values of the check "mount".
MOUNTED = "mounted"
AUTOMOUNTED = "automounted"
NOT_MOUNTED = "missing"

NO_DRIVER = "none"
NETWORK_FILE_SYSTEMS = ("nfs", "lustre", "gpfs", "beegfs", "ceph", "cifs", "smb", "panfs", "wekafs", "fuse.gluster")
_SLOW_CLOCKS = ("hpet", "acpi_pm", "jiffies", "refined-jiffies")

_Comparison = Callable[[Any, Any], bool]  # of a node's value and another


@dataclass(frozen=True)
class Check:
    """How one trait is compared and shown."""

    label: str  # {} stands for the subject
    severity: str = "warning"
    is_worse: _Comparison | None = None  # whether a value is plainly worse, which is then of that severity
    is_odd: _Comparison | None = operator.ne  # whether it is worth a warning just for being unusual
    show: Callable[[Any], str] = str
    parse: Callable[[Any], Any] = text
    absent: Any = None  # the value of a node that lacks the subject; None if it then has no say
    explains: Sequence[str] = ()  # checks that are bound to differ when this one does
    is_setting: bool = False  # whether nodes with other memory or GPUs should still agree on it
    is_memory_size: bool = False  # whether values that are much the same count as equal

    def name(self, subject: str) -> str:
        """The label, with the subject filled in."""
        return self.label.format(subject)

    @property
    def mild_severity(self) -> str:
        """The severity of a difference that may be meant."""
        return "info" if self.severity == "info" else "warning"


def _count(label: str, severity: str = "warning", **more: Any) -> Check:
    """A check of which more is better."""
    return replace(Check(label, severity, is_worse=operator.lt, is_odd=None, parse=whole_number), **more)


def _rates(label: str, template: str) -> Check:
    """A check of several devices' widths or speeds."""
    return Check(label, is_worse=_any_lower, is_odd=None, show=_show_tally(template), parse=list_of(number))


def _only(*bad_values: str) -> _Comparison:
    """These values are worse than any other."""
    return lambda value, other: value in bad_values and other not in bad_values


def _any_lower(values: Sequence[float], usual: Sequence[float]) -> bool:
    """Both are in rising order. A device that is missing or extra does not count here."""
    best_values = values[-len(usual) :]
    return any(map(operator.lt, best_values, usual))


def _any_unusual(values: Sequence[str], usual: Sequence[str]) -> bool:
    return not set(values) <= set(usual)


def _is_mount_missing(value: str, usual: str) -> bool:
    return value == NOT_MOUNTED and usual == MOUNTED


def _is_local_for_network(fstype: str, other: str) -> bool:
    return other.startswith(NETWORK_FILE_SYSTEMS) and not fstype.startswith(NETWORK_FILE_SYSTEMS)


def _lacks_gpu_driver(drivers: str, other: str) -> bool:
    return NO_DRIVER in drivers.split(" + ") and NO_DRIVER not in other.split(" + ")


def _saves_power(governors: str, other: str) -> bool:
    return "powersave" in governors and other == "performance"


def _has_lower_limit(limits: str, other: str) -> bool:
    """Each starts with its lowest limit, as in "1.2 GHz to 3 GHz"."""
    return _gigahertz(limits) < _gigahertz(other)


def _gigahertz(limits: str) -> float:
    return number(limits.partition(" GHz")[0])


def is_slow_clock(clocksource: str, other: str = "tsc") -> bool:
    """Whether reading the time takes a system call with this clock, and not with the other."""
    return clocksource in _SLOW_CLOCKS and other not in _SLOW_CLOCKS


def _show_smt(threads: int) -> str:
    if threads == 1:
        return "off"
    return f"{threads} threads a core"


def _show_gib(byte_count: int) -> str:
    return f"{byte_count / GIB:,.1f} GiB"


def _show_tally(template: str) -> Callable[[Sequence[float]], str]:
    """Shows one value as "x16", and several as "1 at x8, 7 at x16"."""

    def show(values: Sequence[float]) -> str:
        if len(values) == 1:
            return template.format(values[0])
        return ", ".join(f"{count} at {template.format(value)}" for value, count in Counter(values).items())

    return show


_ON_OR_OFF = one_of("on", "off")

CHECKS = {
    # Hardware, which only a node's peers share.
    "sockets": _count("Sockets", "critical", explains=("cores", "logical_cpus", "numa_nodes")),
    "cores": _count("Cores", "critical", explains=("logical_cpus",)),
    "logical_cpus": _count("Online CPUs"),
    "numa_nodes": Check("NUMA nodes", parse=whole_number),
    "memory": _count(
        "Memory",
        "critical",
        is_worse=is_less,
        show=_show_gib,
        parse=gib,
        is_memory_size=True,
        explains=("numa_memory",),
    ),
    "numa_memory": Check("Memory of the NUMA nodes", is_worse=_only("uneven"), parse=one_of("even", "uneven")),
    "huge_pages": Check("Huge pages of {}", "info", parse=whole_number),
    "swap": Check("Swap", parse=_ON_OR_OFF),
    "gpus": _count("GPUs", "critical"),
    "pci_devices": _count("{} devices on PCI", "critical", absent=0),
    "pcie_width": _rates("PCIe link width of {}", "x{:g}"),
    "pcie_speed": _rates("PCIe link speed of {}", "{:g} GT/s"),
    "active_ports": _count("Active {} ports", "critical", absent=0, explains=("ipoib",)),
    "port_speed": _rates("{} port speed", "{:g} Gb/s"),
    "port_firmware": Check("{} firmware", is_odd=_any_unusual, show=", ".join, parse=list_of(text)),
    "port_mtu": _count("Largest {} MTU", is_odd=operator.ne),
    "partition_keys": Check("InfiniBand partition keys"),
    "nvlinks": _count("Active NVLinks"),
    "gpu_power_limit": _count("Lowest power limit of a GPU, in watts"),
    "power_limit": _count("Lowest power limit of a CPU, in watts"),
    "ipoib": _count("IPoIB interfaces that are up"),
    "ipoib_mode": Check("IPoIB mode"),
    "module": Check(
        "Kernel module {}",
        is_worse=_only("not loaded"),
        is_odd=None,
        parse=one_of("loaded", "not loaded"),
        absent="not loaded",
    ),
    # Settings, which a node's whole family shares.
    "cpu_model": Check(
        "CPU model", explains=("cores", "logical_cpus", "microcode", "frequency_limit", "instructions"), is_setting=True
    ),
    "smt": Check("SMT", show=_show_smt, parse=whole_number, explains=("logical_cpus",), is_setting=True),
    "mount": Check(
        "Mount {}",
        "critical",
        _is_mount_missing,
        is_odd=None,
        parse=one_of(MOUNTED, NOT_MOUNTED),
        absent=NOT_MOUNTED,
        is_setting=True,
    ),
    "mount_access": Check(
        "Access to {}", "critical", _only("read-only"), parse=one_of("read-write", "read-only"), is_setting=True
    ),
    "mount_type": Check("File system of {}", "critical", _is_local_for_network, is_setting=True),
    "mount_source": Check("Source of {}", is_setting=True),
    "product": Check("Product", explains=("bios",), is_setting=True),
    "kernel": Check("Kernel", is_setting=True),
    "os": Check("OS", is_setting=True),
    "bios": Check("BIOS", is_setting=True),
    "microcode": Check("Microcode", is_setting=True),
    "instructions": Check("Instruction set {}", parse=_ON_OR_OFF, absent="off", is_setting=True),
    "cpufreq_driver": Check("cpufreq driver", is_setting=True),
    "governor": Check("Governor", is_worse=_saves_power, is_setting=True),
    "frequency_limit": Check("Frequency limit", is_worse=_has_lower_limit, parse=frequency, is_setting=True),
    "boost": Check(
        "Turbo boost", is_worse=_only("off"), parse=_ON_OR_OFF, explains=("frequency_limit",), is_setting=True
    ),
    "boot_parameter": Check("Boot parameter {}", absent="not set", is_setting=True),
    "transparent_huge_pages": Check("Transparent huge pages", is_setting=True),
    "clocksource": Check("Clocksource", is_worse=is_slow_clock, is_setting=True),
    "gpu_driver": Check("GPU driver", "critical", _lacks_gpu_driver, explains=("module",), is_setting=True),
    "module_version": Check("Version of {}", is_setting=True),
    "site": Check("{}", is_worse=_only(MISSING, NO_ANSWER), is_setting=True),
}


def explained_by(names: Iterable[str]) -> set[str]:
    """The checks that need no report of their own on a node that differs in these."""
    return {explained for name in names for explained in CHECKS[name].explains}


def difference(
    node: Node, check_name: str, subject: str, value: Any, severity: str, others: str, other: Any
) -> Finding:
    """Make the finding that a node has one value where `others` have another."""
    check = CHECKS[check_name]
    message = f"{check.name(subject)}: {check.show(value)} ({others}: {check.show(other)})"
    location = node.locations.get((check_name, subject), "")
    amount, basis = _shortfall(check, value, other), "expected" if others == "expected" else "drift"
    return Finding(severity, "drift", check_name, subject, message, node.host, location, amount, basis=basis)


def _shortfall(check: Check, value: Any, other: Any) -> float | str:
    if not check.is_worse or isinstance(value, str):
        return check.show(value)
    if isinstance(value, tuple):
        return float(abs(sum(other) - sum(value)))
    return float(abs(other - value))

"""What is compared between peers, and between one census and the next."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from .memory_sizes import is_less

MOUNTED, AUTOMOUNTED, MISSING = "mounted", "automounted", "missing"


@dataclass(frozen=True)
class Check:
    label: str  # {} stands for the subject
    severity: str = "warning"
    is_worse: Callable[[Any, Any], bool] = operator.ne  # of a node's value and the usual one
    show: Callable[[Any], str] = str
    absent: Any = None  # the value of a node that lacks the subject; None if it then has no say
    explains: Sequence[str] = ()  # checks that are bound to differ when this one does
    is_setting: bool = False  # whether nodes with other memory or GPUs should still agree on it

    def name(self, subject: str) -> str:
        return self.label.format(subject)


def _any_lower(values: Sequence[float], usual: Sequence[float]) -> bool:
    """Both rise. A device that is missing or extra does not count here."""
    return any(map(operator.lt, values[-len(usual) :], usual))


def _tally(form: str) -> Callable[[Sequence[float]], str]:
    def show(values: Sequence[float]) -> str:
        runs = [(form.format(value), len(list(same))) for value, same in groupby(values)]
        return ", ".join(text if len(values) == 1 else f"{count} at {text}" for text, count in runs)

    return show


def _setting(label: str, severity: str = "warning", **more: Any) -> Check:
    return Check(label, severity, is_setting=True, **more)


CHECKS = {
    "cpu_model": _setting(
        "CPU model", explains=("cores", "logical_cpus", "microcode", "frequency_limit", "instructions")
    ),
    "sockets": Check("Sockets", "critical", explains=("cores", "logical_cpus", "numa_nodes")),
    "cores": Check("Cores", "critical", explains=("logical_cpus",)),
    "smt": _setting("SMT", show=lambda n: "off" if n == 1 else f"{n} threads a core", explains=("logical_cpus",)),
    "logical_cpus": Check("Online CPUs"),
    "numa_nodes": Check("NUMA nodes"),
    "memory": Check("Memory", "critical", is_less, lambda size: f"{size / 2**30:,.1f} GiB"),
    "gpus": Check("GPUs", "critical", operator.lt),
    "pci_devices": Check("{} devices on PCI", "critical", operator.lt, absent=0),
    "pcie_width": Check("PCIe link width of {}", "warning", _any_lower, _tally("x{}")),
    "pcie_speed": Check("PCIe link speed of {}", "warning", _any_lower, _tally("{:g} GT/s")),
    "active_ports": Check("Active {} ports", "critical", operator.lt, absent=0),
    "port_speed": Check("{} port speed", "warning", _any_lower, _tally("{:g} Gb/s")),
    "port_firmware": Check("{} firmware", "warning", lambda own, usual: not set(own) <= set(usual), ", ".join),
    "port_mtu": Check("Largest {} MTU"),
    "mount": _setting("Mount {}", "critical", is_worse=lambda *pair: pair == (MISSING, MOUNTED), absent=MISSING),
    "mount_access": _setting("Access to {}"),
    "product": _setting("Product", explains=("bios",)),
    "kernel": _setting("Kernel"),
    "os": _setting("OS"),
    "bios": _setting("BIOS"),
    "microcode": _setting("Microcode"),
    "instructions": _setting("Instruction set {}", absent="off"),
    "cpufreq_driver": _setting("cpufreq driver"),
    "governor": _setting("Governor"),
    "frequency_limit": _setting("Frequency limit"),
    "boost": _setting("Turbo boost", explains=("frequency_limit",)),
    "boot_parameter": _setting("Boot parameter {}", absent="not set"),
    "transparent_huge_pages": _setting("Transparent huge pages"),
    "huge_pages": Check("Huge pages of {}", "info"),
    "swap": Check("Swap"),
    "gpu_driver": _setting("GPU driver"),
}

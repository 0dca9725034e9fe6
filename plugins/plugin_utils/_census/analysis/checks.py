"""What is compared between peers, and between one census and the next.

A new comparison is a row in CHECKS, and a line in traits.py or device_traits.py that gives a node its value.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from .memory_sizes import is_less

# The values of the check "mount".
MOUNTED = "mounted"
AUTOMOUNTED = "automounted"
NOT_MOUNTED = "missing"


@dataclass(frozen=True)
class Check:
    """How one trait is compared and shown."""

    label: str  # {} stands for the subject
    severity: str = "warning"
    is_worse: Callable[[Any, Any], bool] = operator.ne  # of a node's value and the usual one
    show: Callable[[Any], str] = str
    absent: Any = None  # the value of a node that lacks the subject; None if it then has no say
    explains: Sequence[str] = ()  # checks that are bound to differ when this one does
    is_setting: bool = False  # whether nodes with other memory or GPUs should still agree on it
    is_memory_size: bool = False  # whether values that are much the same count as equal

    def name(self, subject: str) -> str:
        """The label, with the subject filled in."""
        return self.label.format(subject)


def _any_lower(values: Sequence[float], usual: Sequence[float]) -> bool:
    """Both are in rising order. A device that is missing or extra does not count here."""
    best_values = values[-len(usual) :]
    return any(map(operator.lt, best_values, usual))


def _any_unusual(values: Sequence[str], usual: Sequence[str]) -> bool:
    return not set(values) <= set(usual)


def _is_mount_missing(value: str, usual: str) -> bool:
    return value == NOT_MOUNTED and usual == MOUNTED


def _show_smt(threads: int) -> str:
    if threads == 1:
        return "off"
    return f"{threads} threads a core"


def _show_gib(byte_count: int) -> str:
    return f"{byte_count / 2**30:,.1f} GiB"


def _show_tally(template: str) -> Callable[[Sequence[float]], str]:
    """Shows one value as "x16", and several as "1 at x8, 7 at x16"."""

    def show(values: Sequence[float]) -> str:
        if len(values) == 1:
            return template.format(values[0])
        parts = []
        for value, same in groupby(values):
            parts.append(f"{len(list(same))} at {template.format(value)}")
        return ", ".join(parts)

    return show


CHECKS = {
    # Hardware, which only a node's peers share.
    "sockets": Check("Sockets", "critical", explains=("cores", "logical_cpus", "numa_nodes")),
    "cores": Check("Cores", "critical", explains=("logical_cpus",)),
    "logical_cpus": Check("Online CPUs"),
    "numa_nodes": Check("NUMA nodes"),
    "memory": Check("Memory", "critical", is_worse=is_less, show=_show_gib, is_memory_size=True),
    "huge_pages": Check("Huge pages of {}", "info"),
    "swap": Check("Swap"),
    "gpus": Check("GPUs", "critical", is_worse=operator.lt),
    "pci_devices": Check("{} devices on PCI", "critical", is_worse=operator.lt, absent=0),
    "pcie_width": Check("PCIe link width of {}", is_worse=_any_lower, show=_show_tally("x{}")),
    "pcie_speed": Check("PCIe link speed of {}", is_worse=_any_lower, show=_show_tally("{:g} GT/s")),
    "active_ports": Check("Active {} ports", "critical", is_worse=operator.lt, absent=0),
    "port_speed": Check("{} port speed", is_worse=_any_lower, show=_show_tally("{:g} Gb/s")),
    "port_firmware": Check("{} firmware", is_worse=_any_unusual, show=", ".join),
    "port_mtu": Check("Largest {} MTU"),
    # Settings, which a node's whole family shares.
    "cpu_model": Check(
        "CPU model", explains=("cores", "logical_cpus", "microcode", "frequency_limit", "instructions"), is_setting=True
    ),
    "smt": Check("SMT", show=_show_smt, explains=("logical_cpus",), is_setting=True),
    "mount": Check("Mount {}", "critical", is_worse=_is_mount_missing, absent=NOT_MOUNTED, is_setting=True),
    "mount_access": Check("Access to {}", is_setting=True),
    "product": Check("Product", explains=("bios",), is_setting=True),
    "kernel": Check("Kernel", is_setting=True),
    "os": Check("OS", is_setting=True),
    "bios": Check("BIOS", is_setting=True),
    "microcode": Check("Microcode", is_setting=True),
    "instructions": Check("Instruction set {}", absent="off", is_setting=True),
    "cpufreq_driver": Check("cpufreq driver", is_setting=True),
    "governor": Check("Governor", is_setting=True),
    "frequency_limit": Check("Frequency limit", is_setting=True),
    "boost": Check("Turbo boost", explains=("frequency_limit",), is_setting=True),
    "boot_parameter": Check("Boot parameter {}", absent="not set", is_setting=True),
    "transparent_huge_pages": Check("Transparent huge pages", is_setting=True),
    "gpu_driver": Check("GPU driver", is_setting=True),
}


def explained_by(names: Iterable[str]) -> set[str]:
    """The checks that need no report of their own on a node that differs in these."""
    explained: set[str] = set()
    for name in names:
        explained.update(CHECKS[name].explains)
    return explained

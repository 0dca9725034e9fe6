"""What is wrong with a node, whatever its peers are like.

A new check is a function from the evidence to its symptoms, and a row in HEALTH_CHECKS. Where a comparison between
peers has the same name and subject, the two are one finding.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...model import FAILED, MISSING, UNREACHABLE, Finding
from . import devices, gpus, kernel_log, machine, mounts, scheduler, silence
from .evidence import Evidence, Symptom

# The signs of these can vanish with no repair, as when a log wraps.
LASTING = ("kernel_log", "tainted", "memory_errors", "gpu_errors", "pcie_errors", "dead_device", "nvme")


@dataclass(frozen=True)
class HealthCheck:
    """A function that finds symptoms, and the subsets of the facts without which it is blind."""

    find: Callable[[Evidence], Iterator[Symptom]]
    reads: tuple[str, ...] = ()


HEALTH_CHECKS = {
    MISSING: HealthCheck(silence.missing),
    UNREACHABLE: HealthCheck(silence.unreachable),
    FAILED: HealthCheck(silence.failed),
    "dead_mount": HealthCheck(mounts.dead_mounts, reads=("mounts",)),
    "full_mount": HealthCheck(mounts.full_mounts, reads=("mounts",)),
    "kernel_log": HealthCheck(kernel_log.events, reads=("kernel_log",)),
    "tainted": HealthCheck(kernel_log.taints, reads=("kernel",)),
    "memory_errors": HealthCheck(machine.memory_errors, reads=("memory", "memory.edac")),
    "free_memory": HealthCheck(machine.little_free_memory, reads=("memory",)),
    "empty_numa_node": HealthCheck(machine.empty_numa_nodes, reads=("cpu",)),
    "clocksource": HealthCheck(machine.slow_clock, reads=("kernel",)),
    "raid": HealthCheck(machine.degraded_raid, reads=("kernel", "kernel.raid")),
    "nvme": HealthCheck(machine.dead_nvme, reads=("kernel",)),
    "stray_load": HealthCheck(machine.stray_load, reads=("kernel",)),
    "bond": HealthCheck(devices.degraded_bonds, reads=("kernel",)),
    "card_driver": HealthCheck(devices.cards_without_driver, reads=("pci", "fabric")),
    "dead_device": HealthCheck(devices.dead_devices, reads=("pci",)),
    "pcie_width": HealthCheck(devices.narrow_links, reads=("pci",)),
    "pcie_speed": HealthCheck(devices.slow_links, reads=("pci",)),
    "gpu_driver": HealthCheck(devices.gpus_without_driver, reads=("gpus",)),
    "gpu_errors": HealthCheck(gpus.errors, reads=("gpus", "gpus.health")),
    "gpu_state": HealthCheck(gpus.state, reads=("gpus", "gpus.health")),
    "module": HealthCheck(gpus.missing_module, reads=("kernel",)),
    "pcie_errors": HealthCheck(devices.pcie_errors, reads=("pci",)),
    "clock": HealthCheck(machine.wrong_time),
    "cpu_speed": HealthCheck(machine.slowed_cpus, reads=("cpu",)),
    "site": HealthCheck(machine.failed_site_checks, reads=("site",)),
    "active_ports": HealthCheck(devices.fabric_down, reads=("fabric",)),
    "port_speed": HealthCheck(devices.slow_ports, reads=("fabric",)),
    "ipoib": HealthCheck(devices.ipoib_down, reads=("kernel", "fabric")),
    "below_scheduler": HealthCheck(scheduler.less_than_configured, reads=("cpu", "memory", "gpus")),
    "scheduler_config": HealthCheck(scheduler.wrongly_configured, reads=("cpu", "memory", "gpus")),
    "scheduler_state": HealthCheck(scheduler.out_of_service),
}


def diagnose(evidence: Evidence) -> list[Finding]:
    """Run every health check on one node."""
    host, boot_id = evidence.node.host, evidence.subset("kernel").get("boot_id")
    findings = []
    for name, check in HEALTH_CHECKS.items():
        for found in check.find(evidence):
            mark = f"{boot_id} {found.mark or found.amount}" if name in LASTING else ""
            said = (found.subject, found.message, host, found.detail, found.amount)
            findings.append(Finding(found.severity, "health", name, *said, mark=mark))
    return findings

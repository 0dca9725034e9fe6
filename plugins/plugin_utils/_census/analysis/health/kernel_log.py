"""What the kernel has logged since boot, and the marks that faults leave on it."""

from collections.abc import Iterator
from dataclasses import dataclass

from .....module_utils._node.log_signs import CRITICAL, HARMLESS, INFO, WARNING
from ...._common.formatting import counted, duration
from ...model import SEVERITIES, Facts, Node
from .evidence import Evidence, Symptom

DESCRIPTIONS = {
    "machine_check": "machine checks",
    "disk_io": "disk I/O errors",
    "read_only_remount": "a read-only remount",
    "gpu_lost": "a GPU that fell off the bus",
    "lockup": "CPU lockups",
    "edac": "EDAC memory errors",
    "xid": "NVIDIA Xid errors",
    "amd_gpu": "AMD GPU errors",
    "pcie_aer": "PCIe AER errors",
    "infiniband": "InfiniBand link faults",
    "network": "a network card that hung",
    "nfs": "NFS faults",
    "lustre": "Lustre faults",
    "hung_task": "hung tasks",
    "oom_kill": "OOM kills",
    "oops": "a kernel oops",
    "driver_start": "a driver that failed to start",
    "thermal": "thermal throttling",
    "nvlink": "NVLink faults",
    "nvidia": "faults of NVIDIA's driver",
    "iommu": "IOMMU faults",
    "slingshot": "Slingshot faults",
    "beegfs": "BeeGFS faults",
    "ceph": "Ceph faults",
    "gpfs": "GPFS faults",
}
# Time does not fix a critical event of these classes. It takes a restart, which also empties the log.
_LASTING = ("machine_check", "edac", "xid", "amd_gpu", "gpu_lost", "nvlink", "nvidia", "read_only_remount", "oops")
_MILDER = {CRITICAL: WARNING, WARNING: INFO, INFO: INFO}
# Bits of /proc/sys/kernel/tainted, which any user may read, and the class of log line that tells the same.
_TAINTS = ((7, "oops", "a kernel oops"), (5, "oops", "a bad page"), (4, "machine_check", "a machine check exception"))


@dataclass(frozen=True)
class _Event:
    """The lines of one class and severity."""

    severity: str
    count: int
    sample: str
    age_seconds: float | None = None


def add_log_counts(node: Node, facts: Facts) -> None:
    """Note what the log holds, so that the next census can tell a new event."""
    for name, fault in (facts.get("kernel_log") or {}).get("faults", {}).items():
        found = _events_of(fault)
        if found:
            node.counters["kernel_log", name] = sum(event.count for event in found)
            node.log_lines[name] = frozenset(event.sample for event in found)


def events(evidence: Evidence) -> Iterator[Symptom]:
    """Find the worst event of each class. An old one counts one severity less."""
    for name, fault in evidence.subset("kernel_log").get("faults", {}).items():
        symptoms = [_symptom(name, event, evidence.event_age) for event in _events_of(fault)]
        if symptoms:
            yield min(symptoms, key=lambda symptom: SEVERITIES.index(symptom.severity))


def taints(evidence: Evidence) -> Iterator[Symptom]:
    """Find the faults that the log does not show, because it is hidden or has moved on."""
    tainted = evidence.subset("kernel").get("tainted") or 0
    logged = evidence.subset("kernel_log").get("faults", {})
    for bit, name, description in _TAINTS:
        is_logged = name in logged and any(event.severity == CRITICAL for event in _events_of(logged[name]))
        if tainted >> bit & 1 and not is_logged:
            yield Symptom(CRITICAL, f"The kernel is tainted by {description}", description, f"tainted is {tainted}")


def _events_of(fault: Facts) -> list[_Event]:
    """List the events of one class, with the worst first."""
    found = []
    for severity, lines in fault["by_severity"].items():
        if severity != HARMLESS:
            found.append(_Event(severity, int(lines["count"]), lines["sample"], lines["age_seconds"]))
    return sorted(found, key=lambda event: SEVERITIES.index(event.severity))


def _symptom(name: str, event: _Event, event_age: float) -> Symptom:
    severity = event.severity
    when = ""
    if event.age_seconds is not None:
        when = f" {duration(event.age_seconds)} ago"
        is_lasting = severity == CRITICAL and name in _LASTING
        if 0 < event_age < event.age_seconds and not is_lasting:
            severity = _MILDER[severity]
    detail = f"{counted(event.count, 'line')}, the latest{when}: {event.sample}"
    return Symptom(
        severity, f"The kernel log has {DESCRIPTIONS.get(name, name)}", name, detail, event.count, event.sample
    )

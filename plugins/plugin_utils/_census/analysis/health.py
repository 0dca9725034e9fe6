"""What is wrong with a node, whatever its peers are like.

A new check is a function from the evidence to its symptoms, and a row in HEALTH_CHECKS.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..._common.formatting import counted, size
from ..model import FAILED, MISSING, UNREACHABLE, Facts, Finding, Node
from .memory_sizes import is_less

_NEARLY_FULL = 0.95
_FULL = 0.995
# The severity and the description of each class of line in the kernel log.
_KERNEL_FAULTS = {
    "machine_check": ("critical", "machine checks"),
    "disk_io": ("critical", "disk I/O errors"),
    "read_only_remount": ("critical", "a read-only remount"),
    "gpu_lost": ("critical", "a GPU that fell off the bus"),
    "lockup": ("critical", "CPU lockups"),
    "edac": ("warning", "EDAC memory errors"),
    "xid": ("warning", "NVIDIA Xid errors"),
    "pcie_aer": ("warning", "PCIe AER errors"),
    "infiniband": ("warning", "InfiniBand link faults"),
    "nfs": ("warning", "NFS faults"),
    "lustre": ("warning", "Lustre faults"),
    "hung_task": ("warning", "hung tasks"),
    "oom_kill": ("warning", "OOM kills"),
}


@dataclass(frozen=True)
class Evidence:
    """All that is known of one node. In the facts, a subset that could not be read is None or absent."""

    node: Node
    facts: Facts
    scheduler: Facts


@dataclass(frozen=True)
class Symptom:
    """What a check finds. Hosts that share a message are listed together, so a host's own figures go in `detail`."""

    severity: str
    message: str
    subject: str = ""
    detail: str = ""


@dataclass(frozen=True)
class HealthCheck:
    """A function that finds symptoms, and the subsets of the facts without which it is blind."""

    find: Callable[[Evidence], Iterator[Symptom]]
    reads: tuple[str, ...] = ()


def diagnose(evidence: Evidence) -> list[Finding]:
    """Run every health check on one node."""
    host = evidence.node.host
    findings = []
    for name, check in HEALTH_CHECKS.items():
        for symptom in check.find(evidence):
            finding = Finding(symptom.severity, "health", name, symptom.subject, symptom.message, host, symptom.detail)
            findings.append(finding)
    return findings


def _missing(evidence: Evidence) -> Iterator[Symptom]:
    if evidence.node.status == MISSING:
        message = "Missing from the census: a slice did not finish or was not merged"
        yield Symptom("critical", message, detail=evidence.node.reason)


def _unreachable(evidence: Evidence) -> Iterator[Symptom]:
    if evidence.node.status == UNREACHABLE:
        yield _silence("Unreachable", evidence)


def _failed(evidence: Evidence) -> Iterator[Symptom]:
    if evidence.node.status == FAILED:
        yield _silence("Gave no facts", evidence)


def _silence(message: str, evidence: Evidence) -> Symptom:
    state = evidence.scheduler.get("state")
    if state:
        message += f"; the scheduler has it as {state}"
    severity = "info" if state == "powered_down" else "warning"
    return Symptom(severity, message, detail=evidence.node.reason)


def _dead_mounts(evidence: Evidence) -> Iterator[Symptom]:
    for mount in evidence.facts.get("mounts") or []:
        if mount["responding"] is False:
            point = mount["mount"]
            yield Symptom("critical", f"Mount {point} is dead", point, f"{mount['source']}: {mount['error']}")


def _full_mounts(evidence: Evidence) -> Iterator[Symptom]:
    for mount in evidence.facts.get("mounts") or []:
        if not mount["read_only"]:
            yield from _lack_of_space(mount)
            yield from _lack_of_inodes(mount)


def _lack_of_space(mount: Facts) -> Iterator[Symptom]:
    if not mount["size_bytes"]:
        return
    available = mount["available_bytes"]
    # As df counts it: what is kept for root is neither used nor available.
    usable = mount["used_bytes"] + available
    if usable:
        detail = f"{size(available)} left of {size(mount['size_bytes'])}"
        yield from _fullness(mount["mount"], "space", 1 - available / usable, detail)


def _lack_of_inodes(mount: Facts) -> Iterator[Symptom]:
    total = mount["inodes"]
    if total:
        available = mount["inodes_available"]
        yield from _fullness(mount["mount"], "inodes", 1 - available / total, f"{available:,} left of {total:,}")


def _fullness(point: str, resource: str, used_share: float, detail: str) -> Iterator[Symptom]:
    if used_share >= _FULL:
        yield Symptom("critical", f"Mount {point} is full: it is out of {resource}", point, detail)
    elif used_share >= _NEARLY_FULL:
        message = f"Mount {point} is nearly full: over {_NEARLY_FULL:.0%} of its {resource}"
        yield Symptom("warning", message, point, detail)


def _kernel_faults(evidence: Evidence) -> Iterator[Symptom]:
    log = evidence.facts.get("kernel_log") or {}
    for name, fault in log.get("faults", {}).items():
        severity, description = _KERNEL_FAULTS.get(name, ("warning", name))
        detail = f"{counted(fault['count'], 'line')}, the latest: {fault['sample']}"
        yield Symptom(severity, f"The kernel log has {description}", name, detail)


def _memory_errors(evidence: Evidence) -> Iterator[Symptom]:
    memory = evidence.facts.get("memory") or {}
    edac = memory.get("edac") or {}
    for counter, severity in (("uncorrected", "critical"), ("corrected", "warning")):
        if edac.get(counter):
            yield Symptom(severity, f"EDAC counts {counter} memory errors", counter, counted(edac[counter], "error"))


def _below_scheduler(evidence: Evidence) -> Iterator[Symptom]:
    hardware = evidence.node.hardware
    # A scheduler may count hardware threads as cores, so only too few threads is sure to be a fault.
    for key, noun, present in (("cores", "CPUs", hardware.logical), ("gpus", "GPUs", hardware.gpus)):
        configured = evidence.scheduler.get(key) or 0
        if present is not None and present < configured:
            yield Symptom("critical", f"{noun}: {present}, but the scheduler is configured for {configured}", key)
    configured_bytes = evidence.scheduler.get("memory_bytes") or 0
    if hardware.memory_bytes and is_less(hardware.memory_bytes, configured_bytes):
        message = f"Less memory than the {size(configured_bytes)} that the scheduler is configured for"
        yield Symptom("critical", message, "memory", f"it has {size(hardware.memory_bytes)}")


HEALTH_CHECKS = {
    MISSING: HealthCheck(_missing),
    UNREACHABLE: HealthCheck(_unreachable),
    FAILED: HealthCheck(_failed),
    "dead_mount": HealthCheck(_dead_mounts, reads=("mounts", "mounts.space")),
    "full_mount": HealthCheck(_full_mounts, reads=("mounts", "mounts.space")),
    "kernel_log": HealthCheck(_kernel_faults, reads=("kernel_log",)),
    "memory_errors": HealthCheck(_memory_errors, reads=("memory", "memory.edac")),
    "below_scheduler": HealthCheck(_below_scheduler, reads=("cpu", "memory", "gpus")),
}

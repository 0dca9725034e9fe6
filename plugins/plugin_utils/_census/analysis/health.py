"""What is wrong with a node, whatever its peers are like."""

from collections.abc import Iterator

from ..._common.formatting import counted, size
from ..model import MISSING, REACHABLE, UNREACHABLE, Facts, Finding, Node
from .memory_sizes import is_less

_NEARLY_FULL, _FULL = 0.95, 0.995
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
# A severity, a check, a subject, a message and a detail.
_Symptom = tuple[str, str, str, str, str]


def diagnose(node: Node, facts: Facts, scheduler: Facts) -> list[Finding]:
    symptoms = [
        *_silence(node, scheduler),
        *(symptom for mount in facts.get("mounts") or [] for symptom in _mount(mount)),
        *_kernel_log((facts.get("kernel_log") or {}).get("faults", {})),
        *_memory_errors((facts.get("memory") or {}).get("edac") or {}),
        *_shortfall(node, scheduler),
    ]
    return [
        Finding(level, "health", check, on, message, node.host, more) for level, check, on, message, more in symptoms
    ]


def _silence(node: Node, scheduler: Facts) -> Iterator[_Symptom]:
    if node.status == MISSING:
        yield "critical", MISSING, "", "Missing from the census: a slice did not finish or was not merged", node.reason
    elif node.status != REACHABLE:
        state = scheduler.get("state")
        message = "Unreachable" if node.status == UNREACHABLE else "Gave no facts"
        message += f"; the scheduler has it as {state}" if state else ""
        yield "info" if state == "powered_down" else "warning", node.status, "", message, node.reason


def _mount(mount: Facts) -> Iterator[_Symptom]:
    point = mount["mount"]
    if mount["responding"] is False:
        yield "critical", "dead_mount", point, f"Mount {point} is dead", f"{mount['source']}: {mount['error']}"
    if mount["read_only"]:
        return
    # As df counts it: what is kept for root is neither used nor available.
    if mount["size_bytes"] and (usable := mount["used_bytes"] + mount["available_bytes"]):
        left = mount["available_bytes"]
        yield from _fullness(point, "space", 1 - left / usable, f"{size(left)} left of {size(mount['size_bytes'])}")
    if mount["inodes"]:
        left = mount["inodes_available"]
        yield from _fullness(point, "inodes", 1 - left / mount["inodes"], f"{left:,} left of {mount['inodes']:,}")


def _fullness(point: str, what: str, share: float, detail: str) -> Iterator[_Symptom]:
    if share >= _FULL:
        yield "critical", "full_mount", point, f"Mount {point} is full: it is out of {what}", detail
    elif share >= _NEARLY_FULL:
        yield (
            "warning",
            "full_mount",
            point,
            f"Mount {point} is nearly full: over {_NEARLY_FULL:.0%} of its {what}",
            detail,
        )


def _kernel_log(faults: Facts) -> Iterator[_Symptom]:
    for name, fault in faults.items():
        severity, label = _KERNEL_FAULTS.get(name, ("warning", name))
        detail = f"{counted(fault['count'], 'line')}, the latest: {fault['sample']}"
        yield severity, "kernel_log", name, f"The kernel log has {label}", detail


def _memory_errors(edac: Facts) -> Iterator[_Symptom]:
    for severity, kind in (("critical", "uncorrected"), ("warning", "corrected")):
        if edac.get(kind):
            yield severity, "memory_errors", kind, f"EDAC counts {kind} memory errors", counted(edac[kind], "error")


def _shortfall(node: Node, scheduler: Facts) -> Iterator[_Symptom]:
    hardware = node.hardware
    # A scheduler may count hardware threads as cores, so only too few of those is sure to be a fault.
    for key, noun, has in (("cores", "CPUs", hardware.logical), ("gpus", "GPUs", hardware.gpus)):
        if has is not None and has < (scheduler.get(key) or 0):
            message = f"{noun}: {has}, but the scheduler is configured for {scheduler[key]}"
            yield "critical", "below_scheduler", key, message, ""
    if hardware.memory_bytes and is_less(hardware.memory_bytes, scheduler.get("memory_bytes") or 0):
        message = f"Less memory than the {size(scheduler['memory_bytes'])} that the scheduler is configured for"
        yield "critical", "below_scheduler", "memory", message, f"it has {size(hardware.memory_bytes)}"

"""Faults of a node's memory, CPUs, clock, disks and mounts."""

from collections.abc import Iterator

from ...._common.formatting import counted, size
from ...model import Facts
from ..checks import is_slow_clock
from .evidence import Evidence, Symptom

_FREE_SHARE_WHEN_IDLE = 0.5
_FREE_SHARE_OTHERWISE = 0.1
_LEAST_STRAY_LOAD = 4
_NEARLY_FULL = 0.95
_FULL = 0.995


def memory_errors(evidence: Evidence) -> Iterator[Symptom]:
    """Find the errors that the memory controllers have counted."""
    for name, severity in (("uncorrected", "critical"), ("corrected", "warning")):
        count = evidence.node.counters.get(("memory_errors", name))
        if count:
            yield Symptom(severity, f"EDAC counts {name} memory errors", name, counted(count, "error"), count)
    # The kernel also retires a page that has had many corrected errors, so this is not sure to be critical.
    corrupted = evidence.subset("memory").get("corrupted_bytes")
    if corrupted:
        yield Symptom("warning", "The kernel has retired faulty memory pages", "retired", size(corrupted), corrupted)


def little_free_memory(evidence: Evidence) -> Iterator[Symptom]:
    """Find memory that is taken although no job runs, as by a leak or by files left in /dev/shm."""
    memory = evidence.subset("memory")
    state = evidence.node.configured.state
    available = memory.get("available_bytes")
    # A job may have started since the scheduler was asked. The load shows that.
    if available is None or state == "busy" or _loads(evidence)[0] >= 1:
        return
    usable = memory["total_bytes"]
    for pool in memory.get("huge_pages") or []:
        usable -= pool["size_bytes"] * (pool["total"] or 0)
    least_share = _FREE_SHARE_WHEN_IDLE if state == "idle" else _FREE_SHARE_OTHERWISE
    if available < least_share * usable:
        message = f"Less than {least_share:.0%} of the memory is available, with no sign of a job"
        yield Symptom("warning", message, detail=f"{size(available)} of {size(usable)}", amount=usable - available)


def stray_load(evidence: Evidence) -> Iterator[Symptom]:
    """Find processes that have kept an idle node busy for a quarter of an hour, or are stuck."""
    load = min(_loads(evidence))
    if evidence.node.configured.state == "idle" and load >= max(
        _LEAST_STRAY_LOAD, (evidence.node.hardware.logical or 0) / 4
    ):
        yield Symptom("warning", "The load is high, and the scheduler has it as idle", detail=f"{load:g}", amount=load)


def empty_numa_nodes(evidence: Evidence) -> Iterator[Symptom]:
    """Find CPUs that have no memory of their own. Memory without CPUs, such as a GPU's or CXL's, is normal."""
    numa_nodes = evidence.subset("cpu").get("numa") or []
    empty = [f"node{numa['node']}" for numa in numa_nodes if numa["cpus"] and not numa["memory_bytes"]]
    if empty:
        yield Symptom("warning", "A NUMA node has CPUs and no memory", detail=", ".join(empty), amount=len(empty))


def slow_clock(evidence: Evidence) -> Iterator[Symptom]:
    """Find a kernel that has fallen back from the CPU's own clock."""
    clocksource = evidence.subset("kernel").get("clocksource")
    if clocksource and is_slow_clock(clocksource):
        yield Symptom("warning", f"Clocksource: {clocksource}, which is slow to read")


def degraded_raid(evidence: Evidence) -> Iterator[Symptom]:
    """Find the software RAID arrays that lack a disk."""
    for array in evidence.subset("kernel").get("raid") or []:
        name = array["name"]
        if array["state"] == "broken":
            yield Symptom("critical", f"RAID array {name} has failed", name)
        elif array["state"] == "inactive":
            yield Symptom("warning", f"RAID array {name} did not start", name)
        elif array["missing_disks"]:
            detail = f"it lacks {counted(array['missing_disks'], 'disk')}"
            if array["rebuilding"]:
                detail += ", and is rebuilding"
            yield Symptom("warning", f"RAID array {name} is degraded", name, detail, array["missing_disks"])


def dead_nvme(evidence: Evidence) -> Iterator[Symptom]:
    """Find the NVMe controllers that the kernel has given up."""
    for name, state in (evidence.subset("kernel").get("nvme") or {}).items():
        if state == "dead":
            yield Symptom("critical", f"NVMe controller {name} is dead", name)


def _loads(evidence: Evidence) -> list[float]:
    return list(evidence.subset("kernel").get("load") or [0])


def dead_mounts(evidence: Evidence) -> Iterator[Symptom]:
    """Find the mounts that did not answer."""
    for mount in evidence.facts.get("mounts") or []:
        if mount["responding"] is False:
            point = mount["mount"]
            yield Symptom("critical", f"Mount {point} is dead", point, f"{mount['source']}: {mount['error']}")


def full_mounts(evidence: Evidence) -> Iterator[Symptom]:
    """Find the writable mounts that lack space or inodes."""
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

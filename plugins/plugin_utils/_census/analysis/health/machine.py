"""Faults of a node's memory, CPUs, clock and disks, and those that a site looks for itself."""

from collections.abc import Iterator

from .....module_utils._node.site import FAILED, NO_ANSWER
from ...._common.formatting import counted, duration, size
from ..checks import is_slow_clock
from .evidence import Evidence, Symptom

_FREE_SHARE_WHEN_IDLE = 0.5
_FREE_SHARE_OTHERWISE = 0.1
_LEAST_STRAY_LOAD = 4
_SKEW_SECONDS = 5
_REFUSED_SKEW_SECONDS = 300  # MUNGE and Kerberos refuse a clock that is further off.
_LOW_POWER_SHARE = 0.6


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
    if available is None or evidence.may_run_a_job:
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
    load = min(evidence.loads)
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


def wrong_time(evidence: Evidence) -> Iterator[Symptom]:
    """Find a clock whose time lies before the controller asked, or after it had the answer."""
    clock, saved_at = evidence.subset("clock"), evidence.node.collected_at
    if not (clock and saved_at):
        return
    for side, seconds in (("behind", clock["asked_at"] - clock["time"]), ("ahead of", clock["time"] - saved_at)):
        if seconds > _SKEW_SECONDS:
            severity = "critical" if seconds > _REFUSED_SKEW_SECONDS else "warning"
            yield Symptom(severity, f"The clock is {side} the controller's", detail=f"by at least {duration(seconds)}")


def slowed_cpus(evidence: Evidence) -> Iterator[Symptom]:
    """Find CPUs that stay at their lowest frequency although they should not, or that get far too little power."""
    frequency, power = (evidence.subset("cpu").get(key) or {} for key in ("frequency", "power_limit"))
    lowest = 1.05 * (frequency.get("hardware_min_mhz") or 0)
    is_wanted = (
        "performance" in frequency.get("governors", ()) or evidence.loads[0] >= (evidence.node.hardware.cores or 1) / 2
    )
    speeds = [frequency.get("max_mhz"), frequency.get("fastest_now_mhz") if is_wanted else None]
    if (frequency.get("hardware_max_mhz") or 0) > 1.2 * lowest and any(speed and speed <= lowest for speed in speeds):
        yield Symptom(
            "warning", "The CPUs stay at their lowest frequency", "frequency", f"{frequency['hardware_min_mhz']} MHz"
        )
    if power and power["watts"] < _LOW_POWER_SHARE * power["rated_watts"]:
        yield Symptom("warning", "A CPU's power is capped", "power", f"{power['watts']} of {power['rated_watts']} W")


def failed_site_checks(evidence: Evidence) -> Iterator[Symptom]:
    """Find the site's own checks that miss their expectation, and those without one that plainly fail."""
    checks = evidence.subset("site_checks")
    for name, value in evidence.subset("site").items():
        if name in checks and not checks[name]["passed"]:
            yield Symptom(checks[name]["severity"], f"{name}: not as expected", name, value)
        elif name not in checks and (value == NO_ANSWER or (value or "").startswith(f"{FAILED} ")):
            yield Symptom("warning", f"{name}: {value}", name)

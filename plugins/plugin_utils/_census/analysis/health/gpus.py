"""Faults that the GPUs' own tools and counters show."""

from collections.abc import Iterator

from ...._common.formatting import counted
from ...model import Facts
from .evidence import Evidence, Symptom

_VENDORS = {"nvidia-smi": "10de", "amd-smi": "1002"}
_STARTING_SECONDS = 600  # The fabric manager may take so long after a boot.
_MANY_REMAPPED_ROWS = 8
_MANY_CORRECTED = 1000
_LEAST_LINKS_OF_A_BOARD = 6  # Cards with fewer are joined by bridges, which only some of them may have.


def errors(evidence: Evidence) -> Iterator[Symptom]:
    """Find memory errors, and GPUs that ask for a reset or a replacement."""
    gpus = _answers(evidence)
    counts = {gpu["address"]: gpu["uncorrected"] for gpu in gpus if gpu["uncorrected"]} or _ras(evidence, "uncorrected")
    if counts:
        detail = ", ".join(f"{count:,} at {address}" for address, count in counts.items())
        yield Symptom("critical", "A GPU counts uncorrected errors", "uncorrected", detail, sum(counts.values()))
    yield from _found(gpus, "beyond_repair", "critical", "A GPU's memory is beyond repair")
    yield from _found(gpus, "needs_reset", "critical", "A GPU needs a reset")
    yield from _found(gpus, "link_errors", "warning", "A GPU counts errors on its links to the others")
    worn = [gpu for gpu in gpus if gpu.get("remapped_rows", 0) >= _MANY_REMAPPED_ROWS]
    yield from _found(worn, "remapped_rows", "warning", "A GPU has remapped many rows of its memory")
    corrected = sum(_ras(evidence, "corrected").values())
    if corrected >= _MANY_CORRECTED:
        yield Symptom(
            "warning", "A GPU counts many corrected errors", "corrected", counted(corrected, "error"), corrected
        )


def state(evidence: Evidence) -> Iterator[Symptom]:
    """Find a tool that gets no answer, a fabric or links that are not up, and GPUs that are slowed."""
    health, gpus = evidence.subset("gpu_health"), _answers(evidence)
    has_such_gpus = any(
        gpu["vendor_id"] == _VENDORS.get(health.get("tool", "")) for gpu in evidence.facts.get("gpus") or []
    )
    if health.get("fault") and has_such_gpus:
        may_be_busy = health["fault"].startswith("no answer") and evidence.may_run_a_job
        yield Symptom("warning" if may_be_busy else "critical", f"{health['tool']} fails", "tool", health["fault"])
    driven = [
        gpu
        for gpu in evidence.facts.get("gpus") or []
        if gpu["vendor_id"] == "10de" and "vfio" not in str(gpu.get("driver"))
    ]
    if health.get("sees_all") and not health["fault"] and len(gpus) < len(driven):
        yield Symptom("critical", f"nvidia-smi lists {len(gpus)} of {len(driven)} GPUs", "tool")
    is_starting = (evidence.subset("kernel").get("uptime_seconds") or _STARTING_SECONDS) < _STARTING_SECONDS
    yield from _found(
        gpus, "fabric_fault", "info" if is_starting else "critical", "A GPU has not joined its NVLink fabric"
    )
    yield from _found(gpus, "slowdowns", "warning", "A GPU is slowed for its heat or its power supply")
    linked = [gpu for gpu in gpus if gpu.get("links") is not None and not gpu["is_partitioned"]]
    most = max((gpu["links"] for gpu in linked), default=0)
    lacking = [f"{gpu['links']} of {most} at {gpu['address']}" for gpu in linked if gpu["links"] < most]
    if lacking and most >= _LEAST_LINKS_OF_A_BOARD:
        has_none = any(not gpu["links"] for gpu in linked) and most <= 2 * _LEAST_LINKS_OF_A_BOARD
        yield Symptom(
            "warning" if has_none else "critical", "A GPU has NVLinks down", "links", ", ".join(lacking), len(lacking)
        )


def missing_module(evidence: Evidence) -> Iterator[Symptom]:
    """Find NVIDIA's driver without the module that CUDA needs, which a job in a container cannot load."""
    modules = evidence.subset("kernel").get("modules") or {}
    if "nvidia" in modules and "nvidia_uvm" not in modules:
        yield Symptom("warning", "Kernel module nvidia_uvm: not loaded", "nvidia_uvm")


def _answers(evidence: Evidence) -> list[Facts]:
    return list(evidence.subset("gpu_health").get("gpus") or [])


def _ras(evidence: Evidence, kind: str) -> dict[str, int]:
    gpus = evidence.facts.get("gpus") or []
    return {gpu["address"]: gpu["ras"][kind] for gpu in gpus if gpu.get("ras") and gpu["ras"][kind]}


def _found(gpus: list[Facts], key: str, severity: str, message: str) -> Iterator[Symptom]:
    details = []
    for gpu in gpus:
        if value := gpu.get(key):
            details.append(f"{gpu['address']}: {', '.join(value) if isinstance(value, list) else value}")
    if details:
        yield Symptom(severity, message, key, "; ".join(details), len(details))

"""Mounts that are dead or full. Those of a user, a job or a container are no fault of the node."""

from collections.abc import Iterator
from dataclasses import replace

from ...._common.formatting import size
from ...model import Facts
from ..checks import NETWORK_FILE_SYSTEMS
from ..traits import is_brought_along, is_permanent
from .evidence import Evidence, Symptom

NEARLY_FULL = "is nearly full"
_NEARLY_FULL = 0.95
_FULL = 0.995
_SYSTEM_MOUNTS = ("/", "/var", "/var/log", "/var/spool")
_WAYS_TO_TMP = (("/tmp",), ("/var/tmp", "/var"))  # the mounts that may hold what any user can write


def dead_mounts(evidence: Evidence) -> Iterator[Symptom]:
    """Find the mounts that did not answer."""
    for mount in evidence.facts.get("mounts") or []:
        if mount["responding"] is False:
            point = mount["mount"]
            yield Symptom(
                "info" if is_brought_along(mount) else "critical",
                f"Mount {point} is dead",
                point,
                f"{mount['source']}: {mount['error']}",
            )


def full_mounts(evidence: Evidence) -> Iterator[Symptom]:
    """Find the writable mounts that lack space or inodes."""
    for mount in evidence.facts.get("mounts") or []:
        if is_permanent(mount) and not mount["read_only"]:
            for symptom in (*_lack_of_space(mount), *_lack_of_inodes(mount)):
                yield symptom if _is_the_nodes_fault(mount, evidence) else replace(symptom, severity="warning")


def _is_the_nodes_fault(mount: Facts, evidence: Evidence) -> bool:
    """Say whether a full mount is neither a server's, nor one that a running job may have filled."""
    point = mount["mount"]
    if mount["fstype"].startswith(NETWORK_FILE_SYSTEMS) and point != "/":
        return False
    points = {each["mount"] for each in evidence.facts["mounts"]}
    holds_tmp = any(point == next(filter(points.__contains__, chain), "/") for chain in _WAYS_TO_TMP)
    if point in _SYSTEM_MOUNTS and not holds_tmp:
        return True
    return not evidence.may_run_a_job and (point == "/" or mount["fstype"] != "tmpfs")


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
        message = f"Mount {point} {NEARLY_FULL}: over {_NEARLY_FULL:.0%} of its {resource}"
        yield Symptom("warning", message, point, detail)

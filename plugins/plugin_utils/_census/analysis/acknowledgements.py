"""Marks the findings that somebody has acknowledged, for as long as they are no worse than they were then."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from ..._common.formatting import instant
from ..._common.grouping import grouped
from ..model import SEVERITIES, Acknowledgement, Finding
from .counters import COUNTED

_COUNTING_CHECKS = (*COUNTED, "kernel_log", "free_memory", "stray_load", "pcie_errors")  # These creep up on any node.
_COUNT_GROWTH = 2
_SHORTFALL_GROWTH = 1.1  # MemTotal moves a little from boot to boot.


@dataclass(frozen=True)
class Occasion:
    """One acknowledgement on one host. With another `until` or `note`, it is a new one."""

    host: str
    check: str
    subject: str | None
    until: float | None
    note: str


@dataclass(frozen=True)
class Level:
    """How bad a finding was when it was acknowledged."""

    severity: str
    amount: float | str | None
    mark: str = ""


Baselines = dict[Occasion, dict[str, Level]]  # The inner key is the finding's subject.


def acknowledge(
    findings: list[Finding],
    acknowledgements: Sequence[Acknowledgement],
    baselines: Baselines,
    earlier_findings: list[Finding],
    now: float,
) -> list[Finding]:
    """Return the findings, marked. An occasion that `baselines` lacks is added, from `earlier_findings` or these."""
    host_and_check = attrgetter("host", "check")
    by_check = grouped(acknowledgements, lambda acknowledgement: acknowledgement.check)
    earlier = grouped(earlier_findings, host_and_check)
    marked = []
    for (host, check), own in grouped(findings, host_and_check).items():
        applying = [candidate for candidate in by_check.get(check, ()) if candidate.hosts.matches(host)]
        for acknowledgement in applying:
            levels = _levels(earlier.get((host, check), []), acknowledgement) or _levels(own, acknowledgement)
            if levels:
                baselines.setdefault(_occasion(acknowledgement, host), levels)
        marked += [_marked(finding, applying, baselines, now) for finding in own]
    return marked


def _occasion(acknowledgement: Acknowledgement, host: str) -> Occasion:
    return Occasion(host, acknowledgement.check, acknowledgement.subject, acknowledgement.until, acknowledgement.note)


def _levels(findings: list[Finding], acknowledgement: Acknowledgement) -> dict[str, Level]:
    levels = {}
    for finding in sorted(findings, key=lambda finding: finding.rank, reverse=True):
        if acknowledgement.subject in (None, finding.subject):
            levels[finding.subject] = Level(finding.severity, finding.amount, finding.mark)
    return levels


def _marked(finding: Finding, applying: list[Acknowledgement], baselines: Baselines, now: float) -> Finding:
    remark = ""
    for acknowledgement in applying:
        if acknowledgement.subject not in (None, finding.subject):
            continue
        baseline = baselines[_occasion(acknowledgement, finding.host)].get(finding.subject)
        if acknowledgement.until is not None and acknowledgement.until < now:
            remark = f"Its acknowledgement ended {instant(acknowledgement.until)} UTC."
        elif baseline is None or _is_worse(finding, baseline):
            remark = "It is worse than when it was acknowledged."
        else:
            return replace(finding, acknowledgement=acknowledgement)
    if remark:
        return replace(finding, detail=f"{remark} {finding.detail}".strip())
    return finding


def _is_worse(finding: Finding, baseline: Level) -> bool:
    old_rank = SEVERITIES.index(baseline.severity)
    if finding.rank != old_rank:
        return finding.rank < old_rank
    if finding.severity == "critical" and baseline.mark:  # A count starts anew when a log wraps or a node restarts.
        return finding.mark != baseline.mark
    if finding.amount is None or baseline.amount is None:
        return False
    if isinstance(finding.amount, str) or isinstance(baseline.amount, str):
        return finding.amount != baseline.amount
    if finding.check not in _COUNTING_CHECKS:
        return finding.amount > _SHORTFALL_GROWTH * baseline.amount
    if finding.severity == "critical":
        return finding.amount > baseline.amount
    return finding.amount > _COUNT_GROWTH * baseline.amount

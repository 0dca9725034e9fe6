"""What follows from a census for draining: which nodes are sick in themselves, and what is known of the others.

A tag names a fault in a drain's reason, so that a later census can tell whether that very fault is gone.
"""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from ..._common.grouping import grouped
from ..._common.hostnames import in_natural_order
from ..model import MISSING, REACHABLE, Finding, Node
from .checks import CHECKS
from .health import HEALTH_CHECKS, LASTING
from .health.mounts import NEARLY_FULL
from .judgement import Judgement

_SET_BY_THE_SITE = ("mount", "mount_access", "mount_type", "site")


def verdicts(nodes: list[Node], judgement: Judgement) -> dict[str, Any]:
    """Say which nodes should be drained, and for each of the others what could keep it from being resumed."""
    findings_by_host = grouped(judgement.findings, lambda finding: finding.host)
    without_peers = set(judgement.without_peers)
    sick, shared = {}, {}
    clean: dict[tuple[tuple[str, ...], ...], list[str]] = {}
    for node in nodes:
        findings = sorted(
            findings_by_host.get(node.host, []), key=lambda finding: (finding.check not in LASTING, finding)
        )
        critical = [finding for finding in findings if finding.severity == "critical"]
        drainable = [finding for finding in critical if not finding.acknowledgement]
        if node.status == MISSING:  # That a slice did not run says nothing against its nodes.
            continue
        own = [finding for finding in drainable if finding.key not in judgement.shared]
        if own:
            sick[node.host] = {
                "checks": sorted(set(map(_tag, own))),
                "message": own[0].message,
                "lasts": own[0].check in LASTING,
                "marks": sorted(set(map(_mark, own))),
            }
            continue
        if drainable:
            shared[node.host] = drainable[0].message
        if node.status == REACHABLE:
            still = _sorted(map(_tag, filter(_keeps_out, findings)))
            unchecked = _unchecked(node, node.host not in without_peers, judgement)
            clean.setdefault((unchecked, still, _passed(node, judgement)), []).append(node.host)
    clean_sets = [
        {"hosts": in_natural_order(hosts), "unchecked": list(unchecked), "still": list(still), "passed": list(passed)}
        for (unchecked, still, passed), hosts in sorted(clean.items())
    ]
    boots = {node.host: node.boot for node in nodes if node.boot}
    return {"sick": sick, "clean": clean_sets, "shared": shared, "boots": boots}


def _keeps_out(finding: Finding) -> bool:
    """Say whether a node that was drained for this check and subject still has its fault, however mild it looks now."""
    if finding.severity == "critical":
        return True
    if finding.category == "drift":  # Too many peers may lack the same hardware for it to be critical.
        return finding.severity == "warning" and finding.check not in _SET_BY_THE_SITE
    return finding.check not in LASTING and NEARLY_FULL not in finding.message


def _sorted(tags: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(tags)))


def _tag(finding: Finding) -> str:
    """A node that was drained for how it compares can be resumed only by the same comparison."""
    return _tag_of(finding.check, finding.subject, finding.basis)


def _tag_of(check: str, subject: str, basis: str = "") -> str:
    name = re.sub(r"\W+", "_", subject, flags=re.ASCII).strip("_")[-24:] or "root"
    return "/".join(filter(None, [check, basis, subject and name]))


def _mark(finding: Finding) -> str:
    """Make a digest that changes only when the fault happens again, or gets worse."""
    return sha256(str((finding.check, finding.subject, finding.mark or finding.amount)).encode()).hexdigest()[:8]


def _passed(node: Node, judgement: Judgement) -> tuple[str, ...]:
    """List the checks that are made only if a run is given them, and that the node has passed."""
    met = judgement.met_checks.get(node.host, {})
    expected = (_tag_of(check, subject, "expected") for check, subjects in met.items() for subject in subjects)
    return _sorted([*expected, *(_tag_of(*each) for each in node.site_checks)])


def _unchecked(node: Node, has_peers: bool, judgement: Judgement) -> tuple[str, ...]:
    tags = [name for name, check in HEALTH_CHECKS.items() if node.unreadable.keys() & check.reads]
    tags += [_tag_of(*each) for each in node.unasked]
    if not any((node.configured.cores, node.configured.memory_bytes, node.configured.gpus)):
        tags.append("below_scheduler")
    met = judgement.met_checks.get(node.host, {})
    tags += [f"{name}/drift" for name in CHECKS if not (name in node.traits and (has_peers or name in met))]
    return _sorted(tags)

"""Holds nodes against their expected state, and drafts that state from the healthy ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median_high
from typing import Any

from ..._common.formatting import counted
from ..._common.hostnames import fold
from ..model import Expectation, Finding, Node, Traits
from .checks import AUTOMOUNTED, CHECKS, Check, difference, explained_by
from .groups import families, peer_groups

ALL_OTHERS = "*"  # as a subject
_MOST_NAMED = 5


@dataclass
class Comparison:
    """What came of holding nodes against their expected state."""

    findings: list[Finding] = field(default_factory=list)
    # The subjects that are as expected, by host and check. Nothing else has a say on those.
    met: dict[str, dict[str, set[str]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def settles(self, finding: Finding) -> bool:
        """Whether a finding is about a value that is just as expected."""
        return finding.subject in self.met.get(finding.host, {}).get(finding.check, ())


@dataclass(frozen=True)
class DraftGroup:
    """Some peers, and the traits that all the healthy ones among them share."""

    hosts: list[str]
    traits: Traits


def compare_with_expected(nodes: list[Node], expectations: Sequence[Expectation]) -> Comparison:
    """Where several expectations name a host, the later one's values count."""
    comparison = Comparison()
    uncovered_hosts = []
    wanted_labels, compared_labels = set(), set()
    for node in nodes:
        wanted = _wanted_traits(node, expectations)
        if not wanted:
            uncovered_hosts.append(node.host)
        findings = []
        for name, subject, value, expected in _pairs(node, wanted):
            wanted_labels.add(CHECKS[name].name(subject))
            if value is None:
                continue
            compared_labels.add(CHECKS[name].name(subject))
            severity = _severity(CHECKS[name], value, expected)
            if severity:
                findings.append(difference(node, name, subject, value, severity, "expected", expected))
            elif value == expected or CHECKS[name].is_memory_size:
                comparison.met.setdefault(node.host, {}).setdefault(name, set()).add(subject)
        explained = explained_by(finding.check for finding in findings)
        comparison.findings += [finding for finding in findings if finding.check not in explained]
    if expectations:
        comparison.notes = list(_notes(uncovered_hosts, sorted(wanted_labels - compared_labels)))
    return comparison


def draft_expected(nodes: list[Node], findings: list[Finding]) -> tuple[list[DraftGroup], list[str]]:
    """Return a group for each set of peers, and the hosts that have no healthy peer to go by."""
    # A warning such as a corrected error says nothing against a node's hardware and settings.
    unfit_hosts = set()
    for finding in findings:
        is_warned = finding.severity == "warning" and finding.check in CHECKS
        if (finding.severity == "critical" or is_warned) and not finding.acknowledgement:
            unfit_hosts.add(finding.host)
    groups = []
    left_out = []
    for family in families(nodes):
        for peers in peer_groups(family):
            hosts = [node.host for node in peers]
            healthy = [node for node in peers if node.host not in unfit_hosts]
            if healthy:
                groups.append(DraftGroup(hosts, _shared_traits(healthy)))
            else:
                left_out += hosts
    return sorted(groups, key=lambda group: min(group.hosts)), left_out


def _wanted_traits(node: Node, expectations: Sequence[Expectation]) -> Traits:
    wanted: Traits = {}
    for expectation in expectations:
        if expectation.hosts.matches(node.host):
            for name, values in expectation.traits.items():
                wanted.setdefault(name, {}).update(values)
    return wanted


def _pairs(node: Node, wanted: Traits) -> Iterator[tuple[str, str, Any, Any]]:
    """Each check and subject, with the node's value (None if it is not known) and the expected one."""
    for name, expected_values in wanted.items():
        own = node.traits.get(name)
        for subject, expected in expected_values.items():
            if subject != ALL_OTHERS:
                yield name, subject, None if own is None else own.get(subject, CHECKS[name].absent), expected
            elif own:
                for other in own.keys() - expected_values.keys():
                    yield name, other, own[other], expected


def _severity(check: Check, value: Any, expected: Any) -> str | None:
    if check.is_worse and check.is_worse(value, expected):
        return check.severity
    if check.is_odd and check.is_odd(value, expected):
        return check.mild_severity
    return None


def _notes(uncovered_hosts: list[str], labels_never_compared: list[str]) -> Iterator[str]:
    if uncovered_hosts:
        yield f"The expected state says nothing of {counted(len(uncovered_hosts), 'host')}: {fold(uncovered_hosts)}"
    if labels_never_compared:
        names = "; ".join(labels_never_compared[:_MOST_NAMED])
        yield f"No node has a value for {counted(len(labels_never_compared), 'expected setting')}, such as: {names}"


def _shared_traits(nodes: list[Node]) -> Traits:
    shared: Traits = {}
    automounts = {point for node in nodes for point, how in node.traits.get("mount", {}).items() if how == AUTOMOUNTED}
    for name, check in CHECKS.items():
        own_values = [node.traits[name] for node in nodes if name in node.traits]
        subjects = set().union(*own_values) - automounts
        values = {}
        for subject in sorted(subjects):
            value = _shared_value(check, subject, own_values)
            if value is not None:
                values[subject] = value
        if own_values and check.absent and check.is_odd and len(values) == len(subjects):
            values[ALL_OTHERS] = check.absent  # A boot parameter that every node gains is a change too.
        if values:
            shared[name] = values
    return shared


def _shared_value(check: Check, subject: str, own_values: list[dict[str, Any]]) -> Any:
    first = own_values[0].get(subject)
    if check.is_memory_size:
        return median_high(values[subject] for values in own_values)
    if all(values.get(subject) == first for values in own_values):
        return first
    return None

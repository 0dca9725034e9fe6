"""Holds each node against its peers.

Where one value is plainly worse than another, the nodes that have it are named, however many they are. Any other
difference names the nodes that are not with the majority.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..._common.grouping import grouped
from ..._common.hostnames import stem
from ..model import Finding, Node
from .checks import CHECKS, Check, difference
from .counters import high_counters
from .groups import FEWEST_FOR_A_MAJORITY, families, peer_groups
from .memory_sizes import is_less, typical_sizes

_SETTINGS = [name for name, check in CHECKS.items() if check.is_setting]
# The rest needs a majority, which a pair finds in its family.
_CHECKS_OF_A_PAIR = [name for name, check in CHECKS.items() if not check.is_setting or check.is_odd is None]
_RARE_SHARE = 0.05
# Past this many, rare subjects belong to single jobs or nodes. Each would be a finding for every other node.
_MOST_RARE_SUBJECTS = 10
_MOST_VALUES = 50

_ValueByHost = dict[str, Any]
_RARE_NAMESAKE_SHARE = 0.1  # A few larger nodes among many were bought that way.
_MOST_IN_A_SMALL_SET = 4


@dataclass(frozen=True)
class _Verdict:
    """How a value compares with those of the peers."""

    severity: str
    other_value: Any
    others: str = "peers"


def find_drift(nodes: list[Node]) -> tuple[list[Finding], list[str]]:
    """Return the findings, and the hosts that have no peer."""
    findings: list[Finding] = []
    hosts_without_peers = []
    for family in families(nodes):
        groups = peer_groups(family)
        in_small_groups = []
        for peers in groups:
            findings += high_counters(peers)
            if len(peers) == 1:
                hosts_without_peers.append(peers[0].host)
            if len(peers) >= FEWEST_FOR_A_MAJORITY or len(peers) == len(family):
                findings += _compare(peers, peers, CHECKS)
            else:
                findings += _compare(peers, peers, _CHECKS_OF_A_PAIR)
                in_small_groups += peers
        if in_small_groups:
            # A lone large-memory node should still run the kernel that its family runs.
            findings += _compare(in_small_groups, family, _SETTINGS, needs_majority=True)
        findings += _smaller_than_namesakes(groups)
    return findings, hosts_without_peers


def _compare(
    judged: list[Node], peers: list[Node], check_names: Iterable[str], needs_majority: bool = False
) -> Iterator[Finding]:
    # A node that lost a socket also lost cores, which goes without saying. So the causes come first.
    excused_hosts: dict[str, set[str]] = defaultdict(set)
    for name in sorted(check_names, key=lambda name: len(CHECKS[name].explains), reverse=True):
        voters = [node for node in peers if name in node.traits and node.host not in excused_hosts[name]]
        for subject, values in _values_by_subject(name, voters).items():
            for finding in _differences(name, subject, values, judged, needs_majority):
                for consequence in CHECKS[name].explains:
                    excused_hosts[consequence].add(finding.host)
                yield finding


def _values_by_subject(check_name: str, voters: list[Node]) -> dict[str, _ValueByHost]:
    """The values to vote with: those that are absent filled in, and memory sizes evened out."""
    check = CHECKS[check_name]
    found: dict[str, _ValueByHost] = defaultdict(dict)
    for node in voters:
        for subject, value in node.traits[check_name].items():
            found[subject][node.host] = value
    if check.is_memory_size:
        typical = typical_sizes(found[""].values())
        return {"": {host: typical[size] for host, size in found[""].items()}}
    if check.absent is None:
        return found

    telling = [subject for subject, values in found.items() if _differs_from_absent(check, values)]
    rare = {subject for subject in telling if len(found[subject]) < _RARE_SHARE * len(voters)}
    filled_in = {}
    for subject in telling:
        if subject not in rare or len(rare) <= _MOST_RARE_SUBJECTS:
            filled_in[subject] = {node.host: found[subject].get(node.host, check.absent) for node in voters}
    return filled_in


def _differs_from_absent(check: Check, values: _ValueByHost) -> bool:
    """An automount that some nodes have in use does not."""
    if check.is_odd or not check.is_worse:
        return True
    return any(check.is_worse(check.absent, value) for value in set(values.values()))


def _differences(
    check_name: str, subject: str, values: _ValueByHost, judged: list[Node], needs_majority: bool
) -> Iterator[Finding]:
    if len(set(values.values())) < 2:
        return
    vote = _Vote(CHECKS[check_name], values, needs_majority)
    for node in judged:
        verdict = vote.verdict(node.host)
        if verdict:
            value = values[node.host]
            yield difference(node, check_name, subject, value, verdict.severity, verdict.others, verdict.other_value)


class _Vote:
    """The values that some peers have for one subject."""

    def __init__(self, check: Check, values: _ValueByHost, needs_majority: bool) -> None:
        self._check = check
        self._values = values
        self._needs_majority = needs_majority
        self._counts = Counter(values.values())
        self._usual = self._commonest(self._counts)
        # Every node may have a value of its own, and only the common ones can settle anything.
        self._common_values = [value for value, _ in self._counts.most_common(_MOST_VALUES)]
        self._stems: dict[Any, set[str]] = defaultdict(set)
        for host, value in values.items():
            self._stems[value].add(stem(host))
        self._better_values: dict[Any, list[Any]] = {}

    def verdict(self, host: str) -> _Verdict | None:
        """None if there is nothing to say of this host."""
        if host not in self._values:
            return None
        return self._if_worse(self._values[host], stem(host)) or self._if_odd(self._values[host])

    def _if_worse(self, value: Any, own_stem: str) -> _Verdict | None:
        better = self._better_than(value)
        if not better:
            return None
        best = self._commonest(better)
        count = sum(self._counts[other] for other in better)
        share = count / len(self._values)
        if share > 1 / 2:
            return _Verdict(self._check.severity, best)
        if self._needs_majority:
            return None

        # A head node has mounts and ports that the others were never meant to have.
        are_namesakes = any(own_stem in self._stems[other] for other in better)
        others = f"{count:,} of {len(self._values):,} peers"
        if share == 1 / 2:
            is_sure = are_namesakes and (count > 1 or not self._check.is_setting)
            return _Verdict(self._check.severity if is_sure else self._check.mild_severity, best, others)
        if share >= _RARE_SHARE:
            return _Verdict(self._check.mild_severity if are_namesakes else "info", best, others)
        if are_namesakes and not self._check.is_odd:
            return _Verdict("info", best, others)
        return None

    def _if_odd(self, value: Any) -> _Verdict | None:
        if not self._check.is_odd or not self._check.is_odd(value, self._usual):
            return None
        is_rare = self._counts[value] < _RARE_SHARE * len(self._values)
        if value in self._better_than(self._usual) and not is_rare:
            return None  # The worse side is named.
        if 2 * self._counts[self._usual] > len(self._values):
            return _Verdict(self._check.mild_severity, self._usual)
        return _Verdict("info", self._usual, "no majority; some peers")

    def _better_than(self, value: Any) -> list[Any]:
        is_worse = self._check.is_worse
        if not is_worse:
            return []
        if value not in self._better_values:
            self._better_values[value] = [other for other in self._common_values if is_worse(value, other)]
        return self._better_values[value]

    def _commonest(self, values: Iterable[Any]) -> Any:
        """In a tie, the greater: more memory, a later version."""
        return max(values, key=lambda value: (self._counts[value], value))


def _smaller_than_namesakes(groups: list[list[Node]]) -> Iterator[Finding]:
    """Name the nodes that have less than their namesakes in another of a family's peer groups.

    They may have been bought that way, or half of them may be damaged.
    """
    parts_by_stem = defaultdict(list)
    for peers in groups:
        for name, namesakes in grouped(peers, lambda node: stem(node.host)).items():
            parts_by_stem[name].append(namesakes)
    for parts in parts_by_stem.values():
        count = sum(map(len, parts))
        examples = [max(part, key=_size) for part in parts if len(part) >= _RARE_NAMESAKE_SHARE * count]
        for part in parts:
            own = max(part, key=_size)
            larger = [example for example in examples if _losses(own, example)]
            if larger:
                yield from _loss_findings(part, own, min(larger, key=_size), count)


def _size(node: Node) -> tuple[int, int, int]:
    return node.hardware.cores or 0, node.hardware.gpus or 0, node.hardware.memory_bytes or 0


def _losses(node: Node, whole: Node) -> list[str]:
    """The checks in which the node has less. There are none if it has more of anything, or other parts."""
    if node.hardware.models != whole.hardware.models or not set(node.hardware.gpu_ids) <= set(whole.hardware.gpu_ids):
        return []
    losses: list[str] = []
    for check in ("cores", "gpus", "memory"):
        if check in node.traits and check in whole.traits:
            own, other = node.traits[check][""], whole.traits[check][""]
            if _is_less(check, other, own):
                return []
            if _is_less(check, own, other):
                losses.append(check)
    return losses


def _is_less(check: str, value: int, other: int) -> bool:
    return is_less(value, other) if check == "memory" else value < other


def _loss_findings(nodes: list[Node], own: Node, whole: Node, namesake_count: int) -> Iterator[Finding]:
    for check in _losses(own, whole):
        value, other = own.traits[check][""], whole.traits[check][""]
        # Sites often buy one model with two sizes of memory, or with and without GPUs.
        may_be_meant = namesake_count > _MOST_IN_A_SMALL_SET and (check == "memory" or value == 0)
        for node in nodes:
            yield difference(node, check, "", value, "info" if may_be_meant else "warning", "some namesakes", other)

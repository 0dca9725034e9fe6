"""Finds nodes on which runs fail more often than the same users' runs do elsewhere.

Runs are compared only with their peers: those of the same user and queue, with about as many nodes. A user's runs that
start on the same nodes within one hour tend to share their fate, so they count as one trial. If no node were at fault,
failures would fall among peers by lot, and Hoeffding's bound limits the chance that one node draws as many as it did.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..._jobs.database import Column
from ..._jobs.selection import Runs
from ..._totals.node_lists import NodeLists, NodeName
from ..._totals.usage import IS_FAILED, IS_LOST

MOST_NODES_OF_A_RUN = 64  # The failure of a wider run says next to nothing about any one node.
FALSE_ALARM_CHANCE = 0.01  # that a healthy cluster of any size has a node listed
_CHANCE_WITHOUT_ONE_USER = 0.05
_ALIKE_SHARE = 0.9
_IS_FAILURE = f"({IS_FAILED} or {IS_LOST})"


@dataclass(frozen=True)
class Suspect:
    """A node that kills jobs. A run that it shared with a worse suspect counts only for that one."""

    node: NodeName
    runs: int
    failed: int
    expected: float  # failures, at the rates that those runs' peers have on nodes that are not suspects
    users: int  # whose runs failed there
    lost_core_seconds: float  # of the failed runs, on all their nodes
    last_failure: int
    alike: list[str]  # other nodes that took part in nearly all of those failures


@dataclass(frozen=True)
class Suspects:
    """The suspects with the most failures above those expected first, and how many nodes were tested."""

    nodes: list[Suspect]
    tested: int
    list_numbers: list[int]  # of the node lists that hold a suspect


@dataclass(frozen=True)
class _Groups:
    """Columns with an entry for each set of peers on each node list."""

    list_number: Column
    user: Column
    peers: Column
    trials: Column
    failed_trials: Column
    runs: Column
    failed: Column
    lost_core_seconds: Column
    last_failure: Column


def find_suspects(runs: Runs, lists: NodeLists) -> Suspects:
    """Take out the worst node with its runs, and test again, so that the nodes that shared its jobs are cleared."""
    groups = _groups_of(runs, lists)
    evidence = _Evidence(groups, lists)
    tested = len(np.unique(evidence.node))
    if not tested:
        return Suspects([], 0, [])
    is_left = np.ones(len(groups.runs), dtype=bool)
    found: dict[int, Column] = {}
    while True:
        candidates = evidence.candidates(is_left, tested)
        if not candidates:
            break
        was_left = is_left.copy()
        for node in candidates:
            own_groups = evidence.groups_on(node)
            if (is_left == was_left)[own_groups].all():  # Otherwise a worse node may explain it.
                found[node] = own_groups[is_left[own_groups]]
                is_left[own_groups] = False
    suspects = [evidence.suspect(node, own_groups, is_left) for node, own_groups in found.items()]
    suspects.sort(key=lambda suspect: (suspect.expected - suspect.failed, suspect.node.host))
    return Suspects(suspects, tested, np.unique(groups.list_number[~is_left]).tolist())


def _groups_of(runs: Runs, lists: NodeLists) -> _Groups:
    db = runs.db
    sizes = db.load("sizes", {"list_number": "integer", "size": "integer"}, enumerate(lists.sizes.tolist()))
    columns = db.run(f"""
        with trials as (
            select list_number, user, cluster, queue, ceil(log2(size)) as width,
                count(*) as runs, count(*) filter ({_IS_FAILURE}) as failed,
                sum(case when {_IS_FAILURE} then cores * seconds else 0 end) as lost,
                max(case when {_IS_FAILURE} then ended else 0 end) as last_failure
            from ({lists.joined_to(runs.table)}) join {sizes} using (list_number)
            where state is not null and size between 1 and {MOST_NODES_OF_A_RUN}
            group by list_number, user, cluster, queue, width, started // 3600
        )
        select list_number,
            dense_rank() over (order by user) - 1 as user_number,
            dense_rank() over (order by user, cluster, queue, width) - 1 as peers,
            count(*) as trial_count, total(failed / runs) as failed_trials,
            sum(runs)::bigint as run_count, sum(failed)::bigint as failure_count,
            total(lost) as lost_core_seconds, max(last_failure) as last_failure_time
        from trials group by list_number, user, cluster, queue, width order by peers, list_number
    """).fetchnumpy()
    return _Groups(*map(np.asarray, columns.values()))


class _Evidence:
    """The groups on each node. `group` and `node` have an entry for each node of each group, in order of the nodes."""

    def __init__(self, groups: _Groups, lists: NodeLists) -> None:
        self._groups = groups
        self._lists = lists
        group, node = lists.entries_of(groups.list_number)
        order = np.argsort(node, kind="stable")
        self.group = group[order]
        self.node = node[order]

    def groups_on(self, node: int) -> Column:
        first, end = np.searchsorted(self.node, np.array([node, node + 1], dtype=self.node.dtype))
        return self.group[first:end]

    def candidates(self, is_left: Column, tested: int) -> list[int]:
        """List the nodes whose failures chance does not explain, the least likely first."""
        groups = self._groups
        trials = groups.trials * is_left
        failed = groups.failed_trials * is_left
        rates = np.bincount(groups.peers, failed) / np.maximum(np.bincount(groups.peers, trials), 1)
        expected = trials * rates[groups.peers]
        surprises = _surprise(*(np.bincount(self.node, column[self.group]) for column in (trials, failed, expected)))
        unlikely = np.flatnonzero(surprises > math.log(tested / FALSE_ALARM_CHANCE))
        candidates = []
        for node in sorted(unlikely.tolist(), key=lambda node: -surprises[node]):
            own = self.groups_on(node)
            by_user = [np.bincount(groups.user[own], column[own]) for column in (trials, failed, expected)]
            without_each_user = _surprise(*(column.sum() - column for column in by_user))
            if groups.user.max() == 0 or without_each_user.min() > -math.log(_CHANCE_WITHOUT_ONE_USER):
                candidates.append(node)
        return candidates

    def suspect(self, node: int, own: Column, is_healthy: Column) -> Suspect:
        groups = self._groups
        # Peers that ran on no healthy node are expected to fail as they did.
        has_healthy_runs = np.bincount(groups.peers, is_healthy) > 0
        is_counted = is_healthy | ~has_healthy_runs[groups.peers]
        rates = np.bincount(groups.peers, groups.failed * is_counted) / np.bincount(
            groups.peers, groups.runs * is_counted
        )
        failed = int(groups.failed[own].sum())
        indexes, nodes = self._lists.entries_of(groups.list_number[own])
        shared_failures = np.bincount(nodes, groups.failed[own][indexes])
        shared_failures[node] = 0
        return Suspect(
            node=self._lists.names[node],
            runs=int(groups.runs[own].sum()),
            failed=failed,
            expected=round(float(groups.runs[own] @ rates[groups.peers[own]]), 2),
            users=len(np.unique(groups.user[own][groups.failed[own] > 0])),
            lost_core_seconds=round(float(groups.lost_core_seconds[own].sum()), 3),
            last_failure=int(groups.last_failure[own].max()),
            alike=[self._lists.names[other].host for other in np.flatnonzero(shared_failures >= _ALIKE_SHARE * failed)],
        )


def _surprise(trials: Column, failed: Column, expected: Column) -> Column:
    """Return s, such that the chance of so many failures or more is at most e to the minus s."""
    tiny = 1e-9
    passed = np.maximum(trials - failed, tiny)
    divergence = failed * np.log(np.maximum(failed, tiny) / np.maximum(expected, tiny))
    divergence += passed * np.log(passed / np.maximum(trials - expected, tiny))
    return np.where(failed > expected, divergence, 0)

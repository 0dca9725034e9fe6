"""The nodes of each distinct node list. Most runs share their list with many others, so each is expanded once."""

from array import array
from dataclasses import dataclass, field

import numpy as np

from .._common.errors import InsightError
from .._common.formatting import counted
from .._common.hostnames import expand
from .._jobs.database import Column, Database
from .._jobs.selection import Runs
from .size import nearby_runs

MOST_ENTRIES = 30_000_000  # the nodes of all distinct lists together


@dataclass(frozen=True)
class NodeName:
    """A node's name with its cluster, since two clusters may each have a node of the same name."""

    cluster: str | None
    host: str


@dataclass(frozen=True)
class NodeLists:
    """The node lists and their nodes, known by their numbers. List 0 is empty, and stands for any that is unknown."""

    table: str  # of `list_number`, `cluster` and `node_list`
    names: list[NodeName]
    sizes: Column  # of each list
    nodes: Column  # of all lists, one list after another
    notices: list[str] = field(default_factory=list)

    def joined_to(self, runs: str) -> str:
        """Make a query that gives each row of a table of runs its `list_number`."""
        return f"""
            select run.*, coalesce(list.list_number, 0) as list_number
            from {runs} run left join {self.table} list
                on list.node_list = run.node_list and list.cluster is not distinct from run.cluster
        """

    def entries_of(self, lists: Column) -> tuple[Column, Column]:
        """Return the list's index in `lists` and the node, for each node of each of these lists."""
        sizes = self.sizes[lists]
        indexes = np.repeat(np.arange(len(lists)), sizes)
        shifts = (self.sizes.cumsum() - self.sizes)[lists] - (sizes.cumsum() - sizes)
        return indexes, self.nodes[np.arange(len(indexes)) + shifts[indexes]]

    def shares_on(self, nodes: Column) -> Column:
        """Return the share of each list's nodes that are among these."""
        is_among = np.zeros(len(self.names), dtype=bool)
        is_among[nodes] = True
        running_count = np.concatenate([[0], is_among[self.nodes].cumsum()])
        counts = np.diff(running_count[self.sizes.cumsum()], prepend=0)
        return np.asarray(counts / np.maximum(self.sizes, 1))


def nearby_node_lists(runs: Runs) -> tuple[str, NodeLists]:
    """Return a view of the runs in and around the period, and their node lists."""

    def found() -> tuple[str, NodeLists]:
        nearby = nearby_runs(runs)
        return nearby, node_lists_of(runs.db, nearby)

    return runs.remembered(NodeLists, found)


def node_lists_of(db: Database, runs: str) -> NodeLists:
    """Expand the lists of a table of runs."""
    table = db.new_table(
        "node_lists",
        f"""
        select (row_number() over (order by cluster, node_list))::integer as list_number, *
        from (select distinct cluster, node_list from {runs} where node_list is not null)
        """,
    )
    numbers: dict[tuple[str | None, str], int] = {}
    sizes = array("i", [0])
    nodes = array("i")
    unreadable = 0
    for cluster, node_list in db.stream(f"select cluster, node_list from {table} order by list_number"):
        hosts = _hosts_of(node_list)
        unreadable += not hosts
        sizes.append(len(hosts))
        for host in hosts:
            nodes.append(numbers.setdefault((cluster, host), len(numbers)))
        if len(nodes) > MOST_ENTRIES:
            db.run(f"delete from {table}")
            notice = (
                f"Nodes are not told apart, since the jobs' lists name over {MOST_ENTRIES:,}. Take a shorter period."
            )
            return NodeLists(table, [], np.zeros(1, dtype=int), np.zeros(0, dtype=int), [notice])
    notices = []
    if unreadable:
        notices.append(f"{counted(unreadable, 'node list')} could not be read. Those jobs say nothing about nodes.")
    return NodeLists(table, [NodeName(*name) for name in numbers], np.array(sizes), np.array(nodes), notices)


def _hosts_of(node_list: str) -> list[str]:
    if node_list.endswith("+") or node_list in ("None assigned", "(null)"):  # sacct ends a value that it cut with +.
        return []
    try:
        return expand(node_list)
    except InsightError:
        return []

"""Why runs waited: for their own hold or dependency, for a full cluster, or while cores stood idle."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..._jobs.database import Column, Row
from ..._jobs.selection import Runs
from ..._totals.model import Totals
from ..._totals.usage import wait_percentile
from .fullness import Pool, Spans
from .node_lists import NodeLists

CAUSES = ("held", "full", "idle", "unknown")
_LEAST_SHARE_WITH_NODES = 0.9
_ORDERS = {"queue": "wait_seconds desc", "qos": "wait_seconds desc", "size": "min(cores)", "month": "name"}


@dataclass(frozen=True)
class WaitCauses:
    """The waits of the runs that started in the period, and how full the cluster was."""

    overall: Row
    by: dict[str, list[Row]]  # queue, qos, size and month


@dataclass(frozen=True)
class _Columns:
    """An entry for each run, selected or not."""

    position: Column
    cluster: Column
    queue: Column
    list_number: Column
    eligible: Column
    start: Column
    end: Column
    cores: Column
    gpus: Column
    is_asked_about: Column


def find_waits(totals: Totals, nearby: str, lists: NodeLists) -> WaitCauses:
    """Split each wait by what the nodes of the run's queue were doing meanwhile."""
    runs = totals.history.runs
    columns = _columns_of(runs, nearby, lists)
    seconds = {name: np.zeros(len(columns.start)) for name in ("full", "unknown", "busy")}
    for cluster in np.unique(columns.cluster):
        members = np.flatnonzero(columns.cluster == cluster)
        whole = _whole_cluster(columns, members, lists, totals)
        for pool, waiting in _pools_of_queues(columns, members, whole, lists, totals):
            _split_waits(columns, waiting, pool, columns.end[members].min(), seconds)

    runs.db.connection.register("causes", {"position": columns.position, **seconds})
    waited = runs.db.new_table("waited", _waited(runs, totals.months))
    runs.db.connection.unregister("causes")
    by = {}
    for name, order in _ORDERS.items():
        by[name] = runs.db.records(f"select {name} as name, {_FIGURES} from {waited} group by 1 order by {order}, 1")
    (overall,) = runs.db.records(f"select {_FIGURES} from {waited}")
    overall["utilization"] = totals.utilization()
    for row in by["month"]:
        row["utilization"] = totals.utilization(row["name"])
    return WaitCauses(overall, by)


def _columns_of(runs: Runs, nearby: str, lists: NodeLists) -> _Columns:
    db = runs.db
    queues = db.new_table(
        "queues",
        f"""
        select *, dense_rank() over (order by cluster)::integer as cluster_number,
            row_number() over (order by cluster, queue)::integer as queue_number
        from (select distinct cluster, queue from {nearby})
        """,
    )
    columns = db.run(f"""
        select position, cluster_number, queue_number, list_number,
            least(greatest(eligible, submitted), started) as eligible_at, started,
            started + floor(run_seconds)::bigint as finished, cores, gpus,
            is_selected and started >= {runs.selection.counted_from} and eligible_at < started as is_asked_about
        from ({lists.joined_to(nearby)}) run join {queues} queue
            on queue.queue is not distinct from run.queue and queue.cluster is not distinct from run.cluster
        order by started, position
    """).fetchnumpy()
    return _Columns(*map(np.asarray, columns.values()))


def _pool(columns: _Columns, members: Column, shares: Column, known_cores: int | None) -> Pool:
    spans = Spans(columns.start[members], columns.end[members])
    return Pool(spans, columns.cores[members] * shares, columns.gpus[members] * shares, known_cores)


def _nodes_of(lists: NodeLists, columns: _Columns, members: Column) -> Column:
    _, nodes = lists.entries_of(np.unique(columns.list_number[members]))
    return np.unique(nodes)


def _cpus_by_census(lists: NodeLists, nodes: Column, totals: Totals) -> int | None:
    return totals.site.census.cpus_of((lists.names[node].host for node in nodes), totals.size.counts_threads)


def _whole_cluster(columns: _Columns, members: Column, lists: NodeLists, totals: Totals) -> Pool:
    known_cores: int | None = totals.size.cores
    if len(members) < len(columns.cluster):  # The size is that of all clusters together.
        known_cores = totals.site.cluster_cores or _cpus_by_census(lists, _nodes_of(lists, columns, members), totals)
    return _pool(columns, members, np.ones(len(members)), known_cores)


def _pools_of_queues(
    columns: _Columns, members: Column, whole: Pool, lists: NodeLists, totals: Totals
) -> Iterator[tuple[Pool, Column]]:
    """Give each pool of one cluster with the runs that waited for it. A queue has the nodes that its runs had."""
    has_nodes = lists.sizes[columns.list_number[members]] > 0
    if totals.site.cluster_cores or has_nodes.mean() < _LEAST_SHARE_WITH_NODES:
        yield whole, members[columns.is_asked_about[members]]
        return
    by_queue = members[np.argsort(columns.queue[members], kind="stable")]
    queues_by_nodes = defaultdict(list)
    for queue in np.split(by_queue, np.flatnonzero(np.diff(columns.queue[by_queue])) + 1):
        queues_by_nodes[_nodes_of(lists, columns, queue).tobytes()].append(queue)
    for queues in queues_by_nodes.values():
        own = np.concatenate(queues)
        nodes = _nodes_of(lists, columns, own)
        waiting = own[columns.is_asked_about[own]]
        if len(queues_by_nodes) == 1 or not len(nodes):
            yield whole, waiting
        elif len(waiting):
            shares = lists.shares_on(nodes)[columns.list_number]
            shares[own] = 1
            sharing = np.flatnonzero(shares)
            yield _pool(columns, sharing, shares[sharing], _cpus_by_census(lists, nodes, totals)), waiting


def _split_waits(columns: _Columns, waiting: Column, pool: Pool, first_end: int, seconds: dict[str, Column]) -> None:
    """An export lacks the runs that ended before its first, so cores that seem idle before then may not have been."""
    spans = Spans(columns.eligible[waiting], columns.start[waiting])
    seconds["full"][waiting] = pool.full_seconds(spans, columns.cores[waiting], columns.gpus[waiting])
    seconds["busy"][waiting] = pool.busy_seconds(spans)
    early = waiting[spans.start < first_end]
    spans = Spans(columns.eligible[early], np.minimum(columns.start[early], first_end))
    seconds["unknown"][early] = spans.end - spans.start
    seconds["unknown"][early] -= pool.full_seconds(spans, columns.cores[early], columns.gpus[early])
    # How full it was is known only for the rest.
    seconds["busy"][early] -= pool.busy_seconds(spans)
    seconds["busy"][early] += spans.end - spans.start - seconds["unknown"][early]


def _waited(runs: Runs, months: str) -> str:
    return f"""
        select queue, qos, month, cores, wait, wait_from_eligible, is_counted,
            (4 ** ceil(log2(cores) / 2))::bigint as most_cores,
            case when cores = 1 then '1' else format('{{:,}} to {{:,}}', most_cores // 4 + 1, most_cores) end as size,
            case when eligible is not null then wait - least(wait_from_eligible, wait) end as held,
            round(causes."full")::bigint as at_full, round(unknown)::bigint as at_unknown, busy,
            least(wait_from_eligible, wait) - at_full - at_unknown as at_idle
        from {runs.table} join causes using (position) join {months} on since >= month_start and since < month_end
        where wait is not null and is_counted
    """


_FIGURES = f"""
    count(*) as runs, sum(wait) as wait_seconds,
    {wait_percentile(0.5)} as median_seconds, {wait_percentile(0.95)} as p95_seconds,
    sum(held) as held_seconds, sum(at_full) as full_seconds, sum(at_idle) as idle_seconds,
    sum(at_unknown) as unknown_seconds,
    round(total(busy) / nullif(sum(at_full + at_idle), 0), 6) as fullness_while_waiting
"""

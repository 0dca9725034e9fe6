"""Why runs waited: for their own hold or dependency, for a full cluster, or while cores stood idle."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._jobs.database import Column, Row
from .._jobs.selection import Runs
from .model import Totals
from .node_lists import NodeLists, nearby_node_lists
from .size import could_hold, peak_held
from .usage import wait_percentile

FULL = 0.9  # The last tenth of the cores lies in scraps, or is being kept for the next large job.
_MOST_SIZES = 32  # Where jobs have more sizes than this, each is rounded up to one of so many.
CAUSES = ("held", "full", "idle", "unknown")
_LEAST_SHARE_WITH_NODES = 0.9
_ORDERS = {"queue": "wait_seconds desc", "qos": "wait_seconds desc", "size": "min(cores)", "month": "name"}


@dataclass(frozen=True)
class Spans:
    """Columns with an entry for each of some stretches of time."""

    start: Column
    end: Column


class Pool:
    """Some nodes, and what ran on them. Without a known size, they have as much as they held at their peak."""

    def __init__(self, runs: Spans, cores: Column, gpus: Column, known_cores: int | None) -> None:
        self._moments, indexes = np.unique(np.concatenate([runs.start, runs.end]), return_inverse=True)
        self._busy_cores = np.bincount(indexes, np.concatenate([cores, -cores])).cumsum().round(3)
        self._busy_gpus = np.bincount(indexes, np.concatenate([gpus, -gpus])).cumsum().round(3)
        self._gpus = max(peak_held(runs.start, runs.end, gpus), float(gpus.max()))
        peak_cores = peak_held(runs.start, runs.end, cores)
        self.cores = max(peak_cores, float(cores.max()))
        if known_cores and could_hold(known_cores, peak_cores):
            self.cores = known_cores

    def busy_seconds(self, spans: Spans) -> Column:
        """Return each span's length times the mean share of the cores that were held in it."""
        return self._integral(self._busy_cores / max(self.cores, 1), spans)

    def full_seconds(self, spans: Spans, cores: Column, gpus: Column) -> Column:
        """Return the time of each span in which a job of those cores and GPUs found too few free."""
        free_cores = self.cores - self._busy_cores
        free_gpus = np.maximum(self._gpus - self._busy_gpus, 0)
        needed_cores = _rounded_up(np.clip(cores, np.floor((1 - FULL) * self.cores + 1e-6) + 1, self.cores))
        needed_gpus = _rounded_up(gpus)
        # One number for each pair of needs sorts far more quickly than the pairs.
        needs = needed_cores * (needed_gpus.max(initial=0) + 1) + needed_gpus
        _, examples, need = np.unique(needs, return_index=True, return_inverse=True)
        seconds = np.zeros(len(cores))
        for number, example in enumerate(examples):
            is_full = (free_cores < needed_cores[example]) | (free_gpus < needed_gpus[example])
            alike = np.flatnonzero(need == number)
            seconds[alike] = self._integral(is_full, Spans(spans.start[alike], spans.end[alike]))
        return seconds

    def _integral(self, level: Column, spans: Spans) -> Column:
        """Integrate `level` over each span. It holds from each moment to the next, and is 0 outside them all."""
        so_far = np.concatenate([[0], (level[:-1] * np.diff(self._moments)).cumsum()])
        return np.asarray(np.interp(spans.end, self._moments, so_far) - np.interp(spans.start, self._moments, so_far))


def _rounded_up(sizes: Column) -> Column:
    steps = np.unique(sizes)
    if len(steps) > _MOST_SIZES:
        steps = steps[np.linspace(0, len(steps) - 1, _MOST_SIZES).round().astype(int)]
    return np.asarray(steps[np.searchsorted(steps, sizes)])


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


def find_waits(totals: Totals) -> WaitCauses:
    """Split each wait by what the nodes of the run's queue were doing meanwhile."""
    return totals.history.runs.remembered(WaitCauses, lambda: _wait_causes(totals))


def _wait_causes(totals: Totals) -> WaitCauses:
    runs = totals.history.runs
    nearby, lists = nearby_node_lists(runs)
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
    """Add the waiting runs' seconds of each cause to `seconds`.

    An export lacks the runs that ended before its first, so cores that seem idle before then may not have been.
    """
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

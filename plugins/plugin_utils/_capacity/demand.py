"""The jobs to replay, as columns in the order of their arrival."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from .._jobs.database import Column
from .._jobs.selection import Runs
from .._jobs.units import WHOLE_GPUS

MOST_MIB = 2**30
_CORES_FOR_A_GPU = 16
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_MATTERS = 0.01
_LEAST_JOBS = 20  # With fewer, a 95th percentile is one job's luck.
_PARTS_OF_A_GPU = 8400  # It divides into MIG slices, percent and the usual numbers of shards.

# A piece is the part of a job that cannot be split over nodes. It is what the job had on each node, or one GPU or
# core where the log does not say or the nodes' shares were uneven. Several pieces of a job may share a node.
_QUERY = f"""
    with competing as (
        select *, least(coalesce(eligible, submitted, started), started) as arrived,
            greatest(cores, 1) as all_cores, {WHOLE_GPUS} as whole_gpus,
            case
                when held_gpus < whole_gpus - 1e-9 then coalesce(nodes, whole_gpus)
                when all_cores % nodes = 0 and whole_gpus % nodes = 0 then nodes
                when whole_gpus > 0 then whole_gpus
                else all_cores
            end as piece_count
        from runs_in_units
        where is_selected or (started + run_seconds > ? and arrived < ?)
    )
    select position, is_selected, is_selected and started >= ? as is_counted, arrived::double as arrival,
        if(coalesce(eligible, submitted) is null, 'nan'::double, started - arrived) as logged_wait,
        run_seconds, coalesce(requested_seconds, 0) as requested_seconds,
        piece_count::integer as pieces,
        ceil(all_cores / piece_count)::integer as cores,
        least(coalesce(requested_memory_bytes, 0) // piece_count::bigint // 1048576, {MOST_MIB})::integer as memory_mib,
        least(floor(held_gpus * ? / piece_count + 1e-6), 2**30)::integer as gpus,
        enum_code(coalesce(queue, '')::queue_name)::integer as queue,
        (hash(cluster, user) >> 1)::bigint as user
    from competing  -- Ties are not left to the order of the log's rows.
    order by arrived, cluster, length(id), id, started, position
"""


@dataclass(frozen=True)
class Demand:
    """The selected runs, and those that competed with them."""

    position: Column  # in the table `runs`
    is_selected: Column
    is_counted: Column  # The waits are those of the selected runs that did not start in an earlier month.
    arrival: Column
    logged_wait: Column  # not a number where the log has no submit time
    run_seconds: Column
    requested_seconds: Column  # 0 if none was given
    pieces: Column
    cores: Column  # These three are for one piece.
    memory_mib: Column
    gpus: Column
    queue: Column  # an index into `queue_names`
    user: Column  # from 0, in the order of their first jobs
    queue_names: list[str]
    cluster_names: list[str]
    parts_per_gpu: int = 1  # `gpus` counts these, which are more than 1 only if jobs share GPUs.

    def __len__(self) -> int:
        return len(self.arrival)

    @cached_property
    def all_cores(self) -> Column:
        """The cores of each job."""
        return np.asarray(self.pieces.astype(np.int64) * self.cores)

    @cached_property
    def core_seconds(self) -> Column:
        """The core time of each job, as it was logged."""
        return np.asarray(self.all_cores * self.run_seconds)

    @cached_property
    def logged_start(self) -> Column:
        """The start of each job in the log."""
        return np.asarray(self.arrival + np.nan_to_num(self.logged_wait))

    @cached_property
    def selected_by_position(self) -> Column:
        """The numbers of the selected jobs, in the order in which the cost models have them."""
        selected = np.flatnonzero(self.is_selected)
        return selected[np.argsort(self.position[selected])]

    @cached_property
    def work(self) -> Column:
        """The core time of each selected job, with its GPUs as so many cores more."""
        gpus = self.pieces * (self.gpus / self.parts_per_gpu)
        return np.asarray((self.all_cores + _CORES_FOR_A_GPU * gpus) * self.run_seconds * self.is_selected)

    @cached_property
    def lots(self) -> Column:
        """A number from 0 to 1 for each job. Those below any bound lie evenly in each queue, and none is random."""
        order = np.argsort(self.queue, kind="stable")
        ranks = np.empty(len(self))
        ranks[order] = np.arange(len(self)) - np.searchsorted(self.queue[order], self.queue[order])
        return np.asarray((ranks + 1) * _GOLDEN_RATIO % 1)

    @cached_property
    def first_arrival(self) -> float:
        """When the selected jobs begin to arrive. One that came long before any started is a stray."""
        arrivals = self.arrival[self.is_selected]
        earliest = self.logged_start[self.is_selected].min() - 86400
        return float(arrivals[min(np.searchsorted(arrivals, earliest), len(arrivals) - 1)])

    @cached_property
    def main_queues(self) -> dict[str, Column]:
        """The counted jobs of each queue that matters, by its share of the jobs or of the work."""
        counted = np.flatnonzero(self.is_counted)
        queue = self.queue[counted]
        jobs, work = np.bincount(queue), np.bincount(queue, self.work[counted])
        matters = (jobs >= _LEAST_JOBS) & ((jobs >= _MATTERS * jobs.sum()) | (work >= _MATTERS * work.sum()))
        matters |= work > 10 * _MATTERS * work.sum()
        return {self.queue_names[number]: counted[queue == number] for number in np.flatnonzero(matters)}

    def only(self, jobs: Column) -> "Demand":
        """Return some of the jobs, by a mask or by their numbers."""
        names = [column.name for column in fields(self) if isinstance(getattr(self, column.name), np.ndarray)]
        return replace(self, **{name: getattr(self, name)[jobs] for name in names})


def demand_of(runs: Runs) -> Demand:
    """Load the selected runs, and any others that lie between the first and the last of them."""
    db = runs.db
    ((first, last),) = db.rows(f"select min(started - coalesce(wait_from_eligible, 0)), max(started) from {runs.table}")
    queue_names = [name for (name,) in db.rows("select distinct coalesce(queue, '') from runs order by 1")]
    db.run("create or replace type queue_name as enum (select distinct coalesce(queue, '') from runs order by 1)")
    parts = _PARTS_OF_A_GPU if db.value("select bool_or(held_gpus % 1 > 0) from runs_in_units") else 1
    found = db.run(_QUERY, first, last, runs.selection.counted_from, parts).fetchnumpy()
    columns = {name: np.asarray(column) for name, column in found.items()}
    _, first_jobs, users = np.unique(columns["user"], return_index=True, return_inverse=True)
    columns["user"] = np.argsort(np.argsort(first_jobs)).astype(np.int32)[users]
    clusters = db.rows(f"select distinct cluster from {runs.table} where cluster is not null order by 1")
    return Demand(**columns, queue_names=queue_names, cluster_names=[name for (name,) in clusters], parts_per_gpu=parts)

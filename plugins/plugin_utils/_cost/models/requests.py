"""What runs ask of a cloud. Millions of runs make only thousands of distinct requests, so each is matched once."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._common.units import GIB
from ..._jobs.database import Column, quoted
from ..._jobs.selection import Runs
from ..._jobs.units import WHOLE_GPUS, mig_share
from ..._prices.hardware import gpu_named
from ..._site.model import Workload, Workloads
from ..._totals.usage import HEADROOM, MEASURABLE_SECONDS
from ..scenario import Scenario
from .gpu_pools import GpuPools

_SAFE_INSTANCE_HOURS = 64  # A smaller run loses too little to interruptions for its length to matter.
_FIRST_HOST = r"regexp_replace(regexp_extract(node_list, '^[^,\[.]*(\[\d+)?'), '\[', '')"


class Work(NamedTuple):
    """What is known of a kind of work, from the log, the option `workloads` and the census, in that order."""

    workload: Workload
    cpu_model: str | None
    gpu_model: str | None


@dataclass(frozen=True)
class Requests:
    """The distinct requests of some runs. Each column has an entry for each request, in the order of its number."""

    runs: Runs
    table: str  # It has a row for each request, with its `number`.
    is_of_run: str  # the SQL condition that joins a run to its row of that table
    works: list[Work]
    work: Column  # an index into `works`
    nodes: Column  # 0 if it is not known
    cores: Column  # These three are totals over the nodes.
    gib: Column
    gpus: Column
    gpu_share: Column  # of those, which is below 1 for MIG slices, shards and MPS
    cores_without_memory: Column  # Where no memory was asked for, each of these gets the default.
    is_short: Column
    hours: Column  # roughly, and 0 for a small run
    seconds: Column  # of all its runs, inside the period

    def __len__(self) -> int:
        return len(self.cores)

    def memory_bytes(self, scenario: Scenario) -> Column:
        """Return the memory that each request needs in all."""
        assumed_gib = np.ceil(self.cores_without_memory * scenario.default_memory_per_core_gib)
        return np.asarray(np.maximum(self.gib, assumed_gib) * GIB)

    def shorter_than(self, seconds: float) -> tuple[Column, Column, Column]:
        """Return the request, the run time and the count of the runs that are shorter, and of some others."""
        limit = 2 ** math.ceil(math.log2(max(seconds, 256)))  # Few limits serve all scenarios.

        def counted() -> tuple[Column, Column, Column]:
            short = self.timing.run_seconds < limit
            lengths, length = np.unique(self.timing.run_seconds[short], return_inverse=True)
            keys, counts = np.unique(self.timing.request[short] * np.int64(len(lengths)) + length, return_counts=True)
            request, length = np.divmod(keys, max(len(lengths), 1))
            return request, lengths[length], counts

        return self.runs.remembered((self.table, limit), counted)

    @cached_property
    def is_coupled(self) -> Column:
        """Whether each request's nodes need a fast network between them."""
        return np.asarray(np.array([work.workload.tightly_coupled for work in self.works], dtype=bool)[self.work])

    @cached_property
    def gpu_pools(self) -> GpuPools:
        """The runs that may share GPU instances: those that need the same GPU, with the short ones apart."""
        needs = [gpu_named(work.gpu_model or "") for work in self.works]
        pools = 2 * np.array(list(map(needs.index, needs)))[self.work] + self.is_short
        timing = self.timing
        runs = np.flatnonzero(((self.gpus > 0) & (self.gpu_share == 1))[timing.request])
        request, since, seconds = timing.request[runs], timing.since[runs], timing.seconds[runs]
        order = np.lexsort([request, -seconds, since])
        request, since, seconds = request[order], since[order], seconds[order]
        return GpuPools(pools, pools[request], self.gpus[request], since, since + seconds)

    @cached_property
    def timing(self) -> "Timing":
        """Each run's request and times."""
        columns = self.runs.db.run(f"""
            select number, since::double, seconds,
                case when since = started then run_seconds else 'infinity' end::float,
                case when since = started then coalesce(wait, 0) else 0 end::integer
            from {self.runs.table} left join {self.table} on {self.is_of_run} order by position
        """).fetchnumpy()
        return Timing(*map(np.asarray, columns.values()))


class Timing(NamedTuple):
    """Columns with an entry for each run."""

    request: Column
    since: Column  # These two are its part inside the period.
    seconds: Column
    # A run that began before the period has these two as infinity and 0, so that periods side by side add up.
    run_seconds: Column
    wait: Column


def requests_of(runs: Runs, scenario: Scenario) -> Requests:
    """Find the runs' requests. Scenarios that differ only in prices, speeds or assumptions share them."""
    columns = _request_columns(scenario)
    return runs.remembered(
        (*columns.values(), id(scenario.workloads)), lambda: _find_requests(runs, columns, scenario.workloads)
    )


def _request_columns(scenario: Scenario) -> dict[str, str]:
    """Return the SQL that works out each field of a request from a run. No field comes out as null."""
    used_memory = f"peak_memory_bytes * {HEADROOM}::double"
    cores = "cores"
    memory = f"coalesce(requested_memory_bytes, {used_memory}, 0)"
    memory_is_assumed = "requested_memory_bytes is null"
    if scenario.right_sized:
        # `least` passes over a null, so what was not measured stays as it was asked for.
        is_measurable = f"run_seconds >= {MEASURABLE_SECONDS}"
        needed = f"ceil(cpu_seconds / run_seconds * {HEADROOM}) * threads"
        cores = f"least(cores, case when {is_measurable} then {needed} end)"
        memory = f"least({memory}, case when {is_measurable} then {used_memory} end)"
        memory_is_assumed += f" and not ({is_measurable} and peak_memory_bytes is not null)"
    is_large = f"greatest(nodes, cores / 64) * run_seconds > {_SAFE_INSTANCE_HOURS * 3600}"
    names_queues = any(workload.queues for workload in scenario.workloads.entries)
    return {
        "request_queue": "coalesce(queue, '')" if names_queues else "''",
        "request_gpu_model": "case when held_gpus > 0 then coalesce(gpu_model, '') else '' end",
        "node_kind": _node_kind(scenario.workloads),
        "request_nodes": "coalesce(nodes, 0)",
        "request_cores": f"{cores}::integer",
        "request_gib": f"ceil({memory} / {GIB})::bigint",
        "request_gpus": f"{WHOLE_GPUS}::integer",
        "request_gpu_share": f"case when held_gpus > 0 then held_gpus / {WHOLE_GPUS} else 1 end",
        "cores_without_memory": f"case when {memory_is_assumed} then cores else 0 end",
        "is_short": f"(run_seconds < {float(scenario.spot_below_minutes * 60)})",
        "request_hours": f"case when {is_large} then 2 ** (round(4 * log2(run_seconds / 3600)) / 4) else 0 end",
    }


def _node_kind(workloads: Workloads) -> str:
    cases = []
    for number, kind in enumerate(workloads.node_kinds):
        if kind.hosts:
            cases.append(f"when {_FIRST_HOST} in ({', '.join(map(quoted, kind.hosts))}) then {number}")
    if not cases:
        return "0::integer"
    return f"case {' '.join(cases)} else 0 end"


def _find_requests(runs: Runs, columns: dict[str, str], workloads: Workloads) -> Requests:
    names = ", ".join(columns)
    kind_of_work = "request_queue, request_gpu_model, node_kind"
    selected = ", ".join(f"{sql} as {name}" for name, sql in columns.items())
    table = runs.db.new_table(
        "requests",
        f"""
        select (row_number() over (order by {names}) - 1)::integer as number,
            dense_rank() over (order by {kind_of_work}) - 1 as work, *
        from (select {selected}, total(seconds) as request_seconds from {runs.table} group by all)
        """,
    )
    works = [
        _work(workloads, *row) for row in runs.db.rows(f"select distinct {kind_of_work} from {table} order by all")
    ]
    figures = runs.db.run(f"select * exclude (number, {kind_of_work}) from {table} order by number").fetchnumpy()
    is_of_run = " and ".join(f"{name} = {sql}" for name, sql in columns.items())
    # The figures come in the order of the fields.
    return Requests(runs, table, is_of_run, works, *map(np.asarray, figures.values()))


def _work(workloads: Workloads, queue: str, logged_gpu: str, node_kind: int) -> Work:
    workload = workloads.of_queue(queue)
    nodes = workloads.node_kinds[node_kind]
    gpu_names = list(filter(None, (logged_gpu, workload.gpu_model, nodes.gpu_model)))
    if mig_share(logged_gpu) < 1:  # A slice's name seldom has its GPU's. The A100 was the first to have slices.
        gpu_names.append(f"a100 {logged_gpu}")
    known_first = [*filter(gpu_named, gpu_names), *gpu_names]
    return Work(workload, workload.cpu_model or nodes.cpu_model, next(iter(known_first), None))

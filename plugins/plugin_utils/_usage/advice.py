"""Finds the runs that waste most, and the smaller request that would have fitted each."""

import math
from dataclasses import dataclass, replace

from .._common.units import GIB, MIB
from .._jobs.selection import Runs
from .._totals.usage import HEADROOM, HELD, IS_JUDGED, wasted_share
from .charges.ledger import Rates, weights_of

JOBS_SHOWN = 5
_UNUSED_GPU = 0.01  # Slurm rounds to whole percent.
_LONG_LIMIT = 4  # A limit of this many times the run time is worth a word, even where nothing stood idle.
_TIME_STEP = 15 * 60


@dataclass(frozen=True)
class Request:
    """What a job asks for. All but `nodes` are totals over its nodes, and None is what the log does not say."""

    nodes: int
    cores: int  # physical ones
    gpus: int
    memory_bytes: int | None
    seconds: float | None
    threads: int = 1  # that the scheduler counts for each core
    gpu_model: str | None = None
    tasks: int | None = None  # if it ran several on a node, as an MPI program does


@dataclass(frozen=True)
class MeasuredUse:
    """What a run used, or the most that any of several did."""

    run_seconds: float
    busy_cores: float | None  # on average
    peak_memory_bytes: int | None
    gpu_utilization: float | None


@dataclass(frozen=True)
class WastefulRun:
    """A run, and how much it wasted."""

    user: str | None
    project: str | None
    cluster: str | None
    id: str
    name: str | None
    state: str | None
    score: float  # the wasted hours of each resource, times its weight
    unused_limit: float  # in core-seconds
    wasted_usd: float | None
    request: Request
    use: MeasuredUse
    most_use: MeasuredUse  # of the user's runs with the same name and request

    @property
    def fitted(self) -> Request:
        """The request that would have fitted this run."""
        return fitted_request(self.request, self.use, has_completed=self.state in (None, "COMPLETED"))

    @property
    def fitted_to_all(self) -> Request:
        """The request that would have fitted all the runs like it."""
        return fitted_request(self.request, self.most_use, has_completed=self.state in (None, "COMPLETED"))


def worst_first(runs: list[WastefulRun]) -> list[WastefulRun]:
    """Choose the runs that a statement lists."""
    return sorted(runs, key=lambda run: (-run.score, -run.unused_limit, run.id))[:JOBS_SHOWN]


def find_wasteful_runs(runs: Runs, rates: Rates | None) -> list[WastefulRun]:
    """Find the worst few runs of each user in each project. They include the worst of every statement."""
    wasted_usd = _wasted(rates) if rates else "null"
    rows = runs.db.records(f"""
        with scored as (
            select *, {_wasted(weights_of(rates))} as score, {wasted_usd} as wasted_usd,
                case when coalesce(state, 'COMPLETED') = 'COMPLETED'
                    and requested_seconds > {_LONG_LIMIT} * run_seconds + {_TIME_STEP}
                    then (requested_seconds - run_seconds) * cores else 0
                end as unused_limit,
                -- Cores that feed a share of a GPU stay. Two busy threads are one busy core.
                case when cpu_seconds is not null and (gpus > 0 or coalesce(gpu_shards, gpu_mps, 0) = 0)
                    then least(cpu_seconds / run_seconds, case when threads > 1 then cores / threads end)
                end as busy_cores,
                hash(user, project, name, cores, gpus, requested_memory_bytes, requested_seconds) as likeness
            from {runs.table} where {IS_JUDGED}
        ),
        worst as materialized (
            from scored where position in (
                select unnest(max_by(position, (score, unused_limit, -position), {JOBS_SHOWN}))
                from scored where score > 0 or unused_limit > 0 group by project, user
            )
        ),
        most_use as (
            select likeness,
                (max(run_seconds), max(busy_cores), max(peak_memory_bytes), max(gpu_utilization)) as most_use
            from scored where likeness in (select likeness from worst) group by likeness
        )
        select user, project, cluster, id, name, state, score, unused_limit, wasted_usd,
            (coalesce(nodes, 1), cores // threads, gpus, requested_memory_bytes, requested_seconds, threads, gpu_model,
                most_tasks) as request,
            (run_seconds, busy_cores, peak_memory_bytes, gpu_utilization) as use,
            most_use
        from worst join most_use using (likeness) order by position
    """)
    found = []
    for row in rows:
        row.update(
            request=Request(*row["request"]), use=MeasuredUse(*row["use"]), most_use=MeasuredUse(*row["most_use"])
        )
        found.append(WastefulRun(**row))
    return found


def _wasted(rates: Rates) -> str:
    terms = []
    for resource, held in HELD.items():
        terms.append(f"coalesce({wasted_share(resource)} * {held}, 0) * {float(rates[resource])!r}::double")
    return f"({' + '.join(terms)}) * seconds / 3600"


def fitted_request(request: Request, use: MeasuredUse, has_completed: bool) -> Request:
    """Return the use with its headroom, but no more than was asked for. What was not measured stays as it was."""
    gpus = _fitted_gpus(request, use)
    cores = request.cores
    # The cores that feed busy GPUs stay, since fewer could starve them.
    if use.busy_cores is not None and (not request.gpus or gpus < request.gpus):
        cores = max(math.ceil(HEADROOM * use.busy_cores), math.ceil(cores * gpus / max(request.gpus, 1)), 1)
        each = request.tasks or 1  # Every task stays, and all have as many cores.
        cores = min(math.ceil(cores / each) * each, request.cores)
    memory_bytes = request.memory_bytes
    if use.peak_memory_bytes is not None:
        memory_bytes = _rounded_memory(HEADROOM * use.peak_memory_bytes)
        memory_bytes = min(memory_bytes, request.memory_bytes or memory_bytes)

    nodes = request.nodes
    if memory_bytes and request.memory_bytes:
        share = max(cores / request.cores, memory_bytes / request.memory_bytes, gpus / max(request.gpus, 1))
        nodes = math.ceil(nodes * share - 1e-9)
    if cores < request.cores and not request.tasks:
        cores = min(math.ceil(cores / nodes) * nodes, request.cores)
    if gpus < request.gpus:
        gpus = min(math.ceil(gpus / nodes) * nodes, request.gpus)

    seconds = request.seconds
    if seconds and has_completed:  # Any other run would have needed longer than it took.
        needed = HEADROOM * _longest_time(request, use, cores, gpus)
        seconds = min(math.ceil(needed / _TIME_STEP) * _TIME_STEP, seconds)
    return replace(request, nodes=nodes, cores=cores, gpus=gpus, memory_bytes=memory_bytes, seconds=seconds)


def _fitted_gpus(request: Request, use: MeasuredUse) -> int:
    if use.gpu_utilization is None:
        return request.gpus
    if use.gpu_utilization < _UNUSED_GPU:
        return 0
    return min(math.ceil(HEADROOM * use.gpu_utilization * request.gpus), request.gpus)


def _longest_time(request: Request, use: MeasuredUse, cores: int, gpus: int) -> float:
    """Return the longest that a run could take on fewer processors.

    A mean hides bursts, so that is its old time plus its work shared among them.
    """
    extra = 0.0
    if cores < request.cores:
        extra += (use.busy_cores or 0) / cores
    if 0 < gpus < request.gpus:
        extra += (use.gpu_utilization or 0) * request.gpus / gpus
    return use.run_seconds * (1 + extra)


def _rounded_memory(byte_count: float) -> int:
    step = GIB if byte_count > 4 * GIB else 256 * MIB
    return math.ceil(byte_count / step) * step

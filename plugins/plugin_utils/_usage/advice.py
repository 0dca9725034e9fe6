"""Finds the runs that waste most, and writes the smaller request for each as the lines of a job script."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from .._common.units import GIB, MIB
from .._jobs.readers.base import ReadOptions
from .._jobs.selection import Runs
from .._jobs.sources import Source
from .._jobs.units import mig_share
from .._totals.usage import HEADROOM, HELD, IS_JUDGED, wasted_share
from .charges.ledger import Rates, weights_of

JOBS_SHOWN = 5
_UNUSED_GPU = 0.01  # Slurm rounds to whole percent.
_LONG_LIMIT = 4  # A limit of this many times the run time is worth a word, even where nothing stood idle.
_TIME_STEP = 15 * 60
_LSF_UNITS = {"KB": 2**10, "MB": 2**20, "GB": 2**30, "TB": 2**40}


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


@dataclass(frozen=True)
class Schedulers:
    """The scheduler of each cluster, where that is known, and how the site has set it up."""

    by_cluster: Mapping[str | None, str]  # None stands for every other cluster.
    site: ReadOptions

    def of_cluster(self, cluster: str | None) -> str | None:
        """Return the scheduler's name, as the option `scheduler` has it."""
        return self.by_cluster.get(cluster) or self.by_cluster.get(None)

    def lines(self, cluster: str | None, asked: Request, fitted: Request) -> list[str]:
        """Write the lines that ask for `fitted` in place of `asked`. They are Slurm's if no scheduler is known."""
        asked, fitted = (replace(request, cores=request.cores * request.threads) for request in (asked, fitted))
        return _WRITERS[self.of_cluster(cluster) or "slurm"](asked, fitted, self.site)


def schedulers_of(sources: Sequence[Source], scheduler: str, site: ReadOptions) -> Schedulers:
    """Go by the option `scheduler`, or else by the formats of the logs. A store or a table does not tell."""
    if scheduler != "auto":
        return Schedulers({None: scheduler}, site)
    formats: dict[str | None, set[str]] = defaultdict(set)
    for source in sources:
        if source.found_format in _WRITERS:
            formats[source.cluster].add(source.found_format)
            formats[None].add(source.found_format)
    return Schedulers({cluster: min(names) for cluster, names in formats.items() if len(names) == 1}, site)


def _slurm(asked: Request, fitted: Request, site: ReadOptions) -> list[str]:
    options = []
    if (fitted.nodes, fitted.cores) != (asked.nodes, asked.cores):
        options.append(f"--nodes={fitted.nodes}")
        if asked.tasks:
            options += [f"--ntasks={asked.tasks}", f"--cpus-per-task={max(fitted.cores // asked.tasks, 1)}"]
        elif asked.nodes == 1:
            options += ["--ntasks=1", f"--cpus-per-task={fitted.cores}"]
        else:
            options += [f"--ntasks={fitted.cores // fitted.threads}", f"--cpus-per-task={fitted.threads}"]
    if fitted.memory_bytes:
        options.append(f"--mem={_size(fitted.memory_bytes / fitted.nodes)}")
    model = fitted.gpu_model or ""
    # Without its type, a request for a slice could get a whole GPU. One for several types must stay as it is.
    kind = f"gpu:{model}" if mig_share(model) < 1 else "gpu"
    if fitted.gpus and "," not in kind:
        options.append(f"--gres={kind}:{_each(fitted.gpus, fitted.nodes)}")
    if fitted.seconds:
        options.append(f"--time={_clock(fitted.seconds)}")
    return [f"#SBATCH {option}" for option in options]


def _pbs(asked: Request, fitted: Request, site: ReadOptions) -> list[str]:
    select = f"select={fitted.nodes}:ncpus={_each(fitted.cores, fitted.nodes)}"
    if asked.nodes > 1:
        select += f":mpiprocs={_each(fitted.cores / fitted.threads, fitted.nodes)}"
    if fitted.memory_bytes:
        select += f":mem={_size(fitted.memory_bytes / fitted.nodes).lower()}b"
    if fitted.gpus:
        select += f":ngpus={_each(fitted.gpus, fitted.nodes)}"
    lines = [f"#PBS -l {select}"]
    if fitted.seconds:
        lines.append(f"#PBS -l walltime={_clock(fitted.seconds)}")
    return lines


def _lsf(asked: Request, fitted: Request, site: ReadOptions) -> list[str]:
    options = [f"-n {fitted.cores}", f'-R "span[ptile={_each(fitted.cores, fitted.nodes)}]"']
    if fitted.memory_bytes:
        parts = {None: fitted.nodes, True: fitted.cores, False: 1}[site.lsf_memory_per_slot]
        options.append(f'-R "rusage[mem={_each(fitted.memory_bytes, parts * _LSF_UNITS[site.lsf_memory_unit])}]"')
    if fitted.gpus:
        options.append(f'-gpu "num={_each(fitted.gpus, fitted.nodes)}"')
    if fitted.seconds:
        options.append(f"-W {_clock(fitted.seconds).removesuffix(':00')}")
    return [f"#BSUB {option}" for option in options]


def _gridengine(asked: Request, fitted: Request, site: ReadOptions) -> list[str]:
    options = []
    if fitted.cores != asked.cores:
        options.append(f"-pe smp {fitted.cores}")
    if fitted.memory_bytes:
        parts = fitted.cores if site.gridengine_memory_per_slot else 1
        options.append(f"-l h_vmem={_size(fitted.memory_bytes / parts)}")
    if fitted.gpus:
        parts = fitted.cores if site.gridengine_gpus_per_slot else 1
        options.append(f"-l gpu={fitted.gpus / parts:g}")
    if fitted.seconds:
        options.append(f"-l h_rt={_clock(fitted.seconds)}")
    return [f"#$ {option}" for option in options]


def _htcondor(asked: Request, fitted: Request, site: ReadOptions) -> list[str]:
    lines = [f"request_cpus = {_each(fitted.cores, fitted.nodes)}"]
    if fitted.memory_bytes:
        lines.append(f"request_memory = {_size(fitted.memory_bytes / fitted.nodes)}B")
    if asked.gpus:
        lines.append(f"request_gpus = {_each(fitted.gpus, fitted.nodes)}")
    return lines


def _accelerator(asked: Request, fitted: Request, site: ReadOptions) -> list[str]:
    resources = f"CORES/{fitted.cores}"
    if fitted.memory_bytes:
        resources += f" RAM/{_each(fitted.memory_bytes, MIB)}"
    return [f"nc run -r {resources} -- ..."]


_WRITERS: dict[str, Callable[[Request, Request, ReadOptions], list[str]]] = {
    "slurm": _slurm,
    "pbs": _pbs,
    "lsf": _lsf,
    "gridengine": _gridengine,
    "htcondor": _htcondor,
    "accelerator": _accelerator,
}


def _each(total: float, parts: int) -> int:
    return math.ceil(total / parts)


def _size(byte_count: float) -> str:
    mib = _each(byte_count, MIB)
    if mib % 1024:
        return f"{mib}M"
    return f"{mib // 1024}G"


def _clock(seconds: float) -> str:
    hours, minutes = divmod(_each(seconds, 60), 60)
    return f"{hours:02}:{minutes:02}:00"

"""Writes a request as the lines of a job script, for each scheduler."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from .._common.units import MIB
from .._jobs.readers.base import ReadOptions
from .._jobs.sources import Source
from .advice import Request

_LSF_UNITS = {"KB": 2**10, "MB": 2**20, "GB": 2**30, "TB": 2**40}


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
    if fitted.cores != asked.cores:
        tasks = asked.tasks or 1
        options += [f"--nodes={fitted.nodes}", f"--ntasks={tasks}", f"--cpus-per-task={max(fitted.cores // tasks, 1)}"]
    if fitted.memory_bytes:
        options.append(f"--mem={_size(fitted.memory_bytes / fitted.nodes)}")
    model = fitted.gpu_model or ""
    # Without its type, the request could get another GPU than the runs had. One for several types must stay as it is.
    kind = f"gpu:{model}" if model else "gpu"
    if fitted.gpus and "," not in kind:
        options.append(f"--gres={kind}:{_each(fitted.gpus, fitted.nodes)}")
    if fitted.seconds:
        options.append(f"--time={_clock(fitted.seconds)}")
    return [f"#SBATCH {option}" for option in options]


def _pbs(asked: Request, fitted: Request, site: ReadOptions) -> list[str]:
    select = f"select={fitted.nodes}:ncpus={_each(fitted.cores, fitted.nodes)}"
    if asked.nodes > 1 or asked.tasks:
        select += f":mpiprocs={_each(asked.tasks or fitted.cores / fitted.threads, fitted.nodes)}"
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

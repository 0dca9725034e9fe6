"""What jobs can use of the nodes on a NodeName line, by the rules of _parse_nodename in Slurm's read_config.c."""

import math
import re
from collections import Counter
from itertools import product
from typing import NamedTuple

from .._common.errors import InsightError
from .._jobs.units import mig_share
from .slurm_lines import Line

_MOST_CPUS = 65535  # Slurm keeps them in 16 bits.
_GRES_COUNT = re.compile(r"([0-9]{1,18})(?:([kmgtp])(ib|b)?)?")


class Shape(NamedTuple):
    """The figures of a NodeGroup."""

    cores: int
    memory_gib: float | None
    gpus: int
    threads_per_core: int
    shares_per_gpu: tuple[tuple[str, float], ...]


def shape_of(line: Line) -> Shape:
    """Work out a node's size, less what is kept for the system."""
    cpus, cores, threads = _layout(line)
    threads_per_core = threads if cpus > cores else 1
    for_jobs = cpus - _reserved_cores(line, cpus, cores, threads_per_core) * threads_per_core
    if for_jobs < 1:
        raise InsightError(f"{line.location}: these nodes have no CPU for jobs. Correct CPUs.")
    memory_mib, reserved_mib = line.count("realmemory"), line.count("memspeclimit", 0)
    if reserved_mib < memory_mib:
        memory_mib -= reserved_mib
    gres = _gres_counts(line)
    # A GPU that is cut into MIG slices is listed as those.
    models = {name.partition(":")[2]: count for name, count in gres.items() if name.startswith("gpu:")}
    whole = gres["gpu"] - sum(count * (1 - mig_share(model)) for model, count in models.items())
    gpus = math.ceil(whole - 1e-9)
    per_gpu = {"gpu": gres["gpu"] / whole} if whole < gres["gpu"] else {}
    for name, count in gres.items():
        kind, colon, model = name.partition(":")
        if kind in ("shard", "mps") and count and gres[f"gpu{colon}{model}"]:
            per_gpu[name] = count / gres[f"gpu{colon}{model}"]
    for kind, model in product(("shard", "mps"), models):  # With no type, Slurm spreads them over all GPUs.
        if kind in per_gpu and not any(name.startswith(f"{kind}:") for name in gres):
            per_gpu[f"{kind}:{model}"] = per_gpu[kind]
    shares = tuple(sorted(per_gpu.items()))
    # With no RealMemory, Slurm assumes 1 MiB, which only a site that does not schedule memory leaves so.
    return Shape(for_jobs, round(memory_mib / 1024, 3) if memory_mib > 1 else None, gpus, threads_per_core, shares)


def has_wrong_cpus(line: Line) -> bool:
    """Say whether Slurm sets CPUs aside, because it is not the number of sockets, of cores or of threads."""
    return _given_cpus(line) not in (0, _layout(line)[0])


def _given_cpus(line: Line) -> int:
    return line.count("cpus", line.count("procs", 0))


def _layout(line: Line) -> tuple[int, int, int]:
    """Return a node's CPUs, its physical cores, and the threads of each."""
    boards, per_socket, threads = (line.count(name) or 1 for name in ("boards", "corespersocket", "threadspercore"))
    cpus = _given_cpus(line)
    if "socketsperboard" in line.settings:
        sockets = boards * (line.count("socketsperboard") or 1)
    elif "sockets" in line.settings:
        sockets = line.count("sockets") or 1
    elif cpus and cpus % (per_socket * threads) == 0:
        sockets = cpus // (per_socket * threads)
    else:
        sockets = boards
    cores = sockets * per_socket
    if cores * threads > _MOST_CPUS:
        raise InsightError(f"{line.location}: Slurm takes no node with more than {_MOST_CPUS:,} CPUs. Correct CPUs.")
    return cpus if cpus in (sockets, cores) else cores * threads, cores, threads


def _reserved_cores(line: Line, cpus: int, cores: int, threads_per_core: int) -> int:
    """Count the cores of CpuSpecList, or else those of CoreSpecCount. One listed thread takes its whole core."""
    listed = re.findall(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", line.settings.get("cpuspeclist", ""))
    spans = [range(int(first), int(last or first) + 1) for first, last in listed]
    if spans and all(span and span.stop <= cpus for span in spans):
        return len({cpu // threads_per_core for span in spans for cpu in span})
    count = line.count("corespeccount", 0)
    return count if count < cores else 1


def _gres_counts(line: Line) -> Counter[str]:
    """Add up entries of the form name[:type][:no_consume][:count], by name and also by name:type."""
    counts: Counter[str] = Counter()
    for gres in re.sub(r"\([^)]*\)", "", line.settings.get("gres", "")).lower().split(","):
        name, *fields = gres.split(":")
        count = _GRES_COUNT.fullmatch(fields[-1]) if fields else None
        number, prefix, unit = count.groups() if count else ("1", None, None)
        types = [field for field in (fields[:-1] if count else fields) if field != "no_consume"]
        for key in (name, *(f"{name}:{kind}" for kind in types[:1])):
            counts[key] += int(number) * (1000 if unit == "b" else 1024) ** " kmgtp".index(prefix or " ")
    return counts

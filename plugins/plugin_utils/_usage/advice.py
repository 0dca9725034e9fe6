"""Fits a request to what its runs used."""

import math
from dataclasses import dataclass, replace

from .._common.units import GIB, MIB
from .._totals.usage import HEADROOM

TIME_STEP = 15 * 60
_GRACE_SECONDS = 60  # A scheduler takes a moment to stop a run.
_UNUSED_GPU = 0.01  # Slurm rounds to whole percent.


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
    """The most that any run of a script used. A figure is None unless it is known for all of them."""

    run_seconds: float  # of the completed runs
    busy_cores: float | None  # on average
    peak_memory_bytes: int | None
    gpu_utilization: float | None
    needs_its_time: bool = False  # It is true if a run reached its limit, or if none has completed.
    is_open_ended: bool = False  # It often runs until its limit, as a notebook does.


def fitted_request(request: Request, use: MeasuredUse) -> Request:
    """Return the use with its headroom, on the same nodes and with the same tasks, but no more than was asked for.

    What was not measured stays as it was. A limit that a run went over gets no figure.
    """
    gpus = _fitted_gpus(request, use)
    if not _ends_in_time(request, use, request.cores, gpus):
        gpus = request.gpus
    cores = request.cores
    # The cores that feed busy GPUs stay, since fewer could starve them. So do those of tasks that are not known.
    if (
        use.busy_cores is not None
        and (not request.gpus or gpus < request.gpus)
        and (request.tasks or request.nodes == 1)
    ):
        least = max(HEADROOM * use.busy_cores, cores * gpus / max(request.gpus, 1), 1)
        each = request.tasks or 1  # Every task stays, and all have as many cores.
        counts = range(math.ceil(least / each) * each, cores, each)
        cores = next((count for count in counts if _ends_in_time(request, use, count, gpus)), cores)
    memory_bytes = request.memory_bytes
    if use.peak_memory_bytes is not None:
        needed_bytes = request.nodes * _rounded_memory(HEADROOM * use.peak_memory_bytes / request.nodes)
        memory_bytes = min(needed_bytes, memory_bytes or needed_bytes)
        if memory_bytes < use.peak_memory_bytes:
            memory_bytes = None
    seconds = request.seconds
    if seconds and use.run_seconds > seconds + _GRACE_SECONDS:
        seconds = None
    if seconds and not use.needs_its_time:
        needed = HEADROOM * _longest_time(request, use, cores, gpus)
        seconds = min(math.ceil(needed / TIME_STEP) * TIME_STEP, seconds)
    return replace(request, cores=cores, gpus=gpus, memory_bytes=memory_bytes, seconds=seconds)


def _fitted_gpus(request: Request, use: MeasuredUse) -> int:
    if use.gpu_utilization is not None and use.gpu_utilization < _UNUSED_GPU:
        return 0
    if use.gpu_utilization is None or request.tasks:  # Each task may have a GPU of its own.
        return request.gpus
    return min(math.ceil(HEADROOM * use.gpu_utilization * request.gpus / request.nodes) * request.nodes, request.gpus)


def _ends_in_time(request: Request, use: MeasuredUse, cores: int, gpus: int) -> bool:
    """Say whether even the worst case ends within the limit. A script that is meant to reach it need not."""
    return use.is_open_ended or _longest_time(request, use, cores, gpus) <= max(
        request.seconds or math.inf, use.run_seconds
    )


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

"""Says what a log's CPUs and GPUs are worth, where a scheduler hands out threads of a core or parts of a GPU.

A store keeps the scheduler's own counts, so a better description of the site also corrects the past.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from .._prices.hardware import mig_share
from .database import Database, quoted

_USUAL_MPS = 100  # Slurm's manual counts a GPU as 100, so that a job asks for a percentage.


@dataclass(frozen=True)
class Units:
    """What is known of each queue's nodes."""

    threads_per_core: Callable[[str], int] = lambda _: 1
    shares_per_gpu: Callable[[str, str], float | None] = lambda *_: None  # by queue, and "shard" or "mps"


def unit_columns(db: Database, units: Units) -> str:
    """Make the SQL for two more columns of the table `runs`.

    `threads` of a run's `cores` make one physical core, and `held_gpus` counts a part of a GPU as its fraction.
    """
    kinds = db.rows("select distinct coalesce(queue, ''), gpu_model, gpu_shards > 0 or gpu_mps > 0 from runs")
    threads = _lookup("queue", {queue: units.threads_per_core(queue) for queue, _, _ in kinds}, 1)
    slices = _lookup("gpu_model", {model: mig_share(model) or 1 for _, model, _ in kinds if model}, 1)
    held = f"gpus::double * {slices}"
    sharing = {queue for queue, _, has_shares in kinds if has_shares}
    if sharing:
        shards = _lookup("queue", {queue: units.shares_per_gpu(queue, "shard") or 0 for queue in sharing}, 0)
        mps = _lookup("queue", {queue: units.shares_per_gpu(queue, "mps") or _USUAL_MPS for queue in sharing}, 0)
        shared = f"coalesce(nullif(gpu_shards, 0) / nullif({shards}, 0), nullif(gpu_mps, 0) / nullif({mps}, 0))"
        held = f"coalesce({shared} * {slices}, {held})"
    # A run that holds an odd thread was not given whole cores.
    return f"(case when cores % {threads} = 0 then {threads} else 1 end)::integer as threads, {held} as held_gpus"


def _lookup(column: str, figures: Mapping[str, float], usual: float) -> str:
    cases = [f"when {quoted(name)} then {figure!r}::double" for name, figure in figures.items() if figure != usual]
    return f"(case coalesce({column}, '') {' '.join(sorted(cases))} else {usual} end)" if cases else str(usual)

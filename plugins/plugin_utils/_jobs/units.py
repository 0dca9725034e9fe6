"""Says what a log's CPUs and GPUs are worth, where a scheduler hands out threads of a core or parts of a GPU.

A store keeps the scheduler's own counts, so a better description of the site also corrects the past.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import fmean

from .database import Database, quoted

WHOLE_GPUS = "ceil(held_gpus - 1e-9)"  # the fewest that hold a run's parts
_USUAL_MPS = 100  # Slurm's manual counts a GPU as 100, so that a job asks for a percentage.
_QUEUE_AND_MODEL = "concat(queue, '|', gpu_model)"


@dataclass(frozen=True)
class Units:
    """What is known of each queue's nodes."""

    threads_per_core: Callable[[str], int] = lambda _: 1
    # By queue and a key of NodeGroup.shares_per_gpu.
    shares_per_gpu: Callable[[str, str], float | None] = lambda *_: None
    schedules_memory: bool = False  # whether that is known for certain


def mig_share(model: str) -> float:
    """Return the share of its GPU that a MIG slice such as 1g.10gb is, and 1 for a whole GPU.

    A run with several models does not say how many it has of each, so it gets their mean.
    """
    shares = []
    for name in model.lower().split(","):
        mig = re.search(r"([1-7])g\.(\d+)gb", name)
        is_of_an_a30 = mig and (int(mig[2]) == 6 * int(mig[1]) or re.search(r"a30(?!\d)", name))
        shares.append(min(int(mig[1]) / (4 if is_of_an_a30 else 7), 1) if mig else 1)
    return fmean(shares)


def unit_columns(db: Database, units: Units) -> str:
    """Make the SQL for two more columns of the table `runs`.

    `threads` of a run's `cores` make one physical core, and `held_gpus` counts a part of a GPU as its fraction.
    """
    kinds = db.rows("select distinct coalesce(queue, ''), coalesce(gpu_model, '') from runs")
    threads = _lookup("coalesce(queue, '')", {queue: units.threads_per_core(queue) for queue, _ in kinds}, 1)
    slices, shards, mps = {}, {}, {}
    for queue, model in kinds:
        key, per_gpu = f"{queue}|{model}", units.shares_per_gpu
        slices[key] = mig_share(model) if model else 1 / (per_gpu(queue, "gpu") or 1)
        shards[key] = per_gpu(queue, f"shard:{model.lower()}") or per_gpu(queue, "shard") or 0
        mps[key] = per_gpu(queue, f"mps:{model.lower()}") or per_gpu(queue, "mps") or _USUAL_MPS
    devices = f"""coalesce(
        nullif(gpu_shards, 0) / nullif({_lookup(_QUEUE_AND_MODEL, shards, 0)}, 0),
        nullif(gpu_mps, 0) / {_lookup(_QUEUE_AND_MODEL, mps, _USUAL_MPS)},
        gpus
    )"""
    held = f"{devices} * {_lookup(_QUEUE_AND_MODEL, slices, 1)}"
    # A run that holds an odd thread was not given whole cores.
    return f"(case when cores % {threads} = 0 then {threads} else 1 end)::integer as threads, {held} as held_gpus"


def _lookup(key: str, figures: Mapping[str, float], usual: float) -> str:
    cases = [f"when {quoted(name)} then {figure!r}::double" for name, figure in figures.items() if figure != usual]
    return f"(case {key} {' '.join(sorted(cases))} else {usual} end)" if cases else str(usual)

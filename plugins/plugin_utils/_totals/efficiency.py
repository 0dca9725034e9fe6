"""Defines what has failed and what is idle, as SQL over the columns of a run.

A run's time counts in one place only. It is lost to a node's failure, or it belongs to a failed run, or else its
cores, memory and GPUs are each partly used and partly idle.
"""

from .._common.units import GIB

HEADROOM = 1.2  # A request of up to this many times the measured use wastes nothing.
MEASURABLE_SECONDS = 60  # Schedulers sample use too seldom to judge a shorter run.

# A run that times out is neither: many are meant to, and resume from a checkpoint.
IS_LOST = "coalesce(state in ('NODE_FAIL', 'BOOT_FAIL'), false)"
IS_FAILED = "coalesce(state in ('FAILED', 'OUT_OF_MEMORY'), false)"
IS_JUDGED = f"(run_seconds >= {MEASURABLE_SECONDS} and not {IS_LOST} and not {IS_FAILED})"


def _idle_share(used_share: str) -> str:
    """Cores and memory come with GPUs, so those of a GPU run are idle only as far as its GPUs are."""
    return f"""case
        when not {IS_JUDGED} or {used_share} is null then null
        when gpus = 0 then 1 - least({used_share}, 1)
        when gpu_utilization is not null then 1 - least(greatest({used_share}, gpu_utilization), 1)
    end"""


# What a run holds of each resource, and the share of that which is idle. A share is null if it was not measured.
HELD = {"core": "cores", "gpu": "gpus", "gib": f"requested_memory_bytes / {GIB}"}
IDLE_SHARES = {
    "core": _idle_share("cpu_seconds / nullif(cores * run_seconds, 0)"),
    "gpu": f"case when {IS_JUDGED} and gpus > 0 then 1 - gpu_utilization end",
    "gib": _idle_share("peak_memory_bytes / nullif(requested_memory_bytes, 0)"),
}


def wasted_share(resource: str) -> str:
    """Return the share of a resource that is idle beyond the headroom, or null if it was not measured."""
    idle = IDLE_SHARES[resource]
    return f"case when {idle} is not null then greatest(1 - {HEADROOM} * (1 - {idle}), 0) end"


# Each of these adds up over runs, and over groups of runs.
SUMS = {
    "used_cpu": "cpu_seconds / nullif(run_seconds, 0) * seconds",
    "held_cpu": "case when cpu_seconds is not null then cores * seconds end",
    "used_memory": "case when requested_memory_bytes > 0 then peak_memory_bytes / 1e9 * seconds end",
    "held_memory": "case when peak_memory_bytes > 0 then requested_memory_bytes / 1e9 * seconds end",
    "used_gpu": "gpu_utilization * gpus * seconds",
    "held_gpu": "case when gpu_utilization is not null then gpus * seconds end",
    "idle_core_seconds": f"{IDLE_SHARES['core']} * cores * seconds",
    "idle_gib_seconds": f"{IDLE_SHARES['gib']} * {HELD['gib']} * seconds",
    "idle_gpu_seconds": f"{IDLE_SHARES['gpu']} * gpus * seconds",
    "failed_core_seconds": f"case when {IS_FAILED} then cores * seconds when state is not null then 0 end",
    "failed_gpu_seconds": f"case when {IS_FAILED} then gpus * seconds when state is not null then 0 end",
}
SUMS_OF_RUNS = ", ".join(f"total({sql}) as {name}" for name, sql in SUMS.items())

# From a table with those sums. Efficiency is used over held, weighted by time, of the runs whose use was measured.
FIGURES_OF_SUMS = """
    total(used_cpu) / nullif(total(held_cpu), 0) as cpu_efficiency,
    total(used_memory) / nullif(total(held_memory), 0) as memory_efficiency,
    total(used_gpu) / nullif(total(held_gpu), 0) as gpu_efficiency,
    total(idle_core_seconds) as idle_core_seconds,
    total(idle_gib_seconds) as idle_gib_seconds,
    total(idle_gpu_seconds) as idle_gpu_seconds,
    total(failed_core_seconds) as failed_core_seconds,
    total(failed_gpu_seconds) as failed_gpu_seconds
"""

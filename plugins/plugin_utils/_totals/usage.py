"""Defines what is counted, what has failed, what is idle and what a wait is, as SQL over the columns of a run.

A run, with its state and its wait, is counted once: in the month in which it started. Its time is split.
That time is lost to a node's failure, or it belongs to a failed run, or else its cores, memory and GPUs are each partly
used and partly idle. Percentiles of the wait start when a job became eligible, since no scheduler can shorten a job's
own hold.
"""

from collections.abc import Iterator
from typing import Any

from .._common.formatting import counted
from .._common.units import GIB
from .._jobs.selection import Runs

HEADROOM = 1.2  # A request of up to this many times the measured use wastes nothing.
MEASURABLE_SECONDS = 60  # Schedulers sample use too seldom to judge a shorter run.

# A run that times out is neither: many are meant to, and resume from a checkpoint.
IS_LOST = "coalesce(state in ('NODE_FAIL', 'BOOT_FAIL'), false)"
IS_FAILED = "coalesce(state in ('FAILED', 'OUT_OF_MEMORY'), false)"
IS_COMPLETED = "coalesce(state, 'COMPLETED') = 'COMPLETED'"
IS_JUDGED = f"(run_seconds >= {MEASURABLE_SECONDS} and not {IS_LOST} and not {IS_FAILED})"


def _idle_share(used_share: str) -> str:
    """Return the SQL for an idle share. A GPU run's cores and memory come with its GPUs, and are no more idle."""
    return f"""case
        when not {IS_JUDGED} or {used_share} is null then null
        when held_gpus = 0 then 1 - least({used_share}, 1)
        when gpu_utilization is not null then 1 - least(greatest({used_share}, gpu_utilization), 1)
    end"""


# Most programs run one thread on a core, and that keeps the whole core busy.
_BUSY_CPUS = "least(cpu_seconds * threads, greatest(cores * run_seconds, cpu_seconds)) / nullif(run_seconds, 0)"
# What a run holds of each resource, and the share of that which is idle. A share is null if it was not measured.
HELD = {"core": "cores", "gpu": "held_gpus", "gib": f"requested_memory_bytes / {GIB}"}
IDLE_SHARES = {
    "core": _idle_share("cpu_seconds * threads / nullif(cores * run_seconds, 0)"),
    "gpu": f"case when {IS_JUDGED} and held_gpus > 0 then 1 - gpu_utilization end",
    "gib": _idle_share("peak_memory_bytes / nullif(requested_memory_bytes, 0)"),
}


def wasted_share(resource: str) -> str:
    """Return the share of a resource that is idle beyond the headroom, or null if it was not measured."""
    idle = IDLE_SHARES[resource]
    return f"case when {idle} is not null then greatest(1 - {HEADROOM} * (1 - {idle}), 0) end"


# Each of these adds up over runs, and over groups of runs.
SUMS = {
    "used_cpu": f"case when cpu_seconds is not null then {_BUSY_CPUS} * seconds end",
    "held_cpu": "case when cpu_seconds is not null then cores * seconds end",
    "used_memory": "case when requested_memory_bytes > 0 then peak_memory_bytes / 1e9 * seconds end",
    "held_memory": "case when peak_memory_bytes > 0 then requested_memory_bytes / 1e9 * seconds end",
    "used_gpu": "gpu_utilization * held_gpus * seconds",
    "held_gpu": "case when gpu_utilization is not null then held_gpus * seconds end",
    "idle_core_seconds": f"{IDLE_SHARES['core']} * cores * seconds",
    "idle_gib_seconds": f"{IDLE_SHARES['gib']} * {HELD['gib']} * seconds",
    "idle_gpu_seconds": f"{IDLE_SHARES['gpu']} * held_gpus * seconds",
    "failed_core_seconds": f"case when {IS_FAILED} then cores * seconds when state is not null then 0 end",
    "failed_gpu_seconds": f"case when {IS_FAILED} then held_gpus * seconds when state is not null then 0 end",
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


_CONDITIONS = {
    "jobs": "ends_job",
    "runs": "true",
    "failed_runs": IS_FAILED,
    "timed_out_runs": "state = 'TIMEOUT'",
    "lost_runs": IS_LOST,
}
COUNTS = tuple(_CONDITIONS)
COUNTS_OF_RUNS = ", ".join(f"count(*) filter (is_counted and {sql}) as {name}" for name, sql in _CONDITIONS.items())
WAIT_OF_RUNS = "sum(wait) filter (is_counted) as wait_seconds"
_PERCENTILES = {"p50": 0.5, "p90": 0.9, "p95": 0.95, "p99": 0.99}


def wait_percentile(share: float | list[float]) -> str:
    """Make the SQL for the wait within which this share of the runs started."""
    return f"quantile_disc(wait_from_eligible, {share}) filter (is_counted)"


def whole(figure: float | None) -> float | None:
    """Return an int if the figure is a whole number, so that JSON shows it as one."""
    if figure is not None and figure == int(figure):
        return int(figure)
    return figure


def usage_of(runs: Runs) -> dict[str, Any]:
    """Work out the counts, times and waits that the result's `usage` has in every report."""
    (usage,) = runs.db.records(f"""
        select {COUNTS_OF_RUNS}, {WAIT_OF_RUNS},
            failed_runs / nullif(count(state) filter (is_counted), 0) as failed_share,
            timed_out_runs / nullif(count(state) filter (is_counted), 0) as timed_out_share,
            coalesce(total(cores * seconds), 0) as core_seconds,
            coalesce(total(held_gpus * seconds), 0) as gpu_seconds,
            min(started) as first_start,
            max(ended) as last_end,
            sum(wait_from_eligible) filter (is_counted) as wait_seconds_from_eligible,
            {wait_percentile(list(_PERCENTILES.values()))} as wait_percentiles
        from {runs.table}
    """)
    waits = usage["wait_percentiles"] or [None] * len(_PERCENTILES)
    usage["wait_percentiles"] = dict(zip(_PERCENTILES, waits, strict=True))
    usage["core_seconds"] = whole(usage["core_seconds"])
    usage["gpu_seconds"] = whole(usage["gpu_seconds"])
    return usage


def unit_notices(runs: Runs, knows_threads: bool) -> Iterator[str]:
    """Warn where the log counts in units that the site has not described."""
    queues = runs.db.records(f"""
        select count(*) filter (gpu_shards > 0 and held_gpus = 0) as with_shards,
            bool_and(cores % 2 = 0) as is_even,
            sum(cores * seconds) filter ({IS_JUDGED} and cpu_seconds > 0 and held_gpus = 0) as measured,
            sum(cores * seconds) filter (
                {IS_JUDGED} and held_gpus = 0 and cpu_seconds / (cores * run_seconds) between 0.45 and 0.505
            ) as half_used
        from {runs.table} group by cluster, queue
    """)
    with_shards = sum(queue["with_shards"] for queue in queues)
    if with_shards:
        yield (
            f"The GPUs of {counted(with_shards, 'run')} with gres/shard are neither charged nor priced, since a log "
            "does not say how many shards make a GPU. Give slurm_conf, whose Gres lines do."
        )
    half_used = sum(queue["half_used"] or 0 for queue in queues if queue["is_even"])
    if not knows_threads and half_used > sum(queue["measured"] or 0 for queue in queues) / 5:
        yield (
            "Many jobs use half of an even number of CPUs, as busy jobs do where each of a core's two threads counts "
            "as a CPU. If so, their waste, advice and cloud cost are too high. Give slurm_conf, or set hyperthreading."
        )

"""Gives each run the use that its steps measured."""

from .database import Database
from .schema import READING_COLUMNS, UNKNOWN_PEAK

# A Slurm step may begin a moment after its job was cancelled. It has no start if its export has none.
_STEP_IS_OF_RUN = """
    steps.id = runs.id
    and steps.cluster is not distinct from runs.cluster
    and coalesce(steps.started, runs.started) between runs.started and runs.ended + 1
"""

# A step with a host is a Grid Engine task, whose use adds to its job's own. Any other is a Slurm step, whose CPU
# time counts only if the job's own is missing.
_ADD_USE_OF_STEPS = f"""
    update runs set
        nodes = case when has_tasks then 1 + len(other_hosts) else nodes end,
        node_list = case when has_tasks then array_to_string(list_sort([host] || other_hosts), ',') else node_list end,
        cpu_seconds = coalesce(round(cpu_seconds + added_seconds, 3), cpu_seconds, added_seconds),
        peak_memory_bytes = try_cast(peak_memory_bytes + case when has_tasks then added_bytes else 0 end as bigint)
    from (
        select position,
            total(cpu_seconds) as added_seconds,
            coalesce(sum(peak_memory_bytes), 0) as added_bytes,
            list_distinct(list(other_host)) as other_hosts,
            bool_or(is_task) as has_tasks
        from (
            -- Exports that overlap repeat their steps.
            select distinct position, steps.step, steps.started, steps.cpu_seconds, steps.peak_memory_bytes,
                nullif(steps.host, runs.host) as other_host,
                steps.host is not null as is_task
            from (from runs where cpu_seconds is null or host is not null) runs
            join steps on {_STEP_IS_OF_RUN}
            where coalesce(steps.cpu_seconds, steps.peak_memory_bytes) is not null
        )
        group by position
    ) added
    where runs.position = added.position
"""

# A Slurm step's peak is the memory on one node.
_TAKE_PEAK_OF_SLURM_STEPS = f"""
    update runs set peak_memory_bytes = try_cast(bytes_per_node::double * coalesce(nodes, 1) as bigint)
    from (
        select position, max(steps.peak_memory_bytes) as bytes_per_node
        from runs join steps on {_STEP_IS_OF_RUN}
        where steps.host is null and steps.peak_memory_bytes is not null
        group by position
        having bytes_per_node < {UNKNOWN_PEAK}
    ) peaks
    where runs.position = peaks.position
"""

# Slurm cannot measure a MIG slice, which has a model such as 1g.10gb.
_TAKE_GPU_USE_OF_STEPS = rf"""
    update runs set gpu_utilization = least(round(busy_seconds / (gpus * run_seconds), 6), 1)
    from (
        select position, sum(busy_gpu_seconds) as busy_seconds
        from (
            select position, max(steps.busy_gpu_seconds) as busy_gpu_seconds
            from runs join steps on {_STEP_IS_OF_RUN}
            where steps.busy_gpu_seconds >= 0 and gpus > 0 and run_seconds > 0
                and not regexp_matches(coalesce(gpu_model, ''), '\dg\.\d+gb')
            group by position, steps.step, steps.started  -- Exports that overlap repeat their steps.
        )
        group by position
        having isfinite(busy_seconds)
    ) used
    where runs.position = used.position
"""


def fold_steps_into_runs(db: Database) -> None:
    """Give each run the use that its steps measured, and drop all that only the reading needed.

    It works in place, since a copy of a long history would pass through the disk.
    """
    db.run(_ADD_USE_OF_STEPS)
    db.run(_TAKE_PEAK_OF_SLURM_STEPS)
    db.run(_TAKE_GPU_USE_OF_STEPS)
    db.run("drop table steps")
    for name in READING_COLUMNS:
        db.run(f"alter table runs drop column {name}")

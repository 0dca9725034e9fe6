"""Gives each run the use that its steps measured."""

from .database import Database
from .schema import UNKNOWN_PEAK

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

# A batch script that holds less only starts other steps, and adds nothing to them.
_LAUNCHER_BYTES = 64 * 2**20
_ADDS_MEMORY = f"""(
    steps.peak_memory_bytes >= {_LAUNCHER_BYTES} or not (suffix(steps.step, '.batch') or suffix(steps.step, '.extern'))
)"""
_SLURM_STEPS = f"runs join steps on {_STEP_IS_OF_RUN} and steps.host is null and steps.peak_memory_bytes is not null"
# A Slurm step's peak is the memory on one node. Most runs have only one step that counts, and need no timeline.
_PEAKS_OF_SLURM_STEPS = f"""
    select position, max(steps.peak_memory_bytes) as largest, count(*) filter ({_ADDS_MEMORY}) > 1 as has_several
    from {_SLURM_STEPS}
    group by position
    having largest < {UNKNOWN_PEAK}
"""
# A step may be stamped as ended a moment after the next has begun.
_STEP_LAG_SECONDS = 2


def _busiest_nodes(peaks: str) -> str:
    """Make a query of the most memory that each run's steps held together on one node."""
    return f"""
        with own as (
            select position, max(steps.peak_memory_bytes) as bytes, max(steps.node_list) as node_list,
                least(max(steps.nodes / runs.nodes), 1) as share_of_nodes,
                -- With no start, it is the time that the step must have covered wherever in the run it lay.
                min(coalesce(steps.started, runs.ended - steps.run_seconds)) as began,
                max(coalesce(steps.started, runs.started) + steps.run_seconds) - {_STEP_LAG_SECONDS} as ended,
                max(steps.node_list) is not null and share_of_nodes < 1 as is_on_some
            from {_SLURM_STEPS}
            where position in (select position from {peaks} where has_several) and {_ADDS_MEMORY}
            group by position, steps.step  -- Exports that overlap repeat their steps.
        ),
        on_some as (select *, unnest(hosts_of(node_list)) as node from own where is_on_some),
        placed as (
            select position, node, began, ended, bytes from on_some
            union all  -- A step whose nodes are not named is spread over all.
            select position, node, began, ended, (bytes * coalesce(share_of_nodes, 1))::bigint
            from own left join (select distinct position, node from on_some) using (position)
            where is_on_some is not true
        ),
        changes as (
            select position, node, unnest([began, ended]) as moment, unnest([bytes, -bytes]) as change
            from placed where began < ended
        )
        select position, max(held) as together
        from (select position, sum(change) over (partition by position, node order by moment) as held from changes)
        group by position
    """


def _take_peak_of_slurm_steps(db: Database) -> None:
    """Add up the steps that ran side by side. Their peaks need not coincide, so the sum stops at the request."""
    peaks = db.new_table("peaks", _PEAKS_OF_SLURM_STEPS)
    db.run(f"""
        update runs set peak_memory_bytes = try_cast(largest::double * coalesce(nodes, 1) as bigint)
        from {peaks} peaks where runs.position = peaks.position
    """)
    if db.value(f"select bool_or(has_several) from {peaks}"):
        db.run(f"""
            update runs set peak_memory_bytes = greatest(
                peak_memory_bytes,
                try_cast(least(together::double * coalesce(nodes, 1), requested_memory_bytes) as bigint)
            )
            from ({_busiest_nodes(peaks)}) busiest where runs.position = busiest.position
        """)
    db.run(f"drop table {peaks}")


# Slurm cannot measure a MIG slice, which has a model such as 1g.10gb.
_TAKE_GPU_USE_OF_STEPS = rf"""
    update runs set gpu_utilization = least(round(busy_seconds / (gpus * run_seconds), 6), 1)
    from (
        select position, sum(busy_gpu_seconds) as busy_seconds
        from (
            select position, max(steps.busy_gpu_seconds) as busy_gpu_seconds
            from runs join steps on {_STEP_IS_OF_RUN}
            where steps.busy_gpu_seconds >= 0 and gpus > 0 and runs.run_seconds > 0
                and not regexp_matches(coalesce(gpu_model, ''), '\dg\.\d+gb')
            group by position, steps.step, steps.started  -- Exports that overlap repeat their steps.
        )
        group by position
        having isfinite(busy_seconds)
    ) used
    where runs.position = used.position
"""

_TAKE_GPU_MEMORY_OF_STEPS = f"""
    update runs set gpu_memory_bytes = greatest(gpu_memory_bytes, bytes)
    from (
        select position, max(steps.gpu_memory_bytes) as bytes
        from runs join steps on {_STEP_IS_OF_RUN}
        where steps.gpu_memory_bytes is not null and gpus > 0
        group by position
    ) used
    where runs.position = used.position
"""

# One task on each node is what the steps `batch` and `extern` have, so it tells nothing.
_TAKE_TASKS_OF_STEPS = f"""
    update runs set most_tasks = counted.tasks
    from (
        select position, max(steps.most_tasks) as tasks
        from runs join (from steps where most_tasks > coalesce(nodes, 1)) steps on {_STEP_IS_OF_RUN}
        group by position
    ) counted
    where runs.position = counted.position
"""


def fold_steps_into_runs(db: Database) -> None:
    """Give each run the use that its steps measured.

    It works in place, since a copy of a long history would pass through the disk.
    """
    db.run(_ADD_USE_OF_STEPS)
    _take_peak_of_slurm_steps(db)
    db.run(_TAKE_GPU_USE_OF_STEPS)
    db.run(_TAKE_GPU_MEMORY_OF_STEPS)
    db.run(_TAKE_TASKS_OF_STEPS)
    db.run("drop table steps")

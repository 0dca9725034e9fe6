"""Use, waste and cost by user, project, queue and more. Each breakdown adds up to the same total."""

from dataclasses import dataclass
from typing import Any

from .._jobs.database import Database
from .._jobs.usage import whole
from .._prices.matching import Matcher
from .waste import MEASURABLE_SECONDS, find_waste

Row = dict[str, Any]
_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)
_FAILED = "('FAILED', 'OUT_OF_MEMORY', 'NODE_FAIL', 'BOOT_FAIL')"
_MOST_WASTEFUL = 20
_SUMS = """
    sum(runs)::bigint as runs, total(core_seconds) as core_seconds, total(gpu_seconds) as gpu_seconds,
    sum(wait_seconds) as wait_seconds, total(cost) as cost, total(waste) as waste,
    total(used_cpu) / nullif(total(held_cpu), 0) as cpu_efficiency,
    total(used_memory) / nullif(total(held_memory), 0) as memory_efficiency
"""


@dataclass(frozen=True)
class Breakdowns:
    overall: Row
    by: dict[str, list[Row]]  # Each row has its `name`, which is None where the log gives none.
    wasteful_names: list[Row]


def break_down(db: Database, matcher: Matcher) -> Breakdowns:
    find_waste(db, matcher)
    size = " ".join(f"when cores <= {edge} then {edge}" for edge in _SIZES)
    # Efficiency is used over held, weighted by time, of the runs whose use was measured.
    db.run(f"""
        create table groups as
        select cluster, user, project, queue, state, case {size} end as size, count(*) as runs,
            total(cores * seconds) as core_seconds, total(gpus * seconds) as gpu_seconds, sum(wait) as wait_seconds,
            total(coalesce(cost, 0)) as cost,
            total(case when is_measured then coalesce(cost * wasted_share, 0) end) as waste,
            total(case when is_measured then cost end) as measured_cost,
            total(cpu_seconds / nullif(run_seconds, 0) * seconds) as used_cpu,
            total(case when cpu_seconds is not null then cores * seconds end) as held_cpu,
            total(case when requested_memory_bytes > 0 then peak_memory_bytes / 1e9 * seconds end) as used_memory,
            total(case when peak_memory_bytes > 0 then requested_memory_bytes / 1e9 * seconds end) as held_memory,
            count(*) filter (instance_type is null and ends_job) as unpriced_jobs,
            total(case when instance_type is null then cores * seconds end) as unpriced_core_seconds,
            count(*) filter (requested_memory_bytes is null) as runs_without_memory
        from (
            select *, run_seconds >= {MEASURABLE_SECONDS} and (cpu_seconds is not null or peak_memory_bytes is not null)
                as is_measured
            from wasted
        )
        group by 1, 2, 3, 4, 5, 6
    """)
    (overall,) = db.records(f"""
        select {_SUMS}, coalesce(total(measured_cost) / nullif(total(cost), 0), 0) as measured_share,
            coalesce(sum(runs) filter (state in {_FAILED}), 0) / sum(runs) filter (state is not null) as failed_share,
            coalesce(sum(runs) filter (state = 'TIMEOUT'), 0) / sum(runs) filter (state is not null) as timed_out_share,
            coalesce(sum(unpriced_jobs), 0) as unpriced_jobs,
            coalesce(total(unpriced_core_seconds), 0) as unpriced_core_seconds,
            coalesce(sum(runs_without_memory), 0) as runs_without_memory
        from groups
    """)
    by = {
        column: db.records(f"select {column} as name, {_SUMS} from groups group by 1 order by total(cost) desc, 1")
        for column in ("cluster", "user", "project", "queue", "state")
    }
    by["cores"] = db.records(f"select size as name, {_SUMS} from groups group by 1 order by 1")
    for row in by["cores"]:
        edge = row["name"]
        row["name"] = f"over {_SIZES[-1]}" if edge is None else f"{edge // 2 + 1}-{edge}" if edge > 2 else str(edge)
    by["month"] = _by_month(db)
    for rows in by.values():
        for row in rows:
            row.update(core_seconds=whole(row["core_seconds"]), gpu_seconds=whole(row["gpu_seconds"]))
    wasteful_names = db.records(f"""
        select name, count(*) as runs, total(cost) as cost, total(cost * wasted_share) as waste
        from wasted where name is not null group by name having waste > 0
        order by waste desc, name limit {_MOST_WASTEFUL}
    """)
    return Breakdowns(overall, by, wasteful_names)


def _by_month(db: Database) -> list[Row]:
    """By UTC month. A run's time and cost are split between its months; it and its wait count in the first."""
    # `alike` sums the runs within each month, and those that cross one's end at the same times.
    return db.records("""
        with spans as (
            select *, date_trunc('month', make_timestamp(since * 1000000)) as first_month,
                date_trunc('month', make_timestamp(((since + greatest(seconds - 0.001, 0)) * 1000)::bigint * 1000))
                    as last_month
            from costed
        ), alike as (
            select first_month, last_month,
                case when first_month <> last_month then since end as begins,
                case when first_month <> last_month then seconds end as lasts,
                count(*) as runs, sum(wait) as wait, sum(cores) as cores, sum(gpus) as gpus,
                total(cores * seconds) as core_seconds, total(gpus * seconds) as gpu_seconds,
                total(coalesce(cost, 0)) as cost
            from spans group by 1, 2, 3, 4
        ), parts as (
            select *, month = first_month as is_first,
                case when first_month <> last_month
                    then least(begins + lasts, epoch(month + interval 1 month)) - greatest(begins, epoch(month))
                end as inside
            from (select *, unnest(generate_series(first_month, last_month, interval 1 month)) as month from alike)
        )
        select strftime(month, '%Y-%m') as name, coalesce(sum(runs) filter (is_first), 0)::bigint as runs,
            total(coalesce(cores * inside, core_seconds)) as core_seconds,
            total(coalesce(gpus * inside, gpu_seconds)) as gpu_seconds,
            sum(wait) filter (is_first) as wait_seconds, total(coalesce(cost * inside / lasts, cost)) as cost
        from parts group by month order by month
    """)

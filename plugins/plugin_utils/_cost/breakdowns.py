"""Use, waste and cost by user, project, queue and more. Each breakdown adds up to the same total."""

from dataclasses import dataclass
from typing import Any

from .._jobs.database import Database
from .._jobs.pseudonyms import disguise_of
from .._usage.efficiency import FIGURES_OF_SUMS, SUMS_OF_RUNS
from .._usage.totals import whole
from .models import Outcome
from .waste import placements_with_waste

Row = dict[str, Any]
_NAMED_COLUMNS = ("cluster", "user", "project", "queue", "state")
_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)
_FAILED = "('FAILED', 'OUT_OF_MEMORY', 'NODE_FAIL', 'BOOT_FAIL')"
_MOST_WASTEFUL = 20
_SUMS_OF_GROUPS = f"""
    sum(runs)::bigint as runs,
    total(core_seconds) as core_seconds,
    total(gpu_seconds) as gpu_seconds,
    sum(wait_seconds) as wait_seconds,
    total(cost) as cost,
    total(waste) as waste,
    total(failed_cost) as failed_cost,
    {FIGURES_OF_SUMS}
"""


@dataclass(frozen=True)
class Breakdowns:
    """The sums of all runs, and of the runs that share a user, a month and so on."""

    overall: Row
    # A row's `name` is None where the log gives none, and its `cost` where none of its runs is priced.
    by: dict[str, list[Row]]
    wasteful_names: list[Row]


def break_down(outcome: Outcome) -> Breakdowns:
    """Sum the outcome's runs in every way that the report shows."""
    db = outcome.runs.db
    placements = placements_with_waste(outcome)
    groups = _group_like_runs(db, placements)
    by = {}
    for column in _NAMED_COLUMNS:
        sums = f"select {column} as name, {_SUMS_OF_GROUPS} from {groups} group by 1"
        by[column] = db.records(f"from ({sums}) order by cost desc nulls last, name")
    by["queue"] = disguise_of(db).queue_rows(by["queue"], "cost")
    by["cores"] = _by_cores(db, groups)
    by["month"] = _by_month(db, outcome.placements)
    for rows in by.values():
        for row in rows:
            row["core_seconds"] = whole(row["core_seconds"])
            row["gpu_seconds"] = whole(row["gpu_seconds"])
    return Breakdowns(_overall(db, groups), by, _wasteful_names(db, placements))


def _group_like_runs(db: Database, placements: str) -> str:
    """One pass over the runs gives a small table, from which every breakdown follows."""
    sizes = " ".join(f"when cores <= {edge} then {edge}" for edge in _SIZES)
    return db.new_table(
        "groups",
        f"""
        select {", ".join(_NAMED_COLUMNS)}, case {sizes} end as size,
            count(*) as runs,
            total(cores * seconds) as core_seconds,
            total(gpus * seconds) as gpu_seconds,
            sum(wait) as wait_seconds,
            total(cost) as cost,
            total(waste) as waste,
            total(failed_cost) as failed_cost,
            total(right_sizing) as right_sizing,
            total(case when right_sizing is not null then cost end) as measured_cost,
            {SUMS_OF_RUNS},
            count(*) filter (instance_type is null and ends_job) as unpriced_jobs,
            total(case when instance_type is null then cores * seconds end) as unpriced_core_seconds,
            total(cores * seconds / speed) as held_core_seconds,
            count(*) filter (requested_memory_bytes is null) as runs_without_memory
        from {placements} group by {", ".join(_NAMED_COLUMNS)}, size
        """,
    )


def _overall(db: Database, groups: str) -> Row:
    runs_with_state = "sum(runs) filter (state is not null)"
    (overall,) = db.records(f"""
        select {_SUMS_OF_GROUPS},
            total(right_sizing) as right_sizing,
            coalesce(total(measured_cost) / nullif(total(cost), 0), 0) as measured_share,
            coalesce(sum(runs) filter (state in {_FAILED}), 0) / {runs_with_state} as failed_share,
            coalesce(sum(runs) filter (state = 'TIMEOUT'), 0) / {runs_with_state} as timed_out_share,
            coalesce(sum(unpriced_jobs), 0) as unpriced_jobs,
            coalesce(total(unpriced_core_seconds), 0) as unpriced_core_seconds,
            coalesce(total(held_core_seconds), 0) as held_core_seconds,
            coalesce(sum(runs_without_memory), 0) as runs_without_memory
        from {groups}
    """)
    return overall


def _by_cores(db: Database, groups: str) -> list[Row]:
    rows = db.records(f"select size as name, {_SUMS_OF_GROUPS} from {groups} group by 1 order by 1")
    for row in rows:
        row["name"] = _size_label(row["name"])
    return rows


def _size_label(most_cores: int | None) -> str:
    if most_cores is None:
        return f"over {_SIZES[-1]}"
    if most_cores <= 2:
        return str(most_cores)
    return f"{most_cores // 2 + 1}-{most_cores}"


def _wasteful_names(db: Database, placements: str) -> list[Row]:
    return db.records(f"""
        from (
            select name, count(*) as runs, total(cost) as cost, total(waste) as waste
            from {placements} where name is not null group by name
        )
        where waste > 0 order by waste desc, name limit {_MOST_WASTEFUL}
    """)


def _by_month(db: Database, placements: str) -> list[Row]:
    """By UTC month. A run's time and cost are split between its months; it and its wait count in the first."""
    return db.records(f"""
        with spans as (
            select *,
                date_trunc('month', make_timestamp(since * 1000000)) as first_month,
                date_trunc('month', make_timestamp(((since + greatest(seconds - 0.001, 0)) * 1000)::bigint * 1000))
                    as last_month
            from {placements}
        ),
        -- Runs inside one month are summed at once, and so are those that cross a month's end at the same times.
        summed as (
            select first_month, last_month,
                case when first_month <> last_month then since end as begins,
                case when first_month <> last_month then seconds end as lasts,
                count(*) as runs, sum(wait) as wait, sum(cores) as cores, sum(gpus) as gpus,
                total(cores * seconds) as core_seconds, total(gpus * seconds) as gpu_seconds,
                total(cost) as cost
            from spans group by 1, 2, 3, 4
        ),
        parts as (
            select *, month = first_month as is_first,
                case when first_month <> last_month
                    then least(begins + lasts, epoch(month + interval 1 month)) - greatest(begins, epoch(month))
                end as seconds_inside
            from (select *, unnest(generate_series(first_month, last_month, interval 1 month)) as month from summed)
        )
        select strftime(month, '%Y-%m') as name,
            coalesce(sum(runs) filter (is_first), 0)::bigint as runs,
            total(coalesce(cores * seconds_inside, core_seconds)) as core_seconds,
            total(coalesce(gpus * seconds_inside, gpu_seconds)) as gpu_seconds,
            sum(wait) filter (is_first) as wait_seconds,
            total(coalesce(cost * seconds_inside / lasts, cost)) as cost
        from parts group by month order by month
    """)

"""Use, waste and cost by user, project, queue and more. Each breakdown adds up to the same total."""

from dataclasses import dataclass

from .._jobs.database import Database, Row
from .._jobs.pseudonyms import disguise_of
from .._totals.efficiency import FIGURES_OF_SUMS, SUMS_OF_RUNS
from .._totals.period import split_at_months
from .._totals.usage import COUNTS, COUNTS_OF_RUNS, WAIT_OF_RUNS, whole
from .models import Outcome
from .waste import placements_with_waste

_NAMED_COLUMNS = ("cluster", "user", "project", "queue", "state")
_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)
_MOST_WASTEFUL = 20
_SUMS_OF_GROUPS = f"""
    {", ".join(f"sum({name})::bigint as {name}" for name in COUNTS)},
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


def break_down(outcome: Outcome, months: str) -> Breakdowns:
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
    by["month"] = _by_month(db, outcome.placements, months)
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
            {COUNTS_OF_RUNS}, {WAIT_OF_RUNS},
            total(cores * seconds) as core_seconds,
            total(gpus * seconds) as gpu_seconds,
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
    (overall,) = db.records(f"""
        select {_SUMS_OF_GROUPS},
            total(right_sizing) as right_sizing,
            coalesce(total(measured_cost) / nullif(total(cost), 0), 0) as measured_share,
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


def _by_month(db: Database, placements: str, months: str) -> list[Row]:
    """A run's cost is split as its time is."""
    return db.records(f"""
        select month as name, {COUNTS_OF_RUNS}, {WAIT_OF_RUNS},
            total(cores * seconds) as core_seconds, total(gpus * seconds) as gpu_seconds,
            total(cost * coalesce(seconds / nullif(seconds_in_period, 0), 1)) as cost
        from ({split_at_months(placements, months)}) group by month order by month
    """)

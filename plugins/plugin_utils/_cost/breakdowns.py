"""Use, waste and cost by user, project, queue, size and more. Each breakdown adds up to the same total."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from .._jobs.database import Database, Row
from .._jobs.pseudonyms import disguise_of
from .._jobs.selection import Runs
from .._totals.period import split_at_months
from .._totals.usage import (
    COUNTS,
    COUNTS_OF_RUNS,
    FIGURES_OF_SUMS,
    IS_FAILED,
    IS_JUDGED,
    MEASURABLE_SECONDS,
    SUMS_OF_RUNS,
    WAIT_OF_RUNS,
    wasted_share,
    whole,
)
from .models import Outcome, PerJobOutcome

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
Grid = list[list[float]]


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
    placements = _placements_with_waste(outcome)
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
    """Sum the runs in one pass into a small table, from which every breakdown follows."""
    sizes = " ".join(f"when cores <= {edge} then {edge}" for edge in _SIZES)
    return db.new_table(
        "groups",
        f"""
        select {", ".join(_NAMED_COLUMNS)}, case {sizes} end as size,
            {COUNTS_OF_RUNS}, {WAIT_OF_RUNS},
            total(cores * seconds) as core_seconds,
            total(held_gpus * seconds) as gpu_seconds,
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
    """Sum the runs by month. A run's cost is split as its time is."""
    return db.records(f"""
        select month as name, {COUNTS_OF_RUNS}, {WAIT_OF_RUNS},
            total(cores * seconds) as core_seconds, total(held_gpus * seconds) as gpu_seconds,
            total(cost * coalesce(seconds / nullif(seconds_in_period, 0), 1)) as cost
        from ({split_at_months(placements, months)}) group by month order by month
    """)


def _placements_with_waste(outcome: Outcome) -> str:
    """Make a view of the placements with three more sums in USD. Each is null unless measured and priced.

    `right_sizing` is what fewer cores and less memory would save, and `failed_cost` the cost of a failed run.
    `waste` is that saving for a run that did not fail. An instance with GPUs is rented for them, so the waste of a GPU
    run is the idle share of its GPUs.
    """
    right_sized = PerJobOutcome(outcome.runs, replace(outcome.scenario, right_sized=True))
    return outcome.runs.db.new_view(
        "placements_with_waste",
        f"""
        select *,
            case when held_gpus > 0 then cost * {wasted_share("gpu")} when {IS_JUDGED} then right_sizing end as waste,
            case when {IS_FAILED} then cost when state is not null then 0 * cost end as failed_cost
        from (
            select run.*,
                case when run_seconds >= {MEASURABLE_SECONDS} and coalesce(cpu_seconds, peak_memory_bytes) is not null
                    then cost * greatest(1 - offer.instances * offer.rate / offer.speed / own_rate, 0)
                end as right_sizing
            from {outcome.placements} run {right_sized.join_offers}
        )
        """,
    )


@dataclass(frozen=True)
class Bins:
    """The bins' inclusive upper edges.

    `lowest` and `highest` only label the outer bins in the simulator's summary.csv.
    """

    memory_gib: Sequence[float]
    runtime_minutes: Sequence[float]
    lowest: float
    highest: float


@dataclass(frozen=True)
class Histogram:
    """Runs counted by memory and run time. Each grid has a column for each bin of run time.

    It has a row for each bin of memory per node, and a last one for the runs that asked for no memory.
    """

    bins: Bins
    runs: Grid
    minutes: Grid
    wait_minutes: Grid  # from the eligible time

    @property
    def memory_labels(self) -> list[str]:
        """The name of each row."""
        return [*_labels(self.bins.memory_gib, "GiB"), "not given"]

    @property
    def runtime_labels(self) -> list[str]:
        """The name of each column."""
        return _labels(self.bins.runtime_minutes, "min")

    def figures_of_row(self, row: int) -> list[float]:
        """List the three figures of the row's first cell, then those of its second, and so on."""
        figures: list[float] = []
        for cell in zip(self.runs[row], self.minutes[row], self.wait_minutes[row], strict=True):
            figures += cell
        return figures


def _labels(edges: Sequence[float], unit: str) -> list[str]:
    if not edges:
        return ["any"]
    inner = [f"{low:,.10g} to {high:,.10g} {unit}" for low, high in pairwise(edges)]
    return [f"up to {edges[0]:,.10g} {unit}", *inner, f"over {edges[-1]:,.10g} {unit}"]


def histogram_of(runs: Runs, bins: Bins) -> Histogram:
    """Count whole runs, also where the period cuts them."""
    not_given = len(bins.memory_gib) + 1

    def empty_grid() -> Grid:
        return [[0] * (len(bins.runtime_minutes) + 1) for _ in range(not_given + 1)]

    histogram = Histogram(bins, empty_grid(), empty_grid(), empty_grid())
    cells = runs.db.rows(f"""
        select case when node_memory is null then {not_given} else {_bin_of("node_memory", bins.memory_gib, 2**30)} end,
            {_bin_of("run_seconds", bins.runtime_minutes, 60)},
            count(*), total(run_seconds) / 60, coalesce(sum(wait_from_eligible), 0) / 60
        from (select *, requested_memory_bytes / coalesce(nodes, 1) as node_memory from {runs.table})
        group by 1, 2
    """)
    for row, column, count, minutes, wait_minutes in cells:
        histogram.runs[row][column] = count
        histogram.minutes[row][column] = minutes
        histogram.wait_minutes[row][column] = wait_minutes
    return histogram


def _bin_of(column: str, edges: Sequence[float], unit: int) -> str:
    if not edges:
        return "0::integer"
    cases = " ".join(f"when {column} <= {float(edge * unit)} then {index}" for index, edge in enumerate(edges))
    return f"case {cases} else {len(edges)} end"

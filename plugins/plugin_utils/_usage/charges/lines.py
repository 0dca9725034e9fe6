"""A line for each user, project, queue and tariff in each month, with its charge. Every other figure sums lines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..._common.errors import InsightError
from ..._common.money import currency
from ..._jobs.database import Database, Query, Row, quoted
from ..._totals.model import Totals
from ..._totals.period import split_at_months
from ..._totals.usage import (
    COUNTS,
    COUNTS_OF_RUNS,
    FIGURES_OF_SUMS,
    HELD,
    IS_COMPLETED,
    IS_FAILED,
    IS_LOST,
    SUMS_OF_RUNS,
    WAIT_OF_RUNS,
    wasted_share,
)
from ..energy import Power
from .departments import UNMAPPED
from .rounding import nearest, round_by_levels
from .tariffs import CHARGEABLE, FREE, Rates, Schedule

# Only to rank waste, where the rates do not say. A GPU comes with about 16 cores, and idle memory seldom blocks a job.
USUAL_WEIGHTS = {"core": 1, "gpu": 16, "gib": 1 / 32}
# Free GPUs are still scarce, but free memory only settles ties.
_WEIGHTS_IF_FREE = {"core": 1, "gpu": 16, "gib": 1e-5}
# How completed runs compare with their time limits.
LIMIT_BANDS = {
    "runs_under_a_tenth_of_limit": "run_seconds < 0.1 * requested_seconds",
    "runs_under_half_of_limit": "run_seconds >= 0.1 * requested_seconds and run_seconds < 0.5 * requested_seconds",
    "runs_over_half_of_limit": "run_seconds >= 0.5 * requested_seconds",
}
_LINE = ("month", "project", "user", "queue", "tariff")
# A run's share of each resource that is idle beyond the headroom. Billing units follow the least idle of the others.
WASTED_SHARES = ", ".join(f"{wasted_share(resource)} as wasted_{resource}_share" for resource in HELD)
WASTED_SHARES += ", least(wasted_core_share, wasted_gpu_share, wasted_gib_share) as wasted_billing_share"


class Adjustment(NamedTuple):
    """What one user of one project owes for an earlier period, beyond what has been billed. Below 0, it is a credit."""

    period: str
    user: str | None
    project: str | None
    department: str | None  # which was billed for that period
    cents: int
    jobs: list[str]  # the ids of those whose charge has changed most
    job_count: int

    @property
    def amount(self) -> float:
        """The sum in whole units of the currency."""
        return self.cents / currency().cents


def exact_cents() -> str:
    """Make the SQL for the charge of a run's `seconds`."""
    return f"(per_hour * seconds * {currency().cents} / 3600)"


def weights_of(rates: Rates) -> Mapping[str, float]:
    """Return how many cores each resource counts as when waste is ranked."""
    if not rates.core_hour:
        return USUAL_WEIGHTS
    return {resource: rates.by_resource[resource] / rates.core_hour or _WEIGHTS_IF_FREE[resource] for resource in HELD}


def waste_score(schedule: Schedule | None) -> str:
    """Make the SQL for a run's wasted hours, as core-hours. It is null if nothing was measured."""
    weights = weights_of((schedule or FREE).usual_rates)
    terms = [f"coalesce(wasted_{name}_share * {held}, 0) * {weights[name]!r}::double" for name, held in HELD.items()]
    return f"case when wasted_billing_share is not null then ({' + '.join(terms)}) * seconds / 3600 end"


def wasted_charge(schedule: Schedule | None) -> str:
    """Make the SQL for what a run would not have been charged, had it held only its use and the headroom."""
    if not schedule:
        return "null::double"
    needed = {name: f"{held} * (1 - coalesce(wasted_{name}_share, 0))" for name, held in CHARGEABLE.items()}
    return (
        f"case when wasted_billing_share is not null then (per_hour - {schedule.per_hour(needed)}) * seconds / 3600 end"
    )


def rates_to_charge(totals: Totals, schedule: Schedule) -> Schedule:
    """Scale the rates to recover the period's cost from all its runs, if they are only proportions."""
    if schedule.recovers is None:
        return schedule
    runs = totals.history.runs
    unscaled = runs.db.value(f"select total(per_hour * seconds) from ({schedule.applied_to(runs.db, runs.unfiltered)})")
    if not unscaled:
        raise InsightError(
            "recover_usd cannot be recovered, since no job in the period held anything that has a rate. "
            "Check the period and rates."
        )
    return schedule.scaled(schedule.recovers * 3600 / unscaled)


@dataclass(frozen=True)
class Lines:
    """A table of lines, each with its `department` too. Those of adjustments have no month, queue or tariff."""

    db: Database
    table: str
    is_charged: bool

    def figures_by(self, *columns: str) -> list[Row]:
        """Add up every figure of the lines that share these columns. No columns give one row for all lines."""
        counts = ", ".join(f"coalesce(sum({name}), 0)::bigint as {name}" for name in (*COUNTS, *LIMIT_BANDS))
        query = self._grouped(
            columns,
            f"""{counts},
            coalesce(total(lost_core_seconds), 0) as lost_core_seconds,
            sum(wait_seconds) as wait_seconds,
            total(limited_run_seconds) / nullif(total(limit_seconds), 0) as share_of_limit_used,
            {FIGURES_OF_SUMS},
            round(total(wasted_usd), {currency().decimals}) as wasted_usd,
            round(total(failed_usd), {currency().decimals}) as failed_usd,
            total(waste_score) as waste_score,
            total(kwh) as kwh,
            total(kg_co2e) as kg_co2e,
            coalesce(total(measured_kwh), 0) / nullif(total(kwh), 0) as measured_energy_share,
            total(core_seconds_with_energy) / nullif(total(core_seconds), 0) as share_with_energy""",
        )
        return self.db.records(query)

    def charges_by(self, *columns: str) -> Query:
        """Add up only what was held and what is charged, which is quicker where there are many rows."""
        charged = [f"total(charged_{resource}_seconds) as charged_{resource}_seconds" for resource in CHARGEABLE]
        return Query(self.db, self._grouped(columns, ", ".join(["coalesce(sum(jobs), 0)::bigint as jobs", *charged])))

    def _grouped(self, columns: Sequence[str], figures: str) -> str:
        sums = [f"coalesce(total({resource}_seconds), 0) as {resource}_seconds" for resource in ("core", "gpu")]
        sums += [f"total({resource}_seconds) as {resource}_seconds" for resource in ("gib", "billing")]
        cents = {"usd": "sum(cents) filter (month is not null)", "adjustments_usd": "sum(cents) filter (month is null)"}
        for name, sql in (cents | {"billed": "sum(cents)"}).items():
            sums.append(f"coalesce({sql}, 0) / {currency().cents} as {name}" if self.is_charged else f"null as {name}")
        order = ", ".join(columns if "month" in columns else ["usd desc", "core_seconds desc", *columns])
        only_use = "where month is not null" if {"month", "queue", "tariff"}.intersection(columns) else ""
        selected = ", ".join([*columns, *sums, figures])
        return f"from (select {selected} from {self.table} {only_use} group by all) order by {order}"


def lines_of(
    totals: Totals,
    schedule: Schedule | None,
    power: Power,
    departments: Mapping[str, str],
    adjustments: Sequence[Adjustment] = (),
) -> Lines:
    """Sum the runs into lines and charge those. `departments` has each project's department, if it has one."""
    db = totals.history.runs.db
    lines = db.new_table("sums", _sums(totals, schedule, power))
    # All runs are rounded together, so that a filter changes no charge.
    rows = db.records(f"select {', '.join(_LINE)}, exact_cents from {lines} order by line") if schedule else []
    if schedule and rows:
        round_by_levels(rows, _LINE, nearest(schedule.recovers * currency().cents) if schedule.recovers else None)
    charges = db.load("charges", {"line": "bigint", "cents": "bigint"}, enumerate(row["cents"] for row in rows))
    mapping = db.load_texts("departments", ["project", "department"], departments.items())
    owners = ((each.department, each.project, each.user, each.cents) for each in adjustments)
    owed = db.load_texts("owed", ["billed_to", "project", "user", "cents"], owners)
    table = db.new_table(
        "lines",
        f"""
        select * replace (coalesce(billed_to, department, {quoted(UNMAPPED)}) as department) from (
            from {lines} left join {charges} using (line) where is_selected
            union all by name select * replace (cents::bigint as cents) from {owed}
        ) left join {mapping} using (project)
        """,
    )
    return Lines(db, table, schedule is not None or bool(adjustments))


def _sums(totals: Totals, schedule: Schedule | None, power: Power) -> str:
    runs = totals.history.runs
    sums = [COUNTS_OF_RUNS, WAIT_OF_RUNS, SUMS_OF_RUNS, power.sums(runs.db)]
    for name, condition in LIMIT_BANDS.items():
        sums.append(f"count(*) filter (is_counted and {IS_COMPLETED} and {condition}) as {name}")
    for resource, held in CHARGEABLE.items():
        sums.append(f"total({held} * seconds) as {resource}_seconds")
        sums.append(f"total(case when {IS_LOST} then 0 else {held} * seconds end) as charged_{resource}_seconds")
    has_limit = f"is_counted and {IS_COMPLETED} and requested_seconds is not null"
    failed = f"case when {IS_FAILED} then per_hour * seconds / 3600 when state is not null then 0 end"
    charged = (schedule or FREE).applied_to(runs.db, f"({split_at_months(runs.unfiltered, totals.months)})")
    return f"""
        select row_number() over (order by {", ".join(_LINE)}) - 1 as line, {", ".join(_LINE)}, is_selected,
            {", ".join(sums)},
            total({exact_cents()}) as exact_cents,
            total({wasted_charge(schedule)}) as wasted_usd,
            total({failed if schedule else "null::double"}) as failed_usd,
            total({waste_score(schedule)}) as waste_score,
            total(case when {IS_LOST} then cores * seconds end) as lost_core_seconds,
            total(case when {has_limit} then least(run_seconds, requested_seconds) end) as limited_run_seconds,
            total(case when {has_limit} then requested_seconds end) as limit_seconds
        from (select *, {WASTED_SHARES} from ({charged})) group by {", ".join(_LINE)}, is_selected
    """

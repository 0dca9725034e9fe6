"""The rates and the ledger: a line for each user of each project in each month. Every other figure sums its lines."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from ..._common.errors import InsightError
from ..._jobs.database import Database, Row, quoted
from ..._jobs.selection import Runs
from ..._totals.period import split_at_months
from ..._totals.usage import (
    COUNTS,
    COUNTS_OF_RUNS,
    FIGURES_OF_SUMS,
    HELD,
    IS_FAILED,
    IS_LOST,
    SUMS_OF_RUNS,
    WAIT_OF_RUNS,
    wasted_share,
)
from .departments import UNMAPPED

RESOURCES = ("core", "gpu", "gib")
# Only to rank waste, where the rates do not say. A GPU comes with about 16 cores, and idle memory seldom blocks a job.
_USUAL_WEIGHTS = {"core": 1, "gpu": 16, "gib": 1 / 32}
# Free GPUs are still scarce, but free memory only settles ties.
_WEIGHTS_IF_FREE = {"core": 1, "gpu": 16, "gib": 1e-5}

Rates = dict[str, float]  # USD for an hour of each resource
# How completed runs compare with their time limits.
LIMIT_BANDS = {
    "runs_under_a_tenth_of_limit": "run_seconds < 0.1 * requested_seconds",
    "runs_under_half_of_limit": "run_seconds >= 0.1 * requested_seconds and run_seconds < 0.5 * requested_seconds",
    "runs_over_half_of_limit": "run_seconds >= 0.5 * requested_seconds",
}
_ROUNDED_BY = ("month", "project", "user", "queue")
_HAS_COMPLETED = "coalesce(state, 'COMPLETED') = 'COMPLETED'"


@dataclass(frozen=True)
class Tariff:
    """What the options say about charging. With `recover_usd`, the rates are only proportions."""

    rates: Rates
    recover_usd: float | None

    def rates_for(self, held_seconds: Mapping[str, float]) -> Rates:
        """Return the rates to charge, given how long each resource was held in all."""
        if self.recover_usd is None:
            return self.rates
        unscaled_total = usd_of(held_seconds, self.rates)
        if not unscaled_total:
            raise InsightError(
                "recover_usd cannot be recovered, since no job in the period held anything that has a rate. "
                "Check the period and rates."
            )
        return {resource: rate * self.recover_usd / unscaled_total for resource, rate in self.rates.items()}


def tariff_from(options: Mapping[str, Any]) -> Tariff | None:
    """Check the options `rates` and `recover_usd`. With neither, nothing is charged."""
    recover_usd = options["recover_usd"]
    given = {name: rate for name, rate in (options["rates"] or {}).items() if rate is not None}
    if not given and recover_usd is None:
        return None
    given = given or {"core_hour": 1}
    return Tariff({resource: given.get(f"{resource}_hour", 0) for resource in RESOURCES}, recover_usd)


def usd_of(seconds: Mapping[str, float], rates: Rates) -> float:
    """Return what so many seconds of each resource are charged."""
    return math.fsum(seconds[resource] * rates[resource] for resource in RESOURCES) / 3600


def weights_of(rates: Rates | None) -> Rates:
    """Return how many cores each resource counts as when waste is ranked."""
    if not rates or not rates["core"]:
        return _USUAL_WEIGHTS
    return {resource: rates[resource] / rates["core"] or _WEIGHTS_IF_FREE[resource] for resource in RESOURCES}


def apportion(cents: int, exact_cents: Sequence[float]) -> list[int]:
    """Round each part down or up, so that they add up to `cents`. Those nearest to the next cent go up."""
    parts = list(map(math.floor, exact_cents))
    nearest_first = sorted(range(len(parts)), key=lambda index: parts[index] - exact_cents[index])
    for index in nearest_first[: cents - sum(parts)]:
        parts[index] += 1
    return parts


@dataclass(frozen=True)
class Ledger:
    """A table of lines, each with its `month`, `department`, `project` and `user`."""

    db: Database
    table: str
    rates: Rates | None

    def figures_by(self, *columns: str) -> list[Row]:
        """Add up every figure of the lines that share these columns. No columns give one row for all lines."""
        counts = ", ".join(f"coalesce(sum({name}), 0)::bigint as {name}" for name in (*COUNTS, *LIMIT_BANDS))
        wasted_usd = failed_usd = "null"
        if self.rates is not None:
            wasted_usd, failed_usd = (f"round({_valued(prefix, self.rates)}, 2)" for prefix in ("wasted", "failed"))
        return self._grouped(
            columns,
            f"""{counts},
            coalesce(total(lost_core_seconds), 0) as lost_core_seconds,
            sum(wait_seconds) as wait_seconds,
            total(limited_run_seconds) / nullif(total(limit_seconds), 0) as share_of_limit_used,
            {FIGURES_OF_SUMS},
            {wasted_usd} as wasted_usd,
            {failed_usd} as failed_usd,
            {_valued("wasted", weights_of(self.rates))} as waste_score""",
        )

    def charges_by(self, *columns: str) -> list[Row]:
        """Add up only what was held and what is charged, which is quicker where there are many rows."""
        charged = [f"total(charged_{resource}_seconds) as charged_{resource}_seconds" for resource in RESOURCES]
        return self._grouped(columns, ", ".join(charged))

    def _grouped(self, columns: Sequence[str], figures: str) -> list[Row]:
        held = [f"coalesce(total({resource}_seconds), 0) as {resource}_seconds" for resource in ("core", "gpu")]
        usd = "coalesce(sum(cents), 0) / 100" if self.rates else "null"
        selected = ", ".join([*columns, f"{usd} as usd", *held, "total(gib_seconds) as gib_seconds", figures])
        order = ", ".join(["usd desc", "core_seconds desc", *columns])
        if "month" in columns:
            order = ", ".join(columns)
        return self.db.records(f"from (select {selected} from {self.table} group by all) order by {order}")


def _valued(prefix: str, rates: Rates) -> str:
    """Multiply the hours of each resource by its rate. The sum is null only if all of them are unknown."""
    terms = [f"total({prefix}_{resource}_seconds) * {float(rates[resource])!r}::double" for resource in RESOURCES]
    return f"list_sum([{', '.join(terms)}]) / 3600"


def ledger_of(runs: Runs, months: str, departments: Mapping[str, str], tariff: Tariff | None) -> Ledger:
    """Sum the runs into lines and charge those. `departments` has each project's department, if it has one."""
    db = runs.db
    lines = db.new_table("lines", _lines(runs, months))
    rates, cents = None, list[int]()
    if tariff:
        rates, cents = _charge(runs, months, tariff)
    charges = db.load("charges", {"line": "bigint", "cents": "bigint"}, enumerate(cents))
    mapping = db.new_table("departments", "select null::varchar as project, null::varchar as department limit 0")
    db.run(f"insert into {mapping} select unnest(?), unnest(?)", list(departments), list(departments.values()))
    table = db.new_table(
        "ledger",
        f"""
        select lines.*, coalesce(department, {quoted(UNMAPPED)}) as department, cents
        from {lines} lines left join {charges} using (line) left join {mapping} using (project)
        """,
    )
    return Ledger(db, table, rates)


def _lines(runs: Runs, months: str) -> str:
    sums = [COUNTS_OF_RUNS, WAIT_OF_RUNS]
    for name, condition in LIMIT_BANDS.items():
        sums.append(f"count(*) filter (is_counted and {_HAS_COMPLETED} and {condition}) as {name}")
    for resource, held in HELD.items():
        sums.append(f"total({held} * seconds) as {resource}_seconds")
        sums.append(f"{_charged_seconds(resource)} as charged_{resource}_seconds")
        sums.append(f"total({wasted_share(resource)} * {held} * seconds) as wasted_{resource}_seconds")
    has_limit = f"is_counted and {_HAS_COMPLETED} and requested_seconds is not null"
    return f"""
        select row_number() over (order by month, project, user) - 1 as line, month, project, user,
            {", ".join(sums)}, {SUMS_OF_RUNS},
            total(case when {IS_FAILED} then {HELD["gib"]} * seconds end) as failed_gib_seconds,
            total(case when {IS_LOST} then cores * seconds end) as lost_core_seconds,
            total(case when {has_limit} then least(run_seconds, requested_seconds) end) as limited_run_seconds,
            total(case when {has_limit} then requested_seconds end) as limit_seconds
        from ({split_at_months(runs.table, months)}) group by month, project, user
    """


def _charged_seconds(resource: str) -> str:
    return f"total(case when {IS_LOST} then 0 else {HELD[resource]} * seconds end)"


def _charge(runs: Runs, months: str, tariff: Tariff) -> tuple[Rates, list[int]]:
    """Give the rates, and the cents of each line. Both come from all runs, so that a filter changes neither."""
    held = ", ".join(f"coalesce({_charged_seconds(resource)}, 0) as {resource}" for resource in RESOURCES)
    rows = runs.db.records(f"""
        select {", ".join(_ROUNDED_BY)}, is_selected, {held}
        from ({split_at_months(runs.unfiltered, months)}) group by all order by {", ".join(_ROUNDED_BY)}
    """)
    rates = tariff.rates_for({resource: math.fsum(row[resource] for row in rows) for resource in RESOURCES})
    for row in rows:
        row["exact_cents"] = 100 * usd_of(row, rates)
    _round(rows, _ROUNDED_BY, None if tariff.recover_usd is None else round(100 * tariff.recover_usd))
    selected = (row for row in rows if row["is_selected"])
    lines = groupby(selected, itemgetter("month", "project", "user"))
    return rates, [sum(row["cents"] for row in queues) for _, queues in lines]


def _round(rows: list[Row], columns: Sequence[str], cents: int | None) -> None:
    """Share out the rows' `cents` level by level, so that no sum of a level is off by a whole cent."""
    if len(rows) == 1 and cents is not None:
        rows[0]["cents"] = cents
        return
    groups = [list(group) for _, group in groupby(rows, itemgetter(columns[0]))]
    exact = [math.fsum(row["exact_cents"] for row in group) for group in groups]
    # At given rates, a month's charges are the same whichever other months are in the report.
    shares = [math.floor(part + 0.5) for part in exact] if cents is None else apportion(cents, exact)
    for group, share in zip(groups, shares, strict=True):
        _round(group, columns[1:], share)

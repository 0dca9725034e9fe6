"""Works out how much of each allocation is used, and when it will run out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta

import numpy as np

from ..._common.errors import InsightError
from ..._common.formatting import first_few
from ..._common.money import Currency, currency
from ..._common.units import DAY
from ..._jobs.database import Column
from ..._jobs.pseudonyms import names_in_runs
from ..._totals.model import Totals
from ..charges.lines import rates_to_charge
from ..charges.tariffs import Schedule
from ..ledger.books import Books
from .table import Grant

PACE_DAYS = 30
_LATE_LOGS = 7 * DAY  # A new cluster, or a quiet one, may have no job on an allocation's first days.


@dataclass(frozen=True)
class Allocation:
    """A grant, as it stood at `as_of`. Its end is exclusive."""

    project: str
    unit: str
    granted: float
    start: int
    end: int
    as_of: int
    used: float = 0
    runs_out: int | None = None  # It may have passed. None means that the allocation lasts to its end.
    known_since: int | None = None  # if neither the logs nor the ledger have some time before this

    @property
    def left(self) -> float:
        """What remains, which is below 0 if it is overdrawn."""
        return round(self.granted - self.used, 6)


def check_grants(grants: Sequence[Grant], schedule: Schedule | None, own: Currency) -> None:
    """Refuse sums of money that cannot be held against the charges."""
    for grant in grants:
        if grant.unit == "amount" and schedule is None:
            raise InsightError(f"{grant.location}: this is a sum of money, but nothing is charged. Give rates.")
        if (
            grant.unit == "amount"
            and grant.currency
            and grant.currency != own.code
            and grant.currency not in own.symbol
        ):
            raise InsightError(
                f"{grant.location}: this is in {grant.currency}, but currency is {own.code}. Convert the sum."
            )


def allocations_of(
    grants: Sequence[Grant], totals: Totals, books: Books, schedule: Schedule | None
) -> list[Allocation]:
    """Follow the grants that reach into the period, from their own start to the end of the period or of the logs."""
    db, zone = totals.history.runs.db, totals.site.zone
    start, end = totals.period.bounds
    as_of = min(end, db.value("select max(ended) from runs") or end)
    spellings = {name.casefold(): name for name in names_in_runs(db, "project")}
    spellings |= {name: name for name in names_in_runs(db, "project")}
    if grants and schedule and schedule.recovers is not None:
        schedule = _recovering_rates(totals, books, schedule)
    current = []
    for grant in grants:
        if grant.unit == "amount" and schedule is None:
            continue
        first, after_last = (
            int(datetime.combine(day, time(), zone).timestamp()) for day in (grant.first, grant.last + timedelta(1))
        )
        if first < end and after_last > start:
            project = spellings.get(grant.project) or spellings.get(grant.project.casefold(), grant.project)
            current.append(
                Allocation(
                    project, grant.unit, grant.granted, first, after_last, min(max(as_of, start, first), after_last)
                )
            )
    if not current:
        return []
    use = books.use_between(min(allocation.start for allocation in current), end, schedule, of_all_books=True)
    numbers = {name: number for number, name in enumerate({allocation.project for allocation in current})}
    projects = db.load_texts("projects", ["project", "number"], numbers.items())
    columns = db.run(f"""
        select number::integer as number, first_second, last_second, core_seconds / 3600 as core_hours,
            gpu_seconds / 3600 as gpu_hours, cents / {currency().cents} as amount
        from {use} join {projects} using (project) order by all
    """).fetchnumpy()
    begins = db.value(f"select least(min(first_second), (select min(started) from runs)) from {use}") or start
    logs_begin = db.value("select min(started) from runs") or end
    found = []
    for allocation in current:
        own = slice(*np.searchsorted(columns["number"], [numbers[allocation.project], numbers[allocation.project] + 1]))
        spending = _Spending(
            *(np.asarray(columns[name][own]) for name in ("first_second", "last_second", allocation.unit))
        )
        unknown = [
            gap for gap in books.gaps(allocation.start, logs_begin) if gap.bounds[1] - gap.bounds[0] > _LATE_LOGS
        ]
        known_since = unknown[-1].end if unknown else None
        found.append(_followed(replace(allocation, known_since=known_since), spending, begins))
    return sorted(found, key=lambda allocation: (allocation.runs_out is None, allocation.runs_out, allocation.project))


def _recovering_rates(totals: Totals, books: Books, schedule: Schedule) -> Schedule | None:
    """Return the rates that recover a fixed period's cost, or else those that were issued last, if there are any."""
    if totals.history.runs.selection.is_fixed and not books.issued:
        return rates_to_charge(totals, schedule)
    issued = books.issued or (books.periods[-1].issue if books.periods else None)
    return issued.schedule if issued else None


@dataclass(frozen=True)
class _Spending:
    """Amounts, each spread evenly from its start to its end."""

    starts: Column
    ends: Column
    amounts: Column

    def between(self, start: float, end: float) -> float:
        overlaps = np.minimum(self.ends, end) - np.maximum(self.starts, start)
        return float(self.amounts @ (np.maximum(overlaps, 0) / np.maximum(self.ends - self.starts, 1e-3)))


def _followed(allocation: Allocation, spending: _Spending, logs_begin: int) -> Allocation:
    start, as_of = allocation.start, allocation.as_of
    used = round(spending.between(start, as_of), currency().decimals if allocation.unit == "amount" else 6)
    runs_out = None
    if used and used >= allocation.granted:
        before, runs_out = start, as_of
        while runs_out - before > 1:
            middle = (before + runs_out) // 2
            before, runs_out = (
                (before, middle) if spending.between(start, middle) >= allocation.granted else (middle, runs_out)
            )
    elif used:
        since = max(as_of - PACE_DAYS * DAY, start, logs_begin // DAY * DAY)
        recent = spending.between(since, as_of)
        if recent and (expected := as_of + (allocation.granted - used) / recent * (as_of - since)) < allocation.end:
            runs_out = round(expected)
    return replace(allocation, used=used, runs_out=runs_out)


def allocation_notices(allocations: Sequence[Allocation], totals: Totals) -> Iterator[str]:
    """Say which allocations may have been used more than the history shows."""
    logged = names_in_runs(totals.history.runs.db, "project") if allocations else {}
    unknown = sorted({each.project for each in allocations if each.project not in logged and not each.used})
    if unknown:
        yield f"allocations: no job in the logs is of {first_few(unknown)}. If they ran any, spell them as the logs do."
    older = sorted({each.project for each in allocations if each.known_since})
    if older:
        yield (
            f"The allocations of {first_few(older)} start before the logs do, so more of them may have been used. "
            "Add the earlier logs, or keep a store."
        )

"""Says how a run stands to the ledger."""

from collections.abc import Iterator, Sequence

from ..._common.formatting import counted, first_few
from ..._common.money import money
from ..._common.units import DAY
from ..._totals.model import Totals
from ..._totals.period import Period
from ..charges.lines import Adjustment
from ..charges.tariffs import Schedule
from .books import Books
from .folder import Issue


def of_issued(totals: Totals, issue: Issue, given: Schedule | None, pending: Sequence[Adjustment]) -> Iterator[str]:
    """Say that the period is shown as it was issued, and what has been learnt since."""
    label = totals.period.label
    shown = (
        "its statements stay, but a filtered report charges today's logs at its rates"
        if totals.history.runs.selection.filters
        else "is shown as it was then"
    )
    text = f"{label} was issued on {totals.site.day_of(issue.issued)}, and {shown}."
    if pending:
        net = money(sum(adjustment.amount for adjustment in pending))
        text += f" The next period that is issued gets {counted(len(pending), 'adjustment')}, of {net} in all."
    if _terms(given) != _terms(issue.schedule):
        text += " Other rates are given now. To see what they would charge, name an empty folder in ledger."
    yield text


def _terms(schedule: Schedule | None) -> object:
    if schedule and schedule.recovers is None:
        return schedule.tariffs
    return schedule and schedule.recovers


def of_new_issue(
    totals: Totals, books: Books, mailed_before: Sequence[tuple[int, int]], schedule: Schedule | None
) -> Iterator[str]:
    """Warn of what a new issue does not make up for. `mailed_before` has the periods in a record of format 1."""
    start, _ = totals.period.bounds
    label = totals.period.label
    if totals.history.runs.selection.filters:
        yield f"With users, projects or queues, {label} is not issued, so no later statement will correct it."
        return
    skipped = list(books.gaps(books.earlier[0].period.bounds[1], start)) if books.earlier else []
    if skipped:
        names = first_few([period.label for period in skipped])
        yield f"The ledger lacks {names}, so those jobs are not billed. Issue that time too."
    if any(abs(first - start) < DAY for first, _ in mailed_before):
        yield (
            f"Version 1.1.0 mailed {label} and kept no amounts. The ledger takes this run's as billed, so compare them "
            "with what went out."
        )
    elif not books.earlier and any(abs(end - start) < DAY for _, end in mailed_before):
        yield (
            "Version 1.1.0 mailed the period before and kept no amounts, so its late jobs are not billed. To bill "
            "them, first issue that period from the logs as they were then."
        )
    elif not books.has_issues and totals.history.runs.db.value(f"select min(ended) < {start} from runs"):
        yield f"{label} starts a new ledger. If earlier periods were issued, give their ledger, to bill late jobs."
    if schedule is None:
        yield f"{label} is issued with no rates, so its jobs stay free of charge."


def of_books(books: Books) -> Iterator[str]:
    """Say so if the ledger does not bear on these logs."""
    if books.fault:
        yield f"The ledger is left out. {books.fault}"
    elif books.has_issues and not books.periods:
        yield (
            "These logs share no job with the ledger, and none of its clusters has their name, so they get books of "
            "their own. If they are of a cluster that was billed, give its old name as cluster in src."
        )


def of_unsent(period: Period, owners: Sequence[str]) -> Iterator[str]:
    """Say whose statements of an earlier period have still not gone out."""
    if owners:
        yield (
            f"Of {period.label}, {counted(len(owners), 'statement')} did not go out: {first_few(owners, 5, '; ')}. "
            "Run that period again to send them."
        )

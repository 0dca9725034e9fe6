"""The sheet that cost.xlsx opens on, for a finance office."""

from collections.abc import Iterator

from ..._report.workbook import COUNT, USD, WHOLE_USD, SummaryLine, Workbook
from ..analysis import Analysis
from ..notices import notices_of
from . import wording


def add_summary_sheet(analysis: Analysis, book: Workbook) -> None:
    """The answer, the yearly figures, and what to buy."""
    subtitle = f"{wording.period(analysis)}. {analysis.prices.description}."
    notes = [
        wording.left_out(analysis),
        *notices_of(analysis),
        "To try other commitments, change the yellow cells on the sheet CostSummary.",
    ]
    book.add_summary("Job cost on EC2", subtitle, wording.answer(analysis), _lines(analysis), notes)


def _lines(analysis: Analysis) -> Iterator[SummaryLine]:
    plan, terms = analysis.plan, analysis.settings.terms
    if analysis.total:
        yield SummaryLine("Cost for a year")
        yield SummaryLine("With no commitment", analysis.per_year(analysis.total), WHOLE_USD)
        yield SummaryLine("With the Savings Plans below", analysis.per_year(analysis.total_with(plan)), WHOLE_USD)
        for name, cost in wording.extra_costs(analysis)[1:]:
            yield SummaryLine(name, analysis.per_year(cost), WHOLE_USD)
    if plan.per_hour:
        yield SummaryLine("What to buy")
        for family, amount in plan.instance_plans.items():
            label = f"EC2 Instance Savings Plan for {family}, an hour"
            yield SummaryLine(label, amount, USD, "It covers only that family, in this region.")
        yield SummaryLine("Compute Savings Plan, an hour", plan.compute_plan, USD, "It covers any instance.")
        yield SummaryLine("Owed over the whole term", plan.owed(terms), WHOLE_USD, f"{wording.in_words(terms)}.")
    yield SummaryLine("The history")
    yield SummaryLine("Jobs", analysis.usage["jobs"], COUNT)
    yield SummaryLine("Core-hours", analysis.usage["core_seconds"] / 3600, COUNT)

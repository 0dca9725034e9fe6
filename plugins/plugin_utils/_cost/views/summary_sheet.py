"""The sheet that cost.xlsx opens on, for a finance office."""

from collections.abc import Iterator

from ..._common.formatting import about_dollars
from ..._report.workbook import COUNT, RATE, SHARE, WHOLE_USD, SummaryLine, Workbook
from ..analysis import Analysis
from ..purchase.recommendation import Recommendation
from . import wording


def add_summary_sheet(analysis: Analysis, book: Workbook) -> None:
    """The yearly range, what to buy, and what is not known."""
    subtitle = f"{wording.period(analysis)}. {analysis.prices.description}."
    lines: list[SummaryLine] = []
    if analysis.recommendation:
        lines += _year(analysis, analysis.recommendation)
        lines += _purchase(analysis.recommendation)
    lines.append(SummaryLine("The history"))
    lines.append(SummaryLine("Jobs", analysis.totals.usage["jobs"], COUNT))
    lines.append(SummaryLine("Core-hours", analysis.totals.usage["core_seconds"] / 3600, COUNT))
    notes = [
        wording.left_out(analysis),
        *analysis.notices,
        "To try other commitments on the logged period, change the yellow cells on the sheet CostSummary.",
    ]
    book.add_summary("Job cost on EC2", subtitle, wording.answer(analysis), lines, notes)


def _year(analysis: Analysis, recommendation: Recommendation) -> Iterator[SummaryLine]:
    low, likely, high = recommendation.purchase.per_year
    yield SummaryLine("The whole bill for a year")
    yield SummaryLine("Low", low, WHOLE_USD)
    yield SummaryLine("Likely", likely, WHOLE_USD)
    yield SummaryLine("High", high, WHOLE_USD)
    for key, cost in recommendation.parts.items():
        if cost:
            yield SummaryLine(f"{wording.PARTS[key]}, in the likely case", cost, WHOLE_USD)
    if analysis.settings.on_premises_usd_per_month is not None:
        yield SummaryLine("On premises", 12 * analysis.settings.on_premises_usd_per_month, WHOLE_USD)


def _purchase(recommendation: Recommendation) -> Iterator[SummaryLine]:
    commitment = recommendation.purchase.commitment
    if commitment.per_hour:
        yield SummaryLine("What to buy")
        for name, amount in wording.plans_of(commitment):
            yield SummaryLine(f"{name}, an hour", amount, RATE)
        yield SummaryLine("Paid upfront", commitment.upfront, WHOLE_USD, f"{wording.in_words(commitment.terms)}.")
        yield SummaryLine("Owed over the whole term", commitment.owed, WHOLE_USD)
        remark = "With less of the likely use than this, the plans lose money."
        yield SummaryLine("Break-even use", recommendation.break_even_use, SHARE, remark)
        yield SummaryLine("A likely year with no commitment", recommendation.without_plan.per_year.likely, WHOLE_USD)
    if recommendation.assumptions:
        yield SummaryLine("What is not known, by how far it moves a year's cost")
    for name, text, low, high in recommendation.assumptions:
        remark = f"From {about_dollars(low)} to {about_dollars(high)}. {text}"
        yield SummaryLine(wording.ASSUMPTIONS[name], high - low, WHOLE_USD, remark)

"""The report's part on what to buy, and on what is not known."""

from collections.abc import Iterator

from ..._common.formatting import about_dollars
from ..._report.page import Block, Heading, Paragraph
from ..._report.table import Cell, Row, Table, figure
from ..analysis import Analysis
from ..purchase.recommendation import Recommendation
from . import charts, wording

_SAVINGS_PLANS = (
    "A Savings Plan is a promise to spend so much in every hour for one or three years, in return for lower rates. An "
    "EC2 Instance Savings Plan covers one family in one region. A Compute Savings Plan covers any instance, for a "
    "smaller discount. The recommended plans save money in the low, the likely and the high case. Of all such plans, "
    "they lose least against the best choice in whichever case comes true."
)


def purchase_section(analysis: Analysis, recommendation: Recommendation) -> Iterator[Block]:
    """The plans, the other ways to buy, the parts of the bill, and the assumptions by their weight."""
    commitment = recommendation.purchase.commitment
    yield Heading("What to buy")
    yield Paragraph(_SAVINGS_PLANS, "note")
    if commitment.per_hour:
        plans: list[list[Cell]] = [
            [name, figure(amount, wording.rate)] for name, amount in wording.plans_of(commitment)
        ]
        yield Table(["Plan", "An hour"], plans, caption=f"Recommended: {wording.in_words(commitment.terms)}")
    yield _purchases(analysis, recommendation)
    parts: list[list[Cell]] = []
    for key, cost in recommendation.parts.items():
        if cost:
            parts.append([wording.PARTS[key], figure(cost, about_dollars)])
    if len(parts) > 1:
        yield Table(["Part", "A year"], parts, caption="The parts of the likely bill")
    if analysis.baseline.hourly.period_hours > 1:
        yield charts.demand(analysis, recommendation.covered_per_hour)
    if not recommendation.assumptions:
        return
    yield Heading("What is not known")
    yield Paragraph(
        "Each row is the yearly bill if only that assumption is off. Settle the first to narrow the range most.", "note"
    )
    rows: list[list[Cell]] = []
    for name, text, low, high in recommendation.assumptions:
        rows.append([wording.ASSUMPTIONS[name], text, figure(low, about_dollars), figure(high, about_dollars)])
    yield Table(["Unknown", "What is assumed", "Low", "High"], rows, text_columns=2, main_columns=(2, 3))


def _purchases(analysis: Analysis, recommendation: Recommendation) -> Table:
    rows = []
    for purchase in wording.purchases(recommendation):
        commitment = purchase.commitment
        sums = [commitment.upfront, commitment.owed, *purchase.per_year]
        cells: list[Cell] = [wording.purchase_title(purchase), figure(commitment.per_hour, wording.rate)]
        cells += [figure(amount, about_dollars) for amount in sums]
        rows.append(
            Row(cells, [(name, f"{wording.rate(amount)} an hour") for name, amount in wording.plans_of(commitment)])
        )
    header = ["Way to buy", "An hour", "Upfront", "Owed over the term", "Low", "Likely", "High"]
    return Table(header, rows, caption=wording.estimated(analysis, "The whole bill for a year"), main_columns=(-2,))

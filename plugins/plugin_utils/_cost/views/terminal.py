"""The short answer, for the terminal."""

from ..._common.formatting import about_dollars
from ..._report.terminal import table
from ..analysis import Analysis
from ..purchase.recommendation import Recommendation
from . import wording


def lines(analysis: Analysis) -> list[str]:
    """Open and end with the answer, so that it shows whichever end of a long log is read."""
    records = analysis.totals.history.records
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in sorted(records.skipped.items()) if count)
    details = []
    if analysis.recommendation:
        details = [wording.answer(analysis), "", *_tables(analysis, analysis.recommendation), ""]
    return [
        *details,
        f"Records: {records.used:,} used; skipped {skipped or 'none'}. {wording.basis(analysis)}",
        f"{analysis.prices.description}. {wording.left_out(analysis)}",
        *wording.comparisons(analysis),
        "",
        wording.answer(analysis),
    ]


def _tables(analysis: Analysis, recommendation: Recommendation) -> list[str]:
    purchases = []
    for purchase in wording.purchases(recommendation):
        purchases.append([wording.purchase_title(purchase), *map(about_dollars, purchase.per_year)])
    levers = []
    for lever in wording.all_levers(analysis):
        yearly = about_dollars(analysis.per_year(lever.total))
        levers.append([lever.title, yearly, wording.change(lever.total, analysis.baseline.total)])
    return [
        *table(["The whole bill for a year", "Low", "Likely", "High"], purchases),
        "",
        *table(["Instances with no commitment", "A year", "Change"], levers),
    ]

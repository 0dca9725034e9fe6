"""The short answer, for the terminal."""

from ..._common.files import OutputFolder
from ..._common.formatting import about_dollars
from ..._report.terminal import table
from ..analysis import Analysis
from . import wording


def lines(analysis: Analysis, output: OutputFolder) -> list[str]:
    """The count of records and the levers, and last the answer and where the report is."""
    records = analysis.records
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in sorted(records.skipped.items()) if count)
    baseline, *levers = wording.all_levers(analysis)
    rows = [(baseline.title, about_dollars(analysis.per_year(baseline.total)), "")]
    for lever in levers:
        yearly = about_dollars(analysis.per_year(lever.total))
        rows.append((lever.title, yearly, wording.change(analysis, lever.total)))
    return [
        f"Records: {records.used:,} used; skipped {skipped or 'none'}.",
        *wording.basis(analysis),
        f"{analysis.prices.description}.",
        "",
        *table(["Way to buy", "A year", "Change"], rows),
        "",
        wording.answer(analysis),
        "Check mode: no files were written." if output.check_mode else f"Report: {output.path / 'report.html'}",
    ]

"""The short answer, for the terminal."""

from ..._common.files import OutputFolder
from ..._common.formatting import dollars
from ..._report.terminal import table
from ..analysis import Analysis
from . import wording


def lines(analysis: Analysis, output: OutputFolder) -> list[str]:
    """The answer, the levers, the count of records, and where the report is."""
    baseline, *levers = wording.all_levers(analysis)
    rows = [(baseline.title, dollars(baseline.total), "")]
    for lever in levers:
        rows.append((lever.title, dollars(lever.total), wording.change(analysis, lever.total)))
    records = analysis.records
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in sorted(records.skipped.items()) if count)
    return [
        *wording.answer(analysis),
        "",
        *table(["Way to buy", "Cost", "Change"], rows),
        "",
        f"{analysis.prices.description}.",
        f"Records: {records.used:,} used; skipped {skipped or 'none'}.",
        "Check mode: no files were written." if output.check_mode else f"Report: {output.path / 'report.html'}",
    ]

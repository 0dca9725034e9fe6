"""The short answer, for the terminal."""

from pathlib import Path

from ..._common.formatting import dollars
from ..._report.terminal import table
from ..analysis import Analysis
from . import wording


def lines(analysis: Analysis, report: Path | None) -> list[str]:
    account = analysis.account
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in sorted(account.skipped.items()) if count)
    rows = [
        (lever.title, dollars(lever.total), wording.change(analysis, lever.total) if lever.key != "baseline" else "")
        for lever in wording.all_levers(analysis)
    ]
    return [
        *wording.answer(analysis),
        "",
        *table(["Way to buy", "Cost", "Change"], rows),
        "",
        f"{analysis.prices.description}.",
        f"Records: {account.used:,} used; skipped {skipped or 'none'}.",
        f"Report: {report}" if report else "Check mode: no files were written.",
    ]

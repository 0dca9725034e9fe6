"""The short answer, for the terminal."""

from dataclasses import replace

from ..._totals.views import tables
from ..analysis import Analysis
from . import wording

_ROWS_SHOWN = 10


def lines(analysis: Analysis) -> list[str]:
    """List the largest departments or projects, and then the answer."""
    level = analysis.levels[0]
    rows = analysis.by[level]
    found = []
    if rows:
        keys = ("jobs", "core_seconds", "gpu_seconds", "usd", "wasted_usd")
        table = tables.figures_table(rows, level, level.capitalize(), keys)
        found = replace(table, rows=table.rows[:_ROWS_SHOWN]).as_lines()
        if len(rows) > _ROWS_SHOWN:
            found.append(f"The report has {len(rows) - _ROWS_SHOWN:,} more.")
        found += ["", wording.rates(analysis.rates), wording.waits(analysis)]
    return [*found, "", f"{wording.subtitle(analysis)}: {wording.answer(analysis)}"]

"""The short answer, for the terminal."""

from ..._report.table import text_of
from ..._report.terminal import table
from ..._totals.views import tables
from ..analysis import Analysis
from . import wording

_ROWS_SHOWN = 10


def lines(analysis: Analysis) -> list[str]:
    """List the largest departments or projects, and then the answer."""
    level = analysis.levels[0]
    rows = analysis.by[level]
    keys = tables.known_keys(rows, ("jobs", "core_seconds", "gpu_seconds", "usd", "wasted_usd"))
    cells = [[row[level] or wording.NOT_GIVEN, *map(text_of, tables.cells(row, keys))] for row in rows[:_ROWS_SHOWN]]
    found = []
    if rows:
        found = table([level.capitalize(), *tables.titles(keys)], cells)
        if len(rows) > _ROWS_SHOWN:
            found.append(f"The report has {len(rows) - _ROWS_SHOWN:,} more.")
        found += ["", wording.rates(analysis.rates), wording.waits(analysis)]
    return [*found, "", f"{wording.subtitle(analysis)}: {wording.answer(analysis)}"]

"""The short answer, for the terminal."""

from ..._report.table import Table, text_of
from ..._report.terminal import table
from ..analysis import Analysis
from . import wording


def lines(analysis: Analysis) -> list[str]:
    """End with the answer, which is what stays on the screen."""
    details = [
        wording.cluster_source(analysis),
        "",
        *_as_text(wording.wait_table(analysis), 6),
        wording.trust(analysis),
    ]
    if analysis.decision:
        details += ["", *_as_text(wording.choice_table(analysis, analysis.decision), 6), wording.left_out(analysis)]
    return [*details, "", wording.answer(analysis)]


def _as_text(figures: Table, columns: int) -> list[str]:
    rows = [list(map(text_of, row[:columns])) for row in figures.rows if isinstance(row, list)]
    return table(figures.header[:columns], rows, figures.text_columns)

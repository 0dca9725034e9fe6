"""The short answer, for the terminal."""

from ..analysis import Analysis
from . import wording


def lines(analysis: Analysis) -> list[str]:
    """End with the answer, which is what stays on the screen."""
    details = [wording.cluster_source(analysis), "", *wording.wait_table(analysis).as_lines(), wording.trust(analysis)]
    if analysis.decision:
        details += ["", *wording.choice_table(analysis, analysis.decision).as_lines(6), wording.left_out(analysis)]
    return [*details, "", wording.answer(analysis)]

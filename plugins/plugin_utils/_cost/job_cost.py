"""The report job_cost: its settings and its files."""

from collections.abc import Callable
from functools import partial

from .._common.files import OutputFolder
from .._totals.model import Totals, Written
from .analysis import analyse
from .settings import CostSettings, settings_from
from .views import data_files, page, summary, workbook

__all__ = ["settings_from", "write"]


def write(settings: CostSettings, totals: Totals, output: OutputFolder, show: Callable[[str], None]) -> Written:
    """Price the history, and draft the files."""
    analysis = analyse(totals, settings)
    file_notices = data_files.write_runs(analysis.baseline, output, settings.job_csv, settings.hourly_files)
    output.write_text("report.html", page.render(analysis))
    output.produce("cost.xlsx", partial(workbook.write, analysis))
    data_files.write_summaries(analysis, output)
    result = summary.summarise(analysis)
    result["notices"] += file_notices
    return Written(result, summary.terminal_lines(analysis))

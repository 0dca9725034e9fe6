"""The report job_cost: its settings and its files."""

from collections.abc import Callable
from functools import partial

from .._common.files import OutputFolder
from .._totals.model import Totals, Written
from .analysis import analyse
from .models import price_runs
from .settings import CostSettings, settings_from
from .views import job_files, page, simulator_files, summary, terminal, workbook

__all__ = ["settings_from", "write"]


def write(settings: CostSettings, totals: Totals, output: OutputFolder, show: Callable[[str], None]) -> Written:
    """Price the history, and draft the files."""
    baseline = price_runs(totals.history.runs, settings.pricing.scenario)
    analysis = analyse(totals, baseline, settings)
    file_notices = job_files.write(baseline, output, settings.job_csv, settings.hourly_files)
    output.write_text("report.html", page.render(analysis))
    output.produce("cost.xlsx", partial(workbook.write, analysis))
    simulator_files.write(analysis, output)
    result = summary.summarise(analysis)
    result["notices"] += file_notices
    return Written(result, terminal.lines(analysis))

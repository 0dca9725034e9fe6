"""The report capacity_plan: its settings and its files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .._common.files import OutputFolder
from .._cost.analysis import hardware_notices
from .._cost.regions.comparison import comparison_for
from .._totals.model import Totals, Written
from .analysis import analyse
from .economics.cloud import Cloud
from .notices import notices_of
from .settings import PlanSettings, settings_from
from .views import page, parallelcluster, summary, workbook

__all__ = ["settings_from", "write"]


def write(settings: PlanSettings, totals: Totals, output: OutputFolder, show: Callable[[str], None]) -> Written:
    """Replay the history, search for the cheapest choices, and draft the files."""
    cloud = Cloud(comparison_for(totals.history, settings.cost))
    settings = replace(settings, cost=cloud.home.settings)
    is_unsized = settings.search and totals.history.counts_nodes
    analysis = analyse(totals, replace(settings, search=False) if is_unsized else settings, cloud, show)
    notices = [*totals.history.records.warnings, *totals.site.notices, *totals.unit_notices]
    notices += notices_of(analysis)
    if is_unsized:
        notices.append("There is no advice on what to buy until cores_per_processor gives the size of the log's nodes.")
    if analysis.in_cloud and analysis.in_cloud.bill:
        notices += hardware_notices(cloud.as_logged)
    notices += parallelcluster.write(analysis, output)
    output.write_text("report.html", page.render(analysis, notices))
    output.produce("capacity.xlsx", partial(workbook.write, analysis, notices))
    return Written(summary.summarise(analysis) | {"notices": notices}, summary.terminal_lines(analysis))

"""The report capacity_plan: its settings and its files."""

from collections.abc import Callable
from functools import partial

from .._common.files import OutputFolder
from .._cost.analysis import hardware_notices
from .._totals.model import Totals, Written
from .analysis import analyse
from .economics.cloud import Cloud
from .notices import notices_of
from .settings import PlanSettings, settings_from
from .views import page, parallelcluster, summary, workbook

__all__ = ["settings_from", "write"]


def write(settings: PlanSettings, totals: Totals, output: OutputFolder, show: Callable[[str], None]) -> Written:
    """Replay the history, search for the cheapest choices, and draft the files."""
    cloud = Cloud(totals.history, settings.cost, settings.owning.horizon)
    analysis = analyse(totals, settings, cloud, show)
    notices = [*totals.history.records.warnings, *totals.site.notices, *notices_of(analysis)]
    if analysis.ec2_needs:
        notices += hardware_notices(cloud.as_logged)
    notices += parallelcluster.write(analysis, output)
    output.write_text("report.html", page.render(analysis, notices))
    output.produce("capacity.xlsx", partial(workbook.write, analysis, notices))
    return Written(summary.summarise(analysis) | {"notices": notices}, summary.terminal_lines(analysis))

"""The whole of capacity_plan: from its options to its files and result."""

from collections.abc import Callable, Iterable
from typing import Any

from .._common.job_report import job_report, write_summary
from .._cost.notices import hardware_notices
from .._jobs.database import open_database
from .._jobs.history import selected_history
from .._jobs.readers.base import OutsideFormat
from .._jobs.request import logs_from_options
from .analysis import analyse
from .economics.cloud import Cloud
from .notices import notices_of
from .settings import plan_settings_from
from .views import page, parallelcluster, summary, terminal, workbook


def capacity_plan(
    options: dict[str, Any],
    check_mode: bool,
    show: Callable[[Iterable[str]], None],
    warn: Callable[[str], None],
    outside_format: OutsideFormat,
) -> dict[str, Any]:
    """Read the history, replay it, search, write the outputs, and return the task's result."""
    settings = plan_settings_from(options)
    with job_report("capacity_plan", options, check_mode) as output:
        logs = logs_from_options(options, output.path, outside_format)
        with open_database() as db:
            history = selected_history(db, logs, options, output, lambda line: show([line]))
            cloud = Cloud(history, settings.cost, settings.owning.horizon)
            analysis = analyse(history, settings, cloud, lambda line: show([line]))
            notices = [*history.records.warnings, *notices_of(analysis)]
            if analysis.ec2_needs:
                notices += hardware_notices(cloud.as_logged)
        notices += parallelcluster.write(analysis, output)
        output.write_text("report.html", page.render(analysis, notices))
        output.produce("capacity.xlsx", lambda temp_path: workbook.write(analysis, notices, temp_path))
        result = write_summary(output, summary.summarise(analysis) | {"notices": notices})
    for notice in notices:
        warn(notice)
    show(terminal.lines(analysis, output))
    change = history.records.store_change
    changed = output.changed or change.changed
    return result | {"changed": changed, "added_to_store": change.added, "superseded_in_store": change.superseded}

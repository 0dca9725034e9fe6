"""The whole of job_usage: from its options to its files, its mail and its result."""

from collections.abc import Callable, Iterable
from typing import Any

from .._common.errors import InsightError
from .._common.job_report import job_report, write_summary
from .._jobs.database import open_database
from .._jobs.history import selected_history
from .._jobs.readers.base import OutsideFormat
from .._jobs.request import logs_from_options
from .advice.directives import schedulers_of
from .analysis import Site, analyse
from .charges.departments import read_departments
from .charges.rates import tariff_from
from .cluster.findings import read_census
from .disguise import disguised
from .mail.record import Record
from .mail.sending import Outcome, send_letters
from .mail.settings import check_period_can_be_mailed, mail_from
from .period import with_month_as_window
from .views import metrics, page, statement_files, summary, terminal, workbook


def job_usage(
    options: dict[str, Any],
    check_mode: bool,
    show: Callable[[Iterable[str]], None],
    warn: Callable[[str], None],
    outside_format: OutsideFormat,
) -> dict[str, Any]:
    """Read the history, charge it, write the outputs, send the mail, and return the task's result."""
    site = _site_from(options)
    mail = mail_from(options)
    with job_report("job_usage", options, check_mode) as output:
        logs = logs_from_options(options, output.path, outside_format)
        with open_database() as db:
            db.known_zone(options["timezone"])
            options = with_month_as_window(db, options)
            history = selected_history(db, logs, options, output, lambda line: show([line]))
            analysis = analyse(history, site, schedulers_of(logs.sources, options, logs.options))
            if logs.pseudonymize:
                analysis = disguised(analysis, history.runs)
        if mail.server:
            check_period_can_be_mailed(options, analysis.period)

        output.write_text("report.html", page.render(analysis))
        output.produce("charges.xlsx", lambda temp_path: workbook.write(analysis, temp_path))
        output.write_text("usage.prom", metrics.render(analysis))
        letters = statement_files.write(analysis, mail, output)
        result = write_summary(output, summary.summarise(analysis), with_paths=False)
    for notice in analysis.notices:
        warn(notice)

    Record(output).set_modes()
    mailing = Outcome(not_due=len(letters))
    if mail.server:
        mailing = send_letters(letters, mail, analysis.period, output)
    for notice in mailing.notices():
        warn(notice)
    show(terminal.lines(analysis, mailing, output))
    change = history.records.store_change
    return result | {
        "changed": output.changed or change.changed or bool(mailing.sent),
        "notices": [*analysis.notices, *mailing.notices()],
        "mail": mailing.as_result(),
        "added_to_store": change.added,
        "superseded_in_store": change.superseded,
    }


def _site_from(options: dict[str, Any]) -> Site:
    if (options["cluster_cores"] or 0) < 0:
        raise InsightError("cluster_cores is below 0. Give the number of cores that the scheduler can hand out.")
    return Site(
        timezone=options["timezone"],
        tariff=tariff_from(options),
        departments=read_departments(_without_blanks(options["departments"]), options["encoding"]),
        census=read_census(_without_blanks(options["census"])),
        cluster_cores=options["cluster_cores"],
        pseudonymize=options["pseudonymize"],
    )


def _without_blanks(paths: list[str] | None) -> list[str]:
    return list(filter(None, paths or ()))

"""The report job_usage: its settings, its files and its mail."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from .._common.errors import InsightError
from .._common.files import OutputFolder
from .._common.formatting import counted
from .._site.model import Site
from .._totals.model import Totals, Written
from .._totals.period import Period
from .analysis import analyse, disguised
from .charges.departments import Departments, read_departments
from .charges.ledger import Tariff, tariff_from
from .directives import schedulers_of
from .mail.sending import Letter, Mailing, Record, send_letters
from .mail.settings import Mail, check_period_can_be_mailed, mail_from
from .views import metrics, page, statements, summary, workbook


@dataclass(frozen=True)
class UsageSettings:
    """The options that only job_usage has."""

    tariff: Tariff | None
    departments: Departments
    mail: Mail
    scheduler: str


def settings_from(options: Mapping[str, Any], site: Site) -> UsageSettings:
    """Check the options, and read the table of departments."""
    departments = read_departments([path for path in options["departments"] or () if path], options["encoding"])
    return UsageSettings(tariff_from(options), departments, mail_from(options), options["scheduler"])


def write(settings: UsageSettings, totals: Totals, output: OutputFolder, show: Callable[[str], None]) -> Written:
    """Charge the history, and draft the files. The mail follows once they are in place."""
    runs, logs = totals.history.runs, totals.history.logs
    if settings.mail.server:
        check_period_can_be_mailed(runs.selection, totals.period)
        if totals.has_no_jobs and totals.history.records.used:
            raise InsightError(f"The logs barely reach into {totals.period.label}, so nothing is mailed. Check month.")
    schedulers = schedulers_of(logs.sources, settings.scheduler, logs.options)
    analysis = analyse(totals, settings.tariff, settings.departments, schedulers)
    if totals.site.pseudonymize:
        analysis = disguised(analysis, runs)
    output.write_text("report.html", page.render(analysis))
    output.produce("charges.xlsx", partial(workbook.write, analysis))
    output.write_text("usage.prom", metrics.render(analysis))
    letters = statements.write(analysis, settings.mail, output)
    send = partial(_send, letters, settings.mail, analysis.period, output)
    return Written(summary.summarise(analysis), summary.terminal_lines(analysis), send)


def _send(letters: list[Letter], mail: Mail, period: Period, output: OutputFolder) -> tuple[dict[str, Any], list[str]]:
    Record(output).set_modes()
    mailing = send_letters(letters, mail, period, output) if mail.server else Mailing(not_due=len(letters))
    lines = []
    if mailing.sent or mailing.sent_before:
        verb = "Would mail" if output.check_mode else "Mailed"
        lines.append(f"{verb} {counted(mailing.sent, 'statement')}; {mailing.sent_before:,} had been mailed before.")
    output.changed |= bool(mailing.sent)
    return {"mail": asdict(mailing), "notices": list(mailing.notices())}, lines

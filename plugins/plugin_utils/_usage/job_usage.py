"""The report job_usage: it drafts a period's papers or takes them from the ledger, and then mails them."""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from .._common.errors import InsightError
from .._common.files import OutputFolder
from .._common.units import DAY
from .._jobs.store import Store
from .._totals.model import Totals, Written
from .analysis import Analysis, analyse, disguised
from .closing import Closing, locked
from .ledger.books import Books
from .ledger.folder import FOLDER, Issue, Ledger
from .ledger.papers import STATEMENTS, Papers, path_of_statement
from .mail.message import message_of
from .settings import UsageSettings, settings_from
from .views import metrics, page, statements, summary, workbook

__all__ = ["settings_from", "write"]


def write(settings: UsageSettings, totals: Totals, output: OutputFolder, show: Callable[[str], None]) -> Written:
    """Charge the history, issue the period if that is asked for, and draft the files. The mail follows them."""
    selection = totals.history.runs.selection
    if settings.issues or settings.mail.sends_statements:
        _check_period(totals)
    ledger = _ledger_for(settings, totals, output)
    may_issue = settings.issues and not selection.filters
    with locked(ledger, output) if may_issue else nullcontext():
        needs_books = (selection.is_fixed or settings.grants) and not totals.site.pseudonymize
        issues = ledger.issues() if needs_books else []
        books = Books(totals, issues)
        issue = books.issued
        _check_books(books, settings, may_issue)
        if issue and not selection.filters:
            papers = ledger.papers_of(issue)
        else:
            analysis = analyse(totals, settings, books)
            papers = _draft(disguised(analysis, totals.history.runs) if totals.site.pseudonymize else analysis)
            if issue:  # The filter only chooses among the statements that were issued.
                whole = {(letter.level, letter.name) for letter in papers.letters if letter.is_whole}
                kept = [letter for letter in ledger.papers_of(issue).letters if (letter.level, letter.name) in whole]
                papers = replace(papers, letters=kept)
            output.changed |= may_issue and bool(papers.letters)
            if may_issue and papers.letters and not output.check_mode:
                issue = _issue(ledger, books, analysis, papers, totals)
                papers = ledger.papers_of(issue)
        if may_issue and not output.check_mode:
            own = [each.issue for each in books.periods if each.issue is not issue]
            output.changed |= ledger.send_copies([*own, issue] if issue else own)
    if papers.letters and not totals.history.records.used:  # A period with no jobs may still have adjustments.
        output.draft.report = replace(output.draft.report, has_no_jobs=False)
    for name, write_file in papers.files.items():
        output.produce(name, write_file)
    output.write_subfolder(STATEMENTS, _statement_files(papers, settings))
    start, end = totals.period.bounds
    before = [other for other in issues if other.start < end - DAY and start + DAY < other.end and other != issue]
    is_first = not any(not issue or other.issued <= issue.issued for other in before)
    return Written(
        papers.result, papers.lines, Closing(settings, totals, output, ledger, books, issue, papers, is_first)
    )


def _check_period(totals: Totals) -> None:
    """Refuse a period that moves with the logs or is not over, since it is billed only once."""
    label = totals.period.label
    if not totals.history.runs.selection.is_fixed:
        raise InsightError("Statements are issued and mailed only for a fixed period. Give month, or start and end.")
    if totals.period.bounds[1] > time.time():
        raise InsightError(f"The period {label} is not over, so its statements are not final. Issue them later.")
    if totals.has_no_jobs and totals.history.records.used:
        raise InsightError(f"The logs barely reach into {label}, so nothing is issued or mailed. Check month.")


def _check_books(books: Books, settings: UsageSettings, may_issue: bool) -> None:
    if books.fault and (settings.issues or settings.mail.server):
        raise InsightError(books.fault)
    if books.issued or not (may_issue or settings.mail.sends_statements):
        return
    if books.overlapping:
        names = " and ".join(each.issue.name for each in books.overlapping)
        raise InsightError(
            f"The ledger has {names} for some of this time, and no time is billed twice. Give the period and the "
            "clusters as they were issued, or a period that follows."
        )
    if not settings.issues:
        raise InsightError("Statements are mailed from the ledger, and this period is not issued. Leave issue unset.")


def _ledger_for(settings: UsageSettings, totals: Totals, output: OutputFolder) -> Ledger:
    """Find the ledger. One that was begun stays where it is when a store is added, or is given as `src`."""
    logs, scratch = totals.history.logs, totals.history.runs.db.scratch
    if settings.ledger:
        is_trial = not (settings.issues or settings.mail.server)
        return Ledger(settings.ledger, output.mode, None if is_trial else settings.ledger_copy, scratch, [])
    own = [logs.store.ledger_folder] if logs.store else []
    of_sources = [Store(source.path).ledger_folder for source in logs.sources if source.is_store]
    places = [*own, output.path / FOLDER, *of_sources]
    folder = next((place for place in places if place.exists()), places[0])
    return Ledger(folder, output.mode, settings.ledger_copy, scratch, [place for place in places if place != folder])


def _draft(analysis: Analysis) -> Papers:
    files: dict[str, Callable[[Path], object]] = {
        "report.html": lambda path: path.write_bytes(page.render(analysis).encode(errors="replace")),
        "charges.xlsx": partial(workbook.write, analysis),
        "usage.prom": lambda path: path.write_bytes(metrics.render(analysis).encode(errors="replace")),
    }
    return Papers(files, statements.letters_of(analysis), summary.summarise(analysis), summary.terminal_lines(analysis))


def _issue(ledger: Ledger, books: Books, analysis: Analysis, papers: Papers, totals: Totals) -> Issue:
    start, end = totals.period.bounds
    return ledger.add(
        totals.period.name,
        papers,
        partial(totals.history.runs.db.save_parquet, books.new_entries(analysis.schedule)),
        start=start,
        end=end,
        timezone=totals.site.timezone,
        currency=totals.site.currency.code,
        schedule=analysis.schedule,
        departments=analysis.departments.by_project,
        books=sorted(books.names),
        follows=[each.issue.name for each in books.periods],
    )


def _statement_files(papers: Papers, settings: UsageSettings) -> Iterator[tuple[str, str]]:
    mail = settings.mail
    for letter in papers.letters:
        name, body = path_of_statement(letter.level, letter.name), letter.body()
        yield f"{name}.html", body.html
        yield (
            f"{name}.eml",
            message_of(letter.subject, body, mail.sender, mail.recipients_of(letter.level, letter.name)),
        )

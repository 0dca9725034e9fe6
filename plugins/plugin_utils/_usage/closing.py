"""What follows once a period's files are in place: the mail, and word of how the ledger stands."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from ...module_utils._files import set_mode
from ...module_utils._folders import make_top
from .._common.files import OutputFolder
from .._common.formatting import counted
from .._totals.model import Totals
from .allocations.use import allocations_of
from .ledger import notices
from .ledger.books import Books
from .ledger.folder import MAILED, Issue, Ledger
from .ledger.papers import FILES, Papers
from .mail.outbox import Outbox
from .mail.record import Record, deliveries_in
from .mail.sending import Mailing, send
from .settings import UsageSettings
from .views import allocations, summary


def locked(ledger: Ledger, output: OutputFolder) -> AbstractContextManager[None]:
    """Lock the ledger, unless nothing will be written."""
    if output.check_mode:
        return nullcontext()
    make_top(str(output.path), FILES, output.mode)  # Or the ledger, which may lie in it, would make it too private.
    return ledger.locked()


@dataclass(frozen=True)
class Closing:
    """None of what it gives is in summary.json, which stays as it was issued."""

    settings: UsageSettings
    totals: Totals
    output: OutputFolder
    ledger: Ledger
    books: Books
    issue: Issue | None
    papers: Papers
    is_first: bool  # It is false if another cluster has had this period issued before.

    def __call__(self) -> tuple[dict[str, Any], list[str]]:
        """Send the mail, and return more keys for the result and more lines for the terminal."""
        output, books = self.output, self.books
        old_record = [path for path in (*output.path.glob(f"{MAILED}/*"), output.path / MAILED) if path.exists()]
        output.changed |= sum(set_mode(path, output.mode, output.check_mode) for path in old_record) > 0
        output.changed |= self.ledger.set_modes(output.check_mode)
        pending = books.adjustments(books.periods if books.issued else [])
        found = list(notices.of_books(books))
        if books.issued:
            found += notices.of_issued(self.totals, books.issued, self.settings.schedule, pending)
        elif self.settings.issues and self.papers.letters:
            mailed = {(delivery.start, delivery.end) for delivery in deliveries_in(output.path)}
            found += notices.of_new_issue(self.totals, books, list(mailed), self.settings.schedule)
        mailing = Mailing(not_due=len(self.papers.letters))
        if self.settings.mail.server:
            with locked(self.ledger, output):
                mailing = self._mail(found)
        output.changed |= bool(mailing.sent or mailing.alerts)
        state = summary.ledger_state(
            None if self.totals.site.pseudonymize else self.ledger.folder, self.issue, books.issued is not None, pending
        )
        result = {"ledger": state, "mail": asdict(mailing), "notices": [*found, *mailing.notices()]}
        return result, list(self._lines(mailing))

    def _mail(self, found: list[str]) -> Mailing:
        mail, mailing, issue = self.settings.mail, Mailing(), self.issue
        record = Record(self.ledger, self.output.path)
        outbox = Outbox(mail, record, mailing, sorted(self.books.names))
        bounds = (issue.start, issue.end) if issue else self.totals.period.bounds
        messages = list(outbox.statements(self.papers.letters, bounds, issue.name if issue else None, self.is_first))
        if mail.alert_shares:  # They go by today's table, and not by the one that a period was issued with.
            standing = allocations_of(self.settings.grants, self.totals, self.books, self.settings.schedule)
            messages += outbox.alerts(standing, partial(allocations.alert, site=self.totals.site))
        if self.output.check_mode or not mail.server:
            mailing.alerts = sum(message.is_alert for message in messages)
            mailing.sent = len(messages) - mailing.alerts
        else:
            self.output.changed |= record.send_copies()
            send(messages, mail, mail.server, record, mailing)
        for last in self.books.earlier[-1:]:
            if any(delivery.issue == last.issue.name for delivery in record.deliveries):
                quiet = replace(outbox, mailing=Mailing())
                letters = self.ledger.papers_of(last.issue).letters
                unsent = list(quiet.statements(letters, (last.issue.start, last.issue.end), last.issue.name, True))
                found += notices.of_unsent(last.period, [message.owner for message in unsent])
        return mailing

    def _lines(self, mailing: Mailing) -> Iterator[str]:
        check_mode, label = self.output.check_mode, self.totals.period.label
        if self.issue and not self.books.issued:
            yield f"Issued {label}, in the {'' if self.books.periods else 'new '}ledger {self.ledger.folder}."
        elif check_mode and self.settings.issues and not self.issue and not self.totals.history.runs.selection.filters:
            yield f"Would issue {label}."
        verb = "Would mail" if check_mode else "Mailed"
        if mailing.sent or mailing.sent_before:
            yield f"{verb} {counted(mailing.sent, 'statement')}; {mailing.sent_before:,} had been mailed before."
        if mailing.alerts:
            yield f"{verb} {counted(mailing.alerts, 'alert')} about allocations."

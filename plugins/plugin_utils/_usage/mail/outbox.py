"""Decides which statements and alerts are due, and to whom they have not gone yet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ..._common.units import DAY
from ..allocations.use import Allocation
from ..ledger.papers import Body, Letter
from .record import Delivery, Record
from .sending import Mailing, Message
from .settings import Mail


@dataclass(frozen=True)
class Outbox:
    """The mail of one period. What is not to be sent is counted in `mailing`."""

    mail: Mail
    record: Record
    mailing: Mailing
    books: list[str]

    def statements(
        self, letters: Sequence[Letter], bounds: tuple[int, int], issue: str | None, is_first: bool
    ) -> Iterator[Message]:
        """Give the statements that are waiting. Format 1's record counts only for the first cluster of a period."""
        for letter in letters:
            owner = f"{letter.level} {letter.name}"
            deliveries = [
                Delivery(*bounds, letter.level, letter.name, address, issue, self.books, letter.figures["billed"])
                for address in self.mail.recipients_of(letter.level, letter.name)
            ]
            missing = [delivery for delivery in deliveries if not self.record.has(delivery, with_format_1=is_first)]
            if not self.mail.is_due(letter):
                self.mailing.not_due += 1
            elif not deliveries:
                self.mailing.without_address.append(owner)
            elif not missing:
                self.mailing.sent_before += 1
            elif not letter.is_whole:  # It would go out in place of the whole bill.
                self.mailing.incomplete.append(owner)
            else:
                yield Message(owner, letter.subject, letter.body, missing)

    def alerts(self, allocations: Sequence[Allocation], write: Callable[[Allocation], Body]) -> Iterator[Message]:
        """Give an alert for the highest share that each allocation has passed. After a top-up, they start again."""
        for allocation in allocations:
            shares = [
                share
                for share in self.mail.alert_shares
                if allocation.used and allocation.used >= share * allocation.granted
            ]
            if not shares or allocation.as_of >= allocation.end:
                continue
            owner = f"the allocation of {allocation.project}"
            addresses = self.mail.recipients_of("project", allocation.project)
            if not addresses:
                self.mailing.without_address.append(owner)
            higher = [share for share in self.mail.alert_shares if share >= shares[-1]]
            due = [self._alert(allocation, shares[-1], address) for address in addresses]
            due = [
                each
                for each in due
                if not any(self.record.has(self._alert(allocation, share, each.address)) for share in higher)
            ]
            if due:
                subject = f"Project {allocation.project} has used {shares[-1]:.0%} of its allocation"
                yield Message(owner, subject, partial(write, allocation), due, is_alert=True)

    def _alert(self, allocation: Allocation, share: float, address: str) -> Delivery:
        """Leave out the end and the cluster, since neither an extension nor a second cluster is news."""
        level = f"{share:.2%} of {allocation.granted:.15g} {allocation.unit}"
        return Delivery(allocation.start, allocation.start + 30 * DAY, level, allocation.project, address)

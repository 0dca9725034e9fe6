"""Hands messages to an SMTP server, and records each as soon as it is accepted."""

import hashlib
import smtplib
import ssl
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.utils import formatdate, parseaddr

from ..._common.errors import InsightError
from ..._common.formatting import counted, first_few
from ..ledger.papers import Body
from .message import message_of
from .record import Delivery, Record
from .settings import Mail, Server

_TIMEOUT_SECONDS = 60
_MESSAGES_IN_A_CONNECTION = 20  # Many servers allow no more.
_NAMES_SHOWN = 10


@dataclass(frozen=True)
class Message:
    """A statement or an alert, and the addresses that have not had it."""

    owner: str  # such as "user ann"
    subject: str
    body: Callable[[], Body]
    deliveries: list[Delivery]
    is_alert: bool = False


@dataclass
class Mailing:
    """What became of each statement. In check mode, `sent` counts those that would be."""

    sent: int = 0
    sent_before: int = 0
    not_due: int = 0
    alerts: int = 0
    without_address: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)

    def notices(self) -> Iterator[str]:
        """Say which statements were due, but did not go out."""
        for names, what, cure in (
            (self.without_address, "no address", "List them in mail. For users, mail.domain is enough."),
            (self.refused, "a refusal from the mail server", "The next run tries them again."),
            (self.incomplete, "jobs that a filter left out", "To mail those, run without users, projects and queues."),
        ):
            if names:
                yield f"{counted(len(names), 'statement')} had {what}: {first_few(names, _NAMES_SHOWN, '; ')}. {cure}"


def send(messages: Sequence[Message], mail: Mail, server: Server, record: Record, mailing: Mailing) -> None:
    """Send the messages, and count them in `mailing`."""
    if messages:
        record.open()
    try:
        for first in range(0, len(messages), _MESSAGES_IN_A_CONNECTION):
            _send_some(messages[first : first + _MESSAGES_IN_A_CONNECTION], mail, server, record, mailing)
    except (OSError, UnicodeError) as error:  # Those of smtplib and ssl are among them.
        raise InsightError(
            f"{server.host}:{server.port}: {_cause_of(error)}. {mailing.sent + mailing.alerts:,} of "
            f"{counted(len(messages), 'statement')} went out, and all files are written. "
            "Check the settings in mail, and run again to send the rest."
        ) from None


def _send_some(messages: Sequence[Message], mail: Mail, server: Server, record: Record, mailing: Mailing) -> None:
    with closing(_connect(server)) as connection:
        if server.security == "starttls":
            connection.starttls(context=_tls_context(server))
        if server.username:
            connection.login(server.username, server.password)
        for message in messages:
            refusals = _send(connection, mail.sender or "", message)
            if accepted := [delivery for delivery in message.deliveries if delivery.address not in refusals]:
                record.add(accepted)
            if refusals:
                replies = ", ".join(f"{address} got {code}" for address, (code, _) in refusals.items())
                mailing.refused.append(f"{message.owner} ({replies})")
            elif message.is_alert:
                mailing.alerts += 1
            else:
                mailing.sent += 1
        with suppress(OSError):  # The mail is accepted, however the server says goodbye.
            connection.quit()


def _connect(server: Server) -> smtplib.SMTP:
    if server.security == "tls":
        return smtplib.SMTP_SSL(server.host, server.port, timeout=_TIMEOUT_SECONDS, context=_tls_context(server))
    return smtplib.SMTP(server.host, server.port, timeout=_TIMEOUT_SECONDS)


def _tls_context(server: Server) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=server.ca_file)


def _send(connection: smtplib.SMTP, sender: str, message: Message) -> dict[str, tuple[int, bytes]]:
    """Give the server's reply to each address that it refused."""
    addresses = [delivery.address for delivery in message.deliveries]
    _, own_address = parseaddr(sender)
    # A run that is killed between the server's answer and the record sends that message again. Under the same id, most
    # mail systems show it once.
    message_id = f"{hashlib.sha256(repr(message.deliveries).encode()).hexdigest()[:32]}@{own_address.partition('@')[2]}"
    text = f"Date: {formatdate()}\r\nMessage-ID: <{message_id}>\r\n"
    text += message_of(message.subject, message.body(), sender, addresses)
    try:
        return connection.sendmail(own_address, addresses, text.encode())
    except smtplib.SMTPRecipientsRefused as error:
        # After a 421, smtplib gives up without trying the other addresses.
        return dict.fromkeys(addresses, (421, b"")) | error.recipients
    except smtplib.SMTPDataError as error:
        return dict.fromkeys(addresses, (error.smtp_code, b""))


def _cause_of(error: Exception) -> str:
    """Word an error. A server's own words about a login are left out, since they may repeat the password."""
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return f"the server refused the login, with the code {error.smtp_code}"
    if isinstance(error, smtplib.SMTPSenderRefused):
        return f"the server refused the sender {error.sender}, with the code {error.smtp_code}"
    if isinstance(error, smtplib.SMTPResponseException):
        return f"the server answered with the code {error.smtp_code}"
    return str(error).rstrip(".")

"""Hands the statements that are due to an SMTP server, and records which have been mailed.

The record is a folder with a file of JSON lines for each run that sent any. A run only ever adds a file of its own, so
copies of the folder can be merged.
"""

import fcntl
import json
import os
import smtplib
import ssl
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from email.utils import formatdate, make_msgid, parseaddr
from pathlib import Path
from typing import TextIO

from ....module_utils._files import file_mode, make_folder, set_mode
from ..._common.errors import InsightError
from ..._common.files import OutputFolder
from ..._common.formatting import counted, first_few
from ..._totals.period import Period
from ..statements import Statement
from .settings import Mail, Server

FOLDER = "mailed"
FORMAT_VERSION = 1
_TIMEOUT_SECONDS = 60
_MESSAGES_IN_A_CONNECTION = 20  # Many servers allow no more.
_NAMES_SHOWN = 10


@dataclass(frozen=True)
class Delivery:
    """One statement for one period, to one address."""

    start: int | None
    end: int | None
    level: str
    name: str
    address: str


class Record:
    """The deliveries that a server has accepted."""

    def __init__(self, dest: OutputFolder) -> None:
        self._dest = dest
        self._folder = dest.path / FOLDER
        self._own_file = self._folder / f"{time.strftime('%Y-%m-%d', time.gmtime())}-{uuid.uuid4().hex[:8]}.jsonl"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the record, since two runs at once would each find that nothing has been sent."""
        make_folder(self._folder, self._dest.mode)
        with self._appending(self._folder / ".lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def read(self) -> set[Delivery]:
        """Read all deliveries so far."""
        deliveries = set()
        for path in sorted(self._folder.glob("*.jsonl")):
            for number, line in enumerate(path.read_bytes().splitlines(), start=1):
                if line.strip():
                    deliveries.add(_delivery_of(line, f"{path}, line {number}"))
        return deliveries

    def add(self, delivery: Delivery) -> None:
        """Note a delivery at once, so that a run that is killed does not repeat it."""
        with self._appending(self._own_file) as file:
            file.write(json.dumps({"format_version": FORMAT_VERSION, **asdict(delivery)}) + "\n")
            file.flush()
            os.fsync(file.fileno())

    def set_modes(self) -> None:
        """Give dest's mode to the records of earlier runs, which are never written again."""
        if self._folder.is_dir():
            for path in (self._folder, *self._folder.glob("*.jsonl"), *self._folder.glob(".lock")):
                self._dest.changed |= set_mode(path, self._dest.mode, self._dest.check_mode)

    def _appending(self, path: Path) -> TextIO:
        if not path.exists():
            mode = file_mode(path, self._dest.mode)
            path.touch(mode=mode)
            set_mode(path, mode)  # The umask may have taken something away.
        return path.open("a", encoding="utf-8")


def _delivery_of(line: bytes, location: str) -> Delivery:
    try:
        entry = json.loads(line)
        if entry.pop("format_version") != FORMAT_VERSION:
            raise InsightError(f"{location}: a newer hpc.insight wrote this record of mail. Upgrade the collection.")
        delivery = Delivery(**entry)
        hash(delivery)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise InsightError(
            f"{location}: the record of mail is damaged, so it is not known what has been sent. "
            "Fix or remove that line."
        ) from None
    return delivery


@dataclass(frozen=True)
class Letter:
    """A statement, and its .eml file. That is not read until it is sent."""

    statement: Statement
    path: Path


@dataclass
class Mailing:
    """What became of each statement. In check mode, `sent` counts those that would be."""

    sent: int = 0
    sent_before: int = 0
    not_due: int = 0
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


def send_letters(letters: Iterable[Letter], mail: Mail, period: Period, dest: OutputFolder) -> Mailing:
    """Send each statement that is due to those of its addresses that have not had it for this period."""
    mailing = Mailing()
    record = Record(dest)
    with nullcontext() if dest.check_mode else record.locked():
        waiting = _waiting(letters, mail, period, record.read(), mailing)
        if dest.check_mode or not mail.server:
            mailing.sent = len(waiting)
            return mailing
        try:
            for first in range(0, len(waiting), _MESSAGES_IN_A_CONNECTION):
                _send_some(waiting[first : first + _MESSAGES_IN_A_CONNECTION], mail, mail.server, record, mailing)
        except (OSError, UnicodeError) as error:  # Those of smtplib and ssl are among them.
            raise InsightError(
                f"{mail.server.host}:{mail.server.port}: {_cause_of(error)}. {mailing.sent:,} of "
                f"{counted(len(waiting), 'statement')} went out, and all files are written. "
                "Check the settings in mail, and run again to send the rest."
            ) from None
    return mailing


def _waiting(
    letters: Iterable[Letter], mail: Mail, period: Period, delivered: set[Delivery], mailing: Mailing
) -> list[tuple[Letter, list[Delivery]]]:
    waiting = []
    for letter in letters:
        statement = letter.statement
        addresses = mail.recipients_of(statement)
        deliveries = [Delivery(period.start, period.end, statement.level, statement.name, to) for to in addresses]
        missing = [delivery for delivery in deliveries if delivery not in delivered]
        if not mail.is_due(statement):
            mailing.not_due += 1
        elif not deliveries:
            mailing.without_address.append(f"{statement.level} {statement.name}")
        elif not missing:
            mailing.sent_before += 1
        elif not statement.is_whole:  # It would go out in place of the whole bill.
            mailing.incomplete.append(f"{statement.level} {statement.name}")
        else:
            waiting.append((letter, missing))
    return waiting


def _send_some(
    waiting: list[tuple[Letter, list[Delivery]]], mail: Mail, server: Server, record: Record, mailing: Mailing
) -> None:
    _, sender = parseaddr(mail.sender or "")
    with closing(_connect(server)) as connection:
        if server.security == "starttls":
            connection.starttls(context=_tls_context(server))
        if server.username:
            connection.login(server.username, server.password)
        for letter, deliveries in waiting:
            refusals = _send(connection, sender, [delivery.address for delivery in deliveries], letter.path)
            for delivery in deliveries:
                if delivery.address not in refusals:
                    record.add(delivery)
            if refusals:
                replies = ", ".join(f"{address} got {code}" for address, (code, _) in refusals.items())
                mailing.refused.append(f"{letter.statement.level} {letter.statement.name} ({replies})")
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


def _send(connection: smtplib.SMTP, sender: str, addresses: list[str], path: Path) -> dict[str, tuple[int, bytes]]:
    """Give the server's reply to each address that it refused. The file has no date, so that it changes with no run."""
    stamps = f"Date: {formatdate()}\r\nMessage-ID: {make_msgid(domain=sender.partition('@')[2])}\r\n"
    try:
        return connection.sendmail(sender, addresses, stamps.encode() + path.read_bytes())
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

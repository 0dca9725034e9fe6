"""The record of the mail that a server has accepted.

It is a folder with a file of JSON lines for each run that sent any. A run only ever adds a file of its own, so copies
of the folder can be merged.
"""

import json
import os
import time
import uuid
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

from ....module_utils._files import make_folder, replace_file
from ..._common.errors import InsightError, message_of
from ..._common.units import DAY
from ..ledger.folder import MAILED, Ledger

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Delivery:
    """One message for one period, to one address."""

    start: int
    end: int
    level: str  # of a statement, or the share of an allocation that an alert is about
    name: str
    address: str
    issue: str | None = None  # None if the period was not issued
    books: list[str] | None = None  # None for an alert, and in format 1, which did not know the cluster
    billed: float | None = None

    def stands_for(self, due: "Delivery") -> bool:
        """Say whether this one has told the address what that one would. A time zone may have been corrected since."""
        if max(abs(self.start - due.start), abs(self.end - due.end)) >= min(DAY, (due.end - due.start) / 2):
            return False
        if self.issue:
            return self.issue == due.issue
        if self.books is None:
            return True
        # What went out before its period was issued is sent again only if the bill has changed.
        return bool(set(self.books) & set(due.books or ())) and (not due.issue or self.billed == due.billed)


class Record:
    """The deliveries in a ledger, in its copy, and in the folder in `dest` where format 1 lay."""

    def __init__(self, ledger: Ledger, dest: Path) -> None:
        self._ledger = ledger
        self._own_name = f"{MAILED}/{time.strftime('%Y-%m-%d', time.gmtime())}-{uuid.uuid4().hex[:8]}.jsonl"
        ledger.fetch(MAILED)
        self._tops = [dest, *ledger.tops]
        self.deliveries = [each for top in self._tops for each in deliveries_in(top)]
        self._by_owner = defaultdict(list)
        for delivery in self.deliveries:
            self._by_owner[delivery.level, delivery.name, delivery.address.casefold()].append(delivery)

    def has(self, due: Delivery, with_format_1: bool = True) -> bool:
        """Say whether the address has had this message."""
        earlier = self._by_owner[due.level, due.name, due.address.casefold()]
        return any(each.stands_for(due) for each in earlier if with_format_1 or each.books is not None)

    def open(self) -> None:
        """Start this run's file, so that a full disk or a lost copy shows before any mail has gone."""
        ledger = self._ledger
        make_folder(ledger.folder / MAILED, ledger.mode)
        replace_file(ledger.folder / self._own_name, lambda path: path.write_text("\n"), mode=ledger.mode)
        if ledger.copy:
            ledger.copy.send(str(ledger.folder), [self._own_name])

    def send_copies(self) -> bool:
        """Bring the ledger's copy the files of earlier runs that it lacks. Returns whether there were any."""
        copy, fetched, has_sent = self._ledger.copy, self._ledger.fetched, False
        for top in self._tops:
            names = [f"{MAILED}/{path.name}" for path in top.glob(f"{MAILED}/*.jsonl")]
            if copy and (lacking := [name for name in names if not (fetched / name).exists()]):
                copy.send(str(top), lacking)
                has_sent = True
        return has_sent

    def add(self, deliveries: list[Delivery]) -> None:
        """Make the deliveries of one message last, here and in the copy, before the next message goes."""
        text = "".join(json.dumps({"format_version": FORMAT_VERSION, **asdict(each)}) + "\n" for each in deliveries)
        path = self._ledger.folder / self._own_name
        try:
            _append(path, text)
            if self._ledger.copy:
                self._ledger.copy.append(str(self._ledger.folder), self._own_name, text)
        except (OSError, InsightError) as error:
            where = "" if isinstance(error, InsightError) or error.filename else f"{path}: "
            raise InsightError(
                f"The record of mail cannot be written. {where}{message_of(error)} The server has accepted the message "
                f"to {deliveries[0].address}, which the next run may send again."
            ) from None


def _append(path: Path, text: str) -> None:
    size = path.stat().st_size
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        os.truncate(path, size)  # Half a line would stop the next run.
        raise


def deliveries_in(top: Path) -> list[Delivery]:
    """Read the record in a folder, if it has one."""
    deliveries = []
    for path in sorted(top.glob(f"{MAILED}/*.jsonl")):
        for number, line in enumerate(path.read_bytes().splitlines(), start=1):
            if line.strip():
                deliveries.append(_delivery_of(line, f"{path}, line {number}"))
    return deliveries


def _delivery_of(line: bytes, location: str) -> Delivery:
    try:
        entry = json.loads(line)
        if entry.pop("format_version") not in (1, FORMAT_VERSION):
            raise InsightError(f"{location}: a newer hpc.insight wrote this record of mail. Upgrade the collection.")
        delivery = Delivery(**entry)
        hash((delivery.end - delivery.start, delivery.level, delivery.name, delivery.address.casefold()))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise InsightError(
            f"{location}: the record of mail is damaged, so it is not known what has been sent. "
            "Fix or remove that line."
        ) from None
    return delivery

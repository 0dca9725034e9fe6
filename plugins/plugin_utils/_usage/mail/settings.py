"""The option `mail`: who gets a statement, and through which server."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import parseaddr
from typing import Any

from ..._common.errors import InsightError
from ..._jobs.selection import Selection
from ..._totals.period import Period
from ..analysis import LEVELS
from ..charges.ledger import tariff_from
from ..statements import Statement

_ADDRESS = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+'=-]*@[A-Za-z0-9][A-Za-z0-9.-]*")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_USUAL_PORTS = {"none": 25, "starttls": 587, "tls": 465}
# The figure that each threshold is held against, and how many of its units make one of the threshold's.
_THRESHOLDS = {
    "min_usd": ("usd", 1),
    "min_wasted_usd": ("wasted_usd", 1),
    "min_core_hours": ("core_seconds", 3600),
    "min_idle_core_hours": ("idle_core_seconds", 3600),
    "min_idle_gpu_hours": ("idle_gpu_seconds", 3600),
}


@dataclass(frozen=True)
class Server:
    """An SMTP server, and how to log in."""

    host: str
    port: int
    security: str
    ca_file: str | None
    username: str | None
    password: str = field(repr=False)


@dataclass(frozen=True)
class Mail:
    """The checked option. Without it, statements are still written as .eml files, but have no addresses."""

    sender: str | None = None
    domain: str | None = None
    addresses: Mapping[str, Mapping[str, list[str]]] = field(default_factory=dict)  # by level and name
    levels: tuple[str, ...] = LEVELS
    thresholds: Mapping[str, float] = field(default_factory=dict)
    server: Server | None = None  # None unless mail is to be sent

    def recipients_of(self, statement: Statement) -> list[str]:
        """Return the addresses listed for a statement, or else the user's own name at the domain."""
        listed = self.addresses.get(statement.level, {})
        if statement.name in listed:
            return listed[statement.name]
        address = f"{statement.name}@{self.domain}"
        if statement.level == "user" and self.domain and _ADDRESS.fullmatch(address):
            return [address]
        return []

    def is_due(self, statement: Statement) -> bool:
        """Say whether the statement is of a level that is mailed, and reaches any threshold if there are some."""
        if statement.level not in self.levels:
            return False
        for name, least in self.thresholds.items():
            key, unit = _THRESHOLDS[name]
            if statement.figures[key] is not None and statement.figures[key] >= least * unit:
                return True
        return not self.thresholds


def mail_from(options: Mapping[str, Any]) -> Mail:
    """Check the options `mail` and `smtp_password`."""
    given = options["mail"]
    if given and given["send"] and options["pseudonymize"]:
        raise InsightError("Statements with pseudonyms cannot be mailed. Turn off either mail.send or pseudonymize.")
    if not given or options["pseudonymize"]:
        return Mail()
    if given["sender"] is not None or given["send"]:
        _check_sender(given["sender"] or "")
    if given["domain"] and not _ADDRESS.fullmatch(f"name@{given['domain']}"):
        raise InsightError(f"mail.domain: {given['domain']!r} is not a domain. Write it as example.org.")
    thresholds = {name: given[name] for name in _THRESHOLDS if given[name] is not None}
    if thresholds.keys() & {"min_usd", "min_wasted_usd"} and not tariff_from(options):
        raise InsightError("mail has a threshold in USD, but nothing is charged. Give rates, or a threshold in hours.")
    addresses = {level: _addresses(level, given[f"{level}_addresses"] or {}) for level in LEVELS}
    server = _server(given, options["smtp_password"] or "") if given["send"] else None
    # A site that lists no address of any project does not mean to mail them, and needs no warning about each.
    levels = tuple(level for level in given["levels"] if level == "user" or addresses[level])
    return Mail(given["sender"], given["domain"], addresses, levels, thresholds, server)


def _check_sender(sender: str) -> None:
    if not sender.isprintable() or not _ADDRESS.fullmatch(parseaddr(sender)[1]):
        raise InsightError(f"mail.sender: {sender!r} is not an address. Write it as HPC Team <hpc@example.org>.")


def _addresses(level: str, given: Mapping[str, object]) -> dict[str, list[str]]:
    by_name = {}
    for name, value in given.items():
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value or "")
        by_name[name] = list(dict.fromkeys(re.findall(r"[^\s,;]+", text)))
        for address in by_name[name]:
            if not _ADDRESS.fullmatch(address):
                raise InsightError(
                    f"mail.{level}_addresses: {address!r}, for {name}, is not an address. Write it as ann@example.org."
                )
    return by_name


def _server(given: Mapping[str, Any], password: str) -> Server:
    is_local = given["host"] in _LOOPBACK
    security = given["security"] or ("none" if is_local else "starttls")
    if given["username"] and security == "none" and not is_local:
        raise InsightError("mail.security is none, so the login would travel unencrypted. Choose starttls or tls.")
    if bool(given["username"]) != bool(password):
        raise InsightError("A login needs both mail.username and smtp_password. Give the other too, or neither.")
    if not f"{given['username']}{password}".isascii():
        raise InsightError(
            "mail.username or smtp_password has a letter outside ASCII, which cannot be sent. Change it."
        )
    port = given["port"] or _USUAL_PORTS[security]
    return Server(given["host"], port, security, given["ca_file"], given["username"], password)


def check_period_can_be_mailed(selection: Selection, period: Period) -> None:
    """Refuse a period that moves with the logs or is not over, since a statement goes out only once for it."""
    if selection.start is None or selection.end is None:
        raise InsightError("Mail is sent only for a fixed period. Give month, or both start and end.")
    if (period.end or 0) > time.time():
        raise InsightError(f"The period {period.label} is not over, so its statements are not final. Mail them later.")

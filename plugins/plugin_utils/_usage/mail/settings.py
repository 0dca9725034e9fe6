"""The option `mail`: who gets a statement, and through which server."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import parseaddr
from typing import Any

from ..._common.errors import InsightError
from ..charges.departments import LEVELS
from ..ledger.papers import Letter

_ADDRESS = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+'=-]*@[A-Za-z0-9][A-Za-z0-9.-]*")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_USUAL_PORTS = {"none": 25, "starttls": 587, "tls": 465}
# The figure that each threshold is held against, and how many of its units make one of the threshold's.
THRESHOLDS = {
    "min_usd": ("at_stake", 1),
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
    alert_shares: tuple[float, ...] = ()

    @property
    def sends_statements(self) -> bool:
        """Whether any statement may be mailed."""
        return bool(self.server and self.levels)

    def recipients_of(self, level: str, name: str) -> list[str]:
        """Return the addresses listed for a statement's owner, or else a user's own name at the domain."""
        listed = self.addresses.get(level, {})
        if name in listed:
            return listed[name]
        address = f"{name}@{self.domain}"
        if level == "user" and self.domain and _ADDRESS.fullmatch(address):
            return [address]
        return []

    def is_due(self, letter: Letter) -> bool:
        """Say whether the statement is of a level that is mailed, and reaches any threshold if there are some."""
        if letter.level not in self.levels:
            return False
        for name, least in self.thresholds.items():
            key, unit = THRESHOLDS[name]
            figure = letter.figures[key]
            if figure is not None and figure >= least * unit:
                return True
        return not self.thresholds


def mail_from(options: Mapping[str, Any], is_charged: bool) -> Mail:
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
    thresholds = {name: given[name] for name in THRESHOLDS if given[name] is not None}
    if thresholds.keys() & {"min_usd", "min_wasted_usd"} and not is_charged:
        raise InsightError(
            "mail has a threshold in money, but nothing is charged. Give rates, or a threshold in hours."
        )
    addresses = {level: _addresses(level, given[f"{level}_addresses"] or {}) for level in LEVELS}
    server = _server(given, options["smtp_password"] or "") if given["send"] else None
    # A site that lists no address of any project does not mean to mail them, and needs no warning about each.
    levels = tuple(level for level in given["levels"] if level == "user" or addresses[level])
    shares = tuple(sorted(given["allocation_alerts"] or ()))
    if shares and not 0 < shares[0] <= shares[-1] <= 2:
        raise InsightError("mail.allocation_alerts holds shares of an allocation. Write them as [80%, 100%].")
    return Mail(given["sender"], given["domain"], addresses, levels, thresholds, server, shares)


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

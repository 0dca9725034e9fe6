"""The options that only job_usage has."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._common.errors import InsightError
from .._delivery.destination import Destination
from .._site.model import Site
from .allocations.table import Grant, read_grants
from .allocations.use import check_grants
from .charges.departments import Departments, read_departments
from .charges.tariffs import Schedule, schedule_from
from .energy import Power, power_from
from .mail.settings import Mail, mail_from


@dataclass(frozen=True)
class UsageSettings:
    """The checked options, with their tables read."""

    schedule: Schedule | None
    departments: Departments
    grants: list[Grant]
    power: Power
    issues: bool
    ledger: Path | None
    ledger_copy: Destination | None
    mail: Mail
    scheduler: str


def settings_from(options: Mapping[str, Any], site: Site) -> UsageSettings:
    """Check the options, and read the tables of departments and allocations."""
    schedule = schedule_from(options)
    mail = mail_from(options, is_charged=schedule is not None)
    grants = read_grants(_paths(options, "allocations"), options["encoding"], options["date_order"])
    check_grants(grants, schedule, site.currency)
    if mail.alert_shares and not grants:
        raise InsightError("mail.allocation_alerts is set, but there are no allocations. Give their table.")
    if options["issue"] and site.pseudonymize:
        raise InsightError("A report with pseudonyms cannot be issued. Turn off either issue or pseudonymize.")
    return UsageSettings(
        schedule=schedule,
        departments=read_departments(_paths(options, "departments"), options["encoding"]),
        grants=[] if site.pseudonymize else grants,  # The size of a grant tells whose it is.
        power=power_from(options, site),
        issues=mail.sends_statements if options["issue"] is None else options["issue"],
        ledger=Path(options["ledger"]).absolute() if options["ledger"] else None,
        ledger_copy=options.get("ledger_copy"),
        mail=mail,
        scheduler=options["scheduler"],
    )


def _paths(options: Mapping[str, Any], name: str) -> list[str]:
    return [path for path in options[name] or () if path]

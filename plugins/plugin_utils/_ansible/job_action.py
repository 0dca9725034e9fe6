"""What the actions of the job reports and of their roles share."""

from typing import Any
from urllib.parse import quote

from .._common.errors import require
from .._common.files import mode_of
from .._cost.simulator_config import with_config
from .action import HostAction, RoleAction
from .destinations import destination_of, refuse_container

SITE_PREFIX = "hpc_insight_"
_LIBRARIES = ("charset_normalizer", "dateutil", "duckdb", "numpy", "plotly", "xlsxwriter", "xopen")
_MORE_LIBRARIES = {"job_usage": [], "job_cost": ["highspy"], "capacity_plan": ["highspy", "numba"]}


class JobAction(RoleAction, HostAction):
    """A subclass sets `report` to its own name."""

    report: str
    _requires_connection = False

    def role_variables(self, role: str, names: list[str], host: str | None = None) -> dict[str, Any]:
        """Return the role's own variables, and the site's for the rest."""
        of_site = self.variables(SITE_PREFIX, names, host)
        for name in of_site.keys() & {"dest", "deliver_to", "report_url"}:
            if role != "site_report":
                of_site[name] = f"{str(of_site[name]).rstrip('/')}/{role}"
        own = self.variables(f"{role}_", names, host)
        if "deliver_to" in own and "report_url" in of_site:  # The site's address is that of the site's destination.
            top = str(self.variables(SITE_PREFIX, ["deliver_to"], host).get("deliver_to", own["deliver_to"])).rstrip(
                "/"
            )
            url = str(self.variables(SITE_PREFIX, ["report_url"], host)["report_url"]).rstrip("/")
            lies_within = f"{own['deliver_to']}/".startswith(f"{top}/")
            of_site["report_url"] = url + quote(str(own["deliver_to"]).removeprefix(top)) if lies_within else None
        if own.keys() & {"start", "end"}:  # A role's period wins, in whichever way each is given.
            of_site.pop("month", None)
        if "month" in own:
            of_site = {name: value for name, value in of_site.items() if name not in ("start", "end")}
        return of_site | own

    def given_options(self, spec: dict[str, Any]) -> dict[str, Any]:
        """Those that the user set win over those of the simulator's config."""
        given = super().given_options(spec)
        if "fetched" in given:
            given = self.role_variables(self.report, list(spec)) | given
        self._given = given
        return with_config(given)

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Make the reports. A role may name a place for the ledger, and then delegates the task to its host."""
        place = (options["fetched"] or {}).get("ledger_at")
        if not place:
            return self._make_reports(options)
        refuse_container(self, place)
        aws = self.variables("delivery_", ["profile", "region", "endpoint_url"])
        with destination_of(self, place, mode_of(options), aws) as copy:
            return self._make_reports(options | {"ledger_copy": copy})

    def _make_reports(self, options: dict[str, Any]) -> dict[str, Any]:
        reports = options.get("reports", [self.report])
        require(self.report, *sorted({*_LIBRARIES, *(name for each in reports for name in _MORE_LIBRARIES[each])}))
        from .._job_reports.driver import Terminal, make_report, make_site_report

        terminal = Terminal(self.show, self.warn, self.report_lines)
        if self.report != "site_report":
            return make_report(self.report, options, self.check_mode, terminal)
        chosen = {name: options[name] for name in self._given}
        if "fetched" in chosen:  # The role's variables for its exports and copies belong in a site.yml too.
            chosen |= options["fetched"]["settings"]
        return make_site_report(options, chosen, self.check_mode, terminal)

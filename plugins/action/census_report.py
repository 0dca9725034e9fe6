"""The action behind the module census_report, which documents it."""

import time
from pathlib import Path
from typing import Any

from ..modules.census_report import DOCUMENTATION
from ..plugin_utils._ansible.action import InsightAction
from ..plugin_utils._census.analysis.health.kernel_log import DESCRIPTIONS
from ..plugin_utils._census.analysis.judgement import CHECK_NAMES
from ..plugin_utils._census.analysis.summary import Summary, open_findings
from ..plugin_utils._census.model import SEVERITIES
from ..plugin_utils._census.report import SiteRules, census_report
from ..plugin_utils._census.views.terminal import terminal_lines
from ..plugin_utils._census.views.wording import answer, verdict
from ..plugin_utils._common.errors import InsightError, require
from ..plugin_utils._common.files import OutputFolder, mode_of
from ..plugin_utils._common.formatting import printable
from ..plugin_utils._cost.node_prices import node_pricing
from ..plugin_utils._prices.catalog import load_catalog, prices_in

# Ansible prints a failed task's whole result, which would bury the report.
_KEYS_ON_FAILURE = ("changed", "files", "totals", "severities", "price", "limited", "answer")


class ActionModule(InsightAction):
    """Reports on census folders."""

    documentation = DOCUMENTATION
    role = "node_census"

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Print the report and write its files, and then fail if `fail_on` says so."""
        prices = prices_in(load_catalog(options["prices"] or None), options["region"])
        dest = OutputFolder.for_options(options, self.check_mode) if options["dest"] else None
        inventory = []
        if options["hosts"] is not None:
            inventory = self.task_vars.get("groups", {}).get("all", [])
        draft_folder = None
        if options["write_expected"]:
            draft_folder = OutputFolder(Path(options["write_expected"]).parent, self.check_mode, mode_of(options))
        summary = census_report(
            src=_without_blanks(options["src"]),
            pricing=node_pricing(prices),
            dest=dest,
            previous=_without_blanks(options["previous"]),
            hosts=options["hosts"],
            inventory=inventory,
            not_before=_oldest_allowed_time(options["max_age"]),
            encoding=options["encoding"],
            rules=_site_rules(options),
            draft_folder=draft_folder,
        )
        if dest:
            self._warn_if_no_workbook()
        self.show(terminal_lines(summary))

        result = summary | {"changed": False, "files": [], "answer": printable(" ".join(answer(summary)))}
        if draft_folder:
            result["changed"] = draft_folder.changed
            self.show([f"{'Would write' if self.check_mode else 'Expected state:'} {draft_folder.files[0]}"])
        if dest:
            result.update(changed=result["changed"] or dest.changed, files=dest.files)
            result["verdicts"] = summary["verdicts"] | {"folder": str(dest.path), "mode": options["mode"]}
            self.show(self.report_lines(Path(dest.files[0]).parent / "report.html"))
        if not summary["totals"]["nodes"]:
            return _failed(result, "No node gave its facts, so nothing was checked. The report says why for each.")
        failing = _failing_hosts(summary, options["fail_on"])
        if not failing:
            return result | {"failing": {}}
        message = f"{verdict(summary)} The census is set to fail on {options['fail_on']}."
        # The role has yet to drain and to deliver. Its last task then fails each of these hosts.
        return result | {"failing": failing, "msg": message} if self.is_called_by_role else _failed(result, message)

    def _warn_if_no_workbook(self) -> None:
        try:
            require("census.xlsx", "xlsxwriter")
        except InsightError as error:
            self.warn(str(error))


def _without_blanks(folders: list[str] | None) -> list[str]:
    return [folder for folder in folders or [] if folder]


def _oldest_allowed_time(max_age: int) -> float | None:
    if max_age < 0:
        raise InsightError("max_age is below 0. Give seconds, or 0 for any age.")
    if max_age == 0:
        return None
    return time.time() - max_age


def _site_rules(options: dict[str, Any]) -> SiteRules:
    if options["event_age"] < 0:
        raise InsightError("event_age is below 0. Give seconds, or 0 if no event is ever old.")
    severity_of = options["severity_of"] or {}
    for name, severity in severity_of.items():
        if name not in (*CHECK_NAMES, *DESCRIPTIONS):
            raise InsightError(f"severity_of: there is no check {name!r}. Choose from {', '.join(CHECK_NAMES)}.")
        if severity not in SEVERITIES:
            raise InsightError(f"severity_of: {name} is {severity!r}. Give one of {', '.join(SEVERITIES)}.")
    acknowledged = options["acknowledged"] or ()
    return SiteRules(options["expected"], options["write_expected"], acknowledged, options["event_age"], severity_of)


def _failing_hosts(summary: Summary, fail_on: str) -> dict[str, str]:
    """Give each host that has a finding of this severity, or a worse one, the message of its worst."""
    this_or_worse = () if fail_on == "never" else SEVERITIES[: SEVERITIES.index(fail_on) + 1]
    findings = [finding for finding in reversed(open_findings(summary)) if finding["severity"] in this_or_worse]
    return {host: printable(finding["message"]) for finding in findings for host in finding["hosts"]}


def _failed(result: dict[str, Any], message: str) -> dict[str, Any]:
    return {key: result[key] for key in _KEYS_ON_FAILURE} | {"failed": True, "msg": message}

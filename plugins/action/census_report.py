"""The action behind the module census_report, which documents it."""

import time
from typing import Any

from ..modules.census_report import DOCUMENTATION
from ..plugin_utils._ansible.action import InsightAction
from ..plugin_utils._census.model import SEVERITIES
from ..plugin_utils._census.report import census_report
from ..plugin_utils._census.views.terminal import terminal_lines
from ..plugin_utils._census.views.wording import verdict
from ..plugin_utils._common.errors import InsightError, require
from ..plugin_utils._common.files import OutputFolder
from ..plugin_utils._cost.node_prices import node_pricing
from ..plugin_utils._prices.catalog import load_catalog, prices_in


class ActionModule(InsightAction):
    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        prices = prices_in(load_catalog(options["prices"] or None), options["region"])
        dest = OutputFolder(options["dest"], self.check_mode) if options["dest"] else None
        src, previous = ([folder for folder in options[name] or [] if folder] for name in ("src", "previous"))
        inventory = self.task_vars.get("groups", {}).get("all", []) if options["hosts"] is not None else []
        if options["max_age"] < 0:
            raise InsightError("max_age is below 0. Give seconds, or 0 for any age.")
        not_before = time.time() - options["max_age"] if options["max_age"] else None
        summary = census_report(src, node_pricing(prices), dest, previous, options["hosts"], inventory, not_before)
        self.show(terminal_lines(summary))
        result = summary | {"changed": bool(dest and dest.changed), "files": dest.files if dest else []}
        if dest:
            self.show_report_path(dest.path)
            try:
                require("census.xlsx", "xlsxwriter")
            except InsightError as lack:
                self.warn(str(lack))
        if (level := options["fail_on"]) != "never":
            failing = SEVERITIES[: SEVERITIES.index(level) + 1]
            if any(summary["severities"][severity] for severity in failing):
                # Ansible prints a failed task's whole result, which would bury the report.
                brief = {key: result[key] for key in ("changed", "files", "totals", "severities", "price")}
                return brief | {"failed": True, "msg": f"{verdict(summary)} The census is set to fail on {level}."}
        return result

"""The action behind the module job_history, which documents it."""

from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..modules.job_history import DOCUMENTATION
from ..plugin_utils._ansible.job_action import SITE_PREFIX, JobAction
from ..plugin_utils._ansible.options import checked, spec_of
from ..plugin_utils._common.authorship import REPORTS
from ..plugin_utils._common.errors import InsightError
from ..plugin_utils._job_reports.role_plan import RolePlan

_SETTINGS = [name for name in spec_of("job_history") if name not in ("role", "step", "period")]
_OF_A_HEAD_NODE = [name for name in _SETTINGS if name.startswith(("scheduler", "export_")) and name != "export_days"]


class ActionModule(JobAction):
    """Turns the variables of a job role into what it must export and copy."""

    documentation = DOCUMENTATION

    def given_options(self, spec: dict[str, Any]) -> dict[str, Any]:
        """Return the task's options and the role's variables."""
        self._given = self.role_variables(self._task.args["role"], _SETTINGS)
        return self._given | dict(self._task.args)

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Check every variable in the first step, so that no slip shows only after a long export."""
        role = options["role"]
        if options["step"] == "fetch":
            self._check_names(role)
        spec = spec_of(role)
        plan = RolePlan(options, checked(self.role_variables(role, list(spec)), spec))
        if options["step"] == "hand_over":
            return {"copies": plan.sends_of_store(), "delivery": plan.delivery(options["period"])}
        if options["step"] == "export":
            return {"exports": [self._export(plan, host, options) for host in plan.head_nodes]}
        for host in plan.head_nodes:
            self._check_head_node(role, host)
        settings = {name: options[name] for name in self._given if name != "export_environment"}
        if self.check_mode and plan.head_nodes:
            self.warn("Check mode exports and fetches nothing, so a report needs a src or a store on the controller.")
        fetched = {"store": plan.store, "stores": list(plan.other_stores), "exports": [], "settings": settings}
        ledger_host, ledger_at = plan.ledger
        copies = plan.fetches(role == "site_report" or not self.variables(f"{role}_", ["deliver_to"]))
        return {
            "copies": copies,
            "fetched": fetched | {"ledger_at": ledger_at},
            "exports": plan.head_nodes,
            "sends": plan.sends,
            "ledger_host": ledger_host,
        }

    def _export(self, plan: RolePlan, host: str, options: dict[str, Any]) -> dict[str, Any]:
        own = self.role_variables(plan.role, _OF_A_HEAD_NODE, host)
        return plan.export(host, checked(options | own, spec_of("job_history")))

    def _check_names(self, role: str) -> None:
        strangers = self.refuse_near_misses(f"{role}_", [*spec_of(role), *_SETTINGS])
        strangers += self.refuse_near_misses(SITE_PREFIX, [*spec_of("site_report"), *_SETTINGS])
        for variable in strangers:
            self.warn(f"{variable} is not a setting of {role}, and has no effect.")
        for other in REPORTS if role == "site_report" else ():
            self.refuse_near_misses(f"{other}_", [*spec_of(other), *_SETTINGS])
            for name, value in self.variables(f"{other}_", [*spec_of(other), *_SETTINGS]).items():
                cure = f"For site_report, set {SITE_PREFIX}{name}."
                self._ignore(f"{other}_{name} is only for the role {other}. {cure}", name, value)

    def _check_head_node(self, role: str, host: str) -> None:
        if host not in self.task_vars["hostvars"]:
            raise InsightError(
                f"head_nodes: {host} is not a host of the inventory. Give an inventory that has it, such as: "
                "-i head.example.org,"
            )
        names = [name for name in spec_of(role) if name not in _OF_A_HEAD_NODE]
        for prefix in (SITE_PREFIX, f"{role}_"):
            unset = [name for name in names if prefix + name not in self.task_vars]
            for name, value in self.variables(prefix, unset, host).items():
                cause = f"{prefix}{name} is set for {host}, but the report is made on another host."
                self._ignore(f"{cause} Set it for the group all, or with -e.", name, value)

    def _ignore(self, message: str, name: str, value: object) -> None:
        """Warn of a variable that has no effect, or fail if real names would then be written against its wish."""
        in_force = self.role_variables(self._task.args["role"], [name]).get(name)
        if name == "pseudonymize" and boolean(value, strict=False) and not boolean(in_force, strict=False):
            raise InsightError(message)
        self.warn(message)

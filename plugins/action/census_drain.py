"""The action behind the module census_drain, which documents it."""

import shlex
from collections.abc import Iterator
from typing import Any

from ..module_utils._scheduler.errors import SchedulerError
from ..module_utils._scheduler.nodes import slurm
from ..modules.census_drain import DOCUMENTATION
from ..plugin_utils._ansible.action import HostAction
from ..plugin_utils._census.analysis.draining import Plan, Policy, plan_drains
from ..plugin_utils._census.analysis.judgement import CHECK_NAMES
from ..plugin_utils._census.store.drains import read_drains, write_drains
from ..plugin_utils._common.errors import InsightError
from ..plugin_utils._common.files import OutputFolder, mode_of
from ..plugin_utils._common.formatting import counted
from ..plugin_utils._common.grouping import grouped
from ..plugin_utils._common.hostnames import fold


class ActionModule(HostAction):
    """Drains the sick nodes of a census in Slurm, and resumes those that are well again."""

    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Ask Slurm how things stand at this moment, and then change only what the plan says."""
        if not {"sick", "clean"} <= options["verdicts"].keys():
            raise InsightError("verdicts lacks sick or clean. Give the verdicts that census_report returned.")
        if options["max_nodes"] < 0:
            raise InsightError("max_nodes is below 0. Give the most nodes to drain in one run, or 0 to only resume.")
        if not 0 <= (options["max_share"] or 0) <= 1:
            raise InsightError("max_share is not from 0 to 1. Write a tenth as 0.1.")
        if unknown := set(options["checks"] or ()) - set(CHECK_NAMES):
            raise InsightError(f"checks: there is no check {min(unknown)!r}. Choose from {', '.join(CHECK_NAMES)}.")
        verdicts = options["verdicts"]
        folder = None
        if verdicts.get("folder"):
            folder = OutputFolder(verdicts["folder"], self.check_mode, mode_of({"mode": verdicts.get("mode")}))
        memory = read_drains(folder) if folder else {}
        self._program = options["scontrol"]
        try:
            nodes = slurm.parse(self._scontrol(*slurm.COMMAND.split()[1:]))
        except SchedulerError as error:
            raise InsightError(f"scontrol on {self.host}: {error}") from None
        plan = plan_drains(
            verdicts, nodes, Policy(options["max_nodes"], options["max_share"], options["checks"] or None), memory
        )

        result: dict[str, Any] = {"changed": False, "drained": [], "resumed": []}
        result.update(over_cap=plan.over_cap, left_alone=plan.left_alone)
        try:
            self._carry_out(plan, result)
        except InsightError as error:  # What was done before it must still be told.
            return result | {"failed": True, "msg": str(error)}
        finally:  # A drain that never happened must not look as if somebody had undone it.
            not_done = plan.drain.keys() - result["drained"]
            remembered = {host: each for host, each in plan.memory.items() if host not in not_done}
            remembered |= {host: memory[host] for host in not_done if host in memory}
            if folder and remembered != memory:
                write_drains(folder, remembered)
        self.show(_closing_lines(plan))
        if plan.over_cap:
            count = counted(len(plan.over_cap), "sick node")
            self.warn(
                f"{count} not drained, since too many are out in that partition or this run: {fold(plan.over_cap)}"
            )
        return result

    def _carry_out(self, plan: Plan, result: dict[str, Any]) -> None:
        for host, reason in plan.drain.items():
            self._update(result, host, "State=DRAIN", f"Reason={reason}")
            result["drained"].append(host)
            self.show([f"{'Would drain' if self.check_mode else 'Drained'} {host}: {reason}"])
        for host, reason in plan.reword.items():
            self._update(result, host, "State=DRAIN", f"Reason={reason}")
            self.show([f"{'Would give' if self.check_mode else 'Gave'} {host} a new reason: {reason}"])
        for host in plan.resume:
            self._update(result, host, "State=UNDRAIN")  # RESUME would also bring up a node that went down.
            result["resumed"].append(host)
            self.show([f"{'Would resume' if self.check_mode else 'Resumed'} {host}"])

    def _update(self, result: dict[str, Any], host: str, *settings: str) -> None:
        if not self.check_mode:
            self._scontrol("update", f"NodeName={host}", *settings)
        result["changed"] = True

    def _scontrol(self, *arguments: str) -> str:
        environment = self._compute_environment_string()  # type: ignore[no-untyped-call]
        status, output = self.run_script(f"{environment} {shlex.join([self._program, *arguments])}")
        if status:
            raise InsightError(
                f"{self._program} {' '.join(arguments[:2])} failed on {self.host}: {' '.join(output.split())[-300:]}. "
                "Run it on a host that has scontrol, as root or as an administrator of Slurm."
            )
        return output.replace("\r\n", "\n")


def _closing_lines(plan: Plan) -> Iterator[str]:
    for why, hosts in grouped(plan.left_alone, plan.left_alone.__getitem__).items():
        yield f"Left {fold(hosts)} alone: {why}"
    if not (plan.drain or plan.resume or plan.reword):
        yield "No node was drained or resumed."

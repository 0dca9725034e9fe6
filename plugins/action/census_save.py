"""The action behind the module census_save, which documents it."""

import time
from pathlib import Path
from typing import Any

from ansible import constants

from ..modules.census_save import DOCUMENTATION
from ..plugin_utils._action import InsightAction
from ..plugin_utils._census.hostnames import fold
from ..plugin_utils._census.records import make_record
from ..plugin_utils._census.saving import RETIRED, retire_others, save_node
from ..plugin_utils._errors import InsightError
from ..plugin_utils._report.files import OutputFolder


class ActionModule(InsightAction):
    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        if not options["dest"]:
            raise InsightError("dest is empty. Name a folder for the census.")
        dest = OutputFolder(options["dest"], self.check_mode)
        # So that a report can follow in check mode. Ansible removes this folder when it ends.
        scratch = OutputFolder(Path(vars(constants)["DEFAULT_LOCAL_TMP"], "census"))
        if (result := options["result"]) is not None:
            host = options["host"] or str(task_vars["inventory_hostname"])
            scheduler = {key: value for key, value in (options["scheduler"] or {}).items() if value is not None}
            record = make_record(host, result, int(time.time()), scheduler, options["peer_group"] or "")
            raw = record["facts"] and result["ansible_facts"]["hpc_node"].get("raw")
            for folder in (dest, scratch) if self.check_mode else (dest,):
                save_node(folder, record, raw)
        retired = []
        if options["retire_all_but"] is not None:
            retired = retire_others(dest.path, options["retire_all_but"], self.check_mode)
        if retired:
            self.show([f"No longer in the inventory, so their files go to {dest.path / RETIRED}: {fold(retired)}"])
        return {
            "changed": dest.changed or bool(retired),
            "files": dest.files,
            "retired": retired,
            "folder": str(scratch.path if self.check_mode else dest.path),
        }

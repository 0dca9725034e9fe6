"""The action behind the module census_save, which documents it."""

import time
from pathlib import Path
from typing import Any

from ..modules.census_save import DOCUMENTATION
from ..plugin_utils._ansible.action import InsightAction
from ..plugin_utils._census.store.records import make_record
from ..plugin_utils._census.store.saving import RETIRED, merge_slices, retire_others, save_node, stand_in
from ..plugin_utils._common.errors import InsightError
from ..plugin_utils._common.files import OutputFolder
from ..plugin_utils._common.hostnames import fold


class ActionModule(InsightAction):
    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        if not options["dest"]:
            raise InsightError("dest is empty. Name a folder for the census.")
        folder = OutputFolder(options["dest"])
        dest, result = folder.path, options["result"]
        host = options["host"] or str(self.task_vars["inventory_hostname"])
        if self.check_mode:
            needs_all = options["merge"] or options["retire_all_but"] is not None
            # So that a report can follow. Ansible removes this folder when it ends.
            folder = stand_in(dest, self.shared_folder, None if needs_all else host)
        if result is not None:
            scheduler = {key: value for key, value in (options["scheduler"] or {}).items() if value is not None}
            record = make_record(host, result, int(time.time()), scheduler, options["peer_group"] or "")
            save_node(folder, record, record["facts"] and result["ansible_facts"]["hpc_node"].get("raw"))
        for empty in merge_slices(folder, options["merge"]) if options["merge"] else ():
            self.warn(f"{empty} holds no census. Check that this slice ran.")
        retired = [] if options["retire_all_but"] is None else retire_others(folder, options["retire_all_but"])
        if retired:
            self.show([f"No longer in the inventory, so their files go to {dest / RETIRED}: {fold(retired)}"])
        return {
            "changed": folder.changed or bool(retired),
            "files": [str(dest / Path(file).relative_to(folder.path)) for file in folder.files],
            "retired": retired,
            "folder": str(folder.path),
        }

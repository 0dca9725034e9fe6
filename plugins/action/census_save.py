"""The action behind the module census_save, which documents it."""

import time
from pathlib import Path
from typing import Any

from ..modules.census_save import DOCUMENTATION
from ..plugin_utils._ansible.action import InsightAction
from ..plugin_utils._census.store.layout import RETIRED
from ..plugin_utils._census.store.records import make_record, node_facts_in
from ..plugin_utils._census.store.saving import check_mode_copy, merge_slices, retire_others, save_node
from ..plugin_utils._common.errors import InsightError
from ..plugin_utils._common.files import OutputFolder, mode_of
from ..plugin_utils._common.hostnames import fold


class ActionModule(InsightAction):
    """Keeps a census folder up to date."""

    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Save a host's facts, merge slices and retire hosts, as far as the options ask for these."""
        if not options["dest"]:
            raise InsightError("dest is empty. Name a folder for the census.")
        folder = OutputFolder(options["dest"], mode=mode_of(options))
        dest = folder.path
        host = options["host"] or str(self.task_vars["inventory_hostname"])
        if self.check_mode:
            # A copy is changed, so that a report can follow. Ansible removes it when the run ends.
            needs_all_hosts = options["merge"] or options["retire_all_but"] is not None
            folder = check_mode_copy(folder, self.shared_folder, None if needs_all_hosts else host)

        if options["result"] is not None:
            _save_host(folder, host, options)
        if options["merge"]:
            for empty_slice in merge_slices(folder, options["merge"]):
                self.warn(f"{empty_slice} holds no census. Check that this slice ran.")
        retired = []
        if options["retire_all_but"] is not None:
            retired = retire_others(folder, options["retire_all_but"])
        if retired:
            self.show([f"No longer in the inventory, so their files go to {dest / RETIRED}: {fold(retired)}"])
        return {
            "changed": folder.changed or bool(retired),
            "files": [str(dest / Path(file).relative_to(folder.path)) for file in folder.files],
            "retired": retired,
            "folder": str(folder.path),
        }


def _save_host(folder: OutputFolder, host: str, options: dict[str, Any]) -> None:
    scheduler = options["scheduler"] or {}
    known_values = {key: value for key, value in scheduler.items() if value is not None}
    record = make_record(host, options["result"], int(time.time()), known_values, options["peer_group"] or "")
    facts = node_facts_in(options["result"]) or {}
    save_node(folder, record, facts.get("raw"))

"""The action behind the module sync_folder, which documents it."""

from typing import Any

from ..modules.sync_folder import DOCUMENTATION
from ..plugin_utils._ansible.action import HostAction
from ..plugin_utils._ansible.destinations import destination_of, refuse_container
from ..plugin_utils._common.files import mode_of
from ..plugin_utils._delivery.sync import sync


class ActionModule(HostAction):
    """Copies a folder to or from S3 or the task's host."""

    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Choose the destination, and copy the files that differ."""
        if options["direction"] == "send":
            refuse_container(self, options["place"])
        with destination_of(self, options["place"], mode_of(options), options) as destination:
            return sync(destination, options, self.check_mode)

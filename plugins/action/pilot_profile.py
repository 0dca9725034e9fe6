"""The action behind the module pilot_profile, which documents it."""

from typing import Any

from ..modules.pilot_profile import DOCUMENTATION
from ..plugin_utils._ansible.action import HostAction
from ..plugin_utils._common.errors import require
from ..plugin_utils._common.files import OutputFolder
from ..plugin_utils._pilot.terminal import terminal_lines


class ActionModule(HostAction):
    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        require("pilot_profile", "numpy", *(["plotly"] if options["dest"] else []))
        from ..plugin_utils._pilot.loading import without_collector
        from ..plugin_utils._pilot.report import report
        from ..plugin_utils._pilot.request import requested_session

        dest = OutputFolder(options["dest"], self.check_mode) if options["dest"] else None
        with without_collector():
            result = report(requested_session(options, self), dest)
        self.show(terminal_lines(result))
        if dest:
            self.show_report_path(dest.path)
        return result | {"changed": bool(dest and dest.changed), "files": dest.files if dest else []}

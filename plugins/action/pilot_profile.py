"""The action behind the module pilot_profile, which documents it."""

from typing import Any

from ..modules.pilot_profile import DOCUMENTATION
from ..plugin_utils._ansible.action import HostAction
from ..plugin_utils._common.errors import require
from ..plugin_utils._common.files import OutputFolder
from ..plugin_utils._pilot.views.terminal import terminal_lines


class ActionModule(HostAction):
    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        require("pilot_profile", "numpy", *(["plotly"] if options["dest"] else []))
        from ..plugin_utils._pilot.readers.loading import without_collector
        from ..plugin_utils._pilot.readers.request import requested_session
        from ..plugin_utils._pilot.views.report import report

        dest = OutputFolder(options["dest"], self.check_mode) if options["dest"] else None
        with without_collector():
            result = report(requested_session(options, self), dest)
        self.show(terminal_lines(result))
        if dest:
            self.show_report_path(dest.path)
        return result | {"changed": bool(dest and dest.changed), "files": dest.files if dest else []}

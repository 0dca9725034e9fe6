"""The action behind the module pilot_profile, which documents it."""

from typing import Any

from ..modules.pilot_profile import DOCUMENTATION
from ..plugin_utils._ansible.action import HostAction, RoleAction
from ..plugin_utils._common.errors import require
from ..plugin_utils._common.files import OutputFolder
from ..plugin_utils._pilot.request import requested_session


class ActionModule(HostAction, RoleAction):
    """Profiles one pilot session, prints its summary and writes its files."""

    documentation = DOCUMENTATION
    role = "pilot_profile"

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Load the session and report on it."""
        libraries = ["numpy"]
        if not options["database_url"] or options["sandbox"]:
            libraries += ["charset_normalizer", "xopen"]
        dest = None
        if options["dest"]:
            libraries.append("plotly")
            dest = OutputFolder.for_options(options, self.check_mode)
        require("pilot_profile", *libraries)
        from ..plugin_utils._pilot.views.report import report
        from ..plugin_utils._pilot.views.terminal import terminal_lines
        from ..plugin_utils._pilot.views.wording import answer

        result = report(requested_session(options, self), dest)
        self.show(terminal_lines(result))
        result = result | {"answer": answer(result)}
        if not dest:
            return result | {"changed": False, "files": []}
        self.show(self.report_lines(dest.path / "report.html"))
        return result | {"changed": dest.changed, "files": dest.files}

"""Runs daemon_info on the host in rounds, and shows and writes the results on the controller."""

import time
from functools import partial
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.utils.display import Display

from ..modules.daemon_top import DOCUMENTATION
from ..plugin_utils._ansible.action import HostAction
from ..plugin_utils._ansible.compat import uuid_of
from ..plugin_utils._common.errors import missing_libraries
from ..plugin_utils._common.files import OutputFolder
from ..plugin_utils._common.formatting import printable
from ..plugin_utils._daemons.limits import breaches, unchecked
from ..plugin_utils._daemons.rounds import check_options, rounds
from ..plugin_utils._daemons.views.board import posted, write_files
from ..plugin_utils._daemons.views.columns import sort_key
from ..plugin_utils._daemons.views.terminal import (
    CLEAR_SCREEN,
    LOG_WIDTH,
    Layout,
    report_lines,
    screen_lines,
    screen_size,
)
from ..plugin_utils._daemons.watch import Watch, watches_of


class ActionModule(HostAction):
    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        watches = watches_of(self.host, options)
        hosts = 1 if self._task.run_once else len(self.task_vars["ansible_play_batch"])
        check_options(options, hosts, len(watches), self.task_vars.get("ansible_forks", hosts))
        if options["dest"] and missing_libraries("plotly"):
            self.warn("daemon_top.html is not written, because the controller lacks Plotly: pip install plotly")
        folder = OutputFolder(options["dest"], self.check_mode) if options["dest"] else None
        try:
            for _ in rounds(watches, options, partial(self.run_module, "daemon_info"), self.show):
                self._publish(options, watches, folder)
        except AnsibleConnectionFailure as error:
            # Or the files of an earlier run would go on saying that all is well.
            for watch in watches:
                watch.add_error(str(error), int(time.time()))
            self._publish(options, watches, folder)
            raise
        finally:
            self.remove_scratch_on_host()

        for warning in unchecked(watches, options):
            self.warn(warning)
        faults = [watch.report["verdict"] for watch in watches if watch.error] + breaches(watches, options)
        return {
            "changed": bool(folder and folder.changed),
            "files": sorted(set(folder.files)) if folder else [],
            "daemons": [watch.report for watch in watches],
            "summary": [watch.summary for watch in watches],
            **({"failed": True, "msg": printable(" ".join(faults))} if faults else {}),
        }

    def _publish(self, options: dict[str, Any], watches: list[Watch], folder: OutputFolder | None) -> None:
        size = screen_size()
        width = options["width"] or (max(40, size.columns - 1) if size else LOG_WIDTH)
        layout = Layout(sort_key(options["sort"]), options["columns"], options["rows"], width)
        own = [watch.report for watch in watches]
        board = self.shared_folder / f"daemon_top-{uuid_of(self._task)}.json"
        with posted(board, f"{watches[0].host} {options['daemons']} {options['name']}", own) as everybody:
            if folder:
                write_files(folder, everybody, layout)
            if size and options["redraw"] and options["count"] != 1 and not self._task.no_log:
                lines = screen_lines(everybody, layout, size.lines - 1)
                Display().display(CLEAR_SCREEN + "\n".join(map(printable, lines)), screen_only=True)
            else:
                self.show(line for report in own for line in report_lines(report, layout))

"""Runs daemon_info on the host in rounds, and shows and writes the results on the controller."""

import textwrap
import time
from functools import partial
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..modules.daemon_top import DOCUMENTATION
from ..plugin_utils._ansible.action import HostAction, RoleAction
from ..plugin_utils._ansible.compat import uuid_of
from ..plugin_utils._common.errors import missing_libraries
from ..plugin_utils._common.files import OutputFolder
from ..plugin_utils._common.formatting import printable
from ..plugin_utils._daemons.rounds import breaches, check_options, post_reports, sample_in_rounds, unchecked
from ..plugin_utils._daemons.views import terminal
from ..plugin_utils._daemons.views.files import write_files
from ..plugin_utils._daemons.views.tables import answer_sentence
from ..plugin_utils._daemons.watch import Watch, watches_of


class ActionModule(HostAction, RoleAction):
    """Watches the daemons of one host. Ansible runs it in a worker of its own for each host."""

    documentation = DOCUMENTATION
    role = "daemon_top"

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Show each round, and fail if a daemon is down or passed a threshold."""
        if options["samples"] and self.host_is_controller:
            options["samples"] = [self.path_on_controller(path) for path in options["samples"]]
        watches = watches_of(self.host, options)
        hosts = 1 if self._task.run_once else len(self.task_vars["ansible_play_batch"])
        check_options(options, hosts, len(watches), self.task_vars.get("ansible_forks", hosts))
        folder = None
        if options["dest"]:
            folder = OutputFolder.for_options(options, self.check_mode)
            if missing_libraries("plotly"):
                self.warn("daemon_top.html is not written, because the controller lacks Plotly: pip install plotly")

        self._watch(options, watches, folder)
        for warning in unchecked(watches, options):
            self.warn(warning)
        reports = [watch.report for watch in watches]
        self.show(terminal.answer_lines(reports, terminal.layout_of(options, terminal.screen_size())))
        self.show(self._report_lines(folder))

        result: dict[str, Any] = {
            "changed": False,
            "files": [],
            "answer": printable(answer_sentence(reports)),
            "daemons": reports,
            "summary": [watch.summary for watch in watches],
        }
        if folder:
            result |= {"changed": folder.changed, "files": sorted(set(folder.files))}
        faults = [watch.report["verdict"] for watch in watches if watch.error]
        faults += breaches(watches, options)
        if faults:
            result |= {"failed": True, "msg": printable(" ".join(faults))}
        return result

    def _report_lines(self, folder: OutputFolder | None) -> list[str]:
        if folder is None:
            return []
        page = "daemon_top.json" if missing_libraries("plotly") else "daemon_top.html"
        return self.report_lines(folder.path / page)

    def _watch(self, options: dict[str, Any], watches: list[Watch], folder: OutputFolder | None) -> None:
        daemon_info = partial(self.run_module, "daemon_info")
        try:
            for _ in sample_in_rounds(watches, options, daemon_info, self.show):
                self._publish(options, watches, folder)
        except AnsibleConnectionFailure as error:
            # Or the files of an earlier run would go on saying that all is well.
            for watch in watches:
                watch.add_error(str(error), int(time.time()))
            self._publish(options, watches, folder)
            raise
        finally:
            self.remove_scratch_on_host()

    def _publish(self, options: dict[str, Any], watches: list[Watch], folder: OutputFolder | None) -> None:
        screen = terminal.screen_size()
        layout = terminal.layout_of(options, screen)
        own_reports = [watch.report for watch in watches]
        board = self.shared_folder / f"daemon_top-{uuid_of(self._task)}.json"
        worker = f"{watches[0].host} {options['daemons']} {options['name']}"
        with post_reports(board, worker, own_reports) as all_reports:
            if folder:
                write_files(folder, all_reports, layout)
            if screen and options["redraw"] and options["count"] != 1 and not self._task.no_log:
                # Ctrl-C leaves this screen as the last word, so it names the report too.
                ending = textwrap.wrap("".join(self._report_lines(folder)), layout.width)
                lines = (
                    terminal.screen_lines(_as_of_now(all_reports), layout, max(1, screen.lines - 1 - len(ending)))
                    + ending
                )
                self.show_on_screen(terminal.CLEAR_SCREEN + "\n".join(map(printable, lines)))
            else:
                self.show(terminal.log_lines(_as_of_now(own_reports), layout))


def _as_of_now(reports: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [report | {"worst": None} for report in reports]

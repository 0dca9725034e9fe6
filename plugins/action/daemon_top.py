"""Runs daemon_info on the host in rounds, and shows and writes the results on the controller."""

import itertools
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.utils.display import Display

from ..modules.daemon_top import DOCUMENTATION
from ..plugin_utils._action import InsightAction
from ..plugin_utils._daemons.board import posted, write_files
from ..plugin_utils._daemons.columns import sort_key
from ..plugin_utils._daemons.limits import breaches, check_limits, unchecked
from ..plugin_utils._daemons.terminal import CLEAR_SCREEN, LOG_WIDTH, Layout, report_lines, screen_lines, screen_size
from ..plugin_utils._daemons.watch import Watch, watches_of
from ..plugin_utils._errors import InsightError, missing_libraries
from ..plugin_utils._report.files import OutputFolder
from ..plugin_utils._report.text import printable

MAX_DAEMONS = 200
_PASSED_ON = ("scheduler", "pool", "attrs", "direct", "timeout", "interval", "samples")
_ANSIBLES_KEYS = re.compile(r"_?ansible_.*|changed|failed|invocation|warnings|deprecations")


class ActionModule(InsightAction):
    documentation = DOCUMENTATION
    _requires_connection = True

    def perform(self, options: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        self._options, self._task_vars = options, task_vars
        watches = watches_of(str(self._task.delegate_to or task_vars["inventory_hostname"]), options)
        self._check(watches)
        folder = OutputFolder(options["dest"], self.check_mode) if options["dest"] else None
        try:
            for _ in self._rounds(watches):
                self._publish(watches, folder)
                if not options["count"] and breaches(watches, options):
                    break
        except AnsibleConnectionFailure as error:
            # Or the files of an earlier run would go on saying that all is well.
            for watch in watches:
                watch.add_error(str(error), int(time.time()))
            self._publish(watches, folder)
            raise
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]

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

    def _check(self, watches: list[Watch]) -> None:
        options = self._options
        sort_key(options["sort"])
        check_limits(options)
        if min(options["count"], options["rows"]) < 0 or (options["width"] or LOG_WIDTH) < 40:
            raise InsightError("count and rows must be 0 or more, and width 40 or more.")
        hosts = 1 if self._task.run_once else len(self._task_vars["ansible_play_batch"])
        if hosts * len(watches) > MAX_DAEMONS:
            raise InsightError(
                f"daemon_top shows at most {MAX_DAEMONS} daemons, and this is {hosts * len(watches)}. "
                "Limit the hosts, or use daemon_info."
            )
        if not options["count"] and hosts > self._task_vars.get("ansible_forks", hosts):
            raise InsightError(f"With count 0, every host needs a worker of its own. Run with: --forks {hosts}")
        if options["dest"] and missing_libraries("plotly"):
            self.warn("daemon_top.html is not written, because the controller lacks Plotly: pip install plotly")

    def _rounds(self, watches: list[Watch]) -> Iterator[None]:
        """Yields whenever the watches have something new. Each round's last sample is the next one's first."""
        began = time.monotonic()
        intervals = [self._sample(watch) for watch in watches]
        if not any(intervals):  # saved samples, or no daemon answered
            yield
            return
        interval, count = max(intervals), self._options["count"]
        self.show([f"Sampling {watches[0].host} every {interval:g} s{'' if count else ', until Ctrl-C'}."])
        for _ in range(count) if count else itertools.count():
            time.sleep(max(0, began + interval - time.monotonic()))
            began = time.monotonic()
            for watch in watches:
                self._sample(watch)
            yield

    def _sample(self, watch: Watch) -> float:
        """Returns the interval that the host suggests, or 0 if there is nothing to wait for."""
        arguments = {name: self._options[name] for name in _PASSED_ON}
        arguments |= {"daemon": watch.daemon, "name": watch.name, "snapshot": True}
        result = self._execute_module(
            "hpc.insight.daemon_info",
            {name: value for name, value in arguments.items() if value is not None},
            task_vars=self._task_vars,
        )
        if result.get("failed"):
            watch.add_error(str(result.get("msg")), int(time.time()))
        elif "sample" in result:
            watch.add_sample(result["sample"])
            return float(result["interval_seconds"])
        else:
            watch.add_result({key: value for key, value in result.items() if not _ANSIBLES_KEYS.fullmatch(key)})
        return 0

    def _publish(self, watches: list[Watch], folder: OutputFolder | None) -> None:
        options, size = self._options, screen_size()
        width = options["width"] or (max(40, size.columns - 1) if size else LOG_WIDTH)
        layout = Layout(sort_key(options["sort"]), options["columns"], options["rows"], width)
        own = [watch.report for watch in watches]
        # This folder is shared by the workers of one run, and Ansible removes it.
        board = Path(vars(constants)["DEFAULT_LOCAL_TMP"], f"daemon_top-{self._task._uuid}.json")
        with posted(board, f"{watches[0].host} {options['daemons']} {options['name']}", own) as everybody:
            if folder:
                write_files(folder, everybody, layout)
            if size and options["redraw"] and options["count"] != 1 and not self._task.no_log:
                lines = screen_lines(everybody, layout, size.lines - 1)
                Display().display(CLEAR_SCREEN + "\n".join(map(printable, lines)), screen_only=True)
            else:
                self.show(line for report in own for line in report_lines(report, layout))

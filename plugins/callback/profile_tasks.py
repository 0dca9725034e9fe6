# GNU General Public License v3.0 or later (see LICENSE)

DOCUMENTATION = r"""
name: profile_tasks
type: aggregate
short_description: Where a playbook's time goes, and what would make it faster
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Shows why a playbook is slow, and what to change. Its recap has the slowest tasks and roles, the parts that the
    run's time adds up from, and the advice.
  - Its advice comes from replaying the recorded run under each change, such as pipelining or more forks,
    and is ranked by the seconds saved.
  - Ansible starts a process, called a worker, for each task on each host. This callback measures those workers,
    so it is right under every strategy, and for handlers and loop items.
  - While a task runs long, it says which hosts it is still waiting for.
  - It keeps only text that is written out in the playbook. What a template made is shown as written, or by a number.
  - It replaces C(ansible.posix.profile_tasks), C(ansible.posix.profile_roles) and C(ansible.posix.timer),
    and takes their options.
  - It shares one recorder with P(hpc.insight.cgroup_perf_recap#callback), so enabling both measures once.
requirements:
  - Enable it with C(callbacks_enabled = hpc.insight.profile_tasks).
seealso:
  - module: hpc.insight.profile_compare
extends_documentation_fragment:
  - hpc.insight.meter
options:
  output_limit:
    description: How many tasks and hosts the recap shows. A number, or V(all).
    type: str
    default: "20"
    env:
      - name: PROFILE_TASKS_TASK_OUTPUT_LIMIT
    ini:
      - {section: callback_profile_tasks, key: task_output_limit}
  sort_order:
    description: The order of the recap's tasks, by time. V(none) is the order in which they ran.
    type: str
    choices: [descending, ascending, none]
    default: descending
    env:
      - name: PROFILE_TASKS_SORT_ORDER
    ini:
      - {section: callback_profile_tasks, key: sort_order}
  summary_only:
    description: Print only the recap, with no line of times for each task and no word on hosts that take long.
    type: bool
    default: false
    env:
      - name: PROFILE_ROLES_SUMMARY_ONLY
      - name: PROFILE_TASKS_SUMMARY_ONLY
    ini:
      - {section: callback_profile_roles, key: summary_only}
      - {section: callback_profile_tasks, key: summary_only}
  details:
    description: Also print each task's CPU, memory and slowest host, and totals by source line, module, play and host.
    type: bool
    default: false
    version_added: 2.0.0
    env:
      - name: PROFILE_TASKS_DETAILS
    ini:
      - {section: callback_profile_tasks, key: details}
  datetime_format:
    description: The time of day in each task's line, as a C(strftime) format or V(iso8601).
    type: str
    default: "%A %d %B %Y  %H:%M:%S %z"
    env:
      - name: PROFILE_TASKS_DATETIME_FORMAT
    ini:
      - {section: callback_profile_tasks, key: datetime_format}
  output_dir:
    description:
      - A folder for C(profile.json), C(trace.json) and C(profile.html). By default no file is written.
      - Those are the newest run's. Every run also keeps its own below C(runs/), and C(history.html) shows them all.
      - A file of one of those names that this callback did not write is left alone, with a warning.
    type: path
    env:
      - name: PROFILE_TASKS_OUTPUT_DIR
    ini:
      - {section: callback_profile_tasks, key: output_dir}
  keep_runs:
    description: How many of the newest runs are kept below C(runs/). V(0) keeps all.
    type: int
    default: 0
    version_added: 2.0.0
    env:
      - name: PROFILE_TASKS_KEEP_RUNS
    ini:
      - {section: callback_profile_tasks, key: keep_runs}
  meter:
    env:
      - name: PROFILE_TASKS_METER
    ini:
      - {section: callback_profile_tasks, key: meter}
  quiet:
    env:
      - name: PROFILE_TASKS_QUIET
    ini:
      - {section: callback_profile_tasks, key: quiet}
  mode:
    env:
      - name: PROFILE_TASKS_MODE
    ini:
      - {section: callback_profile_tasks, key: mode}
  remote:
    description:
      - Also measure each task's CPU and peak memory on the managed node, at the cost of a Python start there.
      - It needs a Bourne shell and Python 3 on the node. Without them, and for async jobs, the figures are null.
    type: bool
    default: false
    env:
      - name: PROFILE_TASKS_REMOTE
    ini:
      - {section: callback_profile_tasks, key: remote}
  waiting_interval:
    description:
      - Seconds after which a running task names the hosts that it is still waiting for. V(0) turns this off.
      - The pause before each further reminder doubles, up to five minutes.
    type: float
    default: 10
    env:
      - name: PROFILE_TASKS_WAITING_INTERVAL
    ini:
      - {section: callback_profile_tasks, key: waiting_interval}
"""

EXAMPLES = r"""
# ansible.cfg
# [defaults]
# callbacks_enabled = hpc.insight.profile_tasks
#
# [callback_profile_tasks]
# output_dir = profiles
# remote = true
"""

import sys
import threading

from ..plugin_utils._ansible import compat
from ..plugin_utils._ansible.callback import RecordingCallback
from ..plugin_utils._ansible.profiled_run import show, warn
from ..plugin_utils._profile.measure import clock
from ..plugin_utils._profile.record.playbook import PlaybookRecording
from ..plugin_utils._profile.record.recorder import Recorder
from ..plugin_utils._profile.record.settings import Settings
from ..plugin_utils._profile.views.reminders import Reminders
from ..plugin_utils._profile.views.tasks_recap import DEFAULT_COLUMNS, Layout, Stopwatch, recap_sections

_DEFAULT_LIMIT = 20


class CallbackModule(RecordingCallback):
    """The callback hpc.insight.profile_tasks."""

    CALLBACK_NAME = "hpc.insight.profile_tasks"
    _unshown_times: str | None = None  # The current task's line of times, until its banner is shown.

    def configure(self, settings: Settings) -> None:
        """Ask for remote figures and for files if those are wanted, and read the options of the recap."""
        self._stop_reminding = threading.Event()
        settings.ask_for_meter(self.option("meter"))
        settings.remote = self.option("remote")
        settings.output_dir = self.option("output_dir")
        settings.keep_runs = self.option("keep_runs")
        settings.mode = self.file_mode()
        self._summary_only = self.option("summary_only") or self.is_quiet
        self._hidden_statuses = compat.hidden_statuses()
        self._limit = _parse_limit(self.option("output_limit"))
        self._stopwatch = Stopwatch(self.option("datetime_format"), clock.now())
        if settings.output_dir:
            # Most runs write no files, and every worker would be forked with these modules.
            from ..plugin_utils._profile.analysis.history import summary_record
            from ..plugin_utils._profile.views.history import history_page
            from ..plugin_utils._profile.views.page import write_page
            from ..plugin_utils._profile.views.trace import write_trace

            settings.view_writers = {"trace.json": write_trace, "profile.html": write_page}
            settings.summarise, settings.history_page = summary_record, history_page

    def recording_began(self, recorder: Recorder) -> None:
        """Start the thread that names the hosts that a long task waits for."""
        interval = self.option("waiting_interval")
        if interval > 0 and not self._summary_only:
            thread = threading.Thread(target=self._remind, args=(recorder, interval), name="hpc-insight-waiting")
            thread.daemon = True
            thread.start()

    def recording_ended(self) -> None:
        """Stop that thread."""
        self._stop_reminding.set()

    def task_began(self, lockstep: bool) -> None:
        """Print the task's line of times, or hold it back for as long as Ansible holds back the banner."""
        if self._summary_only:
            return
        self._unshown_times = self._stopwatch.lap(clock.now())
        if lockstep and not self._hidden_statuses:
            self._show_times()

    def result_came(self, status: str) -> None:
        """Print a line that was held back, now that Ansible has shown the banner."""
        if status not in self._hidden_statuses:
            self._show_times()

    def show_recap(self, recording: PlaybookRecording) -> None:
        """Print the recaps of tasks, roles, hosts and the playbook."""
        layout = Layout(
            limit=self._limit,
            sort_order=self.option("sort_order"),
            columns=self._display.columns or DEFAULT_COLUMNS,
            with_paths=self._display.verbosity >= 2,
            with_details=self.option("details"),
        )
        sections = recap_sections(recording.profile, layout, recording.meter_description)
        sections["TASKS RECAP"].insert(0, self._stopwatch.lap(recording.profile.end))
        for banner, lines in sections.items():
            self._display.banner(banner)
            show(lines)

    def _show_times(self) -> None:
        if self._unshown_times:
            self._display.display(self._unshown_times)
            self._unshown_times = None

    def _remind(self, recorder: Recorder, interval: float) -> None:
        reminders = Reminders(interval)
        seconds_between_checks = min(1.0, max(0.05, interval / 4))
        while not self._stop_reminding.wait(seconds_between_checks):
            with compat.display_lock(), self._run.guard:
                lines = reminders.due_lines(recorder.awaited_workers(), clock.now())
                if lines:
                    show(lines)
                    sys.stdout.flush()  # Ansible flushes only when it forks.


def _parse_limit(output_limit: object) -> int | None:
    text = str(output_limit).strip().lower()
    if text == "all":
        return None
    if text.isdecimal():
        return int(text)
    warn(f"output_limit is {output_limit}, but must be a number or 'all'. The recap shows {_DEFAULT_LIMIT} tasks.")
    return _DEFAULT_LIMIT

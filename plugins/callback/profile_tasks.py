# GNU General Public License v3.0 or later (see LICENSE)

DOCUMENTATION = r"""
name: profile_tasks
type: aggregate
short_description: Time, CPU and memory of every task on every host
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Measures each worker that Ansible forks, so it is right under every strategy, and for handlers and loop items.
  - Its recap shows the slowest tasks, totals by role and by host, what the run waited for, and advice.
    While a task runs long, it says which hosts it is still waiting for.
  - It replaces C(ansible.posix.profile_tasks), C(ansible.posix.profile_roles) and C(ansible.posix.timer),
    and takes their options.
  - It shares one recorder with P(hpc.insight.cgroup_perf_recap#callback), so enabling both measures once.
requirements:
  - Enable it with C(callbacks_enabled = hpc.insight.profile_tasks).
seealso:
  - module: hpc.insight.profile_compare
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
      - Those are the newest run's. Every run also keeps its own below C(runs/).
    type: path
    env:
      - name: PROFILE_TASKS_OUTPUT_DIR
    ini:
      - {section: callback_profile_tasks, key: output_dir}
  meter:
    description:
      - V(auto) takes a cgroup where one can be made, and process accounting elsewhere.
      - V(cgroup) does the same, and warns if none can be made. V(process) makes no cgroup.
    type: str
    choices: [auto, cgroup, process]
    default: auto
    env:
      - name: PROFILE_TASKS_METER
    ini:
      - {section: callback_profile_tasks, key: meter}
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

from ..plugin_utils._ansible import compat as _ansible
from ..plugin_utils._ansible.callback import RecordingCallback, show, warn
from ..plugin_utils._profile import clock
from ..plugin_utils._profile.model import Profile
from ..plugin_utils._profile.recorder import Recorder
from ..plugin_utils._profile.settings import Settings
from ..plugin_utils._profile.tasks_recap import Layout, Stopwatch, recap_sections
from ..plugin_utils._profile.waiting import Reminders, Ticker

_DEFAULT_LIMIT = 20


class CallbackModule(RecordingCallback):
    CALLBACK_NAME = "hpc.insight.profile_tasks"
    _ticker: Ticker | None = None
    _held_line: str | None = None

    def configure(self, settings: Settings) -> None:
        settings.ask_for_meter(self.option("meter"))
        settings.output_dir = self.option("output_dir")
        settings.remote = self.option("remote")
        self._quiet = self.option("summary_only")
        self._hidden = _ansible.hidden_statuses()
        self._limit = _limit(self.option("output_limit"))
        self._stopwatch = Stopwatch(self.option("datetime_format"), clock.now())

    def recording_began(self, recorder: Recorder) -> None:
        interval = self.option("waiting_interval")
        if self._quiet or interval <= 0:
            return
        reminders = Reminders(interval, recorder.death_of)

        def remind(now: float) -> None:
            with _ansible.display_lock(), self._run.faults:
                if lines := reminders.due(list(recorder.flights.values()), now):
                    show(lines)
                    sys.stdout.flush()  # Ansible flushes only when it forks.

        self._ticker = Ticker(min(1.0, max(0.05, interval / 4)), remind)

    def recording_ended(self) -> None:
        if self._ticker:
            self._ticker.stop()

    def task_began(self, lockstep: bool) -> None:
        if not self._quiet:
            self._held_line = self._stopwatch.lap(clock.now())
            # Otherwise Ansible holds its banner back until there is a result to show, and so does this.
            if lockstep and not self._hidden:
                self.result_came("")

    def result_came(self, status: str) -> None:
        if self._held_line and status not in self._hidden:
            self._display.display(self._held_line)
            self._held_line = None

    def recap(self, profile: Profile, recorder: Recorder) -> None:
        layout = Layout(
            self._limit, self.option("sort_order"), self._display.columns or 79, self._display.verbosity >= 2
        )
        for index, (banner, lines) in enumerate(recap_sections(profile, layout, recorder.meter.description())):
            self._display.banner(banner)
            show(lines if index else [self._stopwatch.lap(profile.end), *lines])


def _limit(option: object) -> int | None:
    text = str(option).strip().lower()
    if text == "all":
        return None
    if text.isdecimal():
        return int(text)
    warn(f"output_limit is {option}, but must be a number or 'all'. The recap shows {_DEFAULT_LIMIT} tasks.")
    return _DEFAULT_LIMIT

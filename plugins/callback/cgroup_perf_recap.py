# GNU General Public License v3.0 or later (see LICENSE)

DOCUMENTATION = r"""
name: cgroup_perf_recap
type: aggregate
short_description: Peak memory, CPU and process count of each task
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Measures each worker that Ansible forks on the controller, with its children, and prints a recap of every task
    and handler. The kernel keeps the peaks, so a spike is seen however short it is.
  - A cgroup is a group of processes whose use the Linux kernel counts together.
  - This callback needs no C(cgexec) and no ready-made cgroup. It uses cgroup v2 or v1 where it may and process
    accounting elsewhere, and says which.
  - It has the options, recap lines and sample files of C(ansible.posix.cgroup_perf_recap).
requirements:
  - Enable it with C(callbacks_enabled = hpc.insight.cgroup_perf_recap).
notes:
  - A task's figures are those of its workers together, without Ansible's main process.
    With process accounting, its memory is that of the largest single process.
  - Tasks are named as they are written, with no template filled in.
  - The recap's C(MB) is 1,048,576 bytes.
extends_documentation_fragment:
  - hpc.insight.meter
options:
  control_group:
    description:
      - A cgroup, v1 or v2, below which the workers' cgroups are made. By default it is the one that Ansible runs in.
      - If Ansible runs inside it, C(Memory Execution Maximum) is that group's own peak, which is reset at the start.
    type: str
    env:
      - name: CGROUP_CONTROL_GROUP
    ini:
      - section: callback_cgroup_perf_recap
        key: control_group
  meter:
    env:
      - name: CGROUP_METER
    ini:
      - section: callback_cgroup_perf_recap
        key: meter
  quiet:
    env:
      - name: CGROUP_QUIET
    ini:
      - section: callback_cgroup_perf_recap
        key: quiet
  mode:
    env:
      - name: CGROUP_MODE
    ini:
      - section: callback_cgroup_perf_recap
        key: mode
  cpu_poll_interval:
    description:
      - Seconds between CPU samples. A task's figure is its busiest interval, or its mean if that is higher.
    type: float
    default: 0.25
    env:
      - name: CGROUP_CPU_POLL_INTERVAL
    ini:
      - section: callback_cgroup_perf_recap
        key: cpu_poll_interval
  memory_poll_interval:
    description:
      - Seconds between the memory samples in the files. The recap's peaks do not depend on it.
    type: float
    default: 0.25
    env:
      - name: CGROUP_MEMORY_POLL_INTERVAL
    ini:
      - section: callback_cgroup_perf_recap
        key: memory_poll_interval
  pid_poll_interval:
    description:
      - Seconds between samples of the process count. With a cgroup, the recap's peaks do not depend on it.
    type: float
    default: 0.25
    env:
      - name: CGROUP_PID_POLL_INTERVAL
    ini:
      - section: callback_cgroup_perf_recap
        key: pid_poll_interval
  display_recap:
    description:
      - Whether to print the recap.
    type: bool
    default: true
    env:
      - name: CGROUP_DISPLAY_RECAP
    ini:
      - section: callback_cgroup_perf_recap
        key: display_recap
  write_files:
    description:
      - Whether to write the samples to files, one each for V(memory), V(cpu) and V(pids).
    type: bool
    default: false
    env:
      - name: CGROUP_WRITE_FILES
    ini:
      - section: callback_cgroup_perf_recap
        key: write_files
  output_dir:
    description:
      - The folder for those files. C(%s) stands for the time at which the run started.
      - The samples of an earlier run are replaced. Any other file is left alone, with a warning.
    type: path
    default: /tmp/ansible-perf-%s
    env:
      - name: CGROUP_OUTPUT_DIR
    ini:
      - section: callback_cgroup_perf_recap
        key: output_dir
  output_format:
    description:
      - V(csv) has no header, and V(json) is a JSON text sequence (RFC 7464).
      - A row holds epoch seconds, the task's name and uuid, and MiB, percent of one core or a count.
    type: str
    default: csv
    choices: [csv, json]
    env:
      - name: CGROUP_OUTPUT_FORMAT
    ini:
      - section: callback_cgroup_perf_recap
        key: output_format
  file_per_task:
    description:
      - Whether each task gets files of its own.
    type: bool
    default: false
    env:
      - name: CGROUP_FILE_PER_TASK
    ini:
      - section: callback_cgroup_perf_recap
        key: file_per_task
  file_name_format:
    description:
      - The files' names, from C(%(feature\)s), C(%(ext\)s), C(%(counter\)s) and C(%(task_uuid\)s).
      - With O(file_per_task) the default is C(%(counter\)s-%(task_uuid\)s-%(feature\)s.%(ext\)s).
    type: str
    default: "%(feature)s.%(ext)s"
    env:
      - name: CGROUP_FILE_NAME_FORMAT
    ini:
      - section: callback_cgroup_perf_recap
        key: file_name_format
"""

EXAMPLES = r"""
# ansible.cfg
# [defaults]
# callbacks_enabled = hpc.insight.cgroup_perf_recap
#
# [callback_cgroup_perf_recap]
# write_files = true
# output_dir = perf/%s
"""

from datetime import datetime

from ..plugin_utils._ansible.callback import RecordingCallback
from ..plugin_utils._ansible.profiled_run import show
from ..plugin_utils._profile.record.playbook import PlaybookRecording
from ..plugin_utils._profile.record.settings import SampleFiles, Settings
from ..plugin_utils._profile.views.perf_recap import perf_recap_lines


class CallbackModule(RecordingCallback):
    """The callback hpc.insight.cgroup_perf_recap."""

    CALLBACK_NAME = "hpc.insight.cgroup_perf_recap"

    def configure(self, settings: Settings) -> None:
        """Ask for samples, and for their files if those are wanted."""
        settings.ask_for_meter(self.option("meter"))
        settings.control_group = self.option("control_group")
        settings.poll_seconds["cpu"] = self.option("cpu_poll_interval")
        settings.poll_seconds["pids"] = self.option("pid_poll_interval")
        if self.option("write_files"):
            settings.poll_seconds["memory"] = self.option("memory_poll_interval")
            settings.sample_files = SampleFiles(
                folder=self.option("output_dir").replace("%s", datetime.now().isoformat()),
                name_format=self.option("file_name_format"),
                extension=self.option("output_format"),
                per_task=self.option("file_per_task"),
                mode=self.file_mode(),
            )

    def show_recap(self, recording: PlaybookRecording) -> None:
        """Print each task's peaks."""
        if self.option("display_recap"):
            self._display.banner("CGROUP PERF RECAP")
            show(perf_recap_lines(recording.profile, recording.peaks, recording.meter_description))

# GNU General Public License v3.0 or later (see LICENSE)

DOCUMENTATION = r"""
module: profile_compare
short_description: Show what got slower or bigger between two playbook profiles
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Compares two profiles from P(hpc.insight.profile_tasks#callback) by time, CPU and peak memory, for the whole run
    and for each task. With a threshold it is a gate for CI.
  - Tasks are matched by play, role and name as written, so they may move within their files.
    A play or role that is named by a template also matches a name that the template could give.
    Tasks that share all three count as one.
  - It runs on the controller, changes nothing, and needs no library but ansible-core.
notes:
  - Time and CPU leave out the packaging of modules. The first task to use a module does that for all, so a task would
    seem to get slower when one before it is removed. Ansible's start-up is left out too.
  - A threshold applies to the whole run and to each task, and to remote figures if both profiles have them.
  - A threshold that cannot be judged fails the task. That is so if a run was cut short, if a host failed in one
    run and not at the same task in the other, or if the runs share no task,
    and for memory if only one of them was measured with a cgroup.
options:
  baseline:
    description:
      - The earlier C(profile.json), the folder that holds it, or the C(profile.jsonl) of a killed run.
      - Or a folder of runs, such as an C(output_dir). Of its last twelve, those count that ended well and have the same
        tasks, hosts and forks as the newest. Each figure is held against their median, and a difference of up to four
        of their standard deviations, without outliers, does not count.
    type: path
    required: true
  current:
    description: The later one.
    type: path
    required: true
  max_time_increase_percent:
    description: Fail if wall time grew by more than this.
    type: float
  max_cpu_increase_percent:
    description: Fail if CPU time grew by more than this.
    type: float
  max_memory_increase_percent:
    description: Fail if peak memory grew by more than this.
    type: float
  noise_seconds:
    description:
      - A difference in wall or CPU time of up to this does not count.
      - It is 0.5 if not set, or 0.1 if the baseline has five runs or more.
    type: float
  noise_mib:
    description: A difference in memory of up to this many MiB does not count.
    type: float
    default: 25
  output_limit:
    description: The most rows in each printed table. The result holds all.
    type: int
    default: 20
"""

EXAMPLES = r"""
- name: Fail if the playbook got a fifth slower or half as big again
  hpc.insight.profile_compare:
    baseline: profiles/main/profile.json
    current: profiles/branch/profile.json
    max_time_increase_percent: 20
    max_memory_increase_percent: 50
"""

RETURN = r"""
regressions:
  description: The figures that grew by more than the noise. Those of one kind are in order of the difference.
  returned: when both profiles could be read
  type: list
  elements: dict
  contains:
    play:
      description: The play's name. Null for the whole run.
      type: str
    role:
      description: The task's role, or null.
      type: str
    task:
      description: The task's name as written. Null for the whole run.
      type: str
    figure:
      description:
        - V(seconds), V(cpu_seconds), V(peak_memory_bytes), V(remote_cpu_seconds) or V(remote_peak_memory_bytes).
      type: str
    baseline:
      description: The earlier value.
      type: float
    current:
      description: The later value.
      type: float
    percent:
      description: The change, or null if the earlier value was 0.
      type: float
improvements:
  description: The figures that fell by more than the noise, in the same form.
  returned: when both profiles could be read
  type: list
  elements: dict
exceeded:
  description: The regressions that are past a threshold.
  returned: when both profiles could be read
  type: list
  elements: dict
run:
  description: Every figure of the whole run, changed or not, in the same form.
  returned: when both profiles could be read
  type: list
  elements: dict
added:
  description: The C(play), C(role) and C(task) of each task that only the current run has.
  returned: when both profiles could be read
  type: list
  elements: dict
removed:
  description: The same for each task that only the baseline has.
  returned: when both profiles could be read
  type: list
  elements: dict
notes:
  description: Differences between the runs that may explain the figures, such as the number of hosts.
  returned: when both profiles could be read
  type: list
  elements: str
"""

# GNU General Public License v3.0 or later (see LICENSE)

DOCUMENTATION = r"""
module: pilot_profile
short_description: Show where a pilot job's core-hours went
version_added: 1.0.0
description:
  - A pilot is one large batch job inside which many small tasks run. A session is one run of a program that uses
    pilots, and its allocation is the core time that they held.
  - Reads a RADICAL-Pilot or SAGA-Pilot session from its folder of profiles, a JSON dump or a live MongoDB,
    with no RADICAL package installed. The session may have been killed, or still be going.
  - Splits the allocation into bootstrap, running tasks, overhead and idle, and finds stragglers and failed tasks.
  - Database logins, in O(database_url) or inside documents, are kept out of the result, the messages and the files.
author: hpc.insight contributors
extends_documentation_fragment: [hpc.insight.mode, hpc.insight.text, hpc.insight.role_variables]
requirements: [charset-normalizer, numpy, xopen, plotly (for O(dest)), pymongo (for O(database_url))]
options:
  src:
    description:
      - A session's folder, a folder of sessions with O(session_id), or a JSON dump. Give this or O(database_url).
      - A dump may be compressed with gzip, bzip2, xz or zstd, and may be the output of C(mongoexport).
    type: str
  remote_src:
    description:
      - Whether O(src) is on the task's host and not on the controller.
      - The host needs C(find), C(tar) and C(gzip). The fetched copy is removed when the task ends.
    type: bool
    default: false
  sandbox:
    description:
      - The folder in which the pilots ran, on the task's host, such as C(~/radical.pilot.sandbox), to read beside
        O(src) or the database. It has the pilots' profiles and sizes, which reach the session's own folder only when
        the session closes.
    type: str
  database_url:
    description: The MongoDB to read from the controller, as C(mongodb://USER:PASSWORD@HOST:PORT/). Nothing is written.
    type: str
  database_name:
    description: The database. If the default one lacks the session, the one named in O(database_url) is tried.
    type: str
    default: sagapilot
  session_id:
    description: The session to read from the database, or from a folder that holds several.
    type: str
  timeout:
    description: The seconds to wait for the database to accept a connection. A query may take six times as long.
    type: float
    default: 10
  pilot_cores:
    description: The cores of each pilot for which the source does not record what it was given.
    type: int
  task_cores:
    description: The cores of each task for which the source does not record them.
    type: int
  dest:
    description: The folder for C(report.html), C(profile.json) and C(trace.json). Without it, no file is written.
    type: path
attributes:
  check_mode:
    description: Reads and prints the profile, and writes no file in O(dest).
    support: full
seealso:
  - module: hpc.insight.job_cost
"""

EXAMPLES = r"""
- name: Profile a finished session
  hpc.insight.pilot_profile:
    src: rp.session.head.alice.0000
    dest: pilot-report

- name: Profile a session that is still going on the cluster
  hpc.insight.pilot_profile:
    src: rp.session.head.alice.0001
    sandbox: ~/radical.pilot.sandbox
  delegate_to: head

- name: Profile a session in an old database
  hpc.insight.pilot_profile:
    database_url: "{{ lookup('env', 'RADICAL_PILOT_DBURL') }}"
    session_id: 52d7f1c2a1b2c3d4e5f60718
"""

RETURN = r"""
answer:
  description: What was found, in a few sentences.
  returned: success
  type: str
format_version:
  description:
    - The version of this result. C(profile.json) has the same keys, with all tasks.
    - Instants are UTC epoch seconds. What the source does not hold is V(null).
  returned: success
  type: int
session:
  description: Its C(id), its first and last record as C(start) and C(end), and its C(layout), which is V(profiles),
    V(nested) (SAGA-Pilot), V(flat) (0.10 to 0.45) or V(typed) (0.46 to 1.39, without profiles).
  returned: success
  type: dict
complete:
  description: Whether every pilot and task has ended.
  returned: success
  type: bool
time_to_completion:
  description: The seconds from the session's first record to its last, if it is RV(complete).
  returned: success
  type: float
elapsed_seconds:
  description: The same, also for a session that is not complete.
  returned: success
  type: float
totals:
  description: The numbers of C(pilots) and C(tasks), and of tasks that are C(done), C(failed), C(canceled),
    C(unfinished) and C(stragglers).
  returned: success
  type: dict
utilization:
  description: Core-seconds. C(bootstrap), C(running), C(overhead) and C(idle) add up to C(allocated).
  returned: success
  type: dict
idle_causes:
  description: The idle core-seconds, as C(tasks_waiting), C(no_tasks_waiting) and C(after_last_task).
  returned: success
  type: dict
failed_core_seconds:
  description: The part of C(running) that went to tasks that failed. The page and the terminal show it as a loss.
  returned: success
  type: float
canceled_core_seconds:
  description: The part of C(overhead) that went to tasks that were canceled before their end.
  returned: success
  type: float
largest_loss:
  description: One sentence on the largest loss.
  returned: success
  type: str
pilots:
  description:
    - Each pilot's C(id), C(description), C(state), C(cores), C(requested_cores), C(agent_cores), C(gpus),
      C(nodes) (a number), C(node_names), C(cores_per_node), number of C(tasks), C(utilization) and
      C(failed_core_seconds).
    - It was C(submitted), C(started) to bootstrap, became C(active) and C(stopped). C(states) has when it entered each.
  returned: success
  type: list
  elements: dict
tasks:
  description:
    - The first 1,000 tasks' C(id), C(description) (the fields that are set), C(pilot), C(state), C(exit_code),
      C(cores), C(gpus) and C(locations) (each core as C(host:index)).
    - It was C(submitted) and C(scheduled) on its cores, its own program C(started) and C(stopped), and its cores were
      C(released). C(states) has when it entered each.
  returned: success
  type: list
  elements: dict
tasks_truncated:
  description: Whether the session has more tasks than RV(tasks) lists.
  returned: success
  type: bool
state_times:
  description: For each C(state), the C(tasks) that left it, and their C(total_seconds), C(mean_seconds),
    C(median_seconds) and C(max_seconds) in it.
  returned: success
  type: list
  elements: dict
concurrency:
  description: The C(peak) and C(mean) number of running tasks, from the first task's start to the last one's stop.
  returned: success
  type: dict
tasks_per_second:
  description: The tasks done in that time, for each second of it.
  returned: success
  type: float
over_time:
  description: For 400 steps of C(step_seconds) from C(start), the C(tasks_done), and the mean C(running_tasks),
    C(waiting_tasks), C(bootstrap_cores), C(running_cores), C(overhead_cores) and C(idle_cores). C(failed_cores) is a
    part of C(running_cores).
  returned: success
  type: dict
stragglers:
  description: The worst 1,000, each with C(id), C(program), C(state), C(exit_code), C(cores), C(host), C(seconds)
    and its peers' C(median_seconds).
  returned: success
  type: list
  elements: dict
failed_tasks:
  description: The 1,000 that cost most, with the same keys but for C(median_seconds).
  returned: success
  type: list
  elements: dict
left_out:
  description: The numbers of lines that were C(cut_off) or C(malformed), and of C(unreadable_files).
  returned: success
  type: dict
notes:
  description: What the source lacks, what was skipped, and what that does to the figures.
  returned: success
  type: list
  elements: str
files:
  description: The files written.
  returned: success
  type: list
  elements: str
"""

# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: job_usage
short_description: Charge a cluster's users for their jobs, and find waste, waits and failing nodes
version_added: 1.1.0
author: hpc.insight contributors
description:
  - Reads job logs on the controller, and charges each user, project and department for what their jobs held.
  - It also says who leaves cores, memory and GPUs idle, why jobs wait, and which nodes kill them.
  - Writes C(report.html), C(charges.xlsx), C(summary.json), C(usage.prom) and C(malformed.csv). The folder
    C(statements) gets a page and an C(.eml) file for each user, project and department.
  - Relative paths start at the folder in which Ansible was started.
requirements: [charset-normalizer, duckdb, ijson, numpy, plotly, XlsxWriter, xopen]
extends_documentation_fragment:
  - hpc.insight.job_logs
  - hpc.insight.mode
  - hpc.insight.role_variables
  - hpc.insight.text
attributes:
  check_mode:
    description: Gives the result and counts the mail that would go out. It writes nothing and sends nothing.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
options:
  dest:
    description: The output folder.
    type: path
    default: hpc-insight-output/job_usage
  month:
    description:
      - The calendar month to report on, such as V(2026-03), in place of O(start) and O(end).
      - V(last) is the month before the present one. Months begin at midnight in O(timezone).
    type: str
  departments:
    description:
      - Files that say which department each project belongs to. A project is what Slurm calls an account.
      - Each is a table with the columns C(project) and C(department), as CSV or C(.xlsx).
      - Open XDMoD's C(hierarchy.csv) and C(group-to-hierarchy.csv) may be given together instead.
    type: list
    elements: path
  rates:
    description:
      - What a job is charged for each hour that it holds something, in USD, whether it uses it or not.
      - With neither this nor O(recover_usd), the report has use and no charges.
    type: dict
    suboptions:
      core_hour:
        description: The rate for one core.
        type: float
      gpu_hour:
        description: The rate for one GPU.
        type: float
      gib_hour:
        description: The rate for one GiB of requested memory.
        type: float
  recover_usd:
    description:
      - The cost that the period's charges must add up to. The rates are worked out from it.
      - O(rates) then only says how cores, GPUs and memory compare. Without that, only cores are charged.
    type: float
  census:
    description:
      - Folders of a census from the role P(hpc.insight.node_census#role).
      - It gives the size of the cluster, and the findings of each node that kills jobs.
    type: list
    elements: path
  cluster_cores:
    description:
      - How many cores the scheduler can hand out, if all queues share them. It tells when the cluster was full.
      - If not set, the size comes from O(census), or else it is what jobs held at their peak.
    type: int
  scheduler:
    description:
      - The scheduler whose job script lines the statements suggest.
      - V(auto) goes by the format of the logs. A job store or a table does not tell, and then gets Slurm's lines.
    type: str
    default: auto
    choices: [auto, slurm, gridengine, pbs, lsf, htcondor, accelerator]
  mail:
    description:
      - Who gets the statements, and how they are sent. Nothing is sent unless O(mail.send) is true.
      - With thresholds, a statement is sent if it reaches any one of them. With none, all are sent.
      - The folder C(mailed) in O(dest) records what was sent, so that no address gets a period's statement twice.
    type: dict
    suboptions:
      send:
        description: Whether to send. It needs O(month), or O(start) and O(end), and that period must be over.
        type: bool
        default: false
      sender:
        description: The address that the mail is from, such as V(HPC Team <hpc@example.org>).
        type: str
      domain:
        description: With V(example.org), the user C(ann) gets mail at C(ann@example.org).
        type: str
      user_addresses:
        description: An address or a list of them, maybe empty, for each user whom O(mail.domain) does not fit.
        type: dict
      project_addresses:
        description: An address or a list of them for each project, by its exact name.
        type: dict
      department_addresses:
        description: An address or a list of them for each department, by its exact name.
        type: dict
      levels:
        description: Whose statements are sent.
        type: list
        elements: str
        choices: [user, project, department]
        default: [user, project, department]
      min_usd:
        description: A threshold for the charge.
        type: float
      min_wasted_usd:
        description: A threshold for the wasted part of the charge.
        type: float
      min_core_hours:
        description: A threshold for the core-hours that were held.
        type: float
      min_idle_core_hours:
        description: A threshold for the core-hours that stood idle.
        type: float
      min_idle_gpu_hours:
        description: A threshold for the GPU-hours that stood idle.
        type: float
      host:
        description: The SMTP server.
        type: str
        default: localhost
      port:
        description: Its port. If not set, it is 25, 587 or 465, as is usual for the O(mail.security).
        type: int
      security:
        description: How the connection is encrypted. If not set, it is V(none) for localhost and otherwise V(starttls).
        type: str
        choices: [none, starttls, tls]
      ca_file:
        description: The certificates to check the server's against, if the system's own do not cover it.
        type: path
      username:
        description: The login at the server, whose password is O(smtp_password).
        type: str
  smtp_password:
    description: The password of O(mail.username). Take it from a vault or the environment. It reaches no output.
    type: str
seealso:
  - module: hpc.insight.job_export
  - module: hpc.insight.job_cost
"""

EXAMPLES = r"""
- name: See who used the cluster, with no charges
  hpc.insight.job_usage:
    src: [sacct.txt]

- name: Recover what the cluster cost in March, with a GPU at 20 times a core
  hpc.insight.job_usage:
    src: [sacct.txt]
    month: "2025-03"
    timezone: Europe/Berlin
    departments: [departments.csv]
    recover_usd: 42000
    rates: {core_hour: 1, gpu_hour: 20}
    mail:
      send: false # Read the .eml files first.
      sender: HPC Team <hpc@example.org>
      domain: example.org
      min_wasted_usd: 50
    dest: march
  register: march

- name: Stop if a node kills jobs
  ansible.builtin.assert:
    that: march.suspect_nodes | length == 0
"""

RETURN = r"""
answer:
  description: The report in a few sentences.
  returned: success
  type: str
records:
  description: C(read), C(used), and C(skipped) by reason. Those read are those used and those skipped.
  returned: success
  type: dict
period:
  description:
    - Its C(start) and its exclusive C(end) in epoch seconds, and the C(timezone) of its months.
    - Its C(name), such as V(2026-03) or V(2026-01-01_2026-06-30).
  returned: success
  type: dict
usage:
  description:
    - C(jobs), C(runs), C(core_seconds), C(gpu_seconds), C(gib_seconds) and the totals of the waits.
    - C(cpu_efficiency), C(memory_efficiency), C(gpu_efficiency) and C(share_of_limit_used), from 0 to 1.
    - C(idle_core_seconds), C(idle_gib_seconds) and C(idle_gpu_seconds). C(wasted_usd) is the charge for what was held
      beyond 1.2 times its use, and C(waste_score) is the same in core-hours, by which the page ranks.
    - C(failed_runs), with their C(failed_core_seconds), C(failed_gpu_seconds) and C(failed_usd), and C(timed_out_runs).
    - C(lost_runs) and C(lost_core_seconds) ended in a node's failure, and are not charged.
    - What the logs did not measure is null.
  returned: success
  type: dict
charges:
  description:
    - The C(total) in USD, and the C(rates) that were charged. Both are null if nothing is charged.
    - C(department), C(project), C(user) and C(month) are lists of C(name) and C(usd). Each adds up to the total.
    - Projects with no department are in C((unmapped)). A user or project that the log does not give has a null name.
  returned: success
  type: dict
breakdowns:
  description: The C(name), C(usd) and figures of RV(usage) of each C(department), C(project), C(user) and C(month).
  returned: success
  type: dict
waits:
  description:
    - The C(runs) that started in the period, and their C(wait_seconds), C(median_seconds) and C(p95_seconds).
    - The wait is split into C(held_seconds) before a job was eligible, C(full_seconds) for a full cluster,
      C(idle_seconds) while enough cores were free, and C(unknown_seconds) before the log shows which.
    - C(fullness_while_waiting) and C(utilization) are shares of the cluster's C(cores). Unless C(is_size_known), those
      are what jobs held at their peak.
    - C(queue), C(qos), C(size) and C(month) are lists with the same figures for each C(name).
  returned: success
  type: dict
suspect_nodes:
  description:
    - The nodes that fail more runs than the same users see elsewhere, the worst first.
    - Each has its C(name), C(cluster), C(runs), C(failed), C(expected), C(last_failure), the C(users) that it hit, and
      the C(lost_core_seconds) of its failed runs.
    - C(alike) names nodes that shared nearly all of those runs. C(findings) are those of the O(census), or null.
  returned: success
  type: list
  elements: dict
nodes_tested:
  description: How many nodes were tested. It is 0 if the logs do not say where runs ran and how they ended.
  returned: success
  type: int
mail:
  description:
    - How many statements were C(sent), had been C(sent_before), or were C(not_due).
    - C(without_address), C(refused) and C(incomplete) list those that were due and did not go out. A statement is
      incomplete if a filter left out some of its jobs.
    - It is not in C(summary.json).
  returned: success
  type: dict
notices:
  description: The warnings that the task gave.
  returned: success
  type: list
  elements: str
added_to_store:
  description: How many runs were new to the O(store). It is not in C(summary.json).
  returned: success
  type: int
superseded_in_store:
  description: How many stored runs the logs gave a new reading of. It is not in C(summary.json).
  returned: success
  type: int
files:
  description: The paths of the outputs, with the folder of statements as one.
  returned: success
  type: list
  elements: str
"""

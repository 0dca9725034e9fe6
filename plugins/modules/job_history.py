# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: job_history
short_description: The variables with which the job roles export, keep and deliver
version_added: 2.0.0
author: hpc.insight contributors
description:
  - The roles P(hpc.insight.site_report#role), P(hpc.insight.job_usage#role), P(hpc.insight.job_cost#role) and
    P(hpc.insight.capacity_plan#role) call this to learn what to export and what to copy. You need not call it yourself.
  - Each option but O(role), O(step) and O(period) is a variable of those roles. Set it for all of them with
    C(hpc_insight_) before its name, or for one with that role's name, as in C(job_cost_head_nodes).
  - A head node's own host variables win for C(scheduler) and for all that start with C(export_), except O(export_days).
attributes:
  check_mode:
    description: It changes nothing.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
options:
  role:
    description: The role that asks.
    type: str
    required: true
    choices: [site_report, job_usage, job_cost, capacity_plan]
  step:
    description: What the role is about to do.
    type: str
    required: true
    choices: [fetch, export, hand_over]
  period:
    description: The name of the period of the report to hand over.
    type: str
  head_nodes:
    description: The hosts of the inventory on which the scheduler runs. The role exports the job log from each.
    type: list
    elements: str
    default: []
  default_head_nodes:
    description: The O(head_nodes) of a run that names none, and no C(src) or O(stores_at) either, as a form may.
    type: list
    elements: str
    default: []
  scheduler:
    description: The scheduler on the head nodes. See O(hpc.insight.job_export#module:scheduler).
    type: str
  export_days:
    description:
      - How many past days to export, if C(start) is not set. With neither, the whole history is exported.
      - A few days are enough to keep a job store current. If it ends earlier, the export starts a day before its end.
    type: float
  export_become:
    description: Whether to export as root, as is needed where the scheduler hides other users' jobs.
    type: bool
  export_environment:
    description: Environment variables for the export, such as E(PATH) or E(SGE_ROOT).
    type: dict
  export_log_dir:
    description: The folder of the accounting logs on the head node. See O(hpc.insight.job_export#module:log_dir).
    type: str
  export_window_days:
    description: How many days to ask the scheduler for at a time. See O(hpc.insight.job_export#module:window_days).
    type: float
  export_timeout:
    description: How many seconds each of the scheduler's commands may take.
    type: int
  work_dir:
    description:
      - The folder on the controller for exported logs and for copies of job stores. They hold users' real names.
      - If not set, it is C(hpc-insight-work) for C(site_report), and otherwise C(hpc-insight-output/ROLE_work).
    type: path
  keep_at:
    description:
      - Where to keep the job store, as V(s3://bucket/prefix) or V(host:/folder). It is fetched first and sent back.
      - Use it where the controller's own files do not last, as in AWX.
    type: str
  stores_at:
    description: The job stores of other clusters to include, written as in O(keep_at). They are never changed.
    type: list
    elements: str
    default: []
  deliver_to:
    description:
      - Where to copy the report, written as in O(keep_at).
      - C(hpc_insight_deliver_to) is the folder above each report's own, as C(hpc_insight_dest) is.
    type: str
  report_url:
    description:
      - The address at which people open O(deliver_to), such as that of a web server. The run ends with the report's.
      - C(hpc_insight_report_url) is the address of C(hpc_insight_deliver_to).
    type: str
  deliver_by_period:
    description: Deliver charges to a folder such as V(2026-03) within O(deliver_to), so that earlier ones stay.
    type: bool
    default: false
  mailed_at:
    description:
      - Where the ledger, with its record of sent mail, is kept between runs, written as in O(keep_at).
      - If not set, it is kept at O(keep_at), or else with the charges at O(deliver_to), or else only on the controller.
    type: str
"""

EXAMPLES = r"""
- name: Report on the last 90 days of a cluster, and keep its history on a file server
  ansible.builtin.include_role:
    name: hpc.insight.site_report
  vars:
    hpc_insight_head_nodes: [head]
    hpc_insight_export_days: 90
    hpc_insight_keep_at: files:/srv/hpc/history
"""

RETURN = r"""
copies:
  description: The folders that the role is to copy in this step.
  returned: success
  type: list
  elements: dict
delivery:
  description: Where the report is to go.
  returned: for O(step=hand_over)
  type: dict
exports:
  description: What the role is to export from each head node.
  returned: for O(step=export)
  type: list
  elements: dict
ledger_host:
  description: The host that keeps the ledger, if any.
  returned: for O(step=fetch)
  type: str
fetched:
  description: Where the job stores will lie on the controller.
  returned: for O(step=fetch)
  type: dict
"""

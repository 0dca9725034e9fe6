# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: job_usage
short_description: Charge a cluster's users for their jobs, and find waste, waits and failing nodes
version_added: 1.1.0
author: hpc.insight contributors
description:
  - Reads job logs on the controller, and charges each user, project and department for what their jobs held.
  - It keeps a ledger of what was billed, follows allocations, and adds up energy.
  - It also says who leaves cores, memory and GPUs idle, why jobs wait, and which nodes kill them.
  - Writes C(report.html), C(charges.xlsx), C(summary.json), C(usage.prom) and C(malformed.csv). The folder
    C(statements) gets a page and an C(.eml) file for each user, project and department.
  - Relative paths start at the folder in which Ansible was started.
requirements: [charset-normalizer, duckdb, numpy, plotly, python-dateutil, XlsxWriter, xopen]
extends_documentation_fragment:
  - hpc.insight.job_logs
  - hpc.insight.job_reports
  - hpc.insight.job_reports.usage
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
    - C(jobs), C(runs), C(core_seconds), C(gpu_seconds), C(gib_seconds), C(billing_seconds) and the
      totals of the waits.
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
    - The period's C(total), and the C(rates) and C(tariffs) that were charged. The total is null if nothing is charged.
    - C(adjustments) lists what is owed for earlier periods, each with its C(period), C(user), C(project) and C(usd).
      C(billed) is the total with those.
    - C(department), C(project), C(user), C(queue) and C(month) are lists of C(name) and C(usd). Each adds up to the
      total.
    - Projects with no department are in C((unmapped)). A user or project that the log does not give has a null name.
  returned: success
  type: dict
breakdowns:
  description:
    - The C(name), C(usd) and figures of RV(usage) of each C(department), C(project), C(user), C(queue) and C(month).
    - Each also has its C(adjustments_usd), C(billed), C(kwh), C(kg_co2e) and C(measured_energy_share).
    - C(before) is its charge in the period before, or with no rates its core-seconds. It is null if that is not known.
  returned: success
  type: dict
currency:
  description: The code of the currency that all money is in.
  returned: success
  type: str
allocations:
  description:
    - Each allocation that reaches into the period, with its C(project), its C(start) and its exclusive C(end).
    - C(granted), C(used) and C(left) are in its C(unit), which is V(core_hours), V(gpu_hours) or V(amount). They are as
      they stood at C(as_of). If the logs begin well after its start, C(known_since) says when.
    - C(runs_out) is when it ran out, or will at the pace of the last 30 days. It is null if it lasts to its end.
  returned: success
  type: list
  elements: dict
energy:
  description:
    - The jobs' C(kwh), the C(measured_share) of that, and its C(kg_co2e). What was neither measured nor given is null.
    - C(covered_share) is the share of the core time whose energy is known.
  returned: success
  type: dict
ledger:
  description:
    - Its C(folder), the name of the period's C(issue) or null, and whether the period was C(issued_before) this run.
    - For such a period, C(pending) lists the adjustments that the next one will get.
    - It is not in C(summary.json).
  returned: success
  type: dict
waits:
  description:
    - The C(runs) that started in the period, and their C(wait_seconds), C(median_seconds) and C(p95_seconds).
      The last two are from when a job became eligible.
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
    - How many statements were C(sent), had been C(sent_before), or were C(not_due), and how many C(alerts) went out.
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
covers:
  description: The period of the report, in words.
  returned: success
  type: str
files:
  description: The paths of the outputs, with the folder of statements as one.
  returned: success
  type: list
  elements: str
"""

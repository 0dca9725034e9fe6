# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: site_report
short_description: Make all job reports from one read of the history, with one page that gives their answers
version_added: 2.0.0
author: hpc.insight contributors
description:
  - Reads a scheduler's job logs once, and makes the reports of M(hpc.insight.job_usage), M(hpc.insight.job_cost) and
    M(hpc.insight.capacity_plan), each in a folder of its own.
  - C(index.html) gives each answer in a sentence, and lists the settings that would most improve the answers. Those are
    also in C(site.yml), which is written only if there is none.
  - If one report cannot be made, the others still are, and the task then fails with the cause.
requirements: [the libraries of those modules]
extends_documentation_fragment:
  - hpc.insight.job_logs
  - hpc.insight.job_prices
  - hpc.insight.job_reports
  - hpc.insight.job_reports.usage
  - hpc.insight.job_reports.cost
  - hpc.insight.job_reports.capacity
  - hpc.insight.mode
  - hpc.insight.role_variables
  - hpc.insight.text
attributes:
  check_mode:
    description: Gives the result and says whether a file would change. It writes nothing and sends nothing.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
options:
  dest:
    description: The folder on the controller for C(index.html), C(site.yml) and each report's folder.
    type: path
    default: hpc-insight-output
  reports:
    description: The reports to make.
    type: list
    elements: str
    choices: [job_usage, job_cost, capacity_plan]
    default: [job_usage, job_cost, capacity_plan]
"""

EXAMPLES = r"""
- name: Charge a Slurm export, price it on EC2, and find the node price at which owning breaks even
  hpc.insight.site_report:
    src: [sacct.txt]
    rates: {core_hour: 0.02}
  register: site

- name: Show the yearly cost
  ansible.builtin.debug:
    var: site.job_cost.recommendation.per_year
"""

RETURN = r"""
job_usage:
  description: The result of M(hpc.insight.job_usage), or C(failed) and a C(msg) if it could not be made.
  returned: if it is in O(reports)
  type: dict
job_cost:
  description: The same for M(hpc.insight.job_cost).
  returned: if it is in O(reports)
  type: dict
capacity_plan:
  description: The same for M(hpc.insight.capacity_plan).
  returned: if it is in O(reports)
  type: dict
answers:
  description: The answer of each report that was made.
  returned: success
  type: dict
suggestions:
  description: The settings that would most improve the answers, the best first. Each has a C(name) and a C(text).
  returned: success
  type: list
  elements: dict
period:
  description: The C(name) of the period, such as V(2026-03).
  returned: success
  type: dict
notices:
  description: The warnings of all the reports, each once.
  returned: success
  type: list
  elements: str
added_to_store:
  description: How many runs were new to the O(store). C(superseded_in_store) counts those that were corrected.
  returned: success
  type: int
covers:
  description: The period of the report, in words.
  returned: success
  type: str
files:
  description: The paths of the index and of every report's files.
  returned: success
  type: list
  elements: str
"""

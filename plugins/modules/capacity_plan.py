# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: capacity_plan
short_description: Find out whether to move to a cloud, to own fewer nodes and burst, or to buy
version_added: 1.1.0
author: hpc.insight contributors
description:
  - Replays a scheduler's job history on clusters of many sizes, and finds the cheapest way to move to a cloud, to
    burst and to buy that keeps people's waits within a limit. To burst is to send a job away once it has waited
    too long.
  - Jobs in the cloud are priced as M(hpc.insight.job_cost) prices them, in its region and with its commitments.
  - Writes C(report.html), C(capacity.xlsx), C(summary.json), C(malformed.csv), and C(parallelcluster.yaml) for the
    cheapest choice that uses EC2.
  - Needs no account with any cloud. Relative paths start at the folder in which Ansible was started.
requirements: [charset-normalizer, duckdb, highspy, numba, numpy, plotly, python-dateutil, XlsxWriter, xopen]
extends_documentation_fragment:
  - hpc.insight.job_logs
  - hpc.insight.job_prices
  - hpc.insight.job_reports
  - hpc.insight.job_reports.capacity
  - hpc.insight.mode
  - hpc.insight.role_variables
  - hpc.insight.text
attributes:
  check_mode:
    description: Gives the result and says whether a file would change, and writes nothing.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
options:
  dest:
    description: The output folder.
    type: path
    default: hpc-insight-output/capacity_plan
seealso:
  - module: hpc.insight.job_cost
"""

EXAMPLES = r"""
- name: Find the node price at which owning breaks even
  hpc.insight.capacity_plan:
    src: [sacct.txt]
    slurm_conf: slurm.conf

- name: Decide with a vendor's quote
  hpc.insight.capacity_plan:
    src: [sacct.txt]
    slurm_conf: slurm.conf
    workloads: [{cpu_model: Xeon Gold 6148}]
    node_groups:
      - {name: cpu, nodes: 20, cores: 192, memory_gib: 768, cpu_model: EPYC 9654, usd: 32000, watts: 950}
    site: {pue: 1.3, usd_per_kwh: 0.14, usd_per_year: 180000}
    max_wait_seconds: 14400
  register: plan

- name: See the waits on a smaller cluster whose jobs burst after four hours
  hpc.insight.capacity_plan:
    src: [sacct.txt]
    node_groups: [{name: cpu, nodes: 30, cores: 40}]
    burst_after_seconds: 14400
    search: false
"""

RETURN = r"""
answer:
  description: The report in a few sentences.
  returned: success
  type: str
logged:
  description: The log's own C(wait_seconds), with C(mean), C(median) and C(p95), and its C(bounded_slowdown).
  returned: success
  type: dict
replay:
  description:
    - The same for the unfitted replay of the cluster as given, with its C(utilization).
    - C(burst_share) is the share of the core time that goes to the cloud. C(too_large_jobs) ran nowhere.
  returned: success
  type: dict
fitted:
  description:
    - As RV(replay), once the replay is fitted to the site.
    - C(wait_range_seconds) has the C(low) and C(high) 95th percentile of a later period that is as long as the log.
    - C(holdout_error) is how far a fit to the first half of the log misses the mean wait of the second. V(0.1) is 10%.
  returned: success
  type: dict
fit:
  description:
    - The C(node_groups) that the log is taken to have run on.
    - The C(delayed_share) of the jobs that wait C(extra_seconds) longer there.
  returned: success
  type: dict
choices:
  description:
    - C(move), C(burst) and C(buy). One that cannot meet the wait is null, and so is the whole without a search.
    - Each has its C(region), its first year's C(nodes) by group, C(nodes_by_year), C(burst_after_seconds) and
      C(burst_share). C(purchases) lists the C(nodes) to buy in each C(year), counted from 1.
    - C(wait_seconds) and C(wait_range_seconds) are those of its slowest year. C(queues) has the C(name), C(p95),
      C(logged_p95) and C(limit) of each queue that matters. C(rare_jobs) are too wide for it.
    - C(npv) is its net present cost, between C(low_npv) and C(high_npv), and C(per_year) the plain mean of its
      payments. They are null if its nodes have no price.
    - C(break_even_node_usd) is the price of a node at which it costs as much as a move.
    - C(commitment) has what it commits to, and C(cash_flows) each of its costs by year.
  returned: success
  type: dict
moving_now:
  description: The move of all jobs at once, as in RV(choices). The move there may keep the owned nodes first.
  returned: success
  type: dict
replacing_now:
  description: The purchase if the owned nodes were retired at once, as in RV(choices). It is null if there are none.
  returned: success
  type: dict
keeping_rare_jobs:
  description: The purchase that also runs the rare jobs, as in RV(choices). It is null if the cheapest does.
  returned: success
  type: dict
tipping_points:
  description: The C(name) and C(value) of an option at which another choice is C(best), with a C(text).
  returned: success
  type: list
  elements: dict
move_steps:
  description: The C(name) and C(per_year) of each step from the figure of M(hpc.insight.job_cost) to that of the move.
  returned: success
  type: list
  elements: dict
full_cluster_share:
  description: The share of the logged waiting that was for a full cluster. It is null if the fit adds no wait.
  returned: success
  type: float
best:
  description: V(move), V(burst) or V(buy). It is null without prices, for a short log, or if no choice meets the wait.
  returned: success
  type: str
frontier:
  description: The choices that none beats on both cost and wait, as in RV(choices), with the kind of each in C(choice).
  returned: success
  type: list
  elements: dict
as_given:
  description: The cluster as given, as in RV(choices).
  returned: success
  type: dict
node_groups:
  description: The cluster as given, in the form of O(node_groups).
  returned: success
  type: list
  elements: dict
cluster_cores:
  description: The size of the cluster that ran the log.
  returned: success
  type: int
node_groups_from:
  description: V(node_groups), V(slurm_conf), V(census), or V(log) if they were inferred.
  returned: success
  type: str
max_wait_seconds:
  description: The limit that the choices meet. C(policy), C(years), C(discount) and C(discount_rate) are there too.
  returned: success
  type: float
window:
  description: The C(start), C(end) and C(days) of the complete part of the log, on which the cloud's bill rests.
  returned: success
  type: dict
quotas:
  description: The C(name), C(code) and C(vcpus) of each EC2 quota that C(parallelcluster.yaml) needs.
  returned: success
  type: list
  elements: dict
records:
  description: C(read), C(used), and C(skipped) by reason.
  returned: success
  type: dict
notices:
  description: The warnings.
  returned: success
  type: list
  elements: str
covers:
  description: The period of the report, in words.
  returned: success
  type: str
files:
  description: The paths of the files that were written.
  returned: success
  type: list
  elements: str
"""

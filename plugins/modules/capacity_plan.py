# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: capacity_plan
short_description: Find out whether to move to EC2, to own fewer nodes and burst, or to buy
version_added: 1.1.0
author: hpc.insight contributors
description:
  - Replays a scheduler's job history on clusters of many sizes, and finds the cheapest way to move to EC2, to burst
    and to buy that keeps people's waits within a limit. To burst is to send a job to EC2 once it has waited too long.
  - Jobs on EC2 are priced as M(hpc.insight.job_cost) prices them, with its Savings Plans.
  - Writes C(report.html), C(capacity.xlsx), C(summary.json), C(malformed.csv), and C(parallelcluster.yaml) for the
    cheapest choice that uses EC2.
  - Needs no AWS account. Relative paths start at the folder in which Ansible was started.
requirements: [charset-normalizer, duckdb, highspy, ijson, numba, numpy, plotly, XlsxWriter, xopen]
extends_documentation_fragment:
  - hpc.insight.job_logs
  - hpc.insight.job_prices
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
  node_groups:
    description:
      - The kinds of node to replay the jobs on, and to buy. All figures but C(nodes) are for one node.
      - If not set, they come from O(slurm_conf) or O(census), or else they are inferred from the log.
    type: list
    elements: dict
    suboptions:
      name:
        description: What the results call the group.
        type: str
      nodes:
        description: How many nodes the cluster as given has. The search tries other numbers.
        type: int
        required: true
      cores:
        description: The CPUs of a node, as the scheduler counts them.
        type: int
        required: true
      memory_gib:
        description: The memory that jobs can ask for. If not set, there is no limit.
        type: float
      gpus:
        description: The GPUs of a node.
        type: int
        default: 0
      queues:
        description: The queues whose jobs may run here, matched by the start of their names. If not set, all may.
        type: list
        elements: str
      usd:
        description: The price of a node. Without it, the result gives the price at which owning breaks even.
        type: float
      watts:
        description: The mean power that a node draws.
        type: float
      cpu_model:
        description:
          - The CPU of a new node, such as V(EPYC 9654).
          - It gives the node's speed beside the CPU that ran the log, which O(workloads) or O(census) must name.
        type: str
      speedup:
        description: How many times as fast jobs run here as they did in the log. It wins over the CPU's model.
        type: float
  slurm_conf:
    description:
      - The C(slurm.conf) of the cluster that ran the log, with any files that it includes beside it.
      - With O(node_groups) as well, the replay is fitted on this cluster, and those are the nodes to buy.
    type: path
  policy:
    description:
      - With V(fcfs), jobs start strictly in the order of their arrival.
      - With V(easy), a later job may start sooner if that does not delay the first in line. This is called backfill.
      - With V(fairshare), users who have used least lately go first, with backfill.
    type: str
    default: easy
    choices: [easy, fcfs, fairshare]
  burst_after_seconds:
    description:
      - In the cluster as given, a job that has waited this long goes to EC2. If not set, none does.
      - The search tries this threshold beside its own.
    type: float
  search:
    description: With V(false), only the cluster as given is replayed and fitted.
    type: bool
    default: true
  max_wait_seconds:
    description: The time within which 95% of jobs must start. If not set, that of the log.
    type: float
  site:
    description: What owning costs beyond the nodes. What is not given is left out, and the report says so.
    type: dict
    default: {}
    suboptions:
      life_years:
        description: After how many years a node is replaced.
        type: int
        default: 5
      pue:
        description: The power usage effectiveness, which is the site's whole power over that of the nodes.
        type: float
      usd_per_kwh:
        description: The price of power.
        type: float
      usd_per_year:
        description: Staff, space, storage and the like. Any choice that owns a node pays it.
        type: float
  years:
    description: Over how many years the choices are compared.
    type: int
    default: 5
  discount_rate:
    description: How much less a payment is worth for each year that it lies ahead, as a share.
    type: float
    default: 0.05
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
logged:
  description: The log's own C(wait_seconds), with C(mean), C(median) and C(p95), and its C(bounded_slowdown).
  returned: success
  type: dict
replay:
  description:
    - The same for a textbook replay of the cluster as given, with its C(utilization).
    - C(burst_share) is the share of the core time that goes to EC2. C(too_large_jobs) ran nowhere.
  returned: success
  type: dict
fitted:
  description:
    - As RV(replay), once the replay is fitted to the site.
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
    - Each has C(nodes) by group, C(burst_after_seconds), C(wait_seconds) and C(burst_share).
    - C(npv) is its net present cost, between C(low_npv) and C(high_npv), and C(per_year) the plain mean of its
      payments. They are null if its nodes have no price.
    - C(break_even_node_usd) is the price of a node at which it costs as much as a move.
    - C(commitment) has its Savings Plans, and C(cash_flows) each of its costs by year.
  returned: success
  type: dict
best:
  description: V(move), V(burst) or V(buy). It is null if nodes have no price, or no choice meets the wait.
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
node_groups_from:
  description: V(node_groups), V(slurm_conf), V(census), or V(log) if they were inferred.
  returned: success
  type: str
max_wait_seconds:
  description: The limit that the choices meet. C(policy), C(years) and C(discount_rate) are returned as well.
  returned: success
  type: float
window:
  description: The C(start), C(end) and C(days) of the complete part of the log, on which the bill from AWS rests.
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
files:
  description: The paths of the files that were written.
  returned: success
  type: list
  elements: str
"""

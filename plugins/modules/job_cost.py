# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: job_cost
short_description: Work out what a scheduler's job history would cost on EC2
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Reads a scheduler's job logs on the controller, works out what each job would cost on EC2's rented servers, and
    gives the yearly bill as a range.
  - Recommends which Savings Plans to buy. A Savings Plan is a promise to spend so much in every hour for one or three
    years, in return for lower rates. That hourly sum is its commitment.
  - Writes C(report.html), C(cost.xlsx), C(summary.json), C(jobs.parquet), C(malformed.csv) and the HPC Cost Simulator's
    C(hourly_stats.csv), C(summary.csv) and C(summary_stats.csv).
  - Needs no AWS account. Relative paths start at the folder in which Ansible was started.
requirements: [charset-normalizer, duckdb, highspy, numpy, plotly, python-dateutil, XlsxWriter, xopen]
extends_documentation_fragment:
  - hpc.insight.job_logs
  - hpc.insight.job_prices
  - hpc.insight.job_reports
  - hpc.insight.job_reports.cost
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
    description: The folder on the controller to write the report to.
    type: path
    default: hpc-insight-output/job_cost
seealso:
  - module: hpc.insight.job_export
  - module: hpc.insight.ec2_prices
"""

EXAMPLES = r"""
- name: Price a Slurm export
  hpc.insight.job_cost:
    src: [sacct.txt]

- name: Add logs to a history, and price one month of it on an autoscaled cluster
  hpc.insight.job_cost:
    src: [sacct.txt]
    timezone: Europe/Berlin
    store: history
    start: "2025-03-01"
    end: "2025-04-01"
    queues: [-debug]
    region: eu-central-1
    model: packed
    compute_plan: {years: 1, payment: No Upfront}
    dest: march
  register: march

- name: Stop if it is over budget
  ansible.builtin.assert:
    that: march.plan.total < 500000
"""

RETURN = r"""
answer:
  description: The report in a few sentences.
  returned: success
  type: str
records:
  description: How many of the logs' records were C(read), and how many of those were C(used) or C(skipped), by reason.
  returned: success
  type: dict
  sample: {read: 3, used: 1, skipped: {step: 2, other_event: 0, never_started: 0, unfinished: 0, duplicate: 0}}
usage:
  description:
    - What the jobs used, as C(jobs), C(runs), C(core_seconds), C(gpu_seconds), C(wait_seconds),
      C(wait_seconds_from_eligible), C(wait_percentiles), C(first_start) and C(last_end).
    - C(failed_runs), C(timed_out_runs) and C(lost_runs) count how runs ended. A lost one ended in a node's failure.
    - A run is one execution of a job, so a job that was requeued has several.
    - C(cpu_efficiency), C(memory_efficiency), C(gpu_efficiency), C(failed_share) and C(timed_out_share) are shares
      from 0 to 1.
    - What the logs did not measure is null.
  returned: success
  type: dict
cost:
  description:
    - What the instances would cost over the log's C(period_hours), with no Savings Plan. The C(total) is the sum
      of C(on_demand), which is at list prices, and C(spot).
    - C(unpriced_jobs) and C(unpriced_core_seconds) are the work that no allowed instance holds. It is in no total.
    - C(model), C(rules), C(region), C(prices_as_of) and C(discount) say what the cost rests on, and C(estimated) lists
      the kinds of rate that are estimates.
    - C(instance_hours) and C(instance_utilization) say how long instances were rented and how full they were. With
      O(model=packed), C(peak_vcpus) has the most vCPUs of each family that ran at once.
  returned: success
  type: dict
plan:
  description:
    - The Savings Plans that would have cost least over the logged period. For what to buy, see RV(recommendation).
    - C(compute_plan_per_hour) and C(instance_plans_per_hour), by family, are their commitments. C(compute_plan) and
      C(instance_plan) are their terms.
    - C(total) is the period's cost with them, spot included.
  returned: success
  type: dict
compute_only_plan:
  description: The same keys as RV(plan), for the cheapest Compute Savings Plan with no instance plans beside it.
  returned: success
  type: dict
window:
  description: The C(start), C(end) and C(days) of the complete part of the log, on which the yearly figures rest.
  returned: success
  type: dict
recommendation:
  description:
    - The whole bill for a year as C(per_year), C(low_per_year) and C(high_per_year). C(parts) splits the likely
      bill into compute, storage, egress and fixed costs.
    - What to buy, as C(compute_plan_per_hour), C(instance_plans_per_hour), C(years) and C(upfront). All are 0 or empty
      if no plan is recommended. C(text) says it in words.
    - C(break_even_use) is the share of the likely use at which the plans save nothing.
    - C(alternatives) has the same figures for other ways to buy, and C(left_out) names the costs that were not given.
    - The yearly figures are null if no job could be priced.
  returned: success
  type: dict
assumptions:
  description:
    - What is not known, with what moves the bill most first. Each has a C(name), and a C(text) that names the option
      that settles it.
    - C(low_per_year) and C(high_per_year) are the cost of the recommendation if only that assumption is off.
  returned: success
  type: list
  elements: dict
levers:
  description:
    - What the period would cost if you worked or bought in another way. The keys are C(all_on_demand),
      C(all_spot), C(right_sizing), C(graviton) and C(combined).
    - Each has a C(total), which is null if it cannot be priced, and the C(assumption) that it rests on.
  returned: success
  type: dict
regions:
  description:
    - Each region by its name, those that run the work first and the cheapest at the top. This run's own is among them.
    - C(per_year) is as in RV(recommendation), and C(uncommitted_per_year) is the same with no commitment.
    - C(total) is as in RV(cost), and C(with_commitment) as in RV(plan), or null if no rate for one is known.
    - C(unpriced_share) is the share of the core time that it cannot run, which the figures leave out.
      C(may_be_cheapest) is false if over 1% of the work cannot run there, or would lack a fast network.
    - C(gpu_work) has the same figures for the instances of the GPU jobs alone, with the cheapest commitment.
    - C(prices_as_of) and C(assumption) say what they rest on.
  returned: success
  type: dict
census:
  description:
    - The C(nodes), C(cores) and C(usd_per_hour) of the O(census), and the nodes that those leave out. It is null
      without a census.
    - C(utilization) is the share of the cluster's cores that all jobs held. C(like_for_like) is the cost of renting an
      instance for each node throughout the period, at list prices.
    - If the census tells what the scheduler is configured for, C(scheduler_cpus) are the CPUs that
      the scheduler counts on all of its nodes. C(unscheduled_nodes) are those for which it counts none.
  returned: success
  type: dict
instance_types:
  description: The C(name), C(spot), C(hours) and C(cost) of each instance type that is rented.
  returned: success
  type: list
  elements: dict
breakdowns:
  description:
    - Use, waste and cost by C(cluster), C(user), C(project), C(queue), C(state), C(cores) and C(month).
    - C(waste) is the cost of what stood idle, and C(failed_cost) that of failed runs. C(idle_core_seconds),
      C(idle_gib_seconds), C(idle_gpu_seconds), C(failed_core_seconds) and C(failed_gpu_seconds) are the times.
    - Past 200 rows, one row sums the rest.
  returned: success
  type: dict
wasteful_job_names:
  description: The 20 job names that waste most.
  returned: success
  type: list
  elements: dict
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
  description: The paths of the outputs.
  returned: success
  type: list
  elements: str
"""

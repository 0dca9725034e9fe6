# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: job_cost
short_description: Work out what a scheduler's job history would cost on EC2
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Reads job logs on the controller, prices every run on EC2, and finds the Savings Plan commitments that cost least.
  - Writes C(report.html), C(cost.xlsx), C(summary.json), C(jobs.parquet), C(malformed.csv) and the HPC Cost Simulator's
    C(hourly_stats.csv), C(summary.csv) and C(summary_stats.csv).
  - Needs no AWS account. Relative paths start at the folder in which Ansible was started.
requirements: [duckdb, highspy, numpy, plotly, XlsxWriter]
attributes:
  check_mode:
    description: Gives the result and says whether a file would change, and writes nothing.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
options:
  src:
    description:
      - Files, folders or globs, plain or compressed with gzip, bzip2, xz or zstd. Needed unless O(store) is set.
      - An entry may be a dictionary of C(path) with its own C(timezone) and C(format), and a C(cluster) name for logs
        that give none.
      - A folder that is another job store gives its runs, so that the stores of several clusters make one report.
      - A pilot session is its folder or JSON dump, or a dictionary with C(database_url) and C(session_id). It may have
        the C(database_name), C(sandbox) (on the controller) and C(task_cores) of M(hpc.insight.pilot_profile).
    type: list
    elements: raw
  dest:
    description: The output folder.
    type: path
    default: hpc-insight-output/job_cost
  format:
    description: The logs' format. V(auto) recognises each file from its content.
    type: str
    default: auto
    choices: [auto, slurm, gridengine, pbs, lsf, htcondor, accelerator, swf, csv, json, pilot]
  timezone:
    description: The zone of times that carry none, in the logs and in O(start) and O(end), such as V(Europe/Berlin).
    type: str
    default: UTC
  field_map:
    description: For JSON input, the JSON key of each job field. A dictionary, or the path of a file that holds one.
    type: raw
  date_order:
    description: How to read a date such as 01/02/2024 in CSV or JSON. Needed only if no date in the file settles it.
    type: str
    choices: [day_first, month_first]
  lsf_memory_unit:
    description: The unit of C(rusage[mem=N]), which is the site's C(LSF_UNIT_FOR_LIMITS). V(MB) if not set.
    type: str
    choices: [KB, MB, GB, TB]
  lsf_memory_per_slot:
    description: Whether C(rusage[mem=N]) is for each slot and not for the job. V(false) if not set.
    type: bool
  gridengine_memory_per_slot:
    description: Whether a Grid Engine memory request is for each slot and not for the job. V(true) if not set.
    type: bool
  max_malformed_share:
    description:
      - The task fails if more than this share of the records, from 0 to 1, is malformed.
      - If not set, it fails if all are, or if more than 5% and more than 10 are.
    type: float
  store:
    description: The folder of a job history. New runs from O(src) are added to it, and all its runs are analysed.
    type: path
  start:
    description: The start of the window, such as V(2024-01-01) or V(2024-01-01T08:00:00). Use and cost are clipped.
    type: str
  end:
    description: The end of the window, exclusive.
    type: str
  queues:
    description:
      - Regular expressions that match from the start of the name. A leading C(-) excludes, and the first match decides.
      - A name that matches none is kept only if all the expressions are exclusions.
    type: list
    elements: str
  projects:
    description: As O(queues), for projects or accounts.
    type: list
    elements: str
  users:
    description: As O(queues), for users.
    type: list
    elements: str
  pseudonymize:
    description:
      - Replaces user, project and job names with numbered ones in every output, so that a report can be sent outside.
      - The O(store) keeps the real names.
    type: bool
    default: false
  config:
    description: An HPC Cost Simulator C(config.yml). Options win over it.
    type: path
  prices:
    description:
      - A catalog from M(hpc.insight.ec2_prices), or the HPC Cost Simulator's C(instance_type_info.json).
      - If not set, the bundled list prices, whose spot and Savings Plan rates are estimates.
    type: path
  region:
    description: The AWS region. V(us-east-1) if not set.
    type: str
  discount:
    description: A negotiated discount on every EC2 rate, as a share, such as V(0.15). None if not set.
    type: float
  model:
    description:
      - V(per_job) gives each node of a job an instance to itself.
      - V(packed) simulates an autoscaled cluster, in which jobs share instances and boot and idle time are billed.
    type: str
    default: per_job
    choices: [per_job, packed]
  instance_prefixes:
    description:
      - The instance types allowed, by the start of their names. An empty string allows all but the burstable ones.
      - If not set, the catalog's two newest generations of compute, general, memory, hpc and GPU families.
    type: list
    elements: str
  architecture:
    description: The CPU architecture of the instances. V(x86_64) if not set.
    type: str
    choices: [x86_64, arm64, any]
  hyperthreading:
    description: Whether a job's core is a vCPU and not a physical core. V(false) if not set.
    type: bool
  minimum_cpu_ghz:
    description: The lowest clock speed allowed. V(2) if not set.
    type: float
  os_memory_gib:
    description: Memory set aside for the OS on each instance. V(0) if not set.
    type: float
  default_memory_per_core_gib:
    description: The memory of a job that requested none, unless more was measured. V(2) if not set.
    type: float
  spot_below_minutes:
    description: Runs shorter than this use spot where it is cheaper. V(60) if not set.
    type: float
  spot_allowance:
    description: The share of spot time that the spot levers add for interruptions. V(0.1) if not set.
    type: float
  minimum_billed_seconds:
    description: The least time billed for an instance. V(60) if not set.
    type: float
  boot_seconds:
    description: For O(model=packed), the time billed before an instance's first job. V(120) if not set.
    type: float
  idle_seconds:
    description: For O(model=packed), how long an empty instance waits for work. V(240) if not set.
    type: float
  instance_plan:
    description: The terms of EC2 Instance Savings Plans.
    type: dict
    suboptions: &term
      years:
        description: The plan's length. V(3) if not set.
        type: int
        choices: [1, 3]
      payment:
        description: How it is paid. V(All Upfront) if not set.
        type: str
        choices: [All Upfront, Partial Upfront, No Upfront]
  compute_plan:
    description: The terms of the Compute Savings Plan.
    type: dict
    suboptions: *term
  ebs_gib:
    description: EBS storage for each instance while it runs. It is shown under RV(extras), apart from the totals.
    type: float
  ebs_usd_per_gib_month:
    description: The price of EBS. If not set V(0.08), that of gp3 in us-east-1.
    type: float
  fixed_usd_per_month:
    description: Fixed costs on AWS, such as head nodes and file systems. They are shown under RV(extras).
    type: float
  on_premises_usd_per_month:
    description: What the present cluster costs, for comparison.
    type: float
  census:
    description:
      - Folders of a census from the role P(hpc.insight.node_census#role).
      - Adds the cluster's utilization, and the cost of a like-for-like fleet.
    type: list
    elements: path
  memory_bins_gib:
    description: The histogram's upper edges of memory for each node. Powers of two from 1 to 4096 if not set.
    type: list
    elements: float
  runtime_bins_minutes:
    description: The histogram's upper edges of run time. 1, 5, 20, 60, 240 and 1440 if not set.
    type: list
    elements: float
  job_csv:
    description: Also write C(jobs.csv), in the HPC Cost Simulator's job format.
    type: bool
    default: false
  hourly_files:
    description: Also write the HPC Cost Simulator's C(hourly-files) folder, with a file for each hour.
    type: bool
    default: false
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
records:
  description: C(read), C(used), and C(skipped) by reason. Those read are those used and those skipped.
  returned: success
  type: dict
  sample: {read: 3, used: 1, skipped: {step: 2, other_event: 0, never_started: 0, unfinished: 0, duplicate: 0}}
usage:
  description:
    - C(jobs), C(runs), C(core_seconds), C(gpu_seconds), C(wait_seconds), C(wait_seconds_from_eligible),
      C(wait_percentiles), C(first_start) and C(last_end).
    - C(cpu_efficiency), C(memory_efficiency), C(failed_share) and C(timed_out_share), from 0 to 1.
    - What the logs did not measure is null.
  returned: success
  type: dict
cost:
  description:
    - C(on_demand), C(spot) and C(total) in USD with no commitment, over C(period_hours), for the C(model).
    - C(unpriced_jobs) and C(unpriced_core_seconds), which no allowed instance holds.
    - C(region), C(prices_as_of), C(discount), and C(estimated), which lists the kinds of rate that are estimates.
    - C(instance_hours), C(instance_utilization), and for O(model=packed) C(peak_vcpus) by family.
  returned: success
  type: dict
plan:
  description:
    - The best commitments, C(compute_plan_per_hour) and C(instance_plans_per_hour) by family, and the terms of each.
    - C(total) with them, spot included, and that total C(if_use_falls_a_quarter) and C(if_use_rises_a_quarter).
  returned: success
  type: dict
plans_compared:
  description: As RV(plan), for one year, for three, and for the configured terms.
  returned: success
  type: list
  elements: dict
levers:
  description:
    - The C(total) and C(assumption) of C(all_on_demand), C(spot_with_interruptions), C(all_spot), C(commitment),
      C(right_sizing) and C(graviton). A total that cannot be priced is null.
  returned: success
  type: dict
regions:
  description: The C(total) and C(assumption) in each other region of the catalog.
  returned: success
  type: dict
extras:
  description: C(ebs), C(fixed) and C(on_premises) costs over the period, in USD.
  returned: success
  type: dict
census:
  description:
    - The C(nodes), C(cores) and C(usd_per_hour) of the O(census), and the nodes that those leave out. Null without one.
    - C(utilization) is the share of its cores that jobs held, and C(like_for_like) its cost on demand over the period.
  returned: success
  type: dict
instance_types:
  description: The C(name), C(spot), C(hours) and C(cost) of each type that is rented.
  returned: success
  type: list
  elements: dict
breakdowns:
  description:
    - Use, waste and cost by C(cluster), C(user), C(project), C(queue), C(state), C(cores) and C(month).
    - Past 200 rows, one row sums the rest.
  returned: success
  type: dict
wasteful_job_names:
  description: The 20 job names that right-sizing would save most on.
  returned: success
  type: list
  elements: dict
notices:
  description: The warnings that the task gave.
  returned: success
  type: list
  elements: str
added_to_store:
  description: How many runs were new to the O(store). This alone is not in C(summary.json).
  returned: success
  type: int
files:
  description: The paths of the outputs.
  returned: success
  type: list
  elements: str
"""

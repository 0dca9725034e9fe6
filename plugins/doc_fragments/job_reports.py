# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)


class ModuleDocFragment:
    """The description of the site that all job reports share, and the options that only one of them has."""

    DOCUMENTATION = r"""
options:
  currency:
    description:
      - The ISO code of the site's currency, such as V(EUR).
      - All money that you give and get is in it, also where a name says C(usd).
    type: str
    default: USD
  currency_per_usd:
    description: What one US dollar costs in the O(currency), such as V(0.92). Only cloud prices need it.
    type: float
  census:
    description:
      - The folders of a census, which is the record of each node's hardware that P(hpc.insight.node_census#role) makes.
      - It tells the size of the cluster, which CPU and GPU models the jobs ran on, what is wrong with a node that kills
        jobs, and what it would cost to rent an instance for each node.
    type: list
    elements: path
  slurm_conf:
    description:
      - The C(slurm.conf) of the cluster that ran the log, with any files that it includes beside it.
      - A role that exports from one Slurm head node fetches this by itself.
      - With O(node_groups) as well, the replay is fitted on this cluster, and those are the nodes to buy.
    type: path
  cluster_cores:
    description:
      - How many cores the scheduler can hand out, if all queues share them.
      - If not set, the size comes from O(slurm_conf), O(census) or O(node_groups), or else it is what jobs held at
        their peak.
    type: int
  hyperthreading:
    description:
      - Whether the scheduler counts each hardware thread as a core.
      - Jobs are then judged by physical cores. On EC2, each core of a job gets one thread, which AWS calls a vCPU.
      - If not set, O(slurm_conf) tells, or else a O(census) that has the scheduler's counts. With neither, it is off.
    type: bool
  node_groups:
    description:
      - The kinds of node that M(hpc.insight.capacity_plan) replays the jobs on, and may buy.
      - All figures but C(nodes) are for one node.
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
        description: The mean power that a node draws. It also gives the energy of jobs for which the log has none.
        type: float
      years_left:
        description:
          - The site owns these C(nodes), and they last so many more years.
          - They cost nothing to buy. A plan may retire them early, but cannot add to them.
        type: int
      usd_per_year:
        description: The upkeep of a node, such as its support contract.
        type: float
      max_nodes:
        description: The most nodes of this kind that fit, or can be had.
        type: int
      cpu_model:
        description:
          - The CPU of a new node, such as V(EPYC 9654).
          - It gives the node's speed beside the CPU that ran the log, which C(workloads) or O(census) must name.
        type: str
      speedup:
        description: How many times as fast jobs run here as they did in the log. It wins over the CPU's model.
        type: float
  site:
    description:
      - What owning costs beyond the nodes, and what power they need. What is not given is left out.
      - M(hpc.insight.job_usage) takes C(pue) and C(kg_co2e_per_kwh) for the energy of jobs.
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
      kg_co2e_per_kwh:
        description: The emissions for a kWh of the site's power, in kg of CO2 equivalent.
        type: float
  fetched:
    description: The roles set this to the exports and job stores that they have fetched. Your own task needs none.
    type: dict
"""

    USAGE = r"""
options:
  departments:
    description:
      - Files that say which department each project belongs to. A project is what Slurm calls an account.
      - Each is a table with the columns C(project) and C(department), as CSV or C(.xlsx).
      - Open XDMoD's C(hierarchy.csv) and C(group-to-hierarchy.csv) may be given together instead.
    type: list
    elements: path
  rates:
    description:
      - What a job is charged for each hour that it holds something, whether it uses it or not.
      - With none of this, O(tariffs) and O(recover_usd), the report has use and no charges.
    type: dict
    suboptions: &rates
      core_hour:
        description: The rate for one core.
        type: float
      gpu_hour:
        description: The rate for one GPU.
        type: float
      gib_hour:
        description: The rate for one GiB of requested memory.
        type: float
      billing_hour:
        description: The rate for a billing unit of Slurm, which C(TRESBillingWeights) defines. It adds to the rest.
        type: float
      combine:
        description: Whether a job pays for the V(sum) of its cores, GPUs and memory, or only for the dearest, V(max).
        type: str
        choices: [sum, max]
        default: sum
  tariffs:
    description:
      - Other rates for some jobs. The first entry whose keys all match a run replaces O(rates) for it.
      - Names match as in O(queues), and also in another letter case.
    type: list
    elements: dict
    suboptions:
      queues:
        description: The queues that this entry is for.
        type: list
        elements: str
      qos:
        description: The qualities of service that it is for.
        type: list
        elements: str
      projects:
        description: The projects that it is for.
        type: list
        elements: str
      gpu_model:
        description: The GPU models that it is for, as words of their names in the log. V(A100) matches C(nvidia_a100).
        type: list
        elements: str
      rates:
        description: Its rates. One that is left out is 0, and is not taken from O(rates).
        type: dict
        suboptions: *rates
  issue:
    description:
      - Whether to record the period as billed. It then never changes, and whatever is learnt about it later becomes an
        adjustment on the next period's statements.
      - It needs O(month), or O(start) and O(end), and that period must be over. A run with a filter issues nothing.
      - If not set, a period is issued when its statements are mailed.
    type: bool
  ledger:
    description:
      - The folder of issued periods, with their statements and the record of sent mail.
      - If not set, it lies beside the O(store), with C(-ledger) after that name, or else it is C(ledger) in O(dest).
    type: path
  allocations:
    description:
      - Tables of what projects were granted, as CSV or C(.xlsx).
      - Each has the columns C(project), C(start) and C(end), and one of C(core hours), C(GPU hours) and C(amount).
    type: list
    elements: path
  recover_usd:
    description:
      - The cost that the period's charges must add up to. The rates are worked out from it.
      - O(rates) and O(tariffs) then only say how things compare. Without them, only cores are charged.
    type: float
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
      - The O(ledger) records what was sent, so that no address gets a period's statement twice.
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
        description: A threshold for the charge, or for an adjustment.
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
      allocation_alerts:
        description:
          - Shares of an allocation, such as V([80%, 100%]). A project is mailed once when its use passes each.
          - With O(mail.levels=[]), only these alerts are sent, and the period need not be over.
        type: list
        elements: float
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
"""

    COST = r"""
options:
  on_premises_usd_per_month:
    description: What your own cluster costs in a month. The report compares the bill on AWS with it.
    type: float
  commitment:
    description: Savings Plans of your own choice, as so much an hour. The result's C(plan) then prices these.
    type: dict
    suboptions:
      compute_plan_per_hour:
        description: The commitment of the Compute Savings Plan, which covers instances of any family.
        type: float
        default: 0
      instance_plans_per_hour:
        description: "The commitment of the EC2 Instance Savings Plan for each family, such as C({c7a: 12.5})."
        type: dict
        default: {}
  memory_bins_gib:
    description: C(summary.csv) sorts jobs into bins by their memory for each node. These are the bins' upper edges.
    type: list
    elements: float
    default: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096]
  runtime_bins_minutes:
    description: C(summary.csv) also sorts jobs into bins by their run time. These are the bins' upper edges.
    type: list
    elements: float
    default: [1, 5, 20, 60, 240, 1440]
  bins_lowest_label:
    description: The number that the label of each first bin starts with in C(summary.csv).
    type: float
    default: 0
  bins_highest_label:
    description: The number that the label of each last bin ends with in C(summary.csv).
    type: float
    default: 1000000
  job_csv:
    description: Also write C(jobs.csv), in the HPC Cost Simulator's job format.
    type: bool
    default: false
  hourly_files:
    description: Also write the HPC Cost Simulator's C(hourly-files) folder, with a file for each hour.
    type: bool
    default: false
"""

    CAPACITY = r"""
options:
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
      - In the cluster as given, a job that has waited this long goes to the cloud. If not set, none does.
      - The search tries this threshold beside its own.
    type: float
  search:
    description: With V(false), only the cluster as given is replayed and fitted.
    type: bool
    default: true
  max_wait_seconds:
    description:
      - The time within which 95% of jobs must start, in all and in each queue that matters.
      - If not set, it is that of the log, and each such queue may wait a quarter longer than it did.
    type: float
  spare_share:
    description: The share of nodes that is down at any time. A plan buys so many more.
    type: float
    default: 0
  years:
    description: Over how many years the choices are compared.
    type: int
    default: 5
  discount_rate:
    description: How much less a payment is worth for each year that it lies ahead, as a share.
    type: float
    default: 0.05
"""

# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)


class ModuleDocFragment:
    """The options that say how runs are priced in a cloud."""

    DOCUMENTATION = r"""
options:
  config:
    description: The C(config.yml) of AWS's HPC Cost Simulator, if you use that tool. Options that you set win over it.
    type: path
  rules:
    description:
      - How instances, which are EC2's rented servers, are chosen for a job.
      - With V(realistic), a job gets its own GPU model or a better one, and a job of several nodes gets instances with
        EFA, AWS's fast network for MPI. Spot instances (see O(spot_below_minutes)) pay for their interruptions, and are
        used only once the Savings Plans (see O(instance_plan)) are used up.
      - V(simulator) follows the HPC Cost Simulator. Each node of a job gets an instance that holds it, any GPU stands
        for any other, and short jobs always go on spot.
      - If not set, it is V(simulator) when O(config) is given, and otherwise V(realistic).
    type: str
    choices: [realistic, simulator]
  workloads:
    description:
      - Describes the jobs of each queue in ways that the log does not, such as which CPU they ran on.
      - The first entry that matches a job's queue decides.
    type: list
    elements: dict
    suboptions:
      queues:
        description: The queues that this entry is for, matched by the start of their names. If not set, it is for all.
        type: list
        elements: str
      cpu_model:
        description: The CPU that the jobs ran on, such as V(Xeon Gold 6148). It gives their speed on EC2.
        type: str
      speedup:
        description: How many times as fast the jobs run on EC2, if you have measured it. It wins over C(cpu_model).
        type: float
      gpu_model:
        description: The GPU that the jobs ran on, such as V(A100 80GB), where the log does not name it.
        type: str
      tightly_coupled:
        description: Whether the nodes of a job need a fast network between them, as with MPI.
        type: bool
        default: true
      restartable:
        description: Whether a long job may be interrupted and run again, so that it can use spot instances.
        type: bool
        default: false
      on_premises:
        description: Whether M(hpc.insight.capacity_plan) must keep the jobs off AWS, as for licences or private data.
        type: bool
        default: false
  starts:
    description:
      - With V(logged), jobs start in the cloud when they did in the log. With V(submitted), they do not wait.
      - If not set, it is V(logged), and the range allows for V(submitted).
    type: str
    choices: [logged, submitted]
  growth_per_year:
    description:
      - The share by which use grows each year, such as V(0.2) for 20%. It may be from -0.5 to 3.
      - If not set, use stays as it was, and the yearly range allows for 10% either way.
    type: float
  storage_tb:
    description: The size of the shared file systems on AWS, in TB. If not set, the bill leaves them out.
    type: float
  storage_usd_per_gb_month:
    description:
      - The price of a GB of shared storage for a month.
      - If not set, it is 0.14 USD, as for scratch storage on FSx for Lustre, AWS's parallel file system, in us-east-1.
    type: float
  egress_tb_per_month:
    description: The TB of data that are sent out of AWS in a month. If not set, the bill leaves them out.
    type: float
  prices:
    description:
      - A vendor's quote as CSV or C(.xlsx), with a type, cores, memory, GPUs and rates in each row. It is listed beside
        the prices that come with the collection, as the region C(quote:) and its file's name.
      - Or a file of prices from M(hpc.insight.ec2_prices), or the HPC Cost Simulator's C(instance_type_info.json).
        These take the place of the bundled prices for AWS, whose spot and Savings Plan rates are estimates.
    type: path
  region:
    description:
      - Where the jobs would run, as an AWS region such as V(eu-north-1), or as V(azure:), V(gcp:), V(nebius:),
        V(lambda:), V(oracle:) or V(quote:) and a region.
      - If not set, it is the cheapest of O(regions). With O(rules=simulator) it is V(us-east-1).
    type: str
  regions:
    description:
      - The regions that the site may use, as names or as patterns such as V(eu-*) and V(azure:*).
        Only these are listed.
      - If not set, all are listed, and the answer is for the cheapest AWS region in the US.
    type: list
    elements: str
  discount:
    description:
      - A negotiated discount on every list price for an instance, as a share, such as V(0.15) for 15%.
      - It is taken off in every region that is listed, but not off a quote.
    type: float
    default: 0
  model:
    description:
      - With V(per_job), a job pays for its instances only while it runs. Only GPU jobs share them.
      - V(packed) simulates a cluster that starts instances as jobs arrive and stops idle ones. Jobs share instances,
        and boot and idle time are billed.
    type: str
    default: per_job
    choices: [per_job, packed]
  instance_prefixes:
    description:
      - The instance types that jobs may use, by the start of their names, such as V(c7a) or V(hpc).
      - An empty string allows all but the burstable types, which cannot keep their cores busy for long.
      - If not set, jobs may use the two newest generations of the compute, general, memory, hpc and GPU families. With
        O(rules=realistic) they may also use older families with a known GPU.
    type: list
    elements: str
  architecture:
    description: The CPU architecture of the instances. V(arm64) means AWS's own Graviton processors.
    type: str
    default: x86_64
    choices: [x86_64, arm64, any]
  minimum_cpu_ghz:
    description: Instance types with a lower clock speed than this, in GHz, are not used.
    type: float
    default: 2
  os_memory_gib:
    description: The GiB of each instance's memory that the operating system keeps, and that jobs cannot use.
    type: float
    default: 0
  default_memory_per_core_gib:
    description:
      - The GiB for each core of a job that asked for no memory. It gets 1.2 times its measured peak if that is more.
      - If not set, it is V(2), and the yearly range allows for up to 8.
    type: float
  spot_below_minutes:
    description:
      - Spot instances are AWS's spare capacity. They are much cheaper, but AWS can take them back during a job.
      - A job that ran for fewer minutes than this uses them where that costs less.
    type: float
    default: 60
  spot_allowance:
    description: The least extra time that interruptions cost a job on spot instances. V(0.1) adds 10%.
    type: float
    default: 0.1
  minimum_billed_seconds:
    description: An instance is billed for at least this many seconds, as on EC2.
    type: float
    default: 60
  boot_seconds:
    description: With O(model=packed), the seconds for which an instance is billed before its first job.
    type: float
    default: 120
  idle_seconds:
    description: With O(model=packed), the seconds for which an empty instance waits for work before it is stopped.
    type: float
    default: 240
  instance_plan:
    description:
      - A Savings Plan is a promise to spend so much in every hour for one or three years, in return for lower rates.
      - These are the terms for EC2 Instance Savings Plans, each of which covers one family of instances, such as c7a.
    type: dict
    default: {}
    suboptions: &term
      years:
        description: How many years the plan lasts.
        type: int
        default: 3
        choices: [1, 3]
      payment:
        description: How much of the plan is paid at its start. The more that is, the lower its rates are.
        type: str
        default: All Upfront
        choices: [All Upfront, Partial Upfront, No Upfront]
  compute_plan:
    description: The terms for the Compute Savings Plan, which covers instances of any family but saves less.
    type: dict
    default: {}
    suboptions: *term
  ebs_gib:
    description:
      - The GiB of disk that each instance has while it runs, from AWS's Elastic Block Store (EBS).
      - If not set, the bill leaves disks out.
    type: float
  ebs_usd_per_gib_month:
    description: The price of a GiB of that disk for a month. If not set, it is 0.08 USD, as for gp3 in us-east-1.
    type: float
  fixed_usd_per_month:
    description:
      - The monthly costs on AWS that do not depend on the jobs, such as head nodes, licences, support and staff.
      - If not set, the bill leaves them out.
    type: float
"""

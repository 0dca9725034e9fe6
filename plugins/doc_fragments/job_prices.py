# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)


class ModuleDocFragment:
    """The options that say how runs are priced on EC2."""

    DOCUMENTATION = r"""
options:
  config:
    description: An HPC Cost Simulator C(config.yml). Options win over it.
    type: path
  prices:
    description:
      - A catalog from M(hpc.insight.ec2_prices), or the HPC Cost Simulator's C(instance_type_info.json).
      - If not set, the bundled list prices, whose spot and Savings Plan rates are estimates.
    type: path
  region:
    description: The AWS region.
    type: str
    default: us-east-1
  discount:
    description: A negotiated discount on every EC2 rate, as a share, such as V(0.15).
    type: float
    default: 0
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
    description: The CPU architecture of the instances.
    type: str
    default: x86_64
    choices: [x86_64, arm64, any]
  hyperthreading:
    description: Whether a job's core is a vCPU and not a physical core.
    type: bool
    default: false
  minimum_cpu_ghz:
    description: The lowest clock speed allowed.
    type: float
    default: 2
  os_memory_gib:
    description: Memory set aside for the OS on each instance.
    type: float
    default: 0
  default_memory_per_core_gib:
    description: The memory of a job that requested none, unless more was measured.
    type: float
    default: 2
  spot_below_minutes:
    description: Runs shorter than this use spot where it is cheaper.
    type: float
    default: 60
  spot_allowance:
    description: The share of spot time that the spot levers add for interruptions.
    type: float
    default: 0.1
  minimum_billed_seconds:
    description: The least time billed for an instance.
    type: float
    default: 60
  boot_seconds:
    description: For O(model=packed), the time billed before an instance's first job.
    type: float
    default: 120
  idle_seconds:
    description: For O(model=packed), how long an empty instance waits for work.
    type: float
    default: 240
  instance_plan:
    description: The terms of EC2 Instance Savings Plans.
    type: dict
    default: {}
    suboptions: &term
      years:
        description: The plan's length.
        type: int
        default: 3
        choices: [1, 3]
      payment:
        description: How it is paid.
        type: str
        default: All Upfront
        choices: [All Upfront, Partial Upfront, No Upfront]
  compute_plan:
    description: The terms of the Compute Savings Plan.
    type: dict
    default: {}
    suboptions: *term
  ebs_gib:
    description: EBS storage for each instance while it runs. It is shown under C(extras), apart from the totals.
    type: float
    default: 0
  ebs_usd_per_gib_month:
    description: The price of EBS. The default is that of gp3 in us-east-1.
    type: float
    default: 0.08
  fixed_usd_per_month:
    description: Fixed costs on AWS, such as head nodes and file systems. They are shown under C(extras).
    type: float
    default: 0
"""

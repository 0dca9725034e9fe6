DOCUMENTATION = r"""
module: daemon_info
short_description: Measure what an HTCondor or Slurm daemon is busy with
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Takes two samples of a daemon's counters, or reads two saved ones, and returns what happened between them.
  - Runs on the scheduler's host with C(condor_status) or C(sdiag), and needs no Python bindings.
  - It only reads, and never resets a counter. What was not measured is null.
options:
  scheduler:
    description: V(auto) goes by the other options, or else by the commands that the host has.
    type: str
    choices: [auto, htcondor, slurm]
    default: auto
  daemon:
    description:
      - For HTCondor, the default is the first of schedd, startd, collector, negotiator and master in the host's
        C(DAEMON_LIST). With O(pool), it is the collector.
    type: str
    choices: [collector, master, negotiator, schedd, startd, slurmctld]
  pool:
    description: The HTCondor collector to ask, as C(host) or C(host:port). The default is the host's own.
    type: str
  name:
    description:
      - The C(Name) or C(Machine) of the HTCondor daemon. The default is the one on this host.
      - For Slurm, the cluster, as for C(sdiag --cluster).
    type: str
  interval:
    description:
      - The seconds between the samples.
      - The default is the host's C(STATISTICS_WINDOW_QUANTUM) for HTCondor, which is 240 unless set, and 10 for Slurm.
    type: float
  attrs:
    description: More attributes of the HTCondor ad to return. Numbers among them are also listed as probes' counts.
    type: list
    elements: str
    default: []
  direct:
    description:
      - Ask the HTCondor daemon itself, not the collector, whose copy may be minutes old and lack the statistics.
      - The master answers no query, so its ad always comes from the collector.
    type: bool
    default: true
  pending:
    description:
      - For a live Slurm, also ask C(squeue) and C(sinfo) why jobs are pending, and return that as RV(pending).
      - They are asked after the last sample, so that their own calls are not counted.
    type: bool
    default: false
  samples:
    description:
      - Files on the host with two saved samples, to read in place of asking a daemon. They may come in either order,
        or both in one file. They say themselves what daemon they are from.
      - They hold the output of C(condor_status -statistics ALL:2) with C(-long) or C(-json), or of C(sdiag), as text
        or JSON.
    type: list
    elements: path
  snapshot:
    description:
      - Take one sample and return it as RV(sample), without waiting.
      - This is how M(hpc.insight.daemon_top) watches several daemons at once with no gap between its rounds.
    type: bool
    default: false
  timeout:
    description: The seconds that each of the scheduler's commands may take.
    type: int
    default: 30
attributes:
  check_mode:
    description: Changes nothing in any mode.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
seealso:
  - module: hpc.insight.daemon_top
"""

EXAMPLES = r"""
- name: Measure the schedd for half a minute
  hpc.insight.daemon_info:
    daemon: schedd
    interval: 30
    attrs: [TotalRunningJobs]
  register: schedd

- name: Compare two saved outputs of sdiag
  hpc.insight.daemon_info:
    samples: [/var/tmp/sdiag.0900.txt, /var/tmp/sdiag.0905.txt]
"""

RETURN = r"""
scheduler: {description: V(htcondor) or V(slurm)., returned: success, type: str}
daemon: {description: The kind of daemon., returned: success, type: str, sample: schedd}
name: {description: The daemon's name., returned: success, type: str}
sampled_at: {description: "The time of the later sample, in epoch seconds.", returned: success, type: int}
interval_seconds:
  description: The time that the rates are for. After a restart it is the time since, and it is 0 if there are no rates.
  returned: success
  type: float
restarted: {description: Whether the daemon restarted or its counters were reset., returned: success, type: bool}
unchanged: {description: Whether both samples are of the same moment., returned: success, type: bool}
duty_cycle:
  description: The share of the interval, from 0 to 1, in which the HTCondor daemon was not waiting for work.
  returned: success
  type: float
work_seconds:
  description: The seconds of the interval in which the HTCondor daemon was not waiting for work.
  returned: success
  type: float
rpc_load:
  description: The seconds that slurmctld spent on RPCs in each second, which is the mean number in progress.
  returned: success
  type: float
ops_per_second: {description: Commands or RPCs a second in the interval., returned: success, type: float}
recent_duty_cycle: {description: HTCondor's own figure for its sliding window., returned: success, type: float}
recent_ops_per_second: {description: The sliding figure of old HTCondor versions., returned: success, type: float}
uptime_seconds: {description: The age of the HTCondor daemon., returned: success, type: int}
memory_bytes: {description: The HTCondor daemon's virtual memory., returned: success, type: int}
rss_bytes: {description: The HTCondor daemon's resident memory., returned: success, type: int}
cpu_user_seconds: {description: "User CPU time since the start, if the ad has it.", returned: success, type: int}
cpu_system_seconds: {description: "System CPU time since the start, if the ad has it.", returned: success, type: int}
cpu_usage: {description: "The HTCondor daemon's own figure, in cores.", returned: success, type: float}
threads: {description: The number of slurmctld's server threads., returned: success, type: int}
queues:
  description: The sizes of slurmctld's queues.
  returned: success
  type: dict
  sample: {agent: 0, database: 0, pending_jobs: 11, running_jobs: 1}
earlier_queues: {description: The same in the earlier sample., returned: success, type: dict}
attrs: {description: The later value of each of O(attrs)., returned: success, type: dict}
notes: {description: The texts of the warnings., returned: success, type: list, elements: str}
probes:
  description: HTCondor's runtime probes or Slurm's RPC types, busiest first. Times are seconds.
  returned: success
  type: list
  elements: dict
  contains:
    name: {description: The probe., type: str}
    count: {description: Calls since the start., type: int}
    runtime: {description: Time since the start., type: float}
    average: {description: The mean time of a call since the start., type: float}
    minimum: {description: The shortest call., type: float}
    maximum: {description: The longest call., type: float}
    deviation: {description: The standard deviation of a call's time., type: float}
    rate: {description: Calls a second since the start., type: float}
    interval_count: {description: Calls in the interval., type: int}
    interval_runtime: {description: Time in the interval., type: float}
    interval_average: {description: The mean time of a call in the interval., type: float}
    interval_rate: {description: Calls a second in the interval., type: float}
    average_ratio: {description: The interval's average over the average., type: float}
    range_position: {description: Where the interval's average lies from minimum (0) to maximum (1)., type: float}
    sigmas: {description: How many deviations the interval's average lies above the average., type: float}
    rate_ratio: {description: The interval's rate over the rate., type: float}
users:
  description: Slurm's RPCs by user, with the keys of RV(probes).
  returned: success
  type: list
  elements: dict
cycles:
  description:
    - Slurm's C(main) and C(backfill) scheduling cycles, with the keys of RV(probes).
    - Each also has C(last), the seconds of its last cycle, and C(queue_length).
  returned: success
  type: list
  elements: dict
pending:
  description:
    - Why Slurm's jobs are pending.
    - Each task of a job array counts as a job, and a core is what Slurm calls a CPU.
  returned: when O(pending) is true and Slurm answered
  type: dict
  contains:
    sampled_at: {description: "When Slurm was asked, in epoch seconds.", type: int}
    jobs: {description: The number of pending jobs., type: int}
    reasons:
      description:
        - For each C(reason) that Slurm gives, the C(jobs), the C(cores) that they ask for and the
          C(longest_wait_seconds) since submission. The reason with most cores comes first.
        - C(core_seconds) is cores times time limit. It leaves out the C(jobs_without_limit).
      type: list
      elements: dict
    never_start:
      description:
        - The jobs that cannot start until someone changes them or a limit, the oldest first.
        - Each has its C(id), C(user), C(partition), C(wait_seconds), Slurm's C(reason), the C(cause) in words, and the
          number of C(jobs), which is more than 1 for an array.
      type: list
      elements: dict
    cores: {description: The cores of all nodes that are in a partition., type: int}
    lost_cores: {description: The cores that are unused because their nodes are drained or down., type: int}
    drained_nodes:
      description:
        - The nodes that take no new jobs, each with its C(name), C(state), C(cores) and C(lost_cores).
        - C(reason) is the text that Slurm keeps for the node. It was C(set_by) a user C(age_seconds) ago.
      type: list
      elements: dict
saved_samples:
  description: The raw counters of all saved samples, the oldest first. Their layout is private and may change.
  returned: when O(snapshot) is true and O(samples) is given
  type: list
  elements: dict
sample:
  description: The raw counters, in place of the other results. Their layout is private and may change.
  returned: when O(snapshot) is true
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._scheduler.errors import SchedulerError
from ..module_utils._scheduler.stats.run import daemon_info

ARGUMENT_SPEC = {
    "scheduler": {"type": "str", "choices": ["auto", "htcondor", "slurm"], "default": "auto"},
    "daemon": {"type": "str", "choices": ["collector", "master", "negotiator", "schedd", "startd", "slurmctld"]},
    "pool": {"type": "str"},
    "name": {"type": "str"},
    "interval": {"type": "float"},
    "attrs": {"type": "list", "elements": "str", "default": []},
    "direct": {"type": "bool", "default": True},
    "pending": {"type": "bool", "default": False},
    "samples": {"type": "list", "elements": "path"},
    "snapshot": {"type": "bool", "default": False},
    "timeout": {"type": "int", "default": 30},
}


def main() -> None:
    """Sample the daemon, and return what it did."""
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    try:
        result = daemon_info(module.params)
    except SchedulerError as error:
        module.fail_json(msg=str(error))
    for note in result.get("notes", ()):
        module.warn(note)
    module.exit_json(changed=False, **result)


if __name__ == "__main__":
    main()

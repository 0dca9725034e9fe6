DOCUMENTATION = r"""
module: daemon_top
short_description: Show live what HTCondor and Slurm daemons are busy with
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Runs M(hpc.insight.daemon_info) on each host in rounds. After each round it shows a table of the busiest operations
    and users, and says in a sentence what is saturated and by what.
  - The task fails if a daemon did not answer in the last round, or if a threshold was passed in any round.
  - One task shows at most 200 daemons, and keeps the last 1,000 rounds of each.
options:
  scheduler:
    description: V(auto) goes by the other options, or else by the commands that the host has.
    type: str
    choices: [auto, htcondor, slurm]
    default: auto
  daemons:
    description:
      - The daemons to watch from this host. Each is V(collector), V(master), V(negotiator), V(schedd), V(startd) or
        V(slurmctld), and may have its name after a colon, as in V(schedd:ap2.example.org).
      - The default is the host's main daemon.
    type: list
    elements: str
    default: []
  pool:
    description: The HTCondor collector to ask, as C(host) or C(host:port). The default is the host's own.
    type: str
  name:
    description: The name of the HTCondor daemon or Slurm cluster, for entries of O(daemons) that have none.
    type: str
  attrs:
    description: More attributes of the HTCondor ad to show.
    type: list
    elements: str
    default: []
  direct:
    description: Ask the HTCondor daemon itself, not the collector.
    type: bool
    default: true
  samples:
    description: Two saved samples on the host, to show as one round instead.
    type: list
    elements: str
  interval:
    description:
      - The seconds of a round.
      - The default is the host's C(STATISTICS_WINDOW_QUANTUM) for HTCondor, which is 240 unless set, and 10 for Slurm.
    type: float
  count:
    description: The number of rounds. With V(0) it runs until Ctrl-C, or until a threshold is passed.
    type: int
    default: 1
  timeout:
    description: The seconds that each of the scheduler's commands may take.
    type: int
    default: 30
  sort:
    description:
      - The column to sort by, as a key of RV(hpc.insight.daemon_info#module:probes) or as C(condor_top) names it.
    type: str
    default: interval_runtime
  columns:
    description: The set of columns. Those that do not fit are left out, from the right.
    type: str
    choices: [default, runtime, count, all]
    default: default
  rows:
    description: The most rows in a table, or V(0) for all.
    type: int
    default: 10
  width:
    description: The width of the tables. The default is the terminal's, or 120 in a log.
    type: int
  redraw:
    description: On a terminal, draw each round over the last, with all hosts on one screen. A log is never redrawn.
    type: bool
    default: true
  max_duty_cycle:
    description: Fail if an HTCondor daemon's duty cycle in any round is above this share, such as V(0.95).
    type: float
  max_rpc_load:
    description: Fail if slurmctld spends more seconds than this on RPCs in each second of any round.
    type: float
  dest:
    description:
      - A folder on the controller for C(daemon_top.json), C(daemon_top.prom) and C(daemon_top.html).
      - They hold all hosts of the task, and are replaced after each round. The page needs Plotly.
    type: path
attributes:
  check_mode:
    description: Samples and shows, but writes no file.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
seealso:
  - module: hpc.insight.daemon_info
"""

EXAMPLES = r"""
- name: Watch the central manager until Ctrl-C
  hpc.insight.daemon_top:
    daemons: [collector, negotiator]
    interval: 20
    count: 0

- name: Fail if the schedd is saturated, and leave metrics for node_exporter
  hpc.insight.daemon_top:
    daemons: [schedd]
    interval: 60
    max_duty_cycle: 0.95
    dest: /var/lib/prometheus/node-exporter
"""

RETURN = r"""
summary:
  description: The headline figures of each of this host's daemons, from the last round.
  returned: when sampling began
  type: list
  elements: dict
  contains:
    daemon: {description: The kind of daemon., type: str}
    name: {description: Its name., type: str}
    level: {description: "V(down), V(saturated), V(busy), V(ok) or V(unknown).", type: str}
    verdict: {description: The sentence., type: str}
    duty_cycle: {description: HTCondor's duty cycle., type: float}
    rpc_load: {description: Slurm's seconds on RPCs in each second., type: float}
    ops_per_second: {description: Commands or RPCs a second., type: float}
    top_probe: {description: The operation that took most time., type: str}
    top_user: {description: The Slurm user whose RPCs took most time., type: str}
daemons:
  description: This host's daemons, as in C(daemon_top.json). Each has C(daemon), C(name), C(level) and C(verdict) too.
  returned: when sampling began
  type: list
  elements: dict
  contains:
    host: {description: The inventory host., type: str}
    label: {description: What the tables and the page call the daemon., type: str}
    error: {description: "Why the last round has no figures, or null.", type: str}
    latest: {description: "The last round as M(hpc.insight.daemon_info) returns it, or null.", type: dict}
    rounds:
      description: The main figures of each round, and the seconds of its five busiest probes and users.
      type: list
      elements: dict
files:
  description: The files in O(dest).
  returned: when sampling began
  type: list
  elements: path
"""

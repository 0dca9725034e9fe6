DOCUMENTATION = r"""
module: daemon_top
short_description: Show live what HTCondor and Slurm daemons are busy with
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Reads a daemon's counters again and again with M(hpc.insight.daemon_info). The time between two readings is a round.
  - After each round it shows a table of the busiest operations and users, and a verdict that covers all rounds so far.
    The verdict says whether the daemon was saturated, and how much of its work the busiest operation explains.
  - For Slurm it also says why jobs are pending, which jobs can never start, and which nodes are drained.
  - The task fails if a daemon did not answer in the last round, or if a threshold was passed in any round.
  - One task shows at most 200 daemons, and keeps the figures of the last 1,000 rounds of each.
extends_documentation_fragment: [hpc.insight.mode, hpc.insight.role_variables]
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
    description:
      - Files on the host with saved output of C(sdiag) or C(condor_status -statistics ALL:2 -long), to read in place
        of asking a daemon. They need two samples at least, and a file may hold several.
      - The time between each sample and the next is shown as a round.
    type: list
    elements: str
  pending:
    description:
      - For a live Slurm, also ask C(squeue) and C(sinfo) why jobs are pending.
      - They are asked after the last round, and every five minutes during a longer watch.
    type: bool
    default: true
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
    description:
      - Fail if an HTCondor daemon's duty cycle in any round is above this share, such as V(0.95).
      - The duty cycle is the share of the time in which the daemon was working, and not waiting for work.
    type: float
  max_rpc_load:
    description: Fail if slurmctld spends more seconds than this on requests (RPCs) in each second of any round.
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
answer:
  description: What was found, in a few sentences.
  returned: success
  type: str
summary:
  description: The headline figures of each of this host's daemons. What was not measured is null.
  returned: when sampling began
  type: list
  elements: dict
  contains:
    daemon: {description: The kind of daemon., type: str}
    name: {description: Its name., type: str}
    level:
      description:
        - V(saturated), V(busy) or V(ok), whichever is the worst that any round had.
        - It is V(down) if the last round gave no figures. It is V(unknown) if no round could be judged, or if the
          daemon was ok whenever it answered but did not always answer.
      type: str
    verdict: {description: The same in words., type: str}
    rounds_by_level: {description: The number of rounds at each level that occurred., type: dict}
    duty_cycle: {description: HTCondor's duty cycle in the last round., type: float}
    rpc_load: {description: Slurm's seconds on RPCs in each second of the last round., type: float}
    ops_per_second: {description: Commands or RPCs a second in the last round., type: float}
    peak_duty_cycle: {description: The highest duty cycle of the rounds that are kept., type: float}
    peak_rpc_load: {description: The highest RPC load of the rounds that are kept., type: float}
    top_probe: {description: The operation that took most time in the rounds at the worst level., type: str}
    top_user: {description: The Slurm user whose RPCs took most time in those rounds., type: str}
    dominant_user: {description: The user who caused nine tenths of that time with many calls (or null)., type: str}
    top_probe_share:
      description: The share of HTCondor's work, or of Slurm's time on RPCs, that the top probe took in those rounds.
      type: float
    unexplained_share:
      description:
        - The share of the daemon's work in those rounds that no probe accounts for.
        - It is null for Slurm, which does not report how long it worked in all.
      type: float
    never_start_jobs: {description: The number of Slurm's pending jobs that can never start as they are., type: int}
    lost_cores: {description: The cores that are unused because their Slurm nodes are drained or down., type: int}
daemons:
  description: This host's daemons, as in C(daemon_top.json). Each has C(daemon), C(name), C(level), C(verdict) and
    C(rounds_by_level) too.
  returned: when sampling began
  type: list
  elements: dict
  contains:
    host: {description: The inventory host., type: str}
    label: {description: What the tables and the page call the daemon., type: str}
    error: {description: "Why the last round has no figures, or null.", type: str}
    latest: {description: "The last round as M(hpc.insight.daemon_info) returns it, or null.", type: dict}
    rounds:
      description: The C(level) and main figures of each round, and the seconds of its five busiest probes and users.
      type: list
      elements: dict
    pending: {description: "The latest RV(hpc.insight.daemon_info#module:pending), or null.", type: dict}
    notes_on_pending: {description: Why that is missing or may be incomplete., type: list, elements: str}
files:
  description: The files in O(dest).
  returned: when sampling began
  type: list
  elements: path
"""

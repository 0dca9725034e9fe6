---
argument_specs:
  main:
    short_description: Show what HTCondor and Slurm daemons are busy with
    description:
      - Runs M(hpc.insight.daemon_top) on each host of the play.
      - Publishes each host's headline figures with C(set_stats), under C(daemon_top), also when it fails.
    author: hpc.insight contributors
    options:
      daemon_top_scheduler:
        description: V(auto) goes by the other options, or else by the commands that the host has.
        type: str
        choices:
          - auto
          - htcondor
          - slurm
        default: auto
      daemon_top_daemons:
        description: The daemons to watch from this host. Each is V(collector), V(master), V(negotiator), V(schedd),
          V(startd) or V(slurmctld), and may have its name after a colon, as in V(schedd:ap2.example.org).
          The default is the host's main daemon.
        type: list
        elements: str
        default: []
      daemon_top_pool:
        description: The HTCondor collector to ask, as C(host) or C(host:port). The default is the host's own.
        type: str
      daemon_top_name:
        description: The name of the HTCondor daemon or Slurm cluster, for entries of O(daemon_top_daemons)
          that have none.
        type: str
      daemon_top_attrs:
        description: More attributes of the HTCondor ad to show.
        type: list
        elements: str
        default: []
      daemon_top_direct:
        description: Ask the HTCondor daemon itself, not the collector.
        type: bool
        default: true
      daemon_top_samples:
        description: Two saved samples on the host, to show as one round instead.
        type: list
        elements: str
      daemon_top_interval:
        description: The seconds of a round. The default is the host's C(STATISTICS_WINDOW_QUANTUM) for HTCondor,
          which is 240 unless set, and 10 for Slurm.
        type: float
      daemon_top_count:
        description: The number of rounds. With V(0) it runs until Ctrl-C, or until a threshold is passed.
        type: int
        default: 1
      daemon_top_timeout:
        description: The seconds that each of the scheduler's commands may take.
        type: int
        default: 30
      daemon_top_sort:
        description: The column to sort by, as a key of a probe or as C(condor_top) names it.
        type: str
        default: interval_runtime
      daemon_top_columns:
        description: The set of columns. Those that do not fit are left out, from the right.
        type: str
        choices:
          - default
          - runtime
          - count
          - all
        default: default
      daemon_top_rows:
        description: The most rows in a table, or V(0) for all.
        type: int
        default: 10
      daemon_top_width:
        description: The width of the tables. The default is the terminal's, or 120 in a log.
        type: int
      daemon_top_redraw:
        description: On a terminal, draw each round over the last, with all hosts on one screen. A log is never
          redrawn.
        type: bool
        default: true
      daemon_top_max_duty_cycle:
        description: Fail if an HTCondor daemon's duty cycle in any round is above this share, such as V(0.95).
        type: float
      daemon_top_max_rpc_load:
        description: Fail if slurmctld spends more seconds than this on RPCs in each second of any round.
        type: float
      daemon_top_dest:
        description: A folder on the controller for C(daemon_top.json), C(daemon_top.prom) and C(daemon_top.html).
          They hold all hosts of the task, and are replaced after each round. The page needs Plotly. With an
          empty text, no file is written.
        type: str
        default: hpc-insight-output/daemon_top
      daemon_top_deliver_to:
        description: Where to copy the report, as V(s3://bucket/prefix) or V(host:/folder).
        type: str
        default: ""

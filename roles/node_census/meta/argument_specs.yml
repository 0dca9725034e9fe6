---
argument_specs:
  main:
    short_description: Take a census of a cluster's nodes
    description:
      - Gathers each host's facts as an ordinary user, saves them on the controller, and reports the kinds of node,
        the nodes that differ from their peers and the sick ones. Unreachable hosts do not stop it, but it fails if
        no node gave its facts.
      - Host variables such as C(scheduler_cores), C(scheduler_memory_bytes) and C(scheduler_gpus), which the
        inventory plugin P(hpc.insight.scheduler#inventory) sets, are held against what each node has.
      - It publishes its headline figures with M(ansible.builtin.set_stats), as C(node_census).
    author: hpc.insight contributors
    options:
      node_census_dest:
        description: The folder, on the controller, for the nodes' files and the report.
        type: path
        default: hpc-insight-output/node_census
      node_census_mode:
        description:
          - The permissions of the files that the role writes, fetches and delivers, which are private by default.
          - See O(hpc.insight.census_report#module:mode).
        type: raw
        default: ""
      node_census_deliver_to:
        description: Where to copy the report, as V(s3://bucket/prefix) or V(host:/folder).
        type: str
        default: ""
      node_census_report_url:
        description: The address at which people open O(node_census_deliver_to), such as that of a web server.
        type: str
        default: ""
      node_census_keep_at:
        description:
          - Where the nodes' files are kept between runs, as V(s3://bucket/prefix) or V(host:/folder).
          - They replace those in O(node_census_dest) before a run. Slices hand their files over there too.
        type: str
        default: ""
      node_census_previous:
        description: The folders of an earlier census, to list what has changed since.
          The default is the run before, in the same folder.
        type: raw
        default: []
      node_census_fail_on:
        description: Fail, after the report, if there is a finding of this severity or a higher one.
        type: str
        choices: [never, critical, warning, info]
        default: never
      node_census_peer_group:
        description: Hosts with different values are never compared. Set it on nodes that differ on purpose.
        type: str
        default: ""
      node_census_raw:
        description: Also save the plain output of the usual commands, in C(cluster-info/<host>/).
        type: bool
        default: false
      node_census_gather_subset:
        description: The subsets for M(hpc.insight.node_facts) to gather.
        type: list
        elements: str
        default: [all]
        choices: [all, cpu, memory, kernel, pci, gpus, fabric, mounts, kernel_log,
                  "!all", "!cpu", "!memory", "!kernel", "!pci", "!gpus", "!fabric", "!mounts", "!kernel_log"]
      node_census_mount_timeout:
        description: Seconds after which a mount that has not answered is dead.
        type: float
        default: 5
      node_census_sysroot:
        description: The folder on the node that holds C(proc) and C(sys).
        type: str
        default: /
      node_census_region:
        description: The AWS region whose prices are used.
        type: str
        default: us-east-1
      node_census_prices:
        description: A price catalog, instead of the bundled one.
        type: path
        default: ""
      node_census_stage:
        description:
          - AWX can split a job into slices, each of which gets some of the hosts. Without slices, leave this as V(all).
          - Each slice runs V(gather), which saves its hosts and reports nothing.
          - One job with the whole inventory then runs V(report), which connects to no host. A host that no slice saved
            is missing, which is a critical finding.
        type: str
        choices: [all, gather, report]
        default: all
      node_census_slices:
        description: For V(report), the slices' folders or globs, to be merged into O(node_census_dest).
          None is needed if the slices wrote there themselves.
        type: raw
        default: []
      node_census_max_age:
        description: For V(report), the seconds after which a host's file is taken for an earlier run's, and the host
          for missing. With V(0), any age will do.
        type: int
        default: 43200
      node_census_timeout:
        description: Seconds, on top of O(node_census_mount_timeout), after which a node that has not given its facts
          is given up.
        type: int
        default: 60
      node_census_compare:
        description: More files, sysctls and commands to compare. See O(hpc.insight.node_facts#module:compare).
        type: list
        elements: dict
        default: []
      node_census_log_patterns:
        description: More faults to find in the kernel log. See O(hpc.insight.node_facts#module:log_patterns).
        type: list
        elements: dict
        default: []
      node_census_severity_of:
        description: See O(hpc.insight.census_report#module:severity_of).
        type: dict
        default: {}
      node_census_expected:
        description: A YAML file, on the controller, of the state that nodes should be in.
        type: path
        default: ""
      node_census_write_expected:
        description: Where to draft such a file from the healthy nodes.
        type: path
        default: ""
      node_census_acknowledged:
        description: Findings that are known. See O(hpc.insight.census_report#module:acknowledged).
        type: list
        elements: dict
        default: []
      node_census_event_age:
        description: See O(hpc.insight.census_report#module:event_age).
        type: int
        default: 604800
      node_census_drain:
        description: Drain the nodes that have a critical finding in Slurm, and resume them when they are well again.
          See M(hpc.insight.census_drain).
        type: bool
        default: false
      node_census_drain_host:
        description: The host on which to run C(scontrol).
        type: str
        default: localhost
      node_census_drain_become:
        description: Become root there. An administrator of Slurm need not.
        type: bool
        default: false
      node_census_drain_max_nodes:
        description: The most nodes to drain in one run.
        type: int
        default: 5
      node_census_drain_max_share:
        description: The share of each partition that may be out on the census's word.
          The default is a tenth, or two nodes.
        type: raw
        default: ""
      node_census_drain_checks:
        description: The checks that may drain a node. With none, all may.
        type: list
        elements: str
        default: []
      node_census_drain_scontrol:
        description: The path of C(scontrol) on that host, if it is not on the PATH.
        type: str
        default: scontrol

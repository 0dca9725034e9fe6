---
argument_specs:
  main:
    short_description: Show what HTCondor and Slurm daemons are busy with
    description:
      - Runs M(hpc.insight.daemon_top) on each host of the play.
      - Publishes each host's headline figures with C(set_stats), under C(daemon_top), also when it fails.
    author: hpc.insight contributors
    options:
      daemon_top_dest:
        description: A folder on the controller for C(daemon_top.json), C(daemon_top.prom) and C(daemon_top.html).
          They hold all hosts of the task, and are replaced after each round. The page needs Plotly. With an
          empty text, no file is written.
        type: str
        default: hpc-insight-output/daemon_top
      daemon_top_mode:
        description:
          - The permissions of the files that the role writes, fetches and delivers, which are private by default.
          - See O(hpc.insight.daemon_top#module:mode).
        type: raw
        default: ""
      daemon_top_deliver_to:
        description: Where to copy the report, as V(s3://bucket/prefix) or V(host:/folder).
        type: str
        default: ""
      daemon_top_report_url:
        description: The address at which people open O(daemon_top_deliver_to), such as that of a web server.
        type: str
        default: ""
      # The rest follows from the action's options. tools/write_role_specs.py writes it.
      daemon_top_scheduler:
        description: See O(hpc.insight.daemon_top#module:scheduler).
        type: str
      daemon_top_daemons:
        description: See O(hpc.insight.daemon_top#module:daemons).
        type: raw
      daemon_top_pool:
        description: See O(hpc.insight.daemon_top#module:pool).
        type: str
      daemon_top_name:
        description: See O(hpc.insight.daemon_top#module:name).
        type: str
      daemon_top_attrs:
        description: See O(hpc.insight.daemon_top#module:attrs).
        type: raw
      daemon_top_direct:
        description: See O(hpc.insight.daemon_top#module:direct).
        type: raw
      daemon_top_samples:
        description: See O(hpc.insight.daemon_top#module:samples).
        type: raw
      daemon_top_pending:
        description: See O(hpc.insight.daemon_top#module:pending).
        type: raw
      daemon_top_interval:
        description: See O(hpc.insight.daemon_top#module:interval).
        type: raw
      daemon_top_count:
        description: See O(hpc.insight.daemon_top#module:count).
        type: raw
      daemon_top_timeout:
        description: See O(hpc.insight.daemon_top#module:timeout).
        type: raw
      daemon_top_sort:
        description: See O(hpc.insight.daemon_top#module:sort).
        type: str
      daemon_top_columns:
        description: See O(hpc.insight.daemon_top#module:columns).
        type: str
      daemon_top_rows:
        description: See O(hpc.insight.daemon_top#module:rows).
        type: raw
      daemon_top_width:
        description: See O(hpc.insight.daemon_top#module:width).
        type: raw
      daemon_top_redraw:
        description: See O(hpc.insight.daemon_top#module:redraw).
        type: raw
      daemon_top_max_duty_cycle:
        description: See O(hpc.insight.daemon_top#module:max_duty_cycle).
        type: raw
      daemon_top_max_rpc_load:
        description: See O(hpc.insight.daemon_top#module:max_rpc_load).
        type: raw

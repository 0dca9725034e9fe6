---
argument_specs:
  main:
    short_description: Charge users for their jobs, and find waste, waits and failing nodes
    description:
      - Reads logs on the controller, or exports them from head nodes, and writes the report and the statements of
        M(hpc.insight.job_usage).
      - The result is in C(job_usage_result). Its C(period), C(records), C(usage), C(suspect_nodes) and C(mail), and the
        total, the rates and the departments of its C(charges), are published with M(ansible.builtin.set_stats), as
        C(job_usage).
      - A head node's own host variables win for O(job_usage_scheduler) and the other variables of its export.
    author: hpc.insight contributors
    options:
      job_usage_deliver_by_period:
        description: Deliver to a folder such as V(2026-03) within O(job_usage_deliver_to), so that earlier reports stay.
        type: bool
        default: false
      job_usage_mailed_at:
        description:
          - Where the record of sent mail is kept between runs, as V(s3://bucket/prefix) or V(host:/folder).
          - If not set, it is kept with the report at O(job_usage_deliver_to), or else only in O(job_usage_dest).
        type: str
        default: ""
      # The rest follows from the action's options. tools/write_role_specs.py writes it.
      job_usage_src:
        description: The job logs to read, as a list of files, folders or patterns on the controller. See O(hpc.insight.job_usage#module:src).
        type: raw
        default: []
      job_usage_dest:
        description: The folder on the controller to write the report to.
        type: path
        default: hpc-insight-output/job_usage
      job_usage_deliver_to:
        description: A place to copy the report to, as V(s3://bucket/prefix) or V(host:/folder). If it is empty, no copy is made.
        type: str
        default: ""
      job_usage_mode:
        description:
          - The permissions of the files that the role writes, fetches and delivers, which are private by default.
          - See O(hpc.insight.job_usage#module:mode).
        type: raw
        default: ""
      job_usage_store:
        description: A folder on the controller in which to keep the job history, called a job store. See O(hpc.insight.job_usage#module:store).
        type: path
        default: ""
      job_usage_keep_at:
        description:
          - A place to keep the job store, as V(s3://bucket/prefix) or V(host:/folder). It is fetched first and sent back afterwards.
          - Use it where the controller's own files do not last, as in AWX.
        type: str
        default: ""
      job_usage_stores_at:
        description: The job stores of other clusters to include, each written as in O(job_usage_keep_at). They are read, and never changed.
        type: raw
        default: []
      job_usage_work_dir:
        description: The folder on the controller for exported logs and for copies of job stores. They hold users' real names.
        type: path
        default: hpc-insight-output/job_usage_work
      job_usage_head_nodes:
        description:
          - The hosts of the inventory on which the scheduler runs, as a list.
          - The role exports the job log from each with M(hpc.insight.job_export), so you need no O(job_usage_src).
        type: raw
        default: []
      job_usage_scheduler:
        description: The scheduler on the head nodes, which is found by itself if not set. See O(hpc.insight.job_export#module:scheduler).
        type: str
      job_usage_export_days:
        description:
          - How many past days to export, if O(job_usage_start) is not set. With neither, the whole history is exported.
          - A few days are enough to keep a job store current. If it ends earlier than that, the export starts a day before its end.
        type: float
      job_usage_export_become:
        description: Whether to export as root. That is needed where the scheduler hides other users' jobs from the one who logs in.
        type: bool
      job_usage_export_environment:
        description: Environment variables for the export, such as E(PATH) or E(SGE_ROOT).
        type: dict
      job_usage_export_log_dir:
        description: The folder of the scheduler's accounting logs on the head node. See O(hpc.insight.job_export#module:log_dir).
        type: path
      job_usage_export_window_days:
        description: How many days to ask the scheduler for at a time. See O(hpc.insight.job_export#module:window_days).
        type: raw
      job_usage_export_timeout:
        description: How many seconds each of the scheduler's commands may take. See O(hpc.insight.job_export#module:timeout).
        type: raw
      job_usage_month:
        description: See O(hpc.insight.job_usage#module:month).
        type: str
      job_usage_departments:
        description: See O(hpc.insight.job_usage#module:departments).
        type: raw
      job_usage_rates:
        description: See O(hpc.insight.job_usage#module:rates).
        type: raw
      job_usage_recover_usd:
        description: See O(hpc.insight.job_usage#module:recover_usd).
        type: raw
      job_usage_census:
        description: See O(hpc.insight.job_usage#module:census).
        type: raw
      job_usage_cluster_cores:
        description: See O(hpc.insight.job_usage#module:cluster_cores).
        type: raw
      job_usage_mail:
        description: See O(hpc.insight.job_usage#module:mail).
        type: raw
      job_usage_smtp_password:
        description: See O(hpc.insight.job_usage#module:smtp_password).
        type: str
      job_usage_format:
        description: See O(hpc.insight.job_usage#module:format).
        type: str
      job_usage_timezone:
        description: See O(hpc.insight.job_usage#module:timezone).
        type: str
      job_usage_field_map:
        description: See O(hpc.insight.job_usage#module:field_map).
        type: raw
      job_usage_date_order:
        description: See O(hpc.insight.job_usage#module:date_order).
        type: str
      job_usage_lsf_memory_unit:
        description: See O(hpc.insight.job_usage#module:lsf_memory_unit).
        type: str
      job_usage_lsf_memory_per_slot:
        description: See O(hpc.insight.job_usage#module:lsf_memory_per_slot).
        type: raw
      job_usage_gridengine_memory_per_slot:
        description: See O(hpc.insight.job_usage#module:gridengine_memory_per_slot).
        type: raw
      job_usage_gridengine_gpus_per_slot:
        description: See O(hpc.insight.job_usage#module:gridengine_gpus_per_slot).
        type: raw
      job_usage_max_malformed_share:
        description: See O(hpc.insight.job_usage#module:max_malformed_share).
        type: raw
      job_usage_corrects_store:
        description: See O(hpc.insight.job_usage#module:corrects_store).
        type: raw
      job_usage_start:
        description: See O(hpc.insight.job_usage#module:start).
        type: str
      job_usage_end:
        description: See O(hpc.insight.job_usage#module:end).
        type: str
      job_usage_queues:
        description: See O(hpc.insight.job_usage#module:queues).
        type: raw
      job_usage_projects:
        description: See O(hpc.insight.job_usage#module:projects).
        type: raw
      job_usage_users:
        description: See O(hpc.insight.job_usage#module:users).
        type: raw
      job_usage_pseudonymize:
        description: See O(hpc.insight.job_usage#module:pseudonymize).
        type: raw
      job_usage_encoding:
        description: See O(hpc.insight.job_usage#module:encoding).
        type: str

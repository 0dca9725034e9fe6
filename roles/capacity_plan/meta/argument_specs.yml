---
argument_specs:
  main:
    short_description: Find out whether to move to EC2, to burst or to buy
    description:
      - Reads logs on the controller, or exports them from head nodes, and writes the report of
        M(hpc.insight.capacity_plan).
      - The result is in C(capacity_plan_result). Its C(logged), C(fitted), C(choices) and C(best) are published with
        M(ansible.builtin.set_stats), as C(capacity_plan).
    author: hpc.insight contributors
    options:
      # The rest follows from the action's options. tools/write_role_specs.py writes it.
      capacity_plan_src:
        description: The job logs to read, as a list of files, folders or patterns on the controller. See O(hpc.insight.capacity_plan#module:src).
        type: raw
        default: []
      capacity_plan_dest:
        description: The folder on the controller to write the report to.
        type: path
        default: hpc-insight-output/capacity_plan
      capacity_plan_deliver_to:
        description: A place to copy the report to, as V(s3://bucket/prefix) or V(host:/folder). If it is empty, no copy is made.
        type: str
        default: ""
      capacity_plan_mode:
        description:
          - The permissions of the files that the role writes, fetches and delivers, which are private by default.
          - See O(hpc.insight.capacity_plan#module:mode).
        type: raw
        default: ""
      capacity_plan_store:
        description: A folder on the controller in which to keep the job history, called a job store. See O(hpc.insight.capacity_plan#module:store).
        type: path
        default: ""
      capacity_plan_keep_at:
        description:
          - A place to keep the job store, as V(s3://bucket/prefix) or V(host:/folder). It is fetched first and sent back afterwards.
          - Use it where the controller's own files do not last, as in AWX.
        type: str
        default: ""
      capacity_plan_stores_at:
        description: The job stores of other clusters to include, each written as in O(capacity_plan_keep_at). They are read, and never changed.
        type: raw
        default: []
      capacity_plan_work_dir:
        description: The folder on the controller for exported logs and for copies of job stores. They hold users' real names.
        type: path
        default: hpc-insight-output/capacity_plan_work
      capacity_plan_head_nodes:
        description:
          - The hosts of the inventory on which the scheduler runs, as a list.
          - The role exports the job log from each with M(hpc.insight.job_export), so you need no O(capacity_plan_src).
        type: raw
        default: []
      capacity_plan_scheduler:
        description: The scheduler on the head nodes, which is found by itself if not set. See O(hpc.insight.job_export#module:scheduler).
        type: str
      capacity_plan_export_days:
        description:
          - How many past days to export, if O(capacity_plan_start) is not set. With neither, the whole history is exported.
          - A few days are enough to keep a job store current. If it ends earlier than that, the export starts a day before its end.
        type: float
      capacity_plan_export_become:
        description: Whether to export as root. That is needed where the scheduler hides other users' jobs from the one who logs in.
        type: bool
      capacity_plan_export_environment:
        description: Environment variables for the export, such as E(PATH) or E(SGE_ROOT).
        type: dict
      capacity_plan_export_log_dir:
        description: The folder of the scheduler's accounting logs on the head node. See O(hpc.insight.job_export#module:log_dir).
        type: path
      capacity_plan_export_window_days:
        description: How many days to ask the scheduler for at a time. See O(hpc.insight.job_export#module:window_days).
        type: raw
      capacity_plan_export_timeout:
        description: How many seconds each of the scheduler's commands may take. See O(hpc.insight.job_export#module:timeout).
        type: raw
      capacity_plan_node_groups:
        description: See O(hpc.insight.capacity_plan#module:node_groups).
        type: raw
      capacity_plan_slurm_conf:
        description: See O(hpc.insight.capacity_plan#module:slurm_conf).
        type: path
      capacity_plan_policy:
        description: See O(hpc.insight.capacity_plan#module:policy).
        type: str
      capacity_plan_burst_after_seconds:
        description: See O(hpc.insight.capacity_plan#module:burst_after_seconds).
        type: raw
      capacity_plan_search:
        description: See O(hpc.insight.capacity_plan#module:search).
        type: raw
      capacity_plan_max_wait_seconds:
        description: See O(hpc.insight.capacity_plan#module:max_wait_seconds).
        type: raw
      capacity_plan_site:
        description: See O(hpc.insight.capacity_plan#module:site).
        type: raw
      capacity_plan_years:
        description: See O(hpc.insight.capacity_plan#module:years).
        type: raw
      capacity_plan_discount_rate:
        description: See O(hpc.insight.capacity_plan#module:discount_rate).
        type: raw
      capacity_plan_format:
        description: See O(hpc.insight.capacity_plan#module:format).
        type: str
      capacity_plan_timezone:
        description: See O(hpc.insight.capacity_plan#module:timezone).
        type: str
      capacity_plan_field_map:
        description: See O(hpc.insight.capacity_plan#module:field_map).
        type: raw
      capacity_plan_date_order:
        description: See O(hpc.insight.capacity_plan#module:date_order).
        type: str
      capacity_plan_lsf_memory_unit:
        description: See O(hpc.insight.capacity_plan#module:lsf_memory_unit).
        type: str
      capacity_plan_lsf_memory_per_slot:
        description: See O(hpc.insight.capacity_plan#module:lsf_memory_per_slot).
        type: raw
      capacity_plan_gridengine_memory_per_slot:
        description: See O(hpc.insight.capacity_plan#module:gridengine_memory_per_slot).
        type: raw
      capacity_plan_gridengine_gpus_per_slot:
        description: See O(hpc.insight.capacity_plan#module:gridengine_gpus_per_slot).
        type: raw
      capacity_plan_max_malformed_share:
        description: See O(hpc.insight.capacity_plan#module:max_malformed_share).
        type: raw
      capacity_plan_corrects_store:
        description: See O(hpc.insight.capacity_plan#module:corrects_store).
        type: raw
      capacity_plan_start:
        description: See O(hpc.insight.capacity_plan#module:start).
        type: str
      capacity_plan_end:
        description: See O(hpc.insight.capacity_plan#module:end).
        type: str
      capacity_plan_queues:
        description: See O(hpc.insight.capacity_plan#module:queues).
        type: raw
      capacity_plan_projects:
        description: See O(hpc.insight.capacity_plan#module:projects).
        type: raw
      capacity_plan_users:
        description: See O(hpc.insight.capacity_plan#module:users).
        type: raw
      capacity_plan_pseudonymize:
        description: See O(hpc.insight.capacity_plan#module:pseudonymize).
        type: raw
      capacity_plan_config:
        description: See O(hpc.insight.capacity_plan#module:config).
        type: path
      capacity_plan_rules:
        description: See O(hpc.insight.capacity_plan#module:rules).
        type: str
      capacity_plan_workloads:
        description: See O(hpc.insight.capacity_plan#module:workloads).
        type: raw
      capacity_plan_starts:
        description: See O(hpc.insight.capacity_plan#module:starts).
        type: str
      capacity_plan_census:
        description: See O(hpc.insight.capacity_plan#module:census).
        type: raw
      capacity_plan_growth_per_year:
        description: See O(hpc.insight.capacity_plan#module:growth_per_year).
        type: raw
      capacity_plan_storage_tb:
        description: See O(hpc.insight.capacity_plan#module:storage_tb).
        type: raw
      capacity_plan_storage_usd_per_gb_month:
        description: See O(hpc.insight.capacity_plan#module:storage_usd_per_gb_month).
        type: raw
      capacity_plan_egress_tb_per_month:
        description: See O(hpc.insight.capacity_plan#module:egress_tb_per_month).
        type: raw
      capacity_plan_prices:
        description: See O(hpc.insight.capacity_plan#module:prices).
        type: path
      capacity_plan_region:
        description: See O(hpc.insight.capacity_plan#module:region).
        type: str
      capacity_plan_discount:
        description: See O(hpc.insight.capacity_plan#module:discount).
        type: raw
      capacity_plan_model:
        description: See O(hpc.insight.capacity_plan#module:model).
        type: str
      capacity_plan_instance_prefixes:
        description: See O(hpc.insight.capacity_plan#module:instance_prefixes).
        type: raw
      capacity_plan_architecture:
        description: See O(hpc.insight.capacity_plan#module:architecture).
        type: str
      capacity_plan_hyperthreading:
        description: See O(hpc.insight.capacity_plan#module:hyperthreading).
        type: raw
      capacity_plan_minimum_cpu_ghz:
        description: See O(hpc.insight.capacity_plan#module:minimum_cpu_ghz).
        type: raw
      capacity_plan_os_memory_gib:
        description: See O(hpc.insight.capacity_plan#module:os_memory_gib).
        type: raw
      capacity_plan_default_memory_per_core_gib:
        description: See O(hpc.insight.capacity_plan#module:default_memory_per_core_gib).
        type: raw
      capacity_plan_spot_below_minutes:
        description: See O(hpc.insight.capacity_plan#module:spot_below_minutes).
        type: raw
      capacity_plan_spot_allowance:
        description: See O(hpc.insight.capacity_plan#module:spot_allowance).
        type: raw
      capacity_plan_minimum_billed_seconds:
        description: See O(hpc.insight.capacity_plan#module:minimum_billed_seconds).
        type: raw
      capacity_plan_boot_seconds:
        description: See O(hpc.insight.capacity_plan#module:boot_seconds).
        type: raw
      capacity_plan_idle_seconds:
        description: See O(hpc.insight.capacity_plan#module:idle_seconds).
        type: raw
      capacity_plan_instance_plan:
        description: See O(hpc.insight.capacity_plan#module:instance_plan).
        type: raw
      capacity_plan_compute_plan:
        description: See O(hpc.insight.capacity_plan#module:compute_plan).
        type: raw
      capacity_plan_ebs_gib:
        description: See O(hpc.insight.capacity_plan#module:ebs_gib).
        type: raw
      capacity_plan_ebs_usd_per_gib_month:
        description: See O(hpc.insight.capacity_plan#module:ebs_usd_per_gib_month).
        type: raw
      capacity_plan_fixed_usd_per_month:
        description: See O(hpc.insight.capacity_plan#module:fixed_usd_per_month).
        type: raw
      capacity_plan_encoding:
        description: See O(hpc.insight.capacity_plan#module:encoding).
        type: str

---
argument_specs:
  main:
    short_description: Work out what a scheduler's job history would cost on EC2
    description:
      - Reads logs on the controller, or exports them from head nodes, and writes the report of M(hpc.insight.job_cost).
      - The result is in C(job_cost_result). Its C(records), C(usage), C(cost), C(plan) and C(recommendation) are
        published with M(ansible.builtin.set_stats), as C(job_cost).
      - If head nodes differ, set O(job_cost_scheduler) and the other variables of the export as host variables of each.
        Those win over the role's, except for O(job_cost_export_days), which is the same for all.
    author: hpc.insight contributors
    options:
      # The rest follows from the action's options. tools/write_role_specs.py writes it.
      job_cost_src:
        description: The job logs to read, as a list of files, folders or patterns on the controller. See O(hpc.insight.job_cost#module:src).
        type: raw
        default: []
      job_cost_dest:
        description: The folder on the controller to write the report to.
        type: path
        default: hpc-insight-output/job_cost
      job_cost_deliver_to:
        description: A place to copy the report to, as V(s3://bucket/prefix) or V(host:/folder). If it is empty, no copy is made.
        type: str
        default: ""
      job_cost_mode:
        description:
          - The permissions of the files that the role writes, fetches and delivers, which are private by default.
          - See O(hpc.insight.job_cost#module:mode).
        type: raw
        default: ""
      job_cost_store:
        description: A folder on the controller in which to keep the job history, called a job store. See O(hpc.insight.job_cost#module:store).
        type: path
        default: ""
      job_cost_keep_at:
        description:
          - A place to keep the job store, as V(s3://bucket/prefix) or V(host:/folder). It is fetched first and sent back afterwards.
          - Use it where the controller's own files do not last, as in AWX.
        type: str
        default: ""
      job_cost_stores_at:
        description: The job stores of other clusters to include, each written as in O(job_cost_keep_at). They are read, and never changed.
        type: raw
        default: []
      job_cost_work_dir:
        description: The folder on the controller for exported logs and for copies of job stores. They hold users' real names.
        type: path
        default: hpc-insight-output/job_cost_work
      job_cost_head_nodes:
        description:
          - The hosts of the inventory on which the scheduler runs, as a list.
          - The role exports the job log from each with M(hpc.insight.job_export), so you need no O(job_cost_src).
        type: raw
        default: []
      job_cost_scheduler:
        description: The scheduler on the head nodes, which is found by itself if not set. See O(hpc.insight.job_export#module:scheduler).
        type: str
      job_cost_export_days:
        description:
          - How many past days to export, if O(job_cost_start) is not set. With neither, the whole history is exported.
          - A few days are enough to keep a job store current. If it ends earlier than that, the export starts a day before its end.
        type: float
      job_cost_export_become:
        description: Whether to export as root. That is needed where the scheduler hides other users' jobs from the one who logs in.
        type: bool
      job_cost_export_environment:
        description: Environment variables for the export, such as E(PATH) or E(SGE_ROOT).
        type: dict
      job_cost_export_log_dir:
        description: The folder of the scheduler's accounting logs on the head node. See O(hpc.insight.job_export#module:log_dir).
        type: path
      job_cost_export_window_days:
        description: How many days to ask the scheduler for at a time. See O(hpc.insight.job_export#module:window_days).
        type: raw
      job_cost_export_timeout:
        description: How many seconds each of the scheduler's commands may take. See O(hpc.insight.job_export#module:timeout).
        type: raw
      job_cost_on_premises_usd_per_month:
        description: See O(hpc.insight.job_cost#module:on_premises_usd_per_month).
        type: raw
      job_cost_commitment:
        description: See O(hpc.insight.job_cost#module:commitment).
        type: raw
      job_cost_memory_bins_gib:
        description: See O(hpc.insight.job_cost#module:memory_bins_gib).
        type: raw
      job_cost_runtime_bins_minutes:
        description: See O(hpc.insight.job_cost#module:runtime_bins_minutes).
        type: raw
      job_cost_bins_lowest_label:
        description: See O(hpc.insight.job_cost#module:bins_lowest_label).
        type: raw
      job_cost_bins_highest_label:
        description: See O(hpc.insight.job_cost#module:bins_highest_label).
        type: raw
      job_cost_job_csv:
        description: See O(hpc.insight.job_cost#module:job_csv).
        type: raw
      job_cost_hourly_files:
        description: See O(hpc.insight.job_cost#module:hourly_files).
        type: raw
      job_cost_format:
        description: See O(hpc.insight.job_cost#module:format).
        type: str
      job_cost_timezone:
        description: See O(hpc.insight.job_cost#module:timezone).
        type: str
      job_cost_field_map:
        description: See O(hpc.insight.job_cost#module:field_map).
        type: raw
      job_cost_date_order:
        description: See O(hpc.insight.job_cost#module:date_order).
        type: str
      job_cost_lsf_memory_unit:
        description: See O(hpc.insight.job_cost#module:lsf_memory_unit).
        type: str
      job_cost_lsf_memory_per_slot:
        description: See O(hpc.insight.job_cost#module:lsf_memory_per_slot).
        type: raw
      job_cost_gridengine_memory_per_slot:
        description: See O(hpc.insight.job_cost#module:gridengine_memory_per_slot).
        type: raw
      job_cost_gridengine_gpus_per_slot:
        description: See O(hpc.insight.job_cost#module:gridengine_gpus_per_slot).
        type: raw
      job_cost_max_malformed_share:
        description: See O(hpc.insight.job_cost#module:max_malformed_share).
        type: raw
      job_cost_corrects_store:
        description: See O(hpc.insight.job_cost#module:corrects_store).
        type: raw
      job_cost_start:
        description: See O(hpc.insight.job_cost#module:start).
        type: str
      job_cost_end:
        description: See O(hpc.insight.job_cost#module:end).
        type: str
      job_cost_queues:
        description: See O(hpc.insight.job_cost#module:queues).
        type: raw
      job_cost_projects:
        description: See O(hpc.insight.job_cost#module:projects).
        type: raw
      job_cost_users:
        description: See O(hpc.insight.job_cost#module:users).
        type: raw
      job_cost_pseudonymize:
        description: See O(hpc.insight.job_cost#module:pseudonymize).
        type: raw
      job_cost_config:
        description: See O(hpc.insight.job_cost#module:config).
        type: path
      job_cost_rules:
        description: See O(hpc.insight.job_cost#module:rules).
        type: str
      job_cost_workloads:
        description: See O(hpc.insight.job_cost#module:workloads).
        type: raw
      job_cost_starts:
        description: See O(hpc.insight.job_cost#module:starts).
        type: str
      job_cost_census:
        description: See O(hpc.insight.job_cost#module:census).
        type: raw
      job_cost_growth_per_year:
        description: See O(hpc.insight.job_cost#module:growth_per_year).
        type: raw
      job_cost_storage_tb:
        description: See O(hpc.insight.job_cost#module:storage_tb).
        type: raw
      job_cost_storage_usd_per_gb_month:
        description: See O(hpc.insight.job_cost#module:storage_usd_per_gb_month).
        type: raw
      job_cost_egress_tb_per_month:
        description: See O(hpc.insight.job_cost#module:egress_tb_per_month).
        type: raw
      job_cost_prices:
        description: See O(hpc.insight.job_cost#module:prices).
        type: path
      job_cost_region:
        description: See O(hpc.insight.job_cost#module:region).
        type: str
      job_cost_discount:
        description: See O(hpc.insight.job_cost#module:discount).
        type: raw
      job_cost_model:
        description: See O(hpc.insight.job_cost#module:model).
        type: str
      job_cost_instance_prefixes:
        description: See O(hpc.insight.job_cost#module:instance_prefixes).
        type: raw
      job_cost_architecture:
        description: See O(hpc.insight.job_cost#module:architecture).
        type: str
      job_cost_hyperthreading:
        description: See O(hpc.insight.job_cost#module:hyperthreading).
        type: raw
      job_cost_minimum_cpu_ghz:
        description: See O(hpc.insight.job_cost#module:minimum_cpu_ghz).
        type: raw
      job_cost_os_memory_gib:
        description: See O(hpc.insight.job_cost#module:os_memory_gib).
        type: raw
      job_cost_default_memory_per_core_gib:
        description: See O(hpc.insight.job_cost#module:default_memory_per_core_gib).
        type: raw
      job_cost_spot_below_minutes:
        description: See O(hpc.insight.job_cost#module:spot_below_minutes).
        type: raw
      job_cost_spot_allowance:
        description: See O(hpc.insight.job_cost#module:spot_allowance).
        type: raw
      job_cost_minimum_billed_seconds:
        description: See O(hpc.insight.job_cost#module:minimum_billed_seconds).
        type: raw
      job_cost_boot_seconds:
        description: See O(hpc.insight.job_cost#module:boot_seconds).
        type: raw
      job_cost_idle_seconds:
        description: See O(hpc.insight.job_cost#module:idle_seconds).
        type: raw
      job_cost_instance_plan:
        description: See O(hpc.insight.job_cost#module:instance_plan).
        type: raw
      job_cost_compute_plan:
        description: See O(hpc.insight.job_cost#module:compute_plan).
        type: raw
      job_cost_ebs_gib:
        description: See O(hpc.insight.job_cost#module:ebs_gib).
        type: raw
      job_cost_ebs_usd_per_gib_month:
        description: See O(hpc.insight.job_cost#module:ebs_usd_per_gib_month).
        type: raw
      job_cost_fixed_usd_per_month:
        description: See O(hpc.insight.job_cost#module:fixed_usd_per_month).
        type: raw
      job_cost_encoding:
        description: See O(hpc.insight.job_cost#module:encoding).
        type: str

---
awx_common_variables:
  delivery_index_at: "{{ awx_place }}/reports"
  delivery_endpoint_url: "{{ awx_s3_endpoint_url }}"
  delivery_region: "{{ awx_s3_region }}"
  hpc_insight_timezone: "{{ awx_timezone }}"
  hpc_insight_scheduler: "{{ awx_scheduler }}"
  hpc_insight_departments: "{{ awx_departments }}"

# What several surveys ask.
awx_questions:
  - &head_nodes
    type: text
    question_name: Head nodes
    question_description: "The hosts to export jobs from. If you name neither these nor a store, {{ awx_head_nodes }} is asked."
  - &stores
    type: textarea
    question_name: Job stores
    question_description: "One on each line. The nightly workflow keeps its own at {{ awx_place }}/jobs."
  - &start
    type: text
    question_name: Start
    question_description: The first day, such as 2026-01-01. If it is blank, the report starts with the first job.
  - &end
    type: text
    question_name: End
    question_description: The day after the last. If it is blank, the report ends with the last job.
  - &region
    type: text
    question_name: Cloud region
    question_description: Such as eu-north-1. If it is blank, the cheapest that the site may use is taken.
  - &hosts
    type: text
    question_name: Hosts
    question_description: A group or a pattern of the inventory.

# `folder` is where a template's reports go, within the folder `reports`. `survey` holds the questions, which are all
# optional. Few have a default, since AWX would let that win over the site's own variables.
awx_job_templates:
  - name: site report
    description: Who used the cluster, what that would cost in a cloud, and whether to move, burst or buy
    playbook: playbooks/site_report.yml
    folder: site_report
    extra_vars:
      site_report_default_head_nodes: "{{ awx_head_nodes }}"
    survey:
      - {<<: *head_nodes, variable: site_report_head_nodes}
      - {<<: *stores, variable: site_report_stores_at}
      - {<<: *start, variable: site_report_start}
      - {<<: *end, variable: site_report_end}

  - name: job cost
    description: What the cluster's jobs would cost in a cloud
    playbook: playbooks/job_cost.yml
    folder: job_cost
    extra_vars:
      job_cost_default_head_nodes: "{{ awx_head_nodes }}"
    survey: &job_cost_survey
      - {<<: *head_nodes, variable: job_cost_head_nodes}
      - {<<: *stores, variable: job_cost_stores_at}
      - {<<: *start, variable: job_cost_start}
      - {<<: *end, variable: job_cost_end}
      - {<<: *region, variable: job_cost_region}
      - variable: job_cost_model
        type: multiplechoice
        question_name: Model
        question_description: With per_job, each job rents its own instances. With packed, small jobs share them.
        choices: [per_job, packed]
      - variable: job_cost_discount
        type: float
        question_name: Discount
        question_description: The share that you have negotiated off the list prices, such as 0.15.
        min: 0
        max: 1

  # Its report can be passed on, and so may not lie beside one with real names.
  - name: job cost with pseudonyms
    description: The cost report with no real names, to pass on
    playbook: playbooks/job_cost.yml
    folder: job_cost_pseudonymized
    extra_vars:
      job_cost_default_head_nodes: "{{ awx_head_nodes }}"
      job_cost_pseudonymize: true
    survey: *job_cost_survey

  - name: job usage
    description: Who used the cluster, and what they would owe. It issues and mails nothing
    playbook: playbooks/job_usage.yml
    folder: job_usage
    extra_vars:
      job_usage_default_head_nodes: "{{ awx_head_nodes }}"
    survey:
      - {<<: *head_nodes, variable: job_usage_head_nodes}
      - {<<: *stores, variable: job_usage_stores_at}
      - variable: job_usage_month
        type: text
        question_name: Month
        question_description: Such as 2026-03, or last. Give this, or a start and an end.
      - {<<: *start, variable: job_usage_start}
      - {<<: *end, variable: job_usage_end}
      - variable: job_usage_rates
        type: text
        question_name: Rates
        question_description: Such as core_hour=0.02 gpu_hour=1, in the site's currency.
      - variable: job_usage_recover_usd
        type: float
        question_name: Cost to recover
        question_description: The sum to share out over the period's jobs, in the site's currency.
        min: 0
        max: 1000000000

  # The nodes' prices are a list, which a survey cannot ask for: put hpc_insight_node_groups in awx_variables.
  - name: capacity plan
    description: Whether to keep the nodes, move to a cloud, burst or buy
    playbook: playbooks/capacity_plan.yml
    folder: capacity_plan
    extra_vars:
      capacity_plan_default_head_nodes: "{{ awx_head_nodes }}"
    survey:
      - {<<: *head_nodes, variable: capacity_plan_head_nodes}
      - {<<: *stores, variable: capacity_plan_stores_at}
      - {<<: *start, variable: capacity_plan_start}
      - {<<: *end, variable: capacity_plan_end}
      - {<<: *region, variable: capacity_plan_region}
      - variable: capacity_plan_policy
        type: multiplechoice
        question_name: Policy
        question_description: How the replay schedules. With easy, small jobs fill the gaps before large ones.
        choices: [easy, fcfs, fairshare]
      - variable: capacity_plan_max_wait_seconds
        type: integer
        question_name: Wait limit
        question_description: The seconds within which 95% of the jobs must start. If it is blank, today's waits set it.
        min: 0
        max: 31536000
      - variable: capacity_plan_years
        type: integer
        question_name: Years
        question_description: For how many years the choices are compared.
        min: 1
        max: 30

  - name: node census
    description: What the nodes are, and which differ or are sick. It drains nothing
    playbook: playbooks/node_census.yml
    folder: node_census
    extra_vars:
      node_census_keep_at: "{{ awx_place }}/census"
    survey:
      - {<<: *hosts, variable: node_census_hosts, default: all}
      - variable: node_census_fail_on
        type: multiplechoice
        question_name: Fail on
        question_description: The hosts with a finding of this severity, or a worse one, are marked as failed.
        choices: [never, critical, warning, info]
        default: "{{ awx_variables.node_census_fail_on | default('never') }}"
      - variable: node_census_expected
        type: text
        question_name: Expected state
        question_description: A file in the project that says what the nodes should be.
        default: "{{ awx_variables.node_census_expected | default('') }}"
      - variable: node_census_region
        type: text
        question_name: Cloud region
        question_description: The region whose prices the nodes are compared with.
        default: "{{ awx_variables.node_census_region | default('us-east-1') }}"

  - name: drain nodes
    description: Takes a census, drains the sick nodes in Slurm, and resumes those that are well again
    playbook: playbooks/node_census.yml
    folder: drains
    extra_vars:
      node_census_keep_at: "{{ awx_place }}/census"
      node_census_drain: true
      node_census_drain_host: "{{ awx_head_nodes.split(',') | first | trim }}"
    survey:
      - {<<: *hosts, variable: node_census_hosts, default: all}
      - variable: node_census_drain_max_nodes
        type: integer
        question_name: Most nodes to drain
        question_description: How many nodes this one run may drain. The limit for each partition holds too.
        min: 0
        max: 1000

  - name: daemon top
    description: What the scheduler's daemons are busy with
    playbook: playbooks/daemon_top.yml
    folder: daemon_top
    extra_vars: {}
    survey:
      - {<<: *hosts, variable: daemon_top_hosts, default: "{{ awx_head_nodes }}"}
      - variable: daemon_top_daemons
        type: text
        question_name: Daemons
        question_description: Such as schedd,collector. If it is blank, the scheduler's main daemon is watched.
      - variable: daemon_top_interval
        type: integer
        question_name: Seconds in a round
        question_description: How long each measurement takes.
        min: 1
        max: 3600
        default: 30
      - variable: daemon_top_count
        type: integer
        question_name: Rounds
        question_description: How many measurements are taken.
        min: 1
        max: 1000
        default: 4

  - name: pilot profile
    description: Where the core-hours of a pilot job went
    playbook: playbooks/pilot_profile.yml
    folder: pilot_profile
    extra_vars: {}
    survey:
      - variable: pilot_profile_host
        type: text
        question_name: Host
        question_description: The host of the inventory that has the session's files.
      - variable: pilot_profile_src
        type: text
        question_name: Session
        question_description: The session's folder or JSON dump on that host.
      - variable: pilot_profile_sandbox
        type: text
        question_name: Sandbox
        question_description: The session's sandbox, which is needed if the pilot was killed or is still going.
      - variable: pilot_profile_database_url
        type: password
        question_name: MongoDB URL
        question_description: Give this in place of files, for a session that lies in a database.
      - variable: pilot_profile_session_id
        type: text
        question_name: Session id
        question_description: Which of the database's sessions to read.

# What 1.x wrote and did not record. An upgrade takes it out, or the old questions would let anybody drain, and the old
# variables would bill and mail by settings that the site no longer has.
awx_written_by_1x:
  questions: [job_cost_pseudonymize, node_census_drain, node_census_drain_host, node_census_drain_max_nodes]
  variables:
    - job_cost_export_days
    - job_usage_departments
    - job_usage_mail
    - job_usage_rates
    - job_usage_recover_usd
    - job_usage_scheduler
    - job_usage_timezone
  credentials: []
  notifications: []

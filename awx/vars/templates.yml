---
# `survey` holds the questions, which are all optional.
awx_job_templates:
  - name: hpc.insight job cost
    playbook: playbooks/job_cost.yml
    extra_vars:
      job_cost_deliver_to: "{{ awx_place }}/reports/job_cost"
    survey: &job_cost_survey
      - {variable: job_cost_head_nodes, type: text, question_name: Head nodes to export from, default: "{{ awx_head_nodes }}"}
      - {variable: job_cost_stores_at, type: textarea, question_name: "Job stores to read, one on each line"}
      - {variable: job_cost_start, type: text, question_name: "Start, such as 2026-03-01"}
      - {variable: job_cost_end, type: text, question_name: "End, which is left out"}
      - {variable: job_cost_region, type: text, question_name: Cloud region (blank for the cheapest)}
      - {variable: job_cost_model, type: multiplechoice, question_name: Model, choices: [per_job, packed], default: per_job}
      - {variable: job_cost_discount, type: float, question_name: "Negotiated discount, such as 0.15", min: 0, max: 1, default: 0}

  # Its report can be passed on, and so may not lie beside one with real names.
  - name: hpc.insight job cost with pseudonyms
    playbook: playbooks/job_cost.yml
    extra_vars:
      job_cost_pseudonymize: true
      job_cost_deliver_to: "{{ awx_place }}/reports/job_cost_pseudonymized"
    survey: *job_cost_survey

  - name: hpc.insight job usage
    playbook: playbooks/job_usage.yml
    extra_vars:
      job_usage_timezone: "{{ awx_timezone }}"
      job_usage_scheduler: "{{ awx_scheduler }}"
      job_usage_departments: "{{ awx_departments }}"
      job_usage_deliver_to: "{{ awx_place }}/reports/job_usage"
    survey:
      - {variable: job_usage_head_nodes, type: text, question_name: Head nodes to export from, default: "{{ awx_head_nodes }}"}
      - {variable: job_usage_stores_at, type: textarea, question_name: "Job stores to read, one on each line"}
      - {variable: job_usage_month, type: text, question_name: "Month, such as 2026-03 or last"}
      - {variable: job_usage_start, type: text, question_name: "Or a start, such as 2026-01-01"}
      - {variable: job_usage_end, type: text, question_name: "And an end, which is left out"}
      - {variable: job_usage_rates, type: text, question_name: "Rates in USD, such as core_hour=0.02 gpu_hour=1"}
      - {variable: job_usage_recover_usd, type: float, question_name: The cost to recover in USD, min: 0, max: 1000000000}

  # The nodes' prices are a list, which a survey cannot ask for: give capacity_plan_node_groups as an extra variable.
  - name: hpc.insight capacity plan
    playbook: playbooks/capacity_plan.yml
    extra_vars:
      capacity_plan_deliver_to: "{{ awx_place }}/reports/capacity_plan"
    survey:
      - {variable: capacity_plan_head_nodes, type: text, question_name: Head nodes to export from, default: "{{ awx_head_nodes }}"}
      - {variable: capacity_plan_stores_at, type: textarea, question_name: "Job stores to read, one on each line"}
      - {variable: capacity_plan_start, type: text, question_name: "Start, such as 2026-01-01"}
      - {variable: capacity_plan_end, type: text, question_name: "End, which is left out"}
      - {variable: capacity_plan_region, type: text, question_name: Cloud region (blank for the cheapest)}
      - {variable: capacity_plan_policy, type: multiplechoice, question_name: Policy, choices: [easy, fcfs, fairshare], default: easy}
      - {variable: capacity_plan_max_wait_seconds, type: integer, question_name: Seconds within which 95% of jobs must start, min: 0, max: 31536000}
      - {variable: capacity_plan_years, type: integer, question_name: Years to compare, min: 1, max: 30, default: 5}

  - name: hpc.insight node census
    playbook: playbooks/node_census.yml
    extra_vars:
      node_census_deliver_to: "{{ awx_place }}/reports/node_census"
      node_census_keep_at: "{{ awx_place }}/census"
    survey:
      - {variable: node_census_hosts, type: text, question_name: Hosts, default: all}
      - variable: node_census_fail_on
        type: multiplechoice
        question_name: Fail on a finding of this severity
        choices: [never, critical, warning, info]
        default: never
      - {variable: node_census_expected, type: text, question_name: "A file of expected state, in the project"}
      - variable: node_census_drain
        type: multiplechoice
        question_name: Drain sick nodes in Slurm, and resume those that are well again
        choices: ["no", "yes"]
        default: "no"
      - variable: node_census_drain_host
        type: text
        question_name: The host that has scontrol
        default: "{{ awx_head_nodes.split(',') | first }}"
      - {variable: node_census_drain_max_nodes, type: integer, question_name: Drain at most, min: 0, max: 1000, default: 5}
      - {variable: node_census_region, type: text, question_name: AWS region, default: us-east-1}

  - name: hpc.insight daemon top
    playbook: playbooks/daemon_top.yml
    extra_vars:
      daemon_top_deliver_to: "{{ awx_place }}/reports/daemon_top"
    survey:
      - {variable: daemon_top_hosts, type: text, question_name: Hosts, default: "{{ awx_head_nodes }}"}
      - {variable: daemon_top_daemons, type: text, question_name: "Daemons, such as schedd,collector"}
      - {variable: daemon_top_interval, type: integer, question_name: Seconds in a round, min: 1, max: 3600, default: 30}
      - {variable: daemon_top_count, type: integer, question_name: Rounds, min: 1, max: 1000, default: 4}

  - name: hpc.insight pilot profile
    playbook: playbooks/pilot_profile.yml
    extra_vars:
      pilot_profile_deliver_to: "{{ awx_place }}/reports/pilot_profile"
    survey:
      - {variable: pilot_profile_host, type: text, question_name: The host that has the session}
      - {variable: pilot_profile_src, type: text, question_name: The session's folder or JSON dump}
      - {variable: pilot_profile_sandbox, type: text, question_name: "Its sandbox, if it was killed or is still going"}
      - {variable: pilot_profile_database_url, type: password, question_name: Or a MongoDB URL}
      - {variable: pilot_profile_session_id, type: text, question_name: The session's id}

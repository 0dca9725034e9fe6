---
# The steps of the workflow, each with a job template of its own. AWX fails a workflow only if nothing follows a failed
# step. So the one step that follows a failure is the census report, which then fails too, since hosts are missing.
awx_nightly:
  - name: nightly locate place
    description: Tells the census slices how to reach the host that keeps their files
    playbook: awx/locate_place.yml
    extra_vars:
      delivery_place: "{{ awx_place }}"
    on_success: [nightly census slices]

  - name: nightly census slices
    description: Gathers the nodes' facts, in several jobs at once
    playbook: playbooks/node_census.yml
    job_slice_count: "{{ awx_census_slices }}"
    extra_vars:
      node_census_stage: gather
      node_census_keep_at: "{{ awx_place }}/census"
    always: [nightly census report]

  - name: nightly census report
    description: Reports on the facts that the slices gathered, and fails on a critical finding
    playbook: playbooks/node_census.yml
    folder: nightly/node_census
    extra_vars:
      node_census_stage: report
      node_census_keep_at: "{{ awx_place }}/census"
      node_census_fail_on: critical
      delivery_keep_days: "{{ awx_nightly_keep_days }}"

  - name: nightly job cost
    description: Adds the latest jobs to the job store, and prices all of it
    playbook: playbooks/job_cost.yml
    folder: nightly/job_cost
    extra_vars:
      job_cost_head_nodes: "{{ awx_head_nodes }}"
      job_cost_keep_at: "{{ awx_place }}/jobs"
      delivery_keep_days: "{{ awx_nightly_keep_days }}"
    survey:
      - variable: job_cost_export_days
        type: integer
        question_name: Days to export
        question_description: Give 0 once, to fill the store with all the history that the scheduler has.
        min: 0
        max: 36500
        default: 7

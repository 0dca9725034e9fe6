---
- name: Start with no exports
  ansible.builtin.set_fact:
    job_cost_exports: []

- name: Fetch the job stores
  ansible.builtin.include_tasks: fetch_stores.yml
  when: job_cost_keep_at | length > 0 or _job_cost_stores_at | length > 0

- name: Export the history from the head nodes
  ansible.builtin.include_tasks: export.yml
  when: _job_cost_head_nodes | length > 0

- name: Refuse to go on with nothing to read
  ansible.builtin.fail:
    msg: >-
      {{ _job_cost_head_nodes | join(', ') ~ ' had no jobs in that period. Check job_cost_start and job_cost_end.'
         if _job_cost_head_nodes else
         'There is nothing to read. Set job_cost_src to your logs, or job_cost_head_nodes to hosts of the inventory.' }}
  when: not (_job_cost_src or job_cost_exports or _job_cost_stores_at or _job_cost_store or ansible_check_mode)

- name: Work out the cost
  hpc.insight.job_cost:
    src: "{{ _job_cost_src + job_cost_exports + _job_cost_other_stores }}"
    store: "{{ _job_cost_store }}"
    variable_prefix: job_cost_
  register: job_cost_result

- name: Publish the headline figures
  ansible.builtin.set_stats:
    aggregate: false
    data:
      job_cost:
        records: "{{ job_cost_result.records }}"
        usage: "{{ job_cost_result.usage }}"
        cost: "{{ job_cost_result.cost }}"
        plan: "{{ job_cost_result.plan }}"
        recommendation: "{{ job_cost_result.recommendation }}"

# One task, so that little follows the answer when there is nothing to hand over.
- name: Keep the job store and deliver the report
  ansible.builtin.include_tasks: hand_over.yml
  when: job_cost_keep_at | length > 0 or job_cost_deliver_to | length > 0

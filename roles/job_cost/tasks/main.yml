---
- name: Bring the job history to the controller
  ansible.builtin.include_role:
    name: hpc.insight.job_history
  vars:
    job_history_role: job_cost

- name: Report, and keep the job store even if that fails
  block:
    - name: Work out the cost
      hpc.insight.job_cost:
        variable_prefix: job_cost_
        fetched: "{{ job_history_fetched }}"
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

  always:
    - name: Hand over what was made
      ansible.builtin.include_role:
        name: hpc.insight.job_history
        tasks_from: hand_over
      vars:
        job_history_role: job_cost
        job_history_result: "{{ job_cost_result }}"
      when: job_history_plan.sends

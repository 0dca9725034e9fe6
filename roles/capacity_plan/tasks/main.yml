---
- name: Bring the job history to the controller
  ansible.builtin.include_role:
    name: hpc.insight.job_history
  vars:
    job_history_role: capacity_plan

- name: Report, and keep the job store even if that fails
  block:
    - name: Replay the history and compare the choices
      hpc.insight.capacity_plan:
        variable_prefix: capacity_plan_
        fetched: "{{ job_history_fetched }}"
      register: capacity_plan_result

    - name: Publish the headline figures
      ansible.builtin.set_stats:
        aggregate: false
        data:
          capacity_plan:
            logged: "{{ capacity_plan_result.logged }}"
            fitted: "{{ capacity_plan_result.fitted }}"
            choices: "{{ capacity_plan_result.choices }}"
            best: "{{ capacity_plan_result.best }}"

  always:
    - name: Hand over what was made
      ansible.builtin.include_role:
        name: hpc.insight.job_history
        tasks_from: hand_over
      vars:
        job_history_role: capacity_plan
        job_history_result: "{{ capacity_plan_result }}"
      when: job_history_plan.sends

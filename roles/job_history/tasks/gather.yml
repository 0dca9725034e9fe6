---
- name: Fetch the job stores and older records of bills
  ansible.builtin.import_tasks: copy.yml
  vars:
    job_history_copies: "{{ job_history_plan.copies }}"

- name: Work out what to export
  hpc.insight.job_history:
    role: "{{ job_history_role }}"
    step: export
  register: _job_history_step
  no_log: true # An export's environment may hold a token.

- name: Export the jobs of each head node
  ansible.builtin.include_tasks: export_host.yml
  loop: "{{ _job_history_step.exports }}"
  loop_control:
    loop_var: job_history_export
    label: "{{ job_history_export.host }}"
  when: not ansible_check_mode

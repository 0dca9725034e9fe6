---
- name: Work out what to hand over
  hpc.insight.job_history:
    role: "{{ job_history_role }}"
    step: hand_over
    made:
      files: "{{ job_history_result.files | default([]) }}"
      period: "{{ job_history_result.period.name | default('') }}"
  register: _job_history_step

- name: Keep the job store, and deliver the report
  ansible.builtin.import_tasks: copy.yml
  vars:
    job_history_copies: "{{ _job_history_step.copies }}"

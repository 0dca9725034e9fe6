---
- name: Work out what to hand over
  hpc.insight.job_history:
    role: "{{ job_history_role }}"
    step: hand_over
    period: "{{ job_history_result.period.name | default('') }}"
  register: _job_history_step

- name: Keep the job store
  ansible.builtin.import_tasks: copy.yml
  vars:
    job_history_copies: "{{ _job_history_step.copies }}"

- name: Deliver the report
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_folder: "{{ _job_history_step.delivery.folder }}"
    delivery_place: "{{ _job_history_step.delivery.place }}"
    delivery_mode: "{{ _job_history_step.delivery.mode }}"
    delivery_report:
      name: "{{ job_history_role }}"
      files: "{{ job_history_result.files }}"
      subfolder: "{{ _job_history_step.delivery.subfolder }}"
      url: "{{ _job_history_step.delivery.url }}"
      answer: "{{ job_history_result.answer | default(job_history_result.answers | default({}) | dict2items | map(attribute='value') | join(' ')) }}"
      covers: "{{ job_history_result.covers }}"
      failure: "{{ job_history_result.msg | default('') }}"
  when: _job_history_step.delivery is truthy and job_history_result.files | default([]) is truthy

---
- name: Keep the job store
  ansible.builtin.include_tasks: keep_store.yml
  when: _job_history_keep_at | length > 0

- name: Deliver the report
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_folder: "{{ _job_history_dest }}"
    delivery_place: "{{ _job_history_deliver_to ~ ('/' ~ job_history_subfolder if job_history_subfolder | default('') else '') }}"
    delivery_mode: "{{ _job_history_mode }}"
    delivery_include: "{{ job_history_report_files }}"
    delivery_report: "{{ job_history_prefix[:-1] }}"
    delivery_prune: true
  when: _job_history_deliver_to | length > 0

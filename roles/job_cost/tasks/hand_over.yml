---
- name: Keep the job store
  ansible.builtin.include_tasks: keep_store.yml
  when: job_cost_keep_at | length > 0

- name: Deliver the report
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_folder: "{{ job_cost_dest }}"
    delivery_place: "{{ job_cost_deliver_to }}"
    delivery_include: "{{ job_cost_result.files | map('basename') | map('replace', 'hourly-files', 'hourly-files/hourly-*.csv') | list }}"
    delivery_prune: true
  when: job_cost_deliver_to | length > 0

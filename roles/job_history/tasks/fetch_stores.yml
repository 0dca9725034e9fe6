---
- name: Fetch the job store, if there is one yet
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_direction: fetch
    delivery_folder: "{{ _job_history_store }}"
    delivery_place: "{{ _job_history_keep_at }}"
    delivery_mode: "{{ _job_history_mode }}"
    delivery_include: "{{ _job_history_store_files }}"
  when: _job_history_keep_at | length > 0

- name: Fetch the stores of other clusters
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_direction: fetch
    delivery_folder: "{{ job_history_other_store[0] }}"
    delivery_place: "{{ job_history_other_store[1] }}"
    delivery_mode: "{{ _job_history_mode }}"
    delivery_include: "{{ _job_history_store_files }}"
    delivery_prune: true
    delivery_required: true
  loop: "{{ _job_history_other_stores | zip(_job_history_stores_at) | list }}"
  loop_control:
    loop_var: job_history_other_store

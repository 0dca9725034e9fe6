---
- name: Send the job store
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_folder: "{{ _job_history_store }}"
    delivery_place: "{{ _job_history_keep_at }}"
    delivery_mode: "{{ _job_history_mode }}"
    delivery_include: "{{ _job_history_store_files }}"

- name: List the parts that newer ones have replaced
  hpc.insight.job_store_info:
    store: "{{ _job_history_store }}"
  register: _job_history_kept

# No other part is pruned: it may be one that another run has just added.
- name: Remove those where the store is kept
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_folder: "{{ _job_history_store }}"
    delivery_place: "{{ _job_history_keep_at }}"
    delivery_mode: "{{ _job_history_mode }}"
    delivery_include: "{{ ['store.json'] + _job_history_kept.replaced_parts }}"
    delivery_prune: true
  when: _job_history_kept.replaced_parts | length > 0

---
- name: Copy each folder
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_direction: "{{ job_history_copy.direction }}"
    delivery_folder: "{{ job_history_copy.folder }}"
    delivery_place: "{{ job_history_copy.place }}"
    delivery_include: "{{ job_history_copy.include }}"
    delivery_prune: "{{ job_history_copy.prune }}"
    delivery_required: "{{ job_history_copy.required }}"
    delivery_mode: "{{ job_history_copy.mode }}"
  loop: "{{ job_history_copies }}"
  loop_control:
    loop_var: job_history_copy
    label: "{{ job_history_copy.place }}"

---
- name: Copy the record of sent mail
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_direction: "{{ job_usage_direction }}"
    delivery_folder: "{{ job_usage_dest }}"
    delivery_place: "{{ _job_usage_mailed_at }}"
    delivery_mode: "{{ job_usage_mode }}"
    delivery_include: [mailed]

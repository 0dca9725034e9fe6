---
- name: Keep what was acknowledged, and what was drained
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_folder: "{{ node_census_dest }}"
    delivery_place: "{{ node_census_keep_at }}"
    delivery_mode: "{{ node_census_mode }}"
    delivery_include: [acknowledged.json, drains.json]

---
- name: Hand the slice over
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_folder: "{{ node_census_dest }}"
    delivery_place: "{{ node_census_keep_at | regex_replace('/$', '') }}/slices"
    delivery_mode: "{{ node_census_mode }}"
    delivery_include: [nodes, cluster-info]
  when: node_census_keep_at is truthy

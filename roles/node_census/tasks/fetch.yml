---
- name: Fetch the last census, if there is one yet
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_direction: fetch
    delivery_folder: "{{ node_census_dest }}"
    delivery_place: "{{ node_census_keep_at }}"
    delivery_mode: "{{ node_census_mode }}"
    delivery_include: "{{ _node_census_kept_files + (['slices'] if node_census_stage == 'report' else []) }}"

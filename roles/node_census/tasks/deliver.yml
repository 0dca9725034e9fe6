---
- name: Deliver the report
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_folder: "{{ node_census_result.files[0] | dirname }}"
    delivery_place: "{{ node_census_deliver_to | regex_replace('/$', '') ~ '/limited'
      if node_census_result.limited else node_census_deliver_to }}"
    delivery_report: node_census
    delivery_mode: "{{ node_census_mode }}"
    delivery_include: "{{ node_census_result.files | map('basename') | list }}"

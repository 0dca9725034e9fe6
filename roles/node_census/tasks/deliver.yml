---
- name: Deliver the report
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_folder: "{{ node_census_result.files[0] | dirname }}"
    delivery_place: "{{ node_census_deliver_to }}"
    delivery_mode: "{{ node_census_mode }}"
    delivery_report:
      name: node_census
      files: "{{ node_census_result.files }}"
      subfolder: "{{ 'limited' if node_census_result.limited else '' }}"
      url: "{{ node_census_report_url }}"
      answer: "{{ node_census_result.answer }}"
      failure: "{{ _node_census_drain_failure or node_census_result.msg | default('') }}"

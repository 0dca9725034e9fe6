---
- name: Drain the sick nodes, and resume those that are well again
  hpc.insight.census_drain:
    verdicts: "{{ node_census_result.verdicts }}"
    max_nodes: "{{ node_census_drain_max_nodes }}"
    max_share: "{{ omit if node_census_drain_max_share in ['', none] else node_census_drain_max_share }}"
    checks: "{{ node_census_drain_checks }}"
    scontrol: "{{ node_census_drain_scontrol }}"
  delegate_to: "{{ node_census_drain_host | default('localhost', true) }}"
  become: "{{ node_census_drain_become }}"
  timeout: 600
  register: node_census_drained
  # The report is delivered first, and says so.
  ignore_errors: true
  ignore_unreachable: true

- name: Keep the list of drains
  ansible.builtin.include_tasks: keep_memory.yml
  when: node_census_keep_at is truthy

- name: Deliver the report
  ansible.builtin.include_tasks:
    file: deliver.yml
    apply:
      run_once: true
  when: node_census_deliver_to is truthy

- name: Fail if the draining did
  ansible.builtin.fail:
    msg: "{{ _node_census_drain_failure }}"
  when: _node_census_drain_failure is truthy

---
- name: Gather each node's facts
  hpc.insight.node_facts:
    gather_subset: "{{ node_census_gather_subset }}"
    sysroot: "{{ node_census_sysroot }}"
    mount_timeout: "{{ node_census_mount_timeout }}"
    raw: "{{ node_census_raw }}"
  register: node_census_gathered
  # Such hosts are findings of the census.
  ignore_unreachable: true
  ignore_errors: true

- name: Save them on the controller
  hpc.insight.census_save:
    dest: "{{ node_census_dest }}"
    result: "{{ node_census_gathered }}"
    peer_group: "{{ node_census_peer_group }}"
    scheduler:
      cores: "{{ scheduler_cores | default(omit, true) }}"
      memory_bytes: "{{ scheduler_memory_bytes | default(omit, true) }}"
      gpus: "{{ scheduler_gpus | default(omit, true) }}"
      state: "{{ scheduler_state | default(omit, true) }}"

- name: Report, after the last batch of hosts
  ansible.builtin.import_tasks: report.yml
  run_once: true # noqa: run-once[task]
  when: ansible_play_hosts[-1] in ansible_play_batch

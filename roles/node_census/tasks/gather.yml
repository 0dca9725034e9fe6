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

- name: Note the hosts that dropped out of the play earlier
  hpc.insight.census_save:
    dest: "{{ node_census_dest }}"
    host: "{{ item }}"
    result: {unreachable: true, msg: It failed or was unreachable earlier in the play.}
  loop: "{{ ansible_play_hosts_all | difference(ansible_play_hosts) if _node_census_is_last_batch else [] }}"
  run_once: true # noqa: run-once[task]

---
- name: Gather each node's facts
  hpc.insight.node_facts:
    gather_subset: "{{ node_census_gather_subset }}"
    sysroot: "{{ node_census_sysroot }}"
    mount_timeout: "{{ node_census_mount_timeout }}"
    raw: "{{ node_census_raw }}"
    compare: "{{ node_census_compare }}"
    log_patterns: "{{ node_census_log_patterns }}"
    controller_time: "{{ now().timestamp() }}"
  timeout: "{{ node_census_timeout | int + node_census_mount_timeout | float | round(0, 'ceil') | int }}"
  register: node_census_gathered
  # Such hosts are findings of the census.
  ignore_unreachable: true
  ignore_errors: true

- name: Save them on the controller
  hpc.insight.census_save:
    dest: "{{ node_census_dest }}"
    mode: "{{ node_census_mode }}"
    # ansible-core 2.19 warns of a key inside timedout as soon as it is passed on.
    result: "{{ node_census_gathered | combine({'timedout': none}) }}"
    peer_group: "{{ node_census_peer_group }}"
    scheduler:
      type: "{{ scheduler_type | default(omit, true) }}"
      sockets: "{{ scheduler_sockets | default(omit, true) }}"
      cores_per_socket: "{{ scheduler_cores_per_socket | default(omit, true) }}"
      threads_per_core: "{{ scheduler_threads_per_core | default(omit, true) }}"
      gres: "{{ scheduler_gres | default(omit, true) }}"
      reason: "{{ scheduler_reason | default(omit, true) }}"
      cores: "{{ scheduler_cores | default(omit, true) }}"
      memory_bytes: "{{ scheduler_memory_bytes | default(omit, true) }}"
      gpus: "{{ scheduler_gpus if scheduler_gpus | default(none) not in [none, ''] else omit }}"
      state: "{{ scheduler_state | default(omit, true) }}"

- name: Note the hosts that dropped out of the play earlier
  hpc.insight.census_save:
    dest: "{{ node_census_dest }}"
    mode: "{{ node_census_mode }}"
    host: "{{ item }}"
    result: {unreachable: true, msg: It failed or was unreachable earlier in the play.}
  loop: "{{ ansible_play_hosts_all | difference(ansible_play_hosts) if _node_census_is_last_batch else [] }}"
  run_once: true # noqa: run-once[task]

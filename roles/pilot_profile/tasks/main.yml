---
- name: Profile the session
  hpc.insight.pilot_profile:
    src: "{{ pilot_profile_src | default(omit, true) }}"
    remote_src: "{{ pilot_profile_remote_src | default(pilot_profile_host | default('') | length > 0) }}"
    sandbox: "{{ pilot_profile_sandbox | default(omit, true) }}"
    database_url: "{{ pilot_profile_database_url | default(omit, true) }}"
    database_name: "{{ pilot_profile_database_name }}"
    session_id: "{{ pilot_profile_session_id | default(omit, true) }}"
    timeout: "{{ pilot_profile_timeout }}"
    pilot_cores: "{{ pilot_profile_pilot_cores | default(omit) }}"
    task_cores: "{{ pilot_profile_task_cores | default(omit) }}"
    encoding: "{{ pilot_profile_encoding | default(omit, true) }}"
    dest: "{{ pilot_profile_dest | default(omit, true) }}"
  delegate_to: "{{ pilot_profile_host | default(inventory_hostname, true) }}"
  run_once: true # noqa: run-once[task]
  register: pilot_profile_result

- name: Publish the headline figures
  ansible.builtin.set_stats:
    aggregate: false
    data:
      pilot_profile:
        session: "{{ pilot_profile_result.session.id }}"
        complete: "{{ pilot_profile_result.complete }}"
        elapsed_seconds: "{{ pilot_profile_result.elapsed_seconds }}"
        totals: "{{ pilot_profile_result.totals }}"
        utilization: "{{ pilot_profile_result.utilization }}"
        largest_loss: "{{ pilot_profile_result.largest_loss }}"
  run_once: true # noqa: run-once[task]

- name: Deliver the report
  ansible.builtin.include_role:
    name: hpc.insight.delivery
    apply:
      run_once: true
  run_once: true # noqa: run-once[task]
  vars:
    delivery_folder: "{{ pilot_profile_dest }}"
    delivery_place: "{{ pilot_profile_deliver_to }}"
    delivery_include: "{{ pilot_profile_result.files | map('basename') | list }}"
  when: pilot_profile_deliver_to | length > 0

---
- name: Profile the session
  hpc.insight.pilot_profile:
    remote_src: "{{ pilot_profile_remote_src | default(pilot_profile_host | default('') is truthy) }}"
    variable_prefix: pilot_profile_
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
        failed_core_seconds: "{{ pilot_profile_result.failed_core_seconds }}"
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
    delivery_mode: "{{ pilot_profile_mode }}"
    delivery_report:
      name: pilot_profile
      files: "{{ pilot_profile_result.files }}"
      url: "{{ pilot_profile_report_url }}"
      answer: "{{ pilot_profile_result.answer }}"
  when: pilot_profile_deliver_to is truthy and pilot_profile_result.files is truthy

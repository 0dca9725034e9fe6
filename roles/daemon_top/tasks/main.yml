---
- name: Watch the daemons and publish the figures
  block:
    - name: Watch the daemons
      hpc.insight.daemon_top:
        variable_prefix: daemon_top_
      register: daemon_top_result

  always:
    - name: Publish the headline figures
      ansible.builtin.set_stats:
        data:
          daemon_top: "{{ {inventory_hostname: daemon_top_result.summary} }}"
      when: daemon_top_result.summary is defined

    - name: Deliver the report
      ansible.builtin.include_role:
        name: hpc.insight.delivery
        apply:
          run_once: true
      run_once: true # noqa: run-once[task]
      vars:
        delivery_folder: "{{ daemon_top_dest }}"
        delivery_place: "{{ daemon_top_deliver_to }}"
        delivery_mode: "{{ daemon_top_mode }}"
        delivery_report:
          name: daemon_top
          files: "{{ daemon_top_result.files }}"
          url: "{{ daemon_top_report_url }}"
          answer: "{{ _daemon_top_results | selectattr('answer', 'defined') | map(attribute='answer') | unique | join(' ') }}"
          failure: "{{ _daemon_top_results | selectattr('msg', 'defined') | map(attribute='msg') | unique | join(' ') }}"
        _daemon_top_results: "{{ ansible_play_hosts_all | map('extract', hostvars) | selectattr('daemon_top_result', 'defined')
          | map(attribute='daemon_top_result') | list }}"
      when: daemon_top_deliver_to is truthy and daemon_top_result.files | default([]) is truthy

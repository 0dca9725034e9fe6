---
- name: Watch the daemons and publish the figures
  block:
    - name: Watch the daemons
      hpc.insight.daemon_top:
        scheduler: "{{ daemon_top_scheduler }}"
        daemons: "{{ daemon_top_daemons }}"
        pool: "{{ daemon_top_pool | default(omit) }}"
        name: "{{ daemon_top_name | default(omit) }}"
        attrs: "{{ daemon_top_attrs }}"
        direct: "{{ daemon_top_direct }}"
        samples: "{{ daemon_top_samples | default(omit) }}"
        interval: "{{ daemon_top_interval | default(omit) }}"
        count: "{{ daemon_top_count }}"
        timeout: "{{ daemon_top_timeout }}"
        sort: "{{ daemon_top_sort }}"
        columns: "{{ daemon_top_columns }}"
        rows: "{{ daemon_top_rows }}"
        width: "{{ daemon_top_width | default(omit) }}"
        redraw: "{{ daemon_top_redraw }}"
        max_duty_cycle: "{{ daemon_top_max_duty_cycle | default(omit) }}"
        max_rpc_load: "{{ daemon_top_max_rpc_load | default(omit) }}"
        dest: "{{ daemon_top_dest | default(omit, true) }}"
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
        delivery_include: "{{ daemon_top_result.files | map('basename') | list }}"
      when: daemon_top_deliver_to | length > 0 and daemon_top_result.files is defined

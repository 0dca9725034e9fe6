---
- name: Refuse to merge without the hosts to expect
  ansible.builtin.fail:
    msg: node_census_stage=report has no inventory, so it cannot tell a missing slice. Give it the whole inventory.
  when: node_census_stage == 'report' and not groups['all']

- name: Merge any slices, and retire the files of hosts that have left the inventory
  hpc.insight.census_save:
    dest: "{{ node_census_dest }}"
    mode: "{{ node_census_mode }}"
    merge: "{{ (node_census_slices or _node_census_kept_slices) if node_census_stage == 'report' else [] }}"
    retire_all_but: "{{ groups['all'] + ansible_play_hosts_all }}"
  register: node_census_saved

- name: Keep the census
  ansible.builtin.include_role:
    name: hpc.insight.delivery
  vars:
    delivery_folder: "{{ node_census_dest }}"
    delivery_place: "{{ node_census_keep_at }}"
    delivery_mode: "{{ node_census_mode }}"
    delivery_include: "{{ _node_census_kept_files }}"
    delivery_prune: true
  when: node_census_keep_at is truthy

- name: Report, and pass the report on even if a finding fails the play
  block:
    - name: Report the census
      hpc.insight.census_report:
        src: ["{{ node_census_saved.folder }}"]
        dest: "{{ node_census_dest }}"
        mode: "{{ node_census_mode }}"
        hosts: "{{ ansible_play_hosts_all }}"
        max_age: "{{ node_census_max_age if node_census_stage == 'report' else 0 }}"
        previous: "{{ node_census_previous }}"
        expected: "{{ node_census_expected }}"
        write_expected: "{{ node_census_write_expected }}"
        acknowledged: "{{ node_census_acknowledged }}"
        event_age: "{{ node_census_event_age }}"
        severity_of: "{{ node_census_severity_of }}"
        fail_on: "{{ node_census_fail_on }}"
        region: "{{ node_census_region }}"
        prices: "{{ node_census_prices }}"
      register: node_census_result
  always:
    - name: Publish the headline figures
      ansible.builtin.set_stats:
        aggregate: false
        data:
          node_census:
            totals: "{{ node_census_result.totals }}"
            severities: "{{ node_census_result.severities }}"
            price: "{{ node_census_result.price }}"
      when: node_census_result.totals is defined

    # One task for all, so that little is printed below the answer when none is asked for.
    - name: Drain, and deliver the report
      ansible.builtin.include_tasks:
        file: "{{ _node_census_step }}"
        apply:
          run_once: true
      loop: "{{ _node_census_last_steps | dict2items | selectattr('value') | map(attribute='key') | list }}"
      loop_control:
        loop_var: _node_census_step

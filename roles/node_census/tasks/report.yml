---
- name: Refuse to merge without the hosts to expect
  ansible.builtin.fail:
    msg: node_census_stage=report has no inventory, so it cannot tell a missing slice. Give it the whole inventory.
  when: node_census_stage == 'report' and not groups['all']

- name: Merge any slices, and retire the files of hosts that have left the inventory
  hpc.insight.census_save:
    dest: "{{ node_census_dest }}"
    merge: "{{ node_census_slices if node_census_stage == 'report' else [] }}"
    retire_all_but: "{{ groups['all'] + ansible_play_hosts_all }}"
  register: node_census_saved

- name: Report, and publish the figures even if a finding fails the play
  block:
    - name: Report the census
      hpc.insight.census_report:
        src: ["{{ node_census_saved.folder }}"]
        dest: "{{ node_census_dest }}"
        hosts: "{{ ansible_play_hosts_all }}"
        max_age: "{{ node_census_max_age if node_census_stage == 'report' else 0 }}"
        previous: "{{ node_census_previous }}"
        fail_on: "{{ node_census_fail_on }}"
        region: "{{ node_census_region }}"
        prices: "{{ node_census_prices }}"
      register: node_census_report
  always:
    - name: Publish the headline figures
      ansible.builtin.set_stats:
        aggregate: false
        data:
          node_census:
            totals: "{{ node_census_report.totals }}"
            severities: "{{ node_census_report.severities }}"
            price: "{{ node_census_report.price }}"
      when: node_census_report.totals is defined

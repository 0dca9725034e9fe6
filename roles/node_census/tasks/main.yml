---
- name: Gather and save
  ansible.builtin.import_tasks: gather.yml
  when: node_census_stage != 'report'

# Not imported: the condition would be tested again after a finding has failed the hosts.
- name: Report, after the last batch of hosts
  ansible.builtin.include_tasks:
    file: report.yml
    apply:
      run_once: true
  run_once: true # noqa: run-once[task]
  when: node_census_stage != 'gather' and node_census_is_last_batch

---
# Not imported: the conditions would be tested again for each task, also after a finding has failed the hosts.
- name: Fetch the last census, before the first batch of hosts
  ansible.builtin.include_tasks:
    file: fetch.yml
    apply:
      run_once: true
  run_once: true # noqa: run-once[task]
  when: node_census_keep_at is truthy and node_census_stage != 'gather' and _node_census_is_first_batch

- name: Gather and save
  ansible.builtin.import_tasks: gather.yml
  when: node_census_stage != 'report'

- name: Report, or hand the slice over, after the last batch of hosts
  ansible.builtin.include_tasks:
    file: "{{ 'hand_over.yml' if node_census_stage == 'gather' else 'report.yml' }}"
    apply:
      run_once: true
  run_once: true # noqa: run-once[task]
  when: _node_census_is_last_batch

# A host of an earlier batch can no longer fail, so the first of this batch does if none of its own has a finding.
- name: Fail the hosts that have a finding
  ansible.builtin.fail:
    msg: "{{ node_census_result.failing[inventory_hostname] | default('Other hosts have findings') }}. {{ node_census_result.msg }}"
  any_errors_fatal: true
  run_once: "{{ not _node_census_fails }}" # Or every host would print that it skips this.
  when:
    - _node_census_fails
    - inventory_hostname in node_census_result.failing
      or (inventory_hostname == ansible_play_batch[0] and ansible_play_batch | intersect(node_census_result.failing) is falsy)

---
_node_census_is_first_batch: "{{ ansible_play_hosts[0] in ansible_play_batch }}"
_node_census_is_last_batch: "{{ ansible_play_hosts[-1] in ansible_play_batch }}"
_node_census_kept_files: [nodes, cluster-info, previous, retired, acknowledged.json, drains.json]
_node_census_kept_slices: "{{ [node_census_dest ~ '/slices'] if node_census_keep_at else [] }}"
_node_census_fails: "{{ node_census_stage != 'gather' and _node_census_is_last_batch and node_census_result.failing is truthy }}"
_node_census_drains: "{{ node_census_drain | bool and node_census_result.verdicts is defined }}"
_node_census_drain_failure: "{{ 'Draining failed. ' ~ node_census_drained.msg
  if _node_census_drains and (node_census_drained is failed or node_census_drained is unreachable) else '' }}"
_node_census_last_steps:
  keep_memory.yml: "{{ node_census_keep_at is truthy
    and (node_census_expected or node_census_acknowledged) is truthy }}"
  deliver.yml: "{{ node_census_deliver_to is truthy and node_census_result.files is defined and not _node_census_drains }}"
  drain.yml: "{{ _node_census_drains }}"

---
node_census_is_last_batch: "{{ ansible_play_hosts[-1] in ansible_play_batch }}"

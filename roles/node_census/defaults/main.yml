---
node_census_dest: hpc-insight-output/node_census
node_census_deliver_to: ""
node_census_keep_at: ""
node_census_previous: []
node_census_fail_on: never
node_census_peer_group: ""
node_census_raw: false
node_census_gather_subset: [all]
node_census_mount_timeout: 5
node_census_sysroot: /
node_census_region: us-east-1
node_census_prices: ""
node_census_stage: all
node_census_slices: []
node_census_max_age: 43200

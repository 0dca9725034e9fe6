---
# Every other option of hpc.insight.capacity_plan is a variable too: see meta/argument_specs.yml.
capacity_plan_src: []
capacity_plan_dest: hpc-insight-output/capacity_plan
capacity_plan_deliver_to: ""
capacity_plan_mode: ""
capacity_plan_store: ""
capacity_plan_keep_at: ""
capacity_plan_stores_at: []
capacity_plan_work_dir: hpc-insight-output/capacity_plan_work
capacity_plan_head_nodes: []

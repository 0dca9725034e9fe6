---
# Every other option of hpc.insight.job_cost is a variable too: see meta/argument_specs.yml.
job_cost_src: []
job_cost_dest: hpc-insight-output/job_cost
job_cost_deliver_to: ""
job_cost_mode: ""
job_cost_store: ""
job_cost_keep_at: ""
job_cost_stores_at: []
job_cost_work_dir: hpc-insight-output/job_cost_work
job_cost_head_nodes: []

---
# Every other option of hpc.insight.job_usage is a variable too: see meta/argument_specs.yml.
job_usage_src: []
job_usage_dest: hpc-insight-output/job_usage
job_usage_deliver_to: ""
job_usage_mode: ""
job_usage_store: ""
job_usage_keep_at: ""
job_usage_stores_at: []
job_usage_work_dir: hpc-insight-output/job_usage_work
job_usage_head_nodes: []
job_usage_mailed_at: ""
job_usage_deliver_by_period: false

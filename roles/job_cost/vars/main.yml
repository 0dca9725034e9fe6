---
# A survey, or -e name=value, gives a list as one string, with an item on each line.
_job_cost_src: "{{ job_cost_src.splitlines() | select | list if job_cost_src is string else job_cost_src }}"
_job_cost_head_nodes: "{{ job_cost_head_nodes.replace(',', ' ').split() if job_cost_head_nodes is string else job_cost_head_nodes }}"
_job_cost_stores_at: "{{ job_cost_stores_at.splitlines() | select | list if job_cost_stores_at is string else job_cost_stores_at }}"

# Each place has a copy of its own, so that no store ever gets the runs of another.
_job_cost_copies: "{{ job_cost_work_dir }}/stores/"
_job_cost_store: "{{ job_cost_store or (_job_cost_copies ~ job_cost_keep_at | hash('sha256') if job_cost_keep_at else '') }}"
_job_cost_other_stores: "{{ [_job_cost_copies] | product(_job_cost_stores_at | map('hash', 'sha256')) | map('join') | list }}"
_job_cost_store_files: [store.json, runs/*.parquet, superseded/*.parquet]

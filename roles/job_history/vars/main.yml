---
# The variables of the including role. A blank answer to a survey may be none, and counts as not given.
_job_history_given_src: "{{ lookup('vars', job_history_prefix ~ 'src') or '' }}"
_job_history_given_head_nodes: "{{ lookup('vars', job_history_prefix ~ 'head_nodes') or '' }}"
_job_history_given_stores_at: "{{ lookup('vars', job_history_prefix ~ 'stores_at') or '' }}"
_job_history_given_store: "{{ lookup('vars', job_history_prefix ~ 'store') or '' }}"
_job_history_keep_at: "{{ lookup('vars', job_history_prefix ~ 'keep_at') or '' }}"
_job_history_work_dir: "{{ lookup('vars', job_history_prefix ~ 'work_dir') or 'hpc-insight-output/' ~ job_history_prefix ~ 'work' }}"
_job_history_dest: "{{ lookup('vars', job_history_prefix ~ 'dest') or 'hpc-insight-output/' ~ job_history_prefix[:-1] }}"
_job_history_deliver_to: "{{ lookup('vars', job_history_prefix ~ 'deliver_to') or '' }}"
_job_history_start: "{{ lookup('vars', job_history_prefix ~ 'start', default='') }}"
_job_history_end: "{{ lookup('vars', job_history_prefix ~ 'end', default='') }}"
_job_history_timezone: "{{ lookup('vars', job_history_prefix ~ 'timezone', default='') }}"
_job_history_export_days: "{{ lookup('vars', job_history_prefix ~ 'export_days', default=0) or 0 }}"
# ansible-core 2.16 would make decimal text of a number.
_job_history_mode: >-
  {{ '%04o' % lookup('vars', job_history_prefix ~ 'mode') if lookup('vars', job_history_prefix ~ 'mode') is integer
     else lookup('vars', job_history_prefix ~ 'mode') or '' }}

# A survey, or -e name=value, gives a list as one string, with an item on each line.
_job_history_src: >-
  {{ _job_history_given_src.splitlines() | select | list if _job_history_given_src is string else _job_history_given_src }}
_job_history_head_nodes: >-
  {{ _job_history_given_head_nodes.replace(',', ' ').split()
     if _job_history_given_head_nodes is string else _job_history_given_head_nodes }}
_job_history_stores_at: >-
  {{ _job_history_given_stores_at.splitlines() | select | list
     if _job_history_given_stores_at is string else _job_history_given_stores_at }}

# Each place has a copy of its own, so that no store ever gets the runs of another.
_job_history_copies: "{{ _job_history_work_dir }}/stores/"
_job_history_store: >-
  {{ _job_history_given_store or (_job_history_copies ~ _job_history_keep_at | hash('sha256') if _job_history_keep_at else '') }}
_job_history_other_stores: "{{ [_job_history_copies] | product(_job_history_stores_at | map('hash', 'sha256')) | map('join') | list }}"
_job_history_store_files: [store.json, runs/*.parquet, superseded/*.parquet]

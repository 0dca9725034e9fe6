---
daemon_top_scheduler: auto
daemon_top_daemons: []
daemon_top_attrs: []
daemon_top_direct: true
daemon_top_count: 1
daemon_top_timeout: 30
daemon_top_sort: interval_runtime
daemon_top_columns: default
daemon_top_rows: 10
daemon_top_redraw: true
daemon_top_dest: hpc-insight-output/daemon_top
daemon_top_deliver_to: ""

---
# Every other option of hpc.insight.daemon_top is a variable too: see meta/argument_specs.yml.
daemon_top_dest: hpc-insight-output/daemon_top
daemon_top_deliver_to: ""
daemon_top_report_url: ""
daemon_top_mode: ""

---
# Every other option of hpc.insight.pilot_profile is a variable too: see meta/argument_specs.yml.
pilot_profile_dest: hpc-insight-output/pilot_profile
pilot_profile_deliver_to: ""
pilot_profile_report_url: ""
pilot_profile_mode: ""

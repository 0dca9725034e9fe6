---
pilot_profile_database_name: sagapilot
pilot_profile_timeout: 10
pilot_profile_dest: hpc-insight-output/pilot_profile
pilot_profile_deliver_to: ""

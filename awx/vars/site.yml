---
# What differs from site to site. Override these with -e.
awx_organization: Default
awx_scm_url: "{{ undef(hint='Set awx_scm_url to the git URL of your clone of hpc.insight.') }}"
awx_image: "{{ undef(hint='Set awx_image to the image built from one of the execution-environment files.') }}"
awx_inventory: "{{ undef(hint='Set awx_inventory to the name of an inventory in AWX.') }}"
awx_place: "{{ undef(hint='Set awx_place to s3://bucket/prefix or host:/folder, for reports and history.') }}"
# A machine credential and, for S3, an Amazon Web Services one.
awx_credentials: []
# Hosts of the inventory, with commas between them.
awx_head_nodes: head
awx_census_slices: 4
awx_nightly_rule: DTSTART;TZID=UTC:20260101T020000 RRULE:FREQ=DAILY;INTERVAL=1
# For charges: the options of hpc.insight.job_usage with these names. The departments' files lie in your clone.
awx_timezone: UTC
awx_scheduler: auto
awx_departments: ""
awx_rates: ""
awx_recover_usd: ""
awx_tariffs: ""
awx_currency: ""
awx_allocations: ""
awx_issue: ""
awx_mail: ""
# A job counts once it has finished, so wait for as many days into the month as your longest time limit.
awx_monthly_rule: DTSTART;TZID=UTC:20260108T050000 RRULE:FREQ=MONTHLY;INTERVAL=1;BYMONTHDAY=8

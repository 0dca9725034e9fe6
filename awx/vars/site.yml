---
# What differs from site to site. Put your own values in a file, and pass it with -e @my-site.yml.
awx_scm_url: "{{ undef(hint='Set awx_scm_url to the git URL of your clone of hpc.insight.') }}"
awx_image: "{{ undef(hint='Set awx_image to the image built from one of the execution-environment files.') }}"
awx_inventory: "{{ undef(hint='Set awx_inventory to the name of an inventory in AWX.') }}"
awx_place: "{{ undef(hint='Set awx_place to s3://bucket/prefix or host:/folder, for reports and history.') }}"
# The address at which people open the folder `reports` of awx_place.
awx_report_url: ""

awx_organization: Default
# The start of every name in AWX. A second cluster in one organization needs its own, and its own awx_place.
awx_prefix: hpc.insight
# Set this once to give templates that exist another inventory or awx_place.
awx_move: false
# A branch, tag or commit. If it is blank, the project keeps the one that it has.
awx_scm_branch: ""

# The names of credentials and notification templates that AWX already has.
awx_credentials: [] # A machine credential and, for S3, an Amazon Web Services one.
awx_scm_credential: ""
awx_registry_credential: ""
awx_notifications: [] # These are told when a job or a workflow fails.
# For an S3 service other than AWS's.
awx_s3_endpoint_url: ""
awx_s3_region: ""

# Hosts of the inventory, with commas between them. Nodes are drained through the first.
awx_head_nodes: head
awx_census_slices: 4
# AWX stops a job that runs for longer.
awx_timeout_seconds: 14400
# Variables for every job, such as hpc_insight_node_groups, hpc_insight_rates or node_census_expected.
awx_variables: {}

# These are the options of the job reports with the same names. The departments' files lie in your clone.
awx_timezone: ""
awx_scheduler: auto
awx_departments: ""
# These are options of the monthly charges alone.
awx_rates: ""
awx_recover_usd: ""
awx_issue: ""
awx_mail: ""

awx_nightly_rule: DTSTART;TZID=UTC:20260101T020000 RRULE:FREQ=DAILY;INTERVAL=1
# The nightly reports are removed after this many days. If it is blank, they stay, as all other reports do.
awx_nightly_keep_days: 90
# A job that ends after its month was billed is billed in the next, so wait for as many days as most jobs take.
awx_monthly_rule: DTSTART;TZID=UTC:20260108T050000 RRULE:FREQ=MONTHLY;INTERVAL=1;BYMONTHDAY=8

---
delivery_direction: send
delivery_include: ["*"]
delivery_prune: false
delivery_required: false
delivery_report: {}
delivery_index_at: ""
delivery_keep_days: ""
delivery_mode: ""
delivery_host_vars: {}
delivery_profile: ""
delivery_region: ""
delivery_endpoint_url: ""

---
# The steps of the monthly workflow. Both read the job store that the nightly one fills.
awx_monthly:
  - name: hpc.insight monthly charges
    playbook: playbooks/job_usage.yml
    extra_vars:
      job_usage_stores_at: "{{ awx_place }}/jobs"
      job_usage_month: last
      job_usage_timezone: "{{ awx_timezone }}"
      job_usage_scheduler: "{{ awx_scheduler }}"
      job_usage_departments: "{{ awx_departments }}"
      job_usage_rates: "{{ awx_rates }}"
      job_usage_recover_usd: "{{ awx_recover_usd }}"
      job_usage_tariffs: "{{ awx_tariffs }}"
      job_usage_currency: "{{ awx_currency }}"
      job_usage_allocations: "{{ awx_allocations }}"
      job_usage_issue: "{{ awx_issue }}"
      job_usage_mail: "{{ awx_mail }}"
      job_usage_deliver_to: "{{ awx_place }}/reports/monthly/charges"
      job_usage_deliver_by_period: true
    then: [hpc.insight monthly trends]

  - name: hpc.insight monthly trends
    playbook: playbooks/job_usage.yml
    extra_vars:
      job_usage_stores_at: "{{ awx_place }}/jobs"
      job_usage_timezone: "{{ awx_timezone }}"
      job_usage_scheduler: "{{ awx_scheduler }}"
      job_usage_departments: "{{ awx_departments }}"
      job_usage_deliver_to: "{{ awx_place }}/reports/monthly/trends"

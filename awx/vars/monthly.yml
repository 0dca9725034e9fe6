---
# The steps of the monthly workflow. Both read the job store that the nightly one fills. Neither follows the other, so
# each runs whatever becomes of the other, and a failure of either fails the workflow.
awx_monthly:
  - name: monthly charges
    description: The charges of the last month, which are issued and mailed if the site has set that
    playbook: playbooks/job_usage.yml
    folder: monthly/charges
    extra_vars:
      job_usage_stores_at: "{{ awx_place }}/jobs"
      job_usage_month: last
      job_usage_rates: "{{ awx_rates }}"
      job_usage_recover_usd: "{{ awx_recover_usd }}"
      job_usage_issue: "{{ awx_issue }}"
      job_usage_mail: "{{ awx_mail }}"
      job_usage_deliver_by_period: true

  - name: monthly trends
    description: How the cluster's use has changed over all months of the job store
    playbook: playbooks/job_usage.yml
    folder: monthly/trends
    extra_vars:
      job_usage_stores_at: "{{ awx_place }}/jobs"

---
- name: Work out what the job history would cost in a cloud
  hosts: localhost
  gather_facts: false
  roles:
    - hpc.insight.job_cost

---
- name: Work out what the job history would cost on EC2
  hosts: localhost
  gather_facts: false
  roles:
    - hpc.insight.job_cost

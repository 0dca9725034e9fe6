---
- name: Make all job reports
  hosts: localhost
  gather_facts: false
  roles:
    - hpc.insight.site_report

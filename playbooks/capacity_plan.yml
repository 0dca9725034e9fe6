---
- name: Find out whether to move to a cloud, to burst or to buy
  hosts: localhost
  gather_facts: false
  roles:
    - hpc.insight.capacity_plan

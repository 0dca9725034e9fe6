---
# ansible-playbook hpc.insight.pilot_profile -e pilot_profile_src=rp.session.head.alice.0000
- name: Show where a pilot job's core-hours went
  hosts: localhost
  gather_facts: false
  roles:
    - hpc.insight.pilot_profile

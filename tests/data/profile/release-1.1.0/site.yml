- name: Deploy {{ env }}
  hosts: all
  gather_facts: false
  vars: {env: staging, kind: web}
  roles: ["{{ kind }}"]
  tasks:
    - {name: "check {{ env }}", raw: "true"}

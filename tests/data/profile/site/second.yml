- name: Free
  hosts: a,b,c
  gather_facts: false
  strategy: free
  tasks:
    - name: slow on {{ inventory_hostname }}
      raw: sleep {{ 0.8 if inventory_hostname == 'a' else 0 }}
    - name: include
      include_tasks: included.yml

- name: Pinned
  hosts: a,b,c
  gather_facts: false
  strategy: host_pinned
  tasks:
    - name: pinned
      raw: sleep 0.3

- name: Failures
  hosts: a,b,down
  gather_facts: false
  tasks:
    - name: reach or not
      raw: "true"
      ignore_unreachable: true
    - name: fail or not
      raw: test {{ inventory_hostname }} = a
    - name: go on
      debug: {msg: alone}
    - name: include a missing file
      include_tasks: missing.yml

- name: Awkward cases
  hosts: a,b
  gather_facts: false
  vars:
    secret: hunter2-{{ 6 * 7 }}
  roles: [outer]
  tasks:
    - name: straggle
      raw: sleep {{ 1.5 if inventory_hostname == 'b' else 0 }}
      notify: restart
    - name: loop over {{ 1 + 2 }}
      raw: sleep {{ item }}
      loop: [0.4, 0, 9]
      when: item != 9
    - name: loop over accounts
      debug: {msg: hello}
      loop: [{user: ann, password: in-a-mapping}]
    - name: retry
      raw: echo >> {{ scratch | quote }}/{{ inventory_hostname }}; wc -l < {{ scratch | quote }}/{{ inventory_hostname }}
      register: tries
      until: tries.stdout | int == 3
      retries: 5
      delay: 0
    - name: async
      command: sleep 1
      async: 60
      poll: 1
      when: inventory_hostname == 'a'
    - name: delegate
      raw: "true"
      delegate_to: c
    - name: once
      raw: "true"
      run_once: true
    - name: hide {{ secret }}
      raw: echo {{ item }}
      loop: ["{{ secret }}"]
      no_log: true
    - name: hide by template
      raw: echo {{ item }}
      loop: ["{{ secret }}"]
      no_log: "{{ 1 == 1 }}"
    - name: ignore
      raw: "false"
      ignore_errors: true
    - block:
        - name: fall
          raw: "false"
      rescue:
        - name: rescue
          debug: {msg: rescued}
    - name: "</script><img src=x onerror=alert(1)> \e[31m"
      debug: {msg: hello}
    - name: never
      meta: end_host
      when: false
    - debug: {msg: no name}
  handlers:
    - name: restart
      raw: sleep 0.2

- name: Batches
  hosts: a,b,c
  gather_facts: false
  serial: 1
  tasks:
    - name: in batches
      raw: sleep 0.1
    - name: include twice
      include_tasks: included.yml
      loop: [1, 2]

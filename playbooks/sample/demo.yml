---
- name: Show what hpc.insight does
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    demo_dest: hpc-insight-output/demo
    demo_history: "{{ demo_dest | expanduser | realpath }}/synthetic-sacct.txt"
  tasks:
    - name: Take a census of this machine
      ansible.builtin.import_role:
        name: hpc.insight.node_census
      vars:
        node_census_dest: "{{ demo_dest }}/node_census"

    - name: Make a synthetic month of jobs
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ playbook_dir }}/make_history.py", "{{ demo_history }}"]
        creates: "{{ demo_history }}"

    - name: Cost the synthetic month
      ansible.builtin.import_role:
        name: hpc.insight.job_cost
      vars:
        job_cost_src: ["{{ demo_history }}"]
        job_cost_dest: "{{ demo_dest }}/job_cost"
        job_cost_start: "2026-03-01"
        job_cost_end: "2026-04-01"
      when: demo_history is exists

---
# A new part is one task in the block. The demo ends with the answer of each page that a task lists in its `files`.
- name: Show what hpc.insight does
  "hosts": localhost # The quotes keep AWX from listing this file beside the playbook that imports it.
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    demo_dest: hpc-insight-output/demo
    demo_inputs: "{{ demo_dest | expanduser | realpath }}/synthetic"
    demo_profile_dest: "{{ demo_dest }}/profile" # The callbacks beside this file read it.
  tasks:
    - name: Take a census of this machine, if it allows one
      block:
        - name: Take a census of this machine
          ansible.builtin.import_role:
            name: hpc.insight.node_census
          vars:
            node_census_dest: "{{ demo_dest }}/node_census"
      rescue:
        - name: Go on without it
          ansible.builtin.debug:
            msg: The rest of the demo needs no census of this machine.

    - name: Make a synthetic cluster, with a year of jobs
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -B, "{{ playbook_dir }}/synthetic", "{{ demo_inputs }}"]
        creates: "{{ demo_inputs }}"

    - name: Report on the synthetic cluster
      when: demo_inputs is exists # In check mode it may not.
      block:
        - name: Find the synthetic cluster's faulty nodes
          hpc.insight.census_report:
            src: "{{ demo_inputs }}/fleet"
            dest: "{{ demo_dest }}/synthetic_fleet"

        - name: See what the synthetic scheduler is busy with
          hpc.insight.daemon_top:
            samples: ["{{ demo_inputs }}/sdiag.1.txt", "{{ demo_inputs }}/sdiag.2.txt"]
            dest: "{{ demo_dest }}/daemon_top"

        - name: Profile a synthetic pilot job
          hpc.insight.pilot_profile:
            src: "{{ demo_inputs }}/rp.session.synthetic"
            dest: "{{ demo_dest }}/pilot_profile"

        # The prices of the nodes, of power and of staff are synthetic too.
        - name: Charge the synthetic year, price it on EC2, and decide whether to move, burst or buy
          ansible.builtin.import_role:
            name: hpc.insight.site_report
          vars:
            hpc_insight_dest: "{{ demo_dest }}"
            hpc_insight_src: ["{{ demo_inputs }}/sacct.txt"]
            hpc_insight_start: "2025-01-01"
            hpc_insight_end: "2026-01-01"
            hpc_insight_slurm_conf: "{{ demo_inputs }}/slurm.conf"
            hpc_insight_census: "{{ demo_inputs }}/fleet"
            hpc_insight_departments: ["{{ demo_inputs }}/departments.csv"]
            hpc_insight_rates: {core_hour: 0.02, gpu_hour: 1}
            hpc_insight_workloads: [{cpu_model: EPYC 7543}]
            hpc_insight_node_groups:
              - {name: cpu, nodes: 18, cores: 128, memory_gib: 1024, queues: [compute, himem], cpu_model: EPYC 9655, usd: 34000, watts: 900}
              - {name: gpu, nodes: 8, cores: 32, memory_gib: 256, gpus: 4, queues: [gpu, visual], usd: 90000, watts: 1800}
            hpc_insight_site: {pue: 1.4, usd_per_kwh: 0.15, usd_per_year: 150000}
            hpc_insight_storage_tb: 100
            hpc_insight_fixed_usd_per_month: 5000

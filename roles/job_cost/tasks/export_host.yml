---
- name: Export the jobs of {{ job_cost_head_node }}
  delegate_to: "{{ job_cost_head_node }}"
  vars:
    _job_cost_host: "{{ hostvars[job_cost_head_node] }}"
    _job_cost_folder: "{{ job_cost_work_dir | expanduser | realpath }}/exports/{{ job_cost_head_node | replace('/', '_') }}"
    _job_cost_export_days: "{{ job_cost_export_days | default(0) }}"
    _job_cost_recent: "{{ (now().timestamp() - _job_cost_export_days | float * 86400) | int }}"
    # After nights without an export, it resumes a day before the store's last run.
    _job_cost_resume: "{{ _job_cost_stored.last_end - 86400 if _job_cost_stored.last_end | default(0, true) else _job_cost_recent }}"
    _job_cost_export_start: "{{ [_job_cost_recent | int, _job_cost_resume | int] | min if _job_cost_export_days | float else '' }}"
    # With become, fetch would pass the whole file through Ansible's JSON. Only a variable outranks the inventory's.
    ansible_become: false
  block:
    - name: Make a private folder on the head node
      ansible.builtin.tempfile:
        state: directory
        prefix: job-export-
      register: _job_cost_remote
      changed_when: false

    - name: Export the jobs
      hpc.insight.job_export:
        dest: "{{ _job_cost_remote.path }}"
        scheduler: "{{ _job_cost_host.job_cost_scheduler | default(job_cost_scheduler) | default('auto') }}"
        start: "{{ job_cost_start | default(_job_cost_export_start, true) | string or omit }}"
        end: "{{ job_cost_end | default(omit, true) }}"
        timezone: "{{ job_cost_timezone | default(omit, true) }}"
        window_days: "{{ _job_cost_host.job_cost_export_window_days | default(job_cost_export_window_days) | default(omit) }}"
        log_dir: "{{ _job_cost_host.job_cost_export_log_dir | default(job_cost_export_log_dir) | default(omit, true) }}"
        timeout: "{{ _job_cost_host.job_cost_export_timeout | default(job_cost_export_timeout) | default(omit) }}"
      environment: "{{ _job_cost_host.job_cost_export_environment | default(job_cost_export_environment) | default({}) }}"
      vars:
        ansible_become: >-
          {{ _job_cost_host.job_cost_export_become | default(job_cost_export_become) | default(false) | bool
             or _job_cost_host.ansible_become | default(false) | bool }}
        ansible_become_user: root
      register: _job_cost_export
      changed_when: false # The folder is removed below.

    - name: Fetch the export
      ansible.builtin.fetch:
        src: "{{ job_cost_exported_file }}"
        dest: "{{ _job_cost_folder }}/{{ job_cost_exported_file | basename }}"
        flat: true
      loop: "{{ _job_cost_export.files }}"
      loop_control:
        loop_var: job_cost_exported_file

    - name: Note the fetched files
      ansible.builtin.set_fact:
        job_cost_exports: "{{ job_cost_exports + [_job_cost_fetched] }}"
      vars:
        _job_cost_fetched:
          path: "{{ _job_cost_folder }}/{{ job_cost_exported_file | basename }}"
          timezone: "{{ _job_cost_export.timezone or job_cost_timezone | default('UTC', true) }}"
          cluster: "{{ job_cost_head_node }}"
      loop: "{{ _job_cost_export.files }}"
      loop_control:
        loop_var: job_cost_exported_file

  always:
    - name: Remove the folder from the head node
      ansible.builtin.file:
        path: "{{ _job_cost_remote.path }}"
        state: absent
      when: _job_cost_remote.path is defined
      changed_when: false

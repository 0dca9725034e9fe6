---
- name: Export the jobs of {{ job_history_head_node }}
  delegate_to: "{{ job_history_head_node }}"
  vars:
    _job_history_host: "{{ hostvars[job_history_head_node] }}"
    # A head node's own variables win over the role's.
    _job_history_scheduler: >-
      {{ _job_history_host[job_history_prefix ~ 'scheduler']
         | default(lookup('vars', job_history_prefix ~ 'scheduler', default='auto')) }}
    _job_history_window_days: >-
      {{ _job_history_host[job_history_prefix ~ 'export_window_days']
         | default(lookup('vars', job_history_prefix ~ 'export_window_days', default='')) }}
    _job_history_log_dir: >-
      {{ _job_history_host[job_history_prefix ~ 'export_log_dir']
         | default(lookup('vars', job_history_prefix ~ 'export_log_dir', default='')) }}
    _job_history_timeout: >-
      {{ _job_history_host[job_history_prefix ~ 'export_timeout']
         | default(lookup('vars', job_history_prefix ~ 'export_timeout', default='')) }}
    _job_history_environment: >-
      {{ _job_history_host[job_history_prefix ~ 'export_environment']
         | default(lookup('vars', job_history_prefix ~ 'export_environment', default={})) }}
    _job_history_become: >-
      {{ _job_history_host[job_history_prefix ~ 'export_become']
         | default(lookup('vars', job_history_prefix ~ 'export_become', default=false)) }}
    _job_history_folder: "{{ _job_history_work_dir | expanduser | realpath }}/exports/{{ job_history_head_node | replace('/', '_') }}"
    _job_history_recent: "{{ (now().timestamp() - _job_history_export_days | float * 86400) | int }}"
    # After nights without an export, it resumes a day before the store's last run.
    _job_history_resume: "{{ _job_history_stored.last_end - 86400 if _job_history_stored.last_end | default(0, true) else _job_history_recent }}"
    _job_history_export_start: "{{ [_job_history_recent | int, _job_history_resume | int] | min if _job_history_export_days | float else '' }}"
    # Only the export itself may need root. Only a variable outranks the inventory's.
    ansible_become: false
  block:
    - name: Make a private folder on the head node
      ansible.builtin.tempfile:
        state: directory
        prefix: job-export-
      register: _job_history_remote
      changed_when: false

    - name: Export the jobs
      hpc.insight.job_export:
        dest: "{{ _job_history_remote.path }}"
        scheduler: "{{ _job_history_scheduler | default(omit, true) }}"
        start: "{{ _job_history_start | default(_job_history_export_start, true) | string or omit }}"
        end: "{{ _job_history_end | default(omit, true) }}"
        timezone: "{{ _job_history_timezone | default(omit, true) }}"
        window_days: "{{ _job_history_window_days | default(omit, true) }}"
        log_dir: "{{ _job_history_log_dir | default(omit, true) }}"
        timeout: "{{ _job_history_timeout | default(omit, true) }}"
      environment: "{{ _job_history_environment }}"
      vars:
        ansible_become: "{{ _job_history_become | bool or _job_history_host.ansible_become | default(false) | bool }}"
        ansible_become_user: root
      register: _job_history_export
      changed_when: false # The folder is removed below.

    - name: Fetch the export
      hpc.insight.sync_folder:
        direction: fetch
        place: "{{ _job_history_remote.path }}"
        folder: "{{ _job_history_folder }}"
        mode: "{{ _job_history_mode }}"

    - name: Note the fetched files
      ansible.builtin.set_fact:
        job_history_exports: "{{ job_history_exports + [_job_history_fetched] }}"
      vars:
        _job_history_fetched:
          path: "{{ _job_history_folder }}/{{ job_history_exported_file | basename }}"
          timezone: "{{ _job_history_export.timezone or _job_history_timezone | default('UTC', true) }}"
          cluster: "{{ job_history_head_node }}"
      loop: "{{ _job_history_export.files }}"
      loop_control:
        loop_var: job_history_exported_file

  always:
    - name: Remove the folder from the head node
      ansible.builtin.file:
        path: "{{ _job_history_remote.path }}"
        state: absent
      when: _job_history_remote.path is defined
      changed_when: false

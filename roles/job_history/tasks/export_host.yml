---
- name: Export the jobs of {{ job_history_export.host }}
  delegate_to: "{{ job_history_export.host }}"
  vars:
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
        scheduler: "{{ job_history_export.scheduler | default(omit, true) }}"
        start: "{{ job_history_export.start | default(omit, true) }}"
        end: "{{ job_history_export.end | default(omit, true) }}"
        timezone: "{{ job_history_export.timezone | default(omit, true) }}"
        window_days: "{{ job_history_export.window_days | default(omit, true) }}"
        log_dir: "{{ job_history_export.log_dir | default(omit, true) }}"
        timeout: "{{ job_history_export.timeout | default(omit, true) }}"
        slurm_conf: "{{ job_history_export.slurm_conf | default(omit, true) }}"
      environment: "{{ job_history_export.environment }}"
      vars:
        ansible_become: "{{ job_history_export.become or hostvars[job_history_export.host].ansible_become | default(false) | bool }}"
        ansible_become_user: root
      register: _job_history_exported
      changed_when: false # The folder is removed below.

    - name: Fetch the export
      hpc.insight.sync_folder:
        direction: fetch
        place: "{{ _job_history_remote.path }}"
        folder: "{{ job_history_export.folder }}"
        mode: "{{ job_history_export.mode }}"

    - name: Note the fetched files
      ansible.builtin.set_fact:
        job_history_fetched: "{{ job_history_fetched | combine({'exports': [_job_history_files]}, list_merge='append') }}"
      vars:
        _job_history_files:
          host: "{{ job_history_export.host }}"
          folder: "{{ job_history_export.folder }}"
          files: "{{ _job_history_exported.files }}"
          slurm_conf: "{{ _job_history_exported.slurm_conf }}"
          timezone: "{{ _job_history_exported.timezone }}"

  always:
    - name: Remove the folder from the head node
      ansible.builtin.file:
        path: "{{ _job_history_remote.path }}"
        state: absent
      when: _job_history_remote.path is defined
      changed_when: false

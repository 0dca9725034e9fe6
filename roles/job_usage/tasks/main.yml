---
- name: Bring the job history to the controller
  ansible.builtin.include_role:
    name: hpc.insight.job_history
  vars:
    job_history_prefix: job_usage_

- name: Charge the jobs, with the record of sent mail at hand
  vars:
    # The record holds real names, and a report with pseudonyms mails nothing.
    _job_usage_mails: "{{ job_usage_mail | default({}) is truthy and not job_usage_pseudonymize | default(false, true) | bool }}"
    _job_usage_mailed_at: "{{ job_usage_mailed_at or job_usage_deliver_to if _job_usage_mails else '' }}"
  block:
    - name: Fetch the record of sent mail
      ansible.builtin.include_tasks: copy_mail_record.yml
      vars:
        job_usage_direction: fetch
      when: _job_usage_mailed_at is truthy

    - name: Work out the charges
      hpc.insight.job_usage:
        src: "{{ job_history_src }}"
        store: "{{ job_history_store }}"
        variable_prefix: job_usage_
      register: job_usage_result

  always:
    - name: Keep the record of sent mail, also if only some went out
      ansible.builtin.include_tasks: copy_mail_record.yml
      vars:
        job_usage_direction: send
      when: _job_usage_mailed_at is truthy

- name: Publish the headline figures
  ansible.builtin.set_stats:
    aggregate: false
    data:
      job_usage:
        period: "{{ job_usage_result.period }}"
        records: "{{ job_usage_result.records }}"
        usage: "{{ job_usage_result.usage }}"
        # One expression, since ansible-core 2.16 would make text of a number that stands alone.
        charges: "{{ job_usage_result.charges | dict2items | selectattr('key', 'in', ['total', 'rates', 'department']) | items2dict }}"
        suspect_nodes: "{{ job_usage_result.suspect_nodes }}"
        mail: "{{ job_usage_result.mail }}"

- name: Keep the job store and deliver the report
  ansible.builtin.include_role:
    name: hpc.insight.job_history
    tasks_from: hand_over
  vars:
    job_history_prefix: job_usage_
    job_history_subfolder: "{{ job_usage_result.period.name if job_usage_deliver_by_period | default(false, true) | bool else '' }}"
    job_history_report_files: "{{ job_usage_result.files | map('basename') | list }}"
  when: job_usage_keep_at is truthy or job_usage_deliver_to is truthy

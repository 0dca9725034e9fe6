---
- name: Copy the folder
  vars:
    _delivery_host: "{{ 'localhost' if delivery_place is match('s3://') else delivery_place.partition(':')[0] }}"
    # ansible-core 2.16 would make decimal text of a number.
    _delivery_mode: "{{ '%04o' % delivery_mode if delivery_mode is integer else delivery_mode }}"
  block:
    - name: Check the destination
      ansible.builtin.assert:
        that: delivery_place is match('.+:.') and (_delivery_host in hostvars or delivery_place is match(_delivery_by_address))
        fail_msg: "{{ delivery_place }} is not a destination. Give s3://bucket/prefix, or host:/folder."
        quiet: true
      vars:
        _delivery_by_address: '(?!s3:)\w[\w.-]*:(?!//)'

    # The inventory of one slice of a job lacks the hosts of the other slices.
    - name: Add the destination's host to the inventory
      ansible.builtin.add_host:
        name: "{{ _delivery_host }}"
        ansible_host: "{{ delivery_host_vars.ansible_host | default(omit) }}"
        ansible_port: "{{ delivery_host_vars.ansible_port | default(omit) }}"
        ansible_user: "{{ delivery_host_vars.ansible_user | default(omit) }}"
        ansible_connection: "{{ delivery_host_vars.ansible_connection | default(omit) }}"
        ansible_python_interpreter: "{{ delivery_host_vars.ansible_python_interpreter | default(omit) }}"
        ansible_ssh_common_args: "{{ delivery_host_vars.ansible_ssh_common_args | default(omit) }}"
      changed_when: false
      when: delivery_host_vars is truthy and _delivery_host not in hostvars

    - name: Copy the files that differ
      hpc.insight.sync_folder:
        folder: "{{ delivery_folder }}"
        place: "{{ delivery_place if delivery_place is match('s3://') else delivery_place.partition(':')[2] }}"
        direction: "{{ delivery_direction }}"
        include: "{{ delivery_include }}"
        prune: "{{ delivery_prune }}"
        required: "{{ delivery_required }}"
        mode: "{{ _delivery_mode }}"
        profile: "{{ delivery_profile }}"
        region: "{{ delivery_region }}"
        endpoint_url: "{{ delivery_endpoint_url }}"
      delegate_to: "{{ _delivery_host }}"
      vars:
        ansible_become: false # Only a variable outranks the inventory's.
      register: delivery_result
      when: delivery_report is falsy

    - name: Deliver the report
      hpc.insight.deliver_report:
        report: "{{ delivery_report.name }}"
        folder: "{{ delivery_folder }}"
        files: "{{ delivery_report.files }}"
        place: "{{ delivery_place }}"
        subfolder: "{{ delivery_report.subfolder | default('') }}"
        url: "{{ delivery_report.url }}"
        answer: "{{ delivery_report.answer }}"
        covers: "{{ delivery_report.covers | default('') }}"
        failure: "{{ delivery_report.failure | default('') }}"
        index_at: "{{ delivery_index_at }}"
        keep_days: "{{ delivery_keep_days }}"
        mode: "{{ _delivery_mode }}"
        profile: "{{ delivery_profile }}"
        region: "{{ delivery_region }}"
        endpoint_url: "{{ delivery_endpoint_url }}"
      delegate_to: "{{ _delivery_host }}"
      vars:
        ansible_become: false
      when: delivery_report is truthy

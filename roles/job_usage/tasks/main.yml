---
- name: Bring the job history to the controller
  ansible.builtin.include_role:
    name: hpc.insight.job_history
  vars:
    job_history_role: job_usage

- name: Report, and keep the job store even if that fails
  block:
    - name: Work out the charges
      hpc.insight.job_usage:
        variable_prefix: job_usage_
        fetched: "{{ job_history_fetched }}"
      # The work is done on the controller. Only the ledger's copy goes to this host, as each statement is sent.
      delegate_to: "{{ job_history_plan.ledger_host | default(inventory_hostname, true) }}"
      vars:
        ansible_become: false # Only a variable outranks the inventory's.
      register: job_usage_result

    - name: Publish the headline figures
      ansible.builtin.set_stats:
        aggregate: false
        data:
          job_usage:
            period: "{{ job_usage_result.period }}"
            records: "{{ job_usage_result.records }}"
            usage: "{{ job_usage_result.usage }}"
            # One expression, since ansible-core 2.16 would make text of a number that stands alone.
            charges: "{{ job_usage_result.charges | dict2items | selectattr('key', 'in', ['total', 'billed', 'rates', 'department']) | items2dict }}"
            suspect_nodes: "{{ job_usage_result.suspect_nodes }}"
            mail: "{{ job_usage_result.mail }}"

  always:
    - name: Hand over what was made
      ansible.builtin.include_role:
        name: hpc.insight.job_history
        tasks_from: hand_over
      vars:
        job_history_role: job_usage
        job_history_result: "{{ job_usage_result }}"
      when: job_history_plan.sends

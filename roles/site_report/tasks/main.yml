---
- name: Bring the job history to the controller
  ansible.builtin.include_role:
    name: hpc.insight.job_history
  vars:
    job_history_role: site_report

- name: Report, and keep the job store even if that fails
  block:
    - name: Make the reports
      hpc.insight.site_report:
        variable_prefix: site_report_
        fetched: "{{ job_history_fetched }}"
      # The work is done on the controller. Only the ledger's copy goes to this host, as each statement is sent.
      delegate_to: "{{ job_history_plan.ledger_host | default(inventory_hostname, true) }}"
      vars:
        ansible_become: false # Only a variable outranks the inventory's.
      register: site_report_result
      # A failed task prints its whole result, which would bury the answers. The last task fails in its place.
      failed_when: site_report_result is failed and site_report_result.answers is not defined

    - name: Publish the answers
      ansible.builtin.set_stats:
        aggregate: false
        data:
          site_report: "{{ site_report_result.answers }}"

  always:
    - name: Hand over what was made
      ansible.builtin.include_role:
        name: hpc.insight.job_history
        tasks_from: hand_over
      vars:
        job_history_role: site_report
        job_history_result: "{{ site_report_result }}"
      when: job_history_plan.sends

- name: Fail if a report could not be made
  ansible.builtin.fail:
    msg: "{{ site_report_result.msg }}"
  when: site_report_result.msg is defined

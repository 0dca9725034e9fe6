---
- name: Check the settings
  hpc.insight.job_history:
    role: "{{ job_history_role }}"
    step: fetch
  register: job_history_plan

- name: Note where the job stores lie
  ansible.builtin.set_fact:
    job_history_fetched: "{{ job_history_plan.fetched }}"

- name: Fetch the job stores and export the history
  ansible.builtin.include_tasks: gather.yml
  when: job_history_plan.copies is truthy or job_history_plan.exports is truthy

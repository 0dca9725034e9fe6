---
- name: Check the settings
  ansible.builtin.assert:
    that: item.holds
    fail_msg: "{{ item.cure }}"
    quiet: true
  loop:
    - holds: "{{ awx_place is match('(s3://[^/]|(?!s3:)[^:/]+:.)') and awx_place is not match('(localhost|127[.\\d]+):|.*/$') }}"
      cure: >-
        Set awx_place to s3://bucket/prefix or host:/folder, with no slash at the end. The host may not be localhost,
        which is the job's own container and is thrown away.
    - holds: "{{ awx_variables | select('match', '(hpc_insight|job_usage|site_report)_(mail|issue)$|node_census_drain$') | list is falsy }}"
      cure: >-
        awx_variables are for every template, so they may not mail, issue or drain. Set awx_mail or awx_issue, and
        launch the template for draining.
  loop_control:
    label: ""

- name: Look up what the settings name
  ansible.builtin.import_tasks: look_up.yml

- name: Register the execution environment
  awx.awx.execution_environment:
    name: &image_name "{{ awx_prefix }} ({{ awx_organization }})" # These names are shared by all organizations.
    organization: "{{ awx_organization }}"
    image: "{{ awx_image }}"
    credential: "{{ _awx_found.credentials[awx_registry_credential].id if awx_registry_credential else omit }}"

- name: Add the project, and bring it up to date
  awx.awx.project:
    name: "{{ awx_prefix }}"
    description: Shows where a compute cluster's time and money go
    organization: "{{ awx_organization }}"
    scm_type: git
    scm_url: "{{ awx_scm_url }}"
    scm_branch: "{{ awx_scm_branch | default(omit, true) }}"
    credential: "{{ _awx_found.credentials[awx_scm_credential].id if awx_scm_credential else omit }}"
    default_environment: *image_name
    update_project: true

- name: Add the job templates
  ansible.builtin.include_tasks: template.yml
  loop: "{{ awx_job_templates + awx_nightly + awx_monthly }}"
  loop_control:
    loop_var: awx_template
    label: "{{ awx_template.name }}"

- name: Add the workflows
  ansible.builtin.include_tasks: workflow.yml
  loop:
    - name: "{{ awx_prefix }} nightly"
      description: Takes a census, and adds the latest jobs to the job store
      steps: "{{ awx_nightly }}"
      rule: "{{ awx_nightly_rule }}"
    - name: "{{ awx_prefix }} monthly"
      description: Charges the last month, and reports the trends
      steps: "{{ awx_monthly }}"
      rule: "{{ awx_monthly_rule }}"
  loop_control:
    loop_var: awx_workflow
    label: "{{ awx_workflow.name }}"
